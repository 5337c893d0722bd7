"""Mends a .pptx, so that anydoc reads it as it shows."""

from exf_weixin.documents import charts, marks
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import Element, Package, attribute, is_hidden, remove
from exf_weixin.model.documents import Gap


def mend(package: Package, main: str, found: Findings) -> None:
    presentation, parts = package.xml(main), package.links(main, "slide")
    for entry in presentation.findall("{*}sldIdLst/{*}sldId"):
        part = parts[next(value for key, value in entry.items() if key.endswith("}id"))]
        if (slide := package.xml(part)).get("show") in ("0", "false"):
            found.gaps.add(Gap.HIDDEN_SLIDES)
            remove(entry)
            continue
        package.replace(part, _mended(slide, found))
        charts.mend(package, part)
        for notes in package.linked(part, "notesSlide"):
            package.replace(notes, _mended(package.xml(notes), found))
    package.replace(main, presentation)


def _mended(slide: Element, found: Findings) -> Element:
    for shape in slide.findall(".//{*}cNvPr[@hidden]"):
        if is_hidden(shape):
            found.gaps.add(Gap.HIDDEN_TEXT)
            remove(shape.getparent().getparent())
    for look in slide.iterfind(".//{*}r/{*}rPr"):
        if (text := look.getparent().find("{*}t")) is not None:
            height = float(look.get("baseline", "0").rstrip("%"))
            shown = marks.in_font(text.text or "", attribute(look.find("{*}latin"), "typeface"))
            text.text = marks.marked(shown, marks.RAISED if height > 0 else marks.LOWERED if height < 0 else "")
    return slide
