"""/diff: what has changed, as a list and a patch, which comes as a PDF if it is long."""

import asyncio
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.base.text import printable, well_formed
from exf_weixin.engine.chat import addressees, lists, looking
from exf_weixin.engine.chat.arguments import plain, unquoted
from exf_weixin.engine.chat.comparisons import Compared, Comparer, Span
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Tx
from exf_weixin.model.changes import Changed
from exf_weixin.model.documents import MAX_WRITTEN_CHARS, CannotWrite, Hindrance
from exf_weixin.phrases import about_diff
from exf_weixin.project import selection
from exf_weixin.project.changes import NoDirectory
from exf_weixin.project.git import Unreadable

_INLINE_CHARS = 3500
_NUMBERS_KEPT = 500
_PDF_SECONDS = 8
_AS_TEXT = ("patch", "文本")
_TURN = ("turn", "上一轮")


class Wanted(NamedTuple):
    span: Span | None = None
    words: str = ""  # a number or a path; a revision may stand before it, or alone
    as_text: bool = False
    listed_path: str = ""  # what that number meant in the list that was shown


@command(
    "diff",
    "[NAME] [WHAT]",
    for_each=True,
    owner_only=True,
    daily=True,
    help="看改了什么",
    manual=(
        "The uncommitted changes, or else the last turn's. WHAT is a file's number or path, `turn`, a revision, "
        "or `patch` for text"
    ),
)
def diff(message: Message, argument: str, services: Services) -> None:
    entries = lists.entries(message, "diff")
    listed = message.store.conversations.find(entries[0][0]) if entries else None
    is_bare_number = _position(_without(_AS_TEXT, argument)[0]) and not (message.addressed or message.incoming.quote)
    if listed and is_bare_number and (addressee := addressees.of(message.tx, listed)):
        turn, rest = None, argument
    else:
        addressee, turn, rest, _ = looking.subject_of(message, argument, needs_directory=True)
    if rest.startswith(("@", "＠")) and not re.search("[/~^{]", rest):
        raise message.unknown(rest[1:])
    rest, as_text = _without(_AS_TEXT, rest)
    words, wants_turn = _without(_TURN, rest)
    span = Span(is_a_turn=True, turn_id=turn.id if turn else 0) if turn or wants_turn else None
    wanted = Wanted(span, unquoted(words), as_text)
    if (position := _position(words)) and not span and listed and listed.id == addressee.conversation.id:
        _, its_span, path = lists.pick(message, "diff", position)
        wanted = Wanted(Span(*its_span), str(position), as_text, path)
    services.slow_commands.add(message, addressee, _diff, json.dumps(wanted))


def _without(keywords: Sequence[str], argument: str) -> tuple[str, bool]:
    """A keyword counts as the first or the last word. A file of that name is `./patch`."""
    if (parts := argument.split(None, 1)) and plain(parts[0]) in keywords:
        return "".join(parts[1:]), True
    if (parts := argument.rsplit(None, 1)) and plain(parts[-1]) in keywords:
        return parts[0], True
    return argument, False


def _position(words: str) -> int | None:
    """Four digits or more are the start of a commit's id."""
    found = re.fullmatch(r"#?([0-9]{1,3})", plain(words))
    return int(found[1]) if found else None


@slow_work("diff")  # as earlier releases stored it
async def _plain_diff(work: Work) -> Conclusion:
    return await _show(work, Wanted())


@slow_work("changes")
async def _diff(work: Work) -> Conclusion:
    span, *others = json.loads(work.arguments[0])
    return await _show(work, Wanted(span and Span(*span), *others))


async def _show(work: Work, wanted: Wanted) -> Conclusion:
    comparer = Comparer(work)
    if wanted.span == Span(is_a_turn=True):
        wanted = wanted._replace(span=comparer.last_turn)
    try:
        compared, chosen = await _find(work, comparer, wanted)
        compared = await _with_the_lines_of(chosen, comparer, compared)
    except NoDirectory:
        raise Refused("no_diff", about_diff.gone(work.name, str(comparer.workspace.directory))) from None
    except Unreadable as error:
        raise Refused("no_diff", about_diff.no_diff(str(error))) from None
    except ConnectionError:
        raise  # worded as for any command
    except OSError as error:
        raise Refused("no_diff", about_diff.no_diff(error.strerror or type(error).__name__)) from None
    return await _reply(work, wanted, compared, chosen)


