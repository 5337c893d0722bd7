"""Rewrites the Markdown that WeChat breaks, and leaves every other character as the agent wrote it.

The parser says where things are; the text is then edited in place, since rendering it anew would change all of it.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token

_CJK = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff"
_VISIBLE_LESS_THAN = "＜"


class _Span(NamedTuple):
    rule: str
    start: int
    end: int
    tokens: list[Token]


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


def _located(name: str, rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """The parser keeps no positions within a line, so its rules are wrapped to note them."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens) + bool(state.pending)
        matched = rule(state, silent)
        if matched and not silent and state.src == state.env["source"]:
            state.env["spans"].append(_Span(name, start, state.pos, state.tokens[count:]))
        return matched

    return noting


_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
for _name, _rule in {
    "backticks": rules_inline.backtick,
    "escape": rules_inline.escape,
    "autolink": rules_inline.autolink,
    "image": rules_inline.image,
    "link": rules_inline.link,
    "emphasis": emphasis.tokenize,
    "strikethrough": strikethrough.tokenize,
}.items():
    _INLINE.inline.ruler.at(_name, _located(_name, _rule))
_INLINE.inline.ruler2.disable("fragments_join")


def blocks(text: str) -> list[Token]:
    return _BLOCKS.parse(text)


def line_starts(text: str) -> list[int]:
    """Where each line starts, and then where the text ends."""
    return [0, *(found.end() for found in re.finditer("\n", text)), len(text)]


def rewrite(text: str, *, strip: bool) -> str:
    """`text` has \\n line ends. The result is never longer."""
    lines, edits, code = line_starts(text), list[_Edit](), list[_Edit]()
    parsed_to = 0
    for token in blocks(text):
        if not token.map:
            continue
        start, end = lines[token.map[0]], lines[token.map[1]]
        if token.type in ("fence", "code_block"):
            code.append(_Edit(start, end))
            if strip and token.type == "fence" and "<" not in token.content:
                edits += _without_fence_lines(text, lines, token)
        elif token.type == "heading_open":
            edits += _heading(text, start, end, token, strip)
        elif token.type == "inline" and start >= parsed_to:  # a table row has one for each cell
            parsed_to = end
            within, spans = _inline(text[start:end], strip)
            edits += (_Edit(start + edit.start, start + edit.end, edit.text) for edit in within)
            code += (_Edit(start + span.start, start + span.end) for span in spans)
    prose = _applied(text, [_Edit(span.start, span.end, "\0" * (span.end - span.start)) for span in code])
    edits += (_Edit(*found.span(), _VISIBLE_LESS_THAN) for found in re.finditer("<", prose))
    if strip:
        # CommonMark does not see **注意：**这里 as bold, but models write it all the time.
        for found in re.finditer(rf"\*\*(?=[^*\n]*[{_CJK}])[^*\s][^*\n]*\*\*", prose):
            edits += (_Edit(found.start(), found.start() + 2), _Edit(found.end() - 2, found.end()))
    return _applied(text, edits)


def _applied(text: str, edits: list[_Edit]) -> str:
    """Of two edits that overlap, the earlier wins; of two that start together, the one listed first."""
    parts, position = list[str](), 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.start >= position:
            parts += (text[position : edit.start], edit.text)
            position = edit.end
    return "".join((*parts, text[position:]))


def _without_fence_lines(text: str, lines: list[int], fence: Token) -> Iterator[_Edit]:
    assert fence.map
    first, after = fence.map
    yield _Edit(lines[first], lines[first + 1])
    if after - first > 1 and re.fullmatch(rf"[>\s]*{fence.markup}+\s*", text[lines[after - 1] : lines[after]]):
        yield _Edit(lines[after - 1], lines[after])


def _heading(text: str, start: int, end: int, heading: Token, strip: bool) -> Iterator[_Edit]:
    if heading.markup.startswith("#") and (marks := re.compile(r"#+[ \t]*").search(text, start, end)):
        if strip:
            yield _Edit(*marks.span())
        elif len(heading.markup) > 4:
            yield _Edit(marks.start() + 4, marks.start() + len(heading.markup))


def _inline(source: str, strip: bool) -> tuple[list[_Edit], list[_Span]]:
    """The edits for one paragraph, and its code spans."""
    spans: list[_Span] = []
    _INLINE.inline.parse(source, _INLINE, {"source": source, "spans": spans}, [])
    edits = list(_emphasis(source, spans, strip))
    for span in spans:
        edits += _element(source, span, strip)
    return edits, [span for span in spans if span.rule == "backticks" and span.tokens]


def _element(source: str, span: _Span, strip: bool) -> Iterator[_Edit]:
    rule, start, end, tokens = span
    written = source[start:end]
    if rule == "autolink":
        yield from (_Edit(start, start + 1), _Edit(end - 1, end))
    elif rule == "escape" and (written == "\\<" or (strip and tokens and tokens[0].content == written[1:])):
        yield _Edit(start, start + 1)
    elif rule == "backticks" and tokens and strip and "<" not in written:
        marks = len(tokens[0].markup)
        yield from (_Edit(start, start + marks), _Edit(end - marks, end))
    elif rule in ("image", "link") and (target := written.rfind("](")) >= 0:
        label = written.index("[") + 1
        if label == target:
            yield from (_Edit(start, start + target + 2), _Edit(end - 1, end))
        elif strip:
            yield from (_Edit(start, start + label), _Edit(start + target, start + target + 1, " "))
        elif rule == "image":
            yield _Edit(start, start + 1)


def _emphasis(source: str, spans: list[_Span], strip: bool) -> Iterator[_Edit]:
    opened: list[_Edit] = []
    for token, marks in _markers(spans):
        if token.nesting > 0:
            opened.append(marks)
        elif opened:
            opening = opened.pop()
            before, content = source[max(opening.start - 1, 0) : opening.start], source[opening.end : marks.start]
            # 2*3*4, 长*宽*高 and __init__ are emphasis to the parser, but not to their author.
            multiplies = token.markup == "*" and before.isalnum() and source[marks.end : marks.end + 1].isalnum()
            meant = not (before.isascii() and before.isalnum()) and not (
                token.markup == "__" and content.isidentifier()
            )
            if meant and not multiplies and (strip or (token.tag == "em" and re.search(f"[{_CJK}]", content))):
                yield from (opening, marks)


def _markers(spans: list[_Span]) -> Iterator[tuple[Token, _Edit]]:
    """Each opening or closing mark that the parser paired, in order."""
    for span in sorted(spans, key=lambda span: span.start):
        if span.rule == "strikethrough" and span.end - span.start == 2 and span.tokens[0].nesting:
            yield span.tokens[0], _Edit(span.start, span.end)
        elif span.rule == "emphasis":
            # One token for each character; of the two in a strong mark, the inner one carries the type.
            for position, token in enumerate(span.tokens, span.start):
                start = position - (token.type == "strong_open")
                if token.nesting:
                    yield token, _Edit(start, start + len(token.markup))
