"""/export: an answer as a file."""

import asyncio
import re

from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Lane, Reply, ReplyKind, TurnRecord
from exf_weixin.model.documents import CannotWrite, Format, Hindrance
from exf_weixin.phrases import about_writing

_FORMATS = {
    **dict.fromkeys(("", "word", "docx", "doc", "文档"), Format.WORD),
    **dict.fromkeys(("excel", "xlsx", "xls", "表格"), Format.EXCEL),
    "pdf": Format.PDF,
}
_HEADING = re.compile(r"(?m)^#{1,6} +(.+)")
_CODE = re.compile(r"(?s)```.*?(?:```|$)")
_NAME_CHARS = 30


@command(
    "export",
    "[word | excel | pdf]",
    for_each=True,
    help="把上一条或引用的回答做成文件",
    manual="The last or the quoted answer as a file; Word if no format is named",
)
def export(message: Message, argument: str, services: Services) -> None:
    is_a_format = plain(argument) in _FORMATS and not message.addressed  # even if an agent has that name
    named, rest = (None, argument) if is_a_format else message.leading(argument)
    if not (format := _FORMATS.get(plain(rest))):
        raise misuse("export")
    services.slow_commands.add(message, None, _export, str(_turn_meant(message, named).id), format)


def _turn_meant(message: Message, named: Lane | None) -> TurnRecord:
    turns, quoted = message.store.turns, message.quoted
    if message.incoming.quote and named in (None, quoted.lane):
        message.require_quote()
        if not (turn := turns.get(quoted.turn_id) if quoted.turn_id else None):
            raise Refused("nothing_to_export", about_writing.NOT_AN_ANSWER)
    elif not (turn := turns.last_with_output(message.host_of(named)) if named else turns.last_posted(message.sender)):
        raise Refused("nothing_to_export", about_writing.NOTHING_TO_EXPORT)
    return turn


@slow_work("export", needs_host=False)
async def _export(work: Work) -> Conclusion:
    from exf_weixin.documents.writing import write

    if not (turn := work.core.store.turns.get(int(work.arguments[0]))):
        raise Refused("nothing_to_export", about_writing.NOTHING_TO_EXPORT)
    if turn.report.answered_in_a_file:
        raise Refused("not_exported", about_writing.NOT_EXPORTED[Hindrance.TOO_BIG])
    answer, reply = work.core.store.turns.output(turn.id).answer, Reply.of(turn.lane, ReplyKind.COMMAND)
    try:
        written = await write(answer, Format(work.arguments[1]))
    except CannotWrite as error:
        raise Refused("not_exported", about_writing.NOT_EXPORTED[error.hindrance]) from None
    name = _title(answer, turn.task) + written.format
    file = await asyncio.to_thread(outgoing.stage, work.core.home, name, [written.data])

    def post(tx: Tx) -> None:
        if written.instead_of_pdf:
            tx.post(reply._replace(text=about_writing.WORD_INSTEAD[written.instead_of_pdf]))
        tx.post(reply._replace(file=file, turn_id=turn.id))

    return post


def _title(answer: str, task: str) -> str:
    """Its first heading, or else what was asked."""
    heading = _HEADING.search(_CODE.sub("", answer))
    words = re.findall(r"[\w-]+", heading[1] if heading else task)
    return " ".join(words)[:_NAME_CHARS].strip() or about_writing.UNTITLED