async def _find(work: Work, comparer: Comparer, wanted: Wanted) -> tuple[Compared, list[str]]:
    """And the paths that were asked for, if any were. A changed file goes before a revision of the same name."""
    words = wanted.words
    compared = await (comparer.compare(wanted.span) if wanted.span else comparer.usual())
    if wanted.listed_path:
        if wanted.listed_path not in _paths(compared):
            raise Refused("no_diff", about_diff.no_longer_changed(work.name, wanted.listed_path))
        return compared, [wanted.listed_path]
    if not words:
        return compared, []
    if chosen := _chosen(words, comparer, compared):
        return compared, chosen
    first, *rest = words.split(None, 1)
    revision = re.sub(
        r"(?i)(?:^|(?<=\.\.))head(?=$|[~^]|\.\.)", "HEAD", first.replace("～", "~")
    )  # as a phone types it
    if span := await comparer.since(revision):
        compared = await comparer.compare(span)
        if not rest:
            return compared, []
        words = unquoted(rest[0])
    elif not wanted.span and not compared.span.is_a_turn:
        compared = await comparer.compare(comparer.last_turn)
    if chosen := _chosen(words, comparer, compared):
        return compared, chosen
    if selection.matching(words, comparer.workspace.directory, list(compared.changes.ignored)):
        raise Refused("no_diff", about_diff.left_out(work.name, words))
    raise Refused("no_diff", about_diff.not_changed(work.name, words))


def _chosen(words: str, comparer: Comparer, compared: Compared) -> list[str]:
    paths = _paths(compared)
    if (position := _position(words)) is None:
        return selection.matching(words, comparer.workspace.directory, paths)
    if not 1 <= position <= len(paths):
        raise Refused("not_listed", about_diff.no_such_number(compared.title, len(paths)))
    return [paths[position - 1]]


def _paths(compared: Compared) -> list[str]:
    return [file.path for file in compared.changes.files]


async def _with_the_lines_of(chosen: Sequence[str], comparer: Comparer, compared: Compared) -> Compared:
    """Looks again for what was folded, cut off or too large. A folder's lock files stay folded."""
    found = compared.changes
    wanted = [path for path in chosen if len(chosen) == 1 or not selection.is_lock_file(path)]
    if not wanted or (found.whole and (len(chosen) > 1 or chosen[0] in found.patches)):
        return compared
    part = selection.only(wanted, _paths(compared))
    closer = (await comparer.compare(compared.span, part)).changes
    again = {file.path: file for file in closer.files if part.includes(file.path)}
    files = [again.get(file.path, file) for file in found.files]
    whole = closer.whole and all(map(part.includes, wanted))
    return compared._replace(changes=found._replace(files=files, patches=closer.patches, whole=whole))


async def _reply(work: Work, wanted: Wanted, compared: Compared, chosen: Sequence[str]) -> Conclusion:
    found, paths = compared.changes, set(chosen)
    shown = [(number, file) for number, file in enumerate(found.files, 1) if not paths or file.path in paths]
    if wanted.listed_path:  # the list keeps its numbers, whatever has changed since
        shown = [(int(wanted.words), file) for _, file in shown]
    summary = about_diff.summary(compared.title, found, shown)
    patch = well_formed("".join(found.patches.get(file.path, "") for _, file in shown))
    if not patch or len(summary) + len(patch) <= _INLINE_CHARS:
        text, file = about_diff.with_patch(summary, printable(patch)), None
    else:
        hindrance = None
        try:
            pdf = None if wanted.as_text else await _pdf(compared, shown)
        except CannotWrite as error:
            pdf, hindrance = None, error.hindrance
        if pdf:
            text = about_diff.pdf_follows(summary)
            file = await asyncio.to_thread(outgoing.stage, work.core.home, about_diff.PDF_FILE, [pdf])
        else:
            text = about_diff.patch_follows(summary, hindrance)
            file = await asyncio.to_thread(outgoing.stage_text, work.core.home, about_diff.PATCH_FILE, patch)

    def post(tx: Tx) -> None:
        entries = [(work.conversation_id, compared.span, path) for path in _paths(compared)[:_NUMBERS_KEPT]]
        if wanted.listed_path:
            entries = tx.store.contacts.menu(work.lane.contact, "diff")
        lists.show(tx, work.lane.contact, "diff", text, entries, about=work.lane)
        if file:
            work.say(tx, file=file)

    return post


async def _pdf(compared: Compared, shown: Sequence[tuple[int, Changed]]) -> bytes:
    """Raises CannotWrite."""
    from exf_weixin.documents.writing import run_writer

    files = [(about_diff.line(number, file), compared.changes.patches.get(file.path, "")) for number, file in shown]
    if sum(len(heading) + len(patch) for heading, patch in files) > MAX_WRITTEN_CHARS:
        raise CannotWrite(Hindrance.TOO_BIG)
    return await run_writer("DIFF", json.dumps({"title": compared.title, "files": files}), _PDF_SECONDS)
