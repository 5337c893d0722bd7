"""From a reply's text to the texts of its bubbles."""

import re
from itertools import islice
from typing import NamedTuple

from exf_weixin import phrases
from exf_weixin.base.text import clip, ending_of
from exf_weixin.channels.weixin.budget import NOTE_CHARS
from exf_weixin.phrases import about_delivery, about_files, about_questions

MOST_BUBBLES = 4
# Text with none of these needs no parser, which is most text; and the daemon is smaller without one.
_REWRITTEN = re.compile(r"[<*_]|!\[|\[]|#####")
_STRIPPED = re.compile(r"[<*_\[#`~\\]")


class Shaped(NamedTuple):
    texts: list[str]
    whole: bool  # if not, `texts` is the first bubble, and the full text must follow as a file


def room_in_a_bubble(chars: int) -> int:
    """What is left for a reply's own words beside the lines that we may add."""
    return chars - NOTE_CHARS - len(about_files.SEE_FILE) - len(about_questions.NOT_A_REQUEST) - 2


def shape(
    text: str,
    alias: str = "",
    *,
    strip: bool = False,
    chars: int = 4000,
    is_request: bool = False,
    last_message_at: int = 0,
) -> Shaped:
    heading = f"{phrases.label(clip(alias, 50))}\n" if alias else ""
    limit = room_in_a_bubble(chars) - len(heading)
    pieces, whole = _pieces(text, limit, MOST_BUBBLES)
    # Each piece by itself, since that is how WeChat will read it.
    if whole:
        texts = [_rewritten(piece, strip) for piece in pieces]
    else:
        texts = ["\n\n".join(_rewritten(piece, strip) for piece in _preview(text[last_message_at:], limit))]
    if not is_request:
        texts = [about_questions.defused(each) for each in texts]
    if len(texts) > 1:
        texts = [f"{each}\n{about_delivery.part(number, len(texts))}" for number, each in enumerate(texts, 1)]
    texts[0] = heading + texts[0] + ("" if whole else f"\n\n{about_files.SEE_FILE}")
    return Shaped(texts, whole)


def _pieces(text: str, limit: int, most: int) -> tuple[list[str], bool]:
    """The first pieces, and whether there are no more than `most`."""
    text = text.rstrip().lstrip("\r\n")
    head = _plain(text[: (most + 1) * limit])  # nothing past this point can be shown, so it is not parsed
    pieces = [head]
    if len(head) > limit:
        from exf_weixin.channels.weixin.splitting import split

        pieces = list(islice(split(head, limit), most + 1)) or [""]
    return pieces, len(pieces) <= most and len(text) <= (most + 1) * limit


def _preview(message: str, limit: int) -> list[str]:
    """Of an answer that comes as a file: how the agent's last message starts, and how it ends."""
    pieces, whole = _pieces(message, limit, 1)
    if whole:
        return pieces
    ending = about_files.after_a_gap(_plain(ending_of(message, min(about_files.ENDING_CHARS, limit // 3))))
    return [_pieces(message, limit - len(ending) - 2, 1)[0][0], ending]


def _plain(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")


def _rewritten(piece: str, strip: bool) -> str:
    if not (_STRIPPED if strip else _REWRITTEN).search(piece):
        return piece
    from exf_weixin.channels.weixin.markdown import rewrite

    return rewritten if (rewritten := rewrite(piece, strip=strip).rstrip()) else piece
