"""Markdown, as models write it, as a flat list of blocks that every writer can lay out."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

CHINESE = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}
_BREAK = re.compile(r"(?i)<br ?/?>")


class Span(NamedTuple):
    text: str
    styles: tuple[str, ...] = ()  # bold, italic, struck, code
    link: str = ""


Line = Sequence[Span]


class Block(NamedTuple):
    kind: Literal["paragraph", "heading", "code", "rule", "table"] = "paragraph"
    spans: Line = ()
    level: int = 0  # of a heading
    depth: int = 0  # the lists around it
    marker: str = ""  # the number or bullet of the item that it begins
    quoted: bool = False
    rows: Sequence[Sequence[Line]] = ()  # all of one length; the first is the header
    aligns: Sequence[str] = ()  # of each column: left, center, right, or empty


def plain(line: Line) -> str:
    return "".join(span.text for span in line)


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark leaves **注意：**请 unbolded, and would eat the stars of 30*40*50 and 138****0000."""
    start, known = state.pos, len(state.delimiters)
    if not emphasis.tokenize(state, silent):
        return False
    before, stars, after = state.src[start - 1 : start], state.src[start : state.pos], state.src[state.pos :][:1]
    is_chinese, in_a_word = CHINESE.search(before + after), before.isalnum() and after.isalnum()
    for delimiter in state.delimiters[known:]:
        if stars in ("**", "***") and is_chinese:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
        elif in_a_word or len(stars) > 3:
            delimiter.open = delimiter.close = False
    return True


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url  # it is shown, so its Chinese stays readable


_PARSER = _Parser("js-default").disable("reference")  # a list of sources, `[1]: https://…`, would vanish
_PARSER.inline.ruler.at("emphasis", _emphasis)


def parse(markdown: str) -> list[Block]:
    tokens = _PARSER.parse(markdown)
    if len(tokens) == 1 and tokens[0].info.strip() in ("markdown", "md"):
        markdown = tokens[0].content
        tokens = _PARSER.parse(markdown)
    return list(_blocks(SyntaxTreeNode(tokens), Block(), re.split(r"\r\n?|\n", markdown)))


def _blocks(parent: SyntaxTreeNode, place: Block, source: list[str]) -> Iterator[Block]:
    for node in parent.children:
        match node.type:
            case "heading":
                yield place._replace(kind="heading", level=int(node.tag[1]), spans=list(_spans(node)))
            case "fence" | "code_block":
                yield place._replace(kind="code", spans=[Span(node.content.rstrip("\n").expandtabs(4), ("code",))])
            case "hr":
                yield place._replace(kind="rule")
            case "blockquote":
                yield from _blocks(node, place._replace(quoted=True), source)
            case "bullet_list" | "ordered_list":
                yield from _items(node, place._replace(depth=place.depth + 1), source)
            case "table":
                yield _table(node, place, source)
            case _:
                yield place._replace(spans=list(_spans(node)))


def _items(node: SyntaxTreeNode, place: Block, source: list[str]) -> Iterator[Block]:
    # Numbers stay as written, since a clause may be cited by its own. Only 1, 1, 1 asks to be counted.
    is_counted = len({item.info for item in node.children}) == 1
    for position, item in enumerate(node.children):
        marker = f"{int(item.info) + (position if is_counted else 0)}." if item.info else "•"
        blocks = list(_blocks(item, place, source))
        if not blocks or blocks[0].kind != "paragraph" or blocks[0].marker:
            blocks.insert(0, place)
        yield blocks[0]._replace(marker=marker)
        yield from blocks[1:]


def _table(node: SyntaxTreeNode, place: Block, source: list[str]) -> Block:
    lines = [row for section in node.children for row in section.children]
    rows = [[list(_spans(cell)) for cell in row.children] + _surplus(row, source) for row in lines]
    aligns = [str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell in lines[0].children]
    count = max(map(len, rows))
    rows = [row + [[]] * (count - len(row)) for row in rows]
    return place._replace(kind="table", rows=rows, aligns=aligns + [""] * (count - len(aligns)))


def _surplus(row: SyntaxTreeNode, source: list[str]) -> list[list[Span]]:
    """The parser drops the cells that have no header."""
    assert row.map
    line = re.sub(r"^[>\s]*(?:(?:[-*+]|\d+[.)])\s+(?=\|))?\|?", "", source[row.map[0]])
    cells = escapedSplit(line.rstrip("| \t"))[len(row.children) :]
    return [list(_spans(SyntaxTreeNode(_PARSER.parseInline(cell.strip())))) for cell in cells]


def _spans(parent: SyntaxTreeNode, styles: tuple[str, ...] = ()) -> Iterator[Span]:
    for node in parent.children:
        match node.type:
            case "text" | "text_special":
                if node.content:
                    yield Span(_BREAK.sub("\n", node.content), styles)
            case "softbreak" | "hardbreak":
                yield Span("\n", styles)
            case "code_inline":
                yield Span(node.content, (*styles, "code"))
            case "link" | "image":
                yield from _link(node, styles)
            case kind:
                yield from _spans(node, (*styles, _STYLES[kind]) if kind in _STYLES else styles)


def _link(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[Span]:
    """The address is always shown: words could hide where it leads, and paper has no links. No picture is fetched."""
    address, words = str(node.attrs.get("href", node.attrs.get("src", ""))), list(_spans(node, styles))
    shown = Span(address, styles, address if re.match(r"https?://", address) else "")
    if not address or node.markup == "autolink":
        yield from (span._replace(link=shown.link) for span in words)
    elif plain(words) in ("", address):
        yield shown
    else:
        yield from (*words, Span(" (", styles), shown, Span(")", styles))
