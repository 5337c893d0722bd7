"""Files for the phone."""

from functools import partial
from pathlib import Path
from typing import Annotated

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import safe_name
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.core.outgoing import NotSent, shown_name, stage
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import coding_agents, models, tool
from exf_weixin.model import Result
from exf_weixin.model.documents import MAX_SECONDS, MAX_WRITTEN_CHARS, CannotWrite, Format, Hindrance
from exf_weixin.phrases import about_writing

_NOT_MADE = {
    Hindrance.EMPTY: "`content` has no text",
    Hindrance.TOO_BIG: f"it is too large. Split it: a file takes {MAX_WRITTEN_CHARS} characters, and a cell 30000",
    Hindrance.TOO_SLOW: f"writing it took over {MAX_SECONDS} s. Split it, or choose another format",
    Hindrance.NO_TABLE: "a sheet needs a Markdown table in `content`, with a header row and a |---| row below it",
    Hindrance.FAILED: "it could not be laid out. Choose another format",
}


@tool(coding_agents)
async def send_file(call: Call, path: Annotated[str, "Absolute, or relative to your working directory."]) -> Result:
    """Send a file or picture to the user. They are on a phone and cannot open a path, so call this for any report,
    screenshot or document that they should see. Only files inside your working directory, and no hidden ones; up to
    100 MiB each and 20 a turn."""
    try:
        await call.turn.files.send(Path(path))
    except NotSent as refusal:
        raise UserError("not_sent", str(refusal)) from None
    return Result("It is on its way to the user's phone. Do not send it again.")


@tool(models)
async def make_file(
    call: Call,
    name: Annotated[str, "A file name with no folder, ending in .docx, .xlsx, .pdf, .txt or .md."],
    content: Annotated[str, "The whole content, as Markdown. For .xlsx, each table is a sheet; no formulas."],
) -> Result:
    """Make a Word, Excel, PDF or text file and send it to the user's phone. Call this when they ask for a file."""
    from exf_weixin.documents.writing import write

    stem, format = _stem_and_format(name.strip())
    try:
        written = await write(content, format)
        reply = await call.turn.files.prepare(partial(stage, call.core.home, stem + written.format, [written.data]))
    except CannotWrite as error:
        raise UserError("not_made", f"No file was made: {_NOT_MADE[error.hindrance]}.") from None
    except NotSent as refusal:
        return Result(f"Error: {refusal}", str(refusal))  # the user must hear why, whatever the model says
    result = Result(f"{shown_name(reply.file or '')} is on its way to the user's phone. Do not send it again.")
    if written.instead_of_pdf:
        why = "It is a Word file, since this computer lacks a font for the PDF. The user is told that."
        result = Result(f"{result.text} {why}", about_writing.WORD_INSTEAD[written.instead_of_pdf])

    def post(tx: Tx) -> Result:
        tx.post(reply)
        return result

    return await call.commit(post)


def _stem_and_format(name: str) -> tuple[str, Format]:
    if "/" in name or "\\" in name:
        raise UserError("usage", "No file was made: `name` has a path in it. Give a bare name, with no / or \\.")
    stem, _, ending = name.rpartition(".")
    try:
        format = Format(f".{ending.lower()}")
    except ValueError:
        raise UserError("usage", f"No file was made: `name` must end in one of {', '.join(Format)}.") from None
    if not stem.strip(". "):
        raise UserError("usage", f"No file was made: `name` needs a name before {format}.")
    return safe_name(stem), format
