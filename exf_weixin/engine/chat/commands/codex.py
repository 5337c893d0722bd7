"""Continuing a chat that Codex has stored."""

from exf_weixin.agents.base import HasStoredChats
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import name_before_number, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.model import Chat
from exf_weixin.phrases import about_workspace


@command(
    "codex",
    "[N]",
    words=("codex任务",),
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
    choices = (named or listed_by or message.contact.agent_id, *message.agents)
    spec = next((spec for id in choices if (spec := message.agents.get(id or "")) and spec.has_chats), None)
    if not spec:
        raise Refused("no_codex", about_workspace.NO_CODEX)
    if position is None or spec.id != listed_by:
        services.slow_commands.add(message, spec, _list_chats)
        return
    chat = Chat(*lists.pick(message, "codex", position)[1:])
    opening.pin(message.store, message.sender, spec, chat)
    message.switch_to(spec)
    message.say(about_workspace.chat_chosen(spec.alias, chat.title, chat.cwd))


@slow_work("chats")
async def _list_chats(work: Work) -> Conclusion:
    async with work.sessions.use(work.lane, work.spec, work.conversation_id) as session:
        chats = await session.chats(work.conversation) if isinstance(session, HasStoredChats) else ()
    text = about_workspace.chat_menu(chats) if chats else about_workspace.NO_CHATS
    entries = [(work.lane.agent_id, *chat) for chat in chats]
    return lambda: lists.show(work.core, work.lane.contact, "codex", text, entries)
