"""WeChat's send budget, and what the next bubble holds. No I/O.

A refusal does not say whether the window or the content was at fault. So the first one closes the window. If the same
piece is refused again, alone and in a later window, one harmless bubble follows: should WeChat take that, the piece is
undeliverable; should it not, the window is closed after all.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from exf_weixin.model import Piece, ReplyKind, Window
from exf_weixin.phrases import about_delivery

SENDS_PER_WINDOW = 10
RESERVED_SENDS = 3  # the last of a budget, kept from what nobody has asked for
UNASKED = (ReplyKind.PROGRESS, ReplyKind.DESK, ReplyKind.EXTRA)
GAP_SECONDS = 0.15
BURST_GAP_SECONDS = 1.0  # between bubbles that no incoming message separates
WINDOW_SECONDS = 86_400
THROTTLE_SECONDS = (300, 900, 1800, 3600)  # the pauses after refusals within a budget
SUSPECT_REFUSALS = 2
NOTE_CHARS = 60  # the room left in each bubble for the note that ends a budget
_NOTICES_AHEAD = 2
_JOINER = "\n\n"


class Draft(NamedTuple):
    pieces: Sequence[Piece] = ()
    text: str = ""  # empty: the one piece is a file
    tests_piece: int | None = None


def left(window: Window | None) -> int:
    return 0 if window is None or window.closed else SENDS_PER_WINDOW - window.used


def reopened(window: Window | None, token: str, sent_since: int) -> Window:
    """WeChat counts from when the message was written, so sends since then count; but a message always buys one."""
    serial = window.serial + 1 if window else 0
    return Window(token or (window.token if window else ""), serial, min(sent_since, SENDS_PER_WINDOW - 2))


def spent(window: Window) -> Window:
    return window._replace(used=window.used + 1)


def refused(window: Window, serial: int, pieces: Sequence[Piece]) -> Window:
    """After WeChat refused these pieces in the window `serial`. One that has opened since then is not affected."""
    if window.serial != serial:
        return window
    suspect = len(pieces) == 1 and pieces[0].refusals + 1 >= SUSPECT_REFUSALS
    return window._replace(used=max(window.used - 1, 0), closed=not suspect)


def next_bubble(
    window: Window | None, waiting: Sequence[Piece], uploaded: Container[int], chars: int = 4000, *, kept: bool = False
) -> Draft | None:
    """`waiting` is in the order of sending. A file that is not uploaded yet holds up only its own agent's replies.

    If the last send is `kept` to ask for a word, only a request may take it, which asks for one itself.
    """
    if not left(window):
        return None
    allowed = _allowed(window, waiting)
    if kept and left(window) == 1:
        allowed = [piece for piece in allowed if piece.kind is ReplyKind.REQUEST]
    allowed = _notices_before_a_request(window, allowed) or allowed
    draft = _probe(allowed) or _gathered(allowed, uploaded, chars)
    if draft is None or left(window) > 1 + kept:
        return draft
    if not draft.text:
        return Draft(text=about_delivery.budget_spent(more_waits=True))  # a file cannot carry the note
    more = len(waiting) > len(draft.pieces) + (draft.tests_piece is not None)
    if not more and any(piece.kind is ReplyKind.WINDOW for piece in draft.pieces):
        return draft
    # Under a question, the 好 that comes to mind would be a yes.
    asks = any(piece.question is not None for piece in draft.pieces)
    note = about_delivery.budget_spent(more_waits=more, any_word_will_do=not asks)
    return draft._replace(text=draft.text + _JOINER + note)


def fits(waiting: Sequence[Piece], sends: int, chars: int) -> bool:
    """Whether this many sends carry all that somebody has asked for."""
    rest = [piece for piece in waiting if piece.kind not in UNASKED]
    for _ in range(sends):
        if draft := _gathered(rest, {piece.id for piece in rest}, chars):
            rest = [piece for piece in rest if piece not in draft.pieces]
    return not rest


def to_upload(window: Window | None, waiting: Sequence[Piece]) -> list[Piece]:
    """The files that are first in their line. An upload may expire, so none is made that cannot be sent soon."""
    heads = {_line(piece): piece for piece in reversed(_allowed(window, waiting))}
    return [piece for piece in reversed(heads.values()) if piece.file] if left(window) else []


def _allowed(window: Window | None, waiting: Sequence[Piece]) -> Sequence[Piece]:
    return waiting if left(window) > RESERVED_SENDS else [piece for piece in waiting if piece.kind not in UNASKED]


def _notices_before_a_request(window: Window | None, waiting: Sequence[Piece]) -> Sequence[Piece]:
    """Only the last bubble takes a bare answer, so a request lets a line or two of ours pass while sends are plenty."""
    if not waiting or waiting[0].kind is not ReplyKind.REQUEST or left(window) <= RESERVED_SENDS + _NOTICES_AHEAD:
        return ()
    earlier = [piece for piece in waiting if piece.id < waiting[0].id]
    are_few = len(earlier) <= _NOTICES_AHEAD and all(
        each.kind in (ReplyKind.NOTICE, ReplyKind.COMMAND, ReplyKind.EXTRA) and not each.refusals for each in earlier
    )
    return earlier if are_few else ()


def _line(piece: Piece) -> tuple[str, str, str]:
    """The replies among which order is kept, and which can share a bubble."""
    urgent = piece.kind in (ReplyKind.REQUEST, ReplyKind.COMMAND, ReplyKind.BOARD, ReplyKind.WINDOW)
    return piece.kind if urgent else "", piece.agent_id, piece.track


def _probe(waiting: Sequence[Piece]) -> Draft | None:
    suspect = next((piece for piece in waiting if piece.refusals >= SUSPECT_REFUSALS), None)
    return Draft(text=about_delivery.undeliverable(suspect.kind), tests_piece=suspect.id) if suspect else None


def _gathered(waiting: Sequence[Piece], uploaded: Container[int], chars: int) -> Draft | None:
    blocked = set()
    for first in waiting:
        if first.file and first.id not in uploaded:
            blocked.add(_line(first))
        elif _line(first) not in blocked:
            pieces = _sharing([piece for piece in waiting if _line(piece) == _line(first)], chars)
            return Draft(pieces, _JOINER.join(piece.text for piece in pieces))
    return None


def _sharing(line: Sequence[Piece], chars: int) -> Sequence[Piece]:
    """As many pieces from the start of one line as fit in a bubble."""
    size = -len(_JOINER)
    for count, piece in enumerate(line):
        size += len(_JOINER) + len(piece.text)
        if (
            piece.file
            or piece.refusals
            or piece.kind in (ReplyKind.REQUEST, ReplyKind.PROGRESS)
            or size > chars - NOTE_CHARS
        ):
            return line[: max(count, 1)]
    return line
