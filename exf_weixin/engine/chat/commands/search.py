"""Finding past turns."""

import asyncio

from exf_weixin.base.masking import mask, masked_excerpt
from exf_weixin.base.text import clip
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import number
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.conversations import searching
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.model import Reply, ReplyKind
from exf_weixin.phrases import about_history

_LISTED = 10
_PASSAGE_CHARS = 50


@command(
    "search",
    "WORDS",
    unspaced=Start.CHINESE,
    help="在以前的对话里找",
    manual="[Your past turns](assistant.md#past-turns) that have all these words, newest first. A number shows one",
)
def search(message: Message, argument: str, services: Services) -> None:
    position = number(argument)
    # Any other number is something to look for, such as an amount.
    is_listed = position is not None and 1 <= position <= len(lists.entries(message, "search"))
    if position is not None and (is_listed or number(message.incoming.text) is not None):
        services.slow_commands.add(message, None, _show, str(lists.pick(message, "search", position)))
        if message.open_list and message.open_list.command == "search":
            message.store.contacts.set_open_menu(message.sender, message.open_list)
    elif words := searching.words_of(argument):
        services.slow_commands.add(message, None, _find, masked_excerpt(argument), *words)
    else:
        raise misuse("search")


@slow_work("search")
async def _find(work: Work) -> Conclusion:
    core, contact, (typed, *words) = work.core, work.lane.contact, work.arguments
    hits = await searching.search(core, contact, words, limit=_LISTED + 1, passage_chars=_PASSAGE_CHARS)
    listed = hits[:_LISTED]
    turns = [about_history.turn(name_at(core, turn.lane), turn.began_at, *passages) for turn, *passages in listed]
    if hits:
        text = about_history.found(typed, turns, has_more=len(hits) > _LISTED)
    else:
        text = about_history.nothing_found(typed, core.settings().config.keep_turns_days)
    return lambda tx: lists.show(tx, contact, "search", text, [hit.turn.id for hit in listed])


@slow_work("past turn")
async def _show(work: Work) -> Conclusion:
    core = work.core
    if not (turn := core.store.turns.get(int(work.arguments[0]))) or turn.lane.contact != work.lane.contact:
        raise Refused("not_listed", about_history.GONE)
    asked, answered = [await asyncio.to_thread(mask, text) for text in core.store.turns.texts(turn.id)]
    text = about_history.turn(name_at(core, turn.lane), turn.began_at, asked, answered)
    # If its agent is gone, a quote takes it to the current one.
    conversation = core.store.conversations.current(turn.lane)
    lane = turn.lane if conversation and core.settings().agent_of(conversation) else work.lane
    reply = Reply.of(lane, ReplyKind.COMMAND, clip(text, core.channel.longest_answer))
    return lambda tx: tx.post(reply._replace(turn_id=turn.id))
