"""Mends an .odt, .ods or .odp, so that anydoc reads it as it shows with every change accepted."""

from exf_weixin.documents import marks
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import (
    DEEPEST_STYLE,
    Element,
    Package,
    attribute,
    cut_after,
    like,
    name_of,
    remove,
    surround,
)
from exf_weixin.model.documents import MAX_CHARS, CannotRead, Gap, Obstacle
from exf_weixin.phrases import about_documents

_CONTENT, _STYLES, _MANIFEST = "content.xml", "styles.xml", "META-INF/manifest.xml"
_BESIDE_THE_BODY = {"header": about_documents.HEADER, "footer": about_documents.FOOTER}
_HIDDEN = {"table": Gap.HIDDEN_SHEETS, "page": Gap.HIDDEN_SLIDES, "table-row": Gap.HIDDEN_CELLS}


def mend(package: Package, found: Findings) -> str:
    """Returns the name of the first sheet, if it has any."""
    names = package.archive.namelist()
    if _MANIFEST in names and package.xml(_MANIFEST).find(".//{*}encryption-data") is not None:
        raise CannotRead(Obstacle.PASSWORD)
    content = _start_of_content(package, found)
    shared = [package.xml(_STYLES)] if _STYLES in names else []
    styles = {attribute(style, "name"): style for root in (*shared, content) for style in root.iter("{*}style")}
    for root in (*shared, content):
        _mend_symbols(root, styles)
    if (prose := content.find("{*}body/{*}text")) is not None:
        for root in shared:
            for kind, label in _BESIDE_THE_BODY.items():
                for paragraph in root.findall(f".//{{*}}{kind}//{{*}}p"):
                    if "".join(paragraph.itertext()).strip():
                        surround(paragraph, label, "")
                        prose.append(paragraph)
    for comment in list(content.iter("{*}annotation")):
        words = " ".join("".join(paragraph.itertext()) for paragraph in comment.iter("{*}p"))
        if prose is None:
            found.gaps.add(Gap.CELL_COMMENTS)
        elif words:
            prose.append(like(comment.find(".//{*}p"), "p", about_documents.COMMENT + words))
        remove(comment)
    for element in list(content.iter("{*}span", "{*}p", "{*}h", "{*}section", "{*}table", "{*}table-row", "{*}page")):
        _mend_look(element, _look(element, styles), found)
    for paragraph in content.iterfind(".//{*}custom-shape/{*}p"):  # anydoc glues it to the text around
        surround(paragraph, " ", " ")
    for table in content.iter("{*}table"):
        _empty_hidden_columns(table, found)
    package.replace(_CONTENT, content)
    return attribute(content.find(".//{*}table"), "name")


def _start_of_content(package: Package, found: Findings) -> Element:
    length = 0
    for element in package.stream(_CONTENT, "table-row", "document-content"):
        if name_of(element) == "table-row" and not _is_collapsed(element):
            length += sum(len(text) + 1 for text in element.itertext())
        if length > 2 * MAX_CHARS:
            cut_after(element)
            found.cut = True
            break
    return element.getroottree().getroot()


def _look(element: Element, styles: dict[str, Element]) -> dict[str, str]:
    look: dict[str, str] = {}
    name = attribute(element, "style-name")
    for _ in range(DEEPEST_STYLE):
        if (style := styles.get(name)) is None:
            break
        look = {key.rpartition("}")[2]: value for properties in style for key, value in properties.items()} | look
        name = attribute(style, "parent-style-name")
    return look


def _mend_symbols(root: Element, styles: dict[str, Element]) -> None:
    families = {
        attribute(face, "name"): attribute(face, "font-family").strip("'") for face in root.iter("{*}font-face")
    }
    if not any(map(marks.is_symbol_font, families.values())):
        return
    fonts: dict[Element, str] = {}
    for element in root.iter("{*}p", "{*}h", "{*}span"):
        inherited = fonts.get(element.getparent(), "")
        font = fonts[element] = families.get(_look(element, styles).get("font-name", ""), inherited)
        if marks.is_symbol_font(font):
            element.text = marks.in_font(element.text or "", font)
            for child in element:
                child.tail = marks.in_font(child.tail or "", font)


def _mend_look(element: Element, look: dict[str, str], found: Findings) -> None:
    display = attribute(element, "display") or look.get("display")
    if display in ("none", "false") or look.get("visibility") == "hidden" or _is_collapsed(element):
        found.gaps.add(_HIDDEN.get(name_of(element), Gap.HIDDEN_TEXT))
        remove(element)
    elif (height := look.get("text-position", "0%").partition(" ")[0]) not in ("0%", "0"):
        surround(element, marks.LOWERED if height.startswith(("sub", "-")) else marks.RAISED, marks.END)


def _is_collapsed(element: Element) -> bool:
    return attribute(element, "visibility") in ("collapse", "filter")


def _empty_hidden_columns(table: Element, found: Findings) -> None:
    hidden = [span for column, span in _spans(list(table.iter("{*}table-column"))) if _is_collapsed(column)]
    for row in table.iter("{*}table-row") if hidden else ():
        for cell, span in _spans(list(row)):
            # A repeated cell that also shows in another column is no secret.
            if len(cell) and all(any(column in each for each in hidden) for column in span):
                found.gaps.add(Gap.HIDDEN_CELLS)
                kept = {key: value for key, value in cell.items() if key.endswith(("-repeated", "-spanned"))}
                cell.clear()
                cell.attrib.update(kept)


def _spans(elements: list[Element]) -> list[tuple[Element, range]]:
    """Each with the columns that it stands for."""
    spans, end = [], 0
    for element in elements:
        start, end = end, end + int(attribute(element, "number-columns-repeated", "1"))
        spans.append((element, range(start, end)))
    return spans
