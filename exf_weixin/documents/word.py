"""The text of a Word file as it shows with every change accepted: tables, text boxes, headers and notes too."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docx.opc.package import OpcPackage
from docx.oxml import parse_xml

_BESIDE_THE_BODY = ("header", "footer", "footnotes", "endnotes", "comments")
_SIGNS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A Fallback repeats a text box for older versions of Word. The pPr of a paragraph holds its tab stops.
_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr")


def lines(path: Path) -> Iterator[str]:
    body = OpcPackage.open(str(path)).main_document_part
    others = (link.target_part for link in body.rels.values() if link.reltype.rpartition("/")[2] in _BESIDE_THE_BODY)
    for part in (body, *others):
        yield from filter(str.strip, _blocks(parse_xml(part.blob)))


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _blocks(parent: Any) -> Iterator[str]:
    """A line for each paragraph, and for each row of a table. python-docx's own lists leave out whatever is nested."""
    for element in parent:
        match _name(element):
            case "p":
                yield ("- " if element.find("{*}pPr/{*}numPr") is not None else "") + "".join(_words(element))
            case "tr":
                yield " | ".join(_blocks(element))
            case "tc":
                yield " ".join(_blocks(element))
            case name if name not in _NOT_SHOWN:
                yield from _blocks(element)


def _words(parent: Any) -> Iterator[str]:
    for element in parent:
        match _name(element):
            case "t":
                yield element.text or ""
            case "txbxContent":
                yield "\n" + "\n".join(_blocks(element)) + "\n"
            case name if name in _SIGNS:
                yield _SIGNS[name]
            case name if name not in _NOT_SHOWN:
                yield from _words(element)
