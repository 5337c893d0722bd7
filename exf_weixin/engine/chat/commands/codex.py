"""Continuing a chat that Codex has stored."""

from exf_weixin.agents.base import HasStoredChats
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import name_before_number, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.model import Chat, Lane, place_of
from exf_weixin.phrases import about_workspace


@command(
    "codex",
    "[N]",
    words=("codex任务",),
    unspaced=Start.NUMBER,
    owner_only=True,
    help="接着电脑上的 Codex 对话聊",
    manual="List or continue [your Codex chats](codex.md)",
)
def codex(message: Message, argument: str, services: Services) -> None:
    named, rest = name_before_number(message, argument)
    if plain(rest) and number(rest) is None:
        raise misuse("codex")
    listed, position = lists.entries(message, "codex"), number(rest)
    listed_by = listed[0][0] if listed and position is not None else None
    choices = ((named and named.agent_id) or listed_by or message.contact.agent_id, *message.agents)
    spec = next((spec for id in choices if (spec := message.agents.get(id or "")) and spec.has_chats), None)
    if not spec:
        raise Refused("no_codex", about_workspace.no_codex())
    agent = message.addressee(Lane(message.sender, spec.id), as_named=True)
    if position is None or spec.id != listed_by:
        services.slow_commands.add(message, agent, _list_chats)
        return
    chat = Chat(*lists.pick(message, "codex", position)[1:])
    opening.pin(message.tx, agent.conversation, chat)
    message.switch_to(agent.lane)
    message.say(about_workspace.chat_chosen(spec.alias, chat.title, place_of(spec.host, chat.cwd)))


@slow_work("chats")
async def _list_chats(work: Work) -> Conclusion:
    async with work.session() as session:
        chats = await session.chats(work.conversation) if isinstance(session, HasStoredChats) else ()
    text = about_workspace.chat_menu(chats) if chats else about_workspace.NO_CHATS
    entries = [(work.lane.agent_id, *chat) for chat in chats]
    return lambda tx: lists.show(tx, work.lane.contact, "codex", text, entries)
