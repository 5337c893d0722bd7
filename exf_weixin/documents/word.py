"""Mends a .docx, so that anydoc reads it as it shows with every change accepted."""

import re
from collections.abc import Iterator

from exf_weixin.documents import charts, marks
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import (
    DEEPEST_STYLE,
    Element,
    Package,
    attribute,
    cut_after,
    is_on,
    like,
    name_of,
    remove,
)
from exf_weixin.model.documents import MAX_CHARS, Gap
from exf_weixin.phrases import about_documents

_BESIDE_THE_BODY = {
    "header": about_documents.HEADER,
    "footer": about_documents.FOOTER,
    "comments": about_documents.COMMENT,
}
_COUNTED_IN_CHINESE = re.compile("(chinese|japanese|taiwanese)(Counting|Legal)")


def mend(package: Package, main: str, found: Findings) -> None:
    runs = _Runs(package, main, found)
    document = runs.mended(main)
    body = document.find("{*}body")
    for kind, label in _BESIDE_THE_BODY.items():  # anydoc reads none of these
        for part in package.linked(main, kind):
            if "".join((beside := runs.mended(part)).itertext("{*}t")).strip():
                _append(body, label, beside)
    package.replace(main, document)
    charts.mend(package, main)
    for part in package.linked(main, "footnotes", "endnotes"):
        package.replace(part, runs.mended(part))
    for part in package.linked(main, "numbering"):
        package.replace(part, _with_chinese_numbers(package.xml(part)))
    if package.linked(main, "image", "chart", "oleObject", "package", "aFChunk"):
        found.gaps.add(Gap.PICTURES)


def _append(body: Element, label: str, part: Element) -> None:
    for link in part.iter("{*}hyperlink"):  # in the body, its id would mean another address
        link.attrib.clear()
    body.append(heading := like(body, "p"))
    heading.append(run := like(body, "r"))
    run.append(like(body, "t", label))
    for holder in part.findall("{*}comment") or [part]:
        body.extend(list(holder))


def _with_chinese_numbers(numbering: Element) -> Element:
    for level in numbering.iter("{*}lvl"):
        pattern = level.find("{*}lvlText")
        if pattern is None or is_on(level.find("{*}isLgl")):
            continue
        for source in level.getparent().iterfind("{*}lvl"):
            if _COUNTED_IN_CHINESE.match(attribute(source.find("{*}numFmt"), "val")):
                place = f"%{int(attribute(source, 'ilvl', '0')) + 1}"
                for key, value in pattern.items():
                    pattern.set(key, value.replace(place, marks.marked(place, marks.CHINESE_NUMBER)))
    return numbering


class _Runs:
    def __init__(self, package: Package, main: str, found: Findings) -> None:
        self._package, self._found = package, found
        styles = (style for part in package.linked(main, "styles") for style in package.xml(part).iter("{*}style"))
        self._styles = {attribute(style, "styleId"): style for style in styles}

    def mended(self, part: str) -> Element:
        root, length = self._package.xml(part), 0
        for deleted in root.findall(".//{*}trPr/{*}del"):
            remove(deleted.getparent().getparent())
        for unseen in [*root.iter("{*}moveFrom", "{*}rt"), *root.iterfind(".//{*}del[{*}r]")]:
            remove(unseen)
        for ruby in list(root.iter("{*}ruby")):  # characters with their pinyin above
            ruby.getparent().replace(ruby, like(ruby, "t", "".join(ruby.itertext("{*}t"))))
        for run in list(root.iter("{*}r")):
            if run.tag.endswith("main}r"):  # not a formula's
                length += self._mend(run)
            if length > 2 * MAX_CHARS:  # a text box is stored twice
                cut_after(run)
                self._found.cut = True
                break
        return root

    def _mend(self, run: Element) -> int:
        """Returns the length of its text."""
        looks = {name_of(look): look for properties in self._properties(run) for look in properties}
        if is_on(looks.get("vanish")):
            if "".join(texts := list(run.itertext("{*}t"))).strip():
                self._found.gaps.add(Gap.HIDDEN_TEXT)
            if texts or run.find("{*}fldChar") is None:
                remove(run)
            return 0
        for child in list(run):
            if name_of(child) == "t":
                child.text = marks.in_font(child.text or "", attribute(looks.get("rFonts"), "ascii"))
            elif sign := _sign(child):
                child.addprevious(like(run, "t", sign))
        position = marks.BY_VERTICAL_ALIGNMENT.get(attribute(looks.get("vertAlign"), "val"), "")
        for text in (texts := run.findall("{*}t")):
            text.text = marks.marked(text.text, position)
        return sum(len(text.text) for text in texts)

    def _properties(self, run: Element) -> Iterator[Element]:
        """Those of its paragraph's style, of its own style and of itself. The later ones win."""
        paragraph = next(run.iterancestors("{*}p"), run)
        for first in (paragraph.find("{*}pPr/{*}pStyle"), run.find("{*}rPr/{*}rStyle")):
            reference = first
            chain: list[Element] = []
            while (style := self._styles.get(attribute(reference, "val"))) is not None and len(chain) < DEEPEST_STYLE:
                chain.append(style)
                reference = style.find("{*}basedOn")
            yield from (properties for style in reversed(chain) for properties in style.iterfind("{*}rPr"))
        yield from run.iterfind("{*}rPr")


def _sign(element: Element) -> str:
    """What shows for an element that anydoc passes over."""
    match name_of(element):
        case "sym":
            return marks.symbol(attribute(element, "font"), int(attribute(element, "char", "0"), 16))
        case "noBreakHyphen":
            return "-"
        case "fldChar" if (box := element.find("{*}ffData/{*}checkBox")) is not None:
            state = box.find("{*}checked")
            return "☑" if is_on(box.find("{*}default") if state is None else state) else "☐"
        case "fldChar" if entries := element.findall("{*}ffData/{*}ddList/{*}listEntry"):
            return attribute(entries[int(attribute(element.find(".//{*}result"), "val", "0"))], "val")
    return ""
