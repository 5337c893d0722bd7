"""A Word document on A4, turned sideways if a table needs that."""

import io
from copy import deepcopy
from datetime import UTC, datetime

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Pt, RGBColor
from docx.text.paragraph import Paragraph

from exf_weixin.documents.writers import columns
from exf_weixin.documents.writers.outline import Block, Line, parse
from exf_weixin.documents.writers.paper import LONG_SIDE, MARGIN, SHORT_SIDE

_INDENT = 24  # in points
_HEADING_POINTS = (20, 15, 13, 11.5, 11, 11)
_CHINESE_FONT = "微软雅黑"  # where it is lacking, a reader takes another Chinese one
_ALIGNS = {"left": WD_ALIGN_PARAGRAPH.LEFT, "center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}


def write(markdown: str) -> bytes:
    blocks, document = parse(markdown), docx.Document()
    room = _set_page(document, columns.room_needed(blocks))
    _set_styles(document)
    about = document.core_properties
    about.author = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    for block in blocks:
        if block.kind == "table":
            _add_table(document, block, room)
        else:
            _add_paragraph(document, block)
    document.save(file := io.BytesIO())
    return file.getvalue()


def _element(tag: str, **attributes: str) -> BaseOxmlElement:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _set_page(document: Document, needed: float) -> int:
    """Returns the room between the margins."""
    page, width, height = document.sections[0], SHORT_SIDE, LONG_SIDE
    if needed > width - 2 * MARGIN:
        page.orientation, width, height = WD_ORIENT.LANDSCAPE, height, width
    page.page_width, page.page_height = Pt(width), Pt(height)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Pt(MARGIN)
    return width - 2 * MARGIN


def _set_styles(document: Document) -> None:
    """The library's template is for English, and would set Chinese in a Japanese font."""
    styles = document.styles
    for fonts in styles.element.iter(qn("w:rFonts")):
        fonts.attrib.clear()
        for script, family in (("ascii", "Calibri"), ("hAnsi", "Calibri"), ("eastAsia", _CHINESE_FONT)):
            fonts.set(qn(f"w:{script}"), family)
    for language in (*styles.element.iter(qn("w:lang")), *document.settings.element.iter(qn("w:themeFontLang"))):
        language.set(qn("w:eastAsia"), "zh-CN")
    styles["Normal"].paragraph_format.space_after = Pt(6)
    for level, points in enumerate(_HEADING_POINTS, 1):
        heading = styles[f"Heading {level}"]
        heading.font.size, heading.font.color.rgb = Pt(points), RGBColor(0, 0, 0)
        heading.font.bold, heading.font.italic = True, False
        heading.paragraph_format.space_before, heading.paragraph_format.space_after = Pt(12), Pt(6)
    styles["Quote"].font.italic, styles["Quote"].font.color.rgb = False, RGBColor(0x59, 0x59, 0x59)
    for name, points in (("Table Text", 10), ("Code", 9)):
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style.base_style, style.font.size = styles["Normal"], Pt(points)
    styles["Code"].element.get_or_add_pPr().append(_element("shd", val="clear", fill="F4F4F4"))
    cell = styles["Table Text"].paragraph_format
    cell.space_before, cell.space_after, cell.line_spacing = Pt(3), Pt(3), 1


def _add_paragraph(document: Document, block: Block) -> None:
    paragraph = document.add_paragraph()
    if style := {"heading": f"Heading{block.level}", "code": "Code"}.get(block.kind, "Quote" if block.quoted else ""):
        paragraph._p.style = style  # by id: the library searches all styles for each name
    if block.kind == "rule":
        paragraph._p.get_or_add_pPr().append(borders := _element("pBdr"))
        borders.append(_element("bottom", val="single", sz="4", color="BFBFBF"))
    if indent := block.depth + block.quoted:
        paragraph.paragraph_format.left_indent = Pt(_INDENT * min(indent, 8))
    if block.marker:  # written out, since Word's own numbers would count on from list to list
        paragraph.paragraph_format.first_line_indent = Pt(-_INDENT)
        paragraph.add_run(f"{block.marker}\t")
    _add_spans(paragraph, block.spans)


def _add_spans(paragraph: Paragraph, spans: Line, *, bold: bool = False) -> None:
    for span in spans:
        run = paragraph.add_run()
        if "\n" in span.text or "\t" in span.text:
            run.text = span.text
        else:
            run.add_text(span.text)  # quicker, but knows no line breaks or tabs
        if bold or "bold" in span.styles:
            run.bold = True
        if "italic" in span.styles:
            run.italic = True
        if "struck" in span.styles:
            run.font.strike = True
        if "code" in span.styles:
            run.font.name = "Courier New"
        if span.link:
            run.font.color.rgb = RGBColor(0x05, 0x63, 0xC1)
            target = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): target}))
            link.append(run._r)


def _add_table(document: Document, block: Block, room: int) -> None:
    widths, aligns = columns.widths(block, room), columns.aligns(block)
    table = document.add_table(0, len(widths), "Table Grid")
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width * room / sum(widths))
    header = table.add_row()
    for cell, align in zip(header.cells, aligns, strict=True):
        cell.paragraphs[0]._p.style, cell.paragraphs[0].alignment = "TableText", _ALIGNS[align]
    for _ in block.rows[1:]:
        table._tbl.append(deepcopy(header._tr))  # far quicker than shaping each row
    header._tr.get_or_add_trPr().append(_element("tblHeader"))  # repeats on each page
    for cell in header.cells:
        cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill="EEF2F7"))
    for position, (row, cells) in enumerate(zip(table._tbl.tr_lst, block.rows, strict=True)):
        for element, spans in zip(list(row.iter(qn("w:p"))), cells, strict=True):
            _add_spans(Paragraph(element, table), spans, bold=not position)
    document.add_paragraph().paragraph_format.space_after = Pt(0)  # two tables would otherwise join
