"""A model reads what the person sees, in every format."""

import io
import struct
from pathlib import Path

import docx
import openpyxl
import pytest
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from fpdf import FPDF
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, RectangleObject, TextStringObject

from exf_weixin.documents import marks
from exf_weixin.model.documents import MAX_CHARS, CannotRead, Gap, Obstacle
from exf_weixin.phrases.about_documents import lacks, skipped
from tests.documents.files import saved, zipped

SAMPLES = Path(__file__).with_name("samples")
RENT = "月租 ~~8000~~7500 元，保额 10⁶ 元"
SCHEMAS = "http://schemas.openxmlformats.org"
LINK = f"{SCHEMAS}/officeDocument/2006/relationships"


def links(*targets):
    each = (f'<Relationship Id="r{n}" Type="{LINK}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets))
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def page():
    pdf = FPDF()
    pdf.set_font("helvetica")
    pdf.add_page()
    return pdf


@pytest.mark.parametrize("name", ["lease.docx", "lease.doc", "lease.rtf", "lease.odt"])
def test_a_lease_keeps_its_meaning(extract, name):
    found = extract(name, (SAMPLES / name).read_bytes())
    for shown in (RENT, "押金为三个月", "☑批准", "☐驳回", "合同编号 42", "驳回的理由"):
        assert shown in found.text
    assert "6000" not in found.text and found.notices == (lacks(name, {Gap.HIDDEN_TEXT}),)


@pytest.mark.parametrize("name", ["a.html", "export.xls", "a.epub"])
def test_a_web_page_keeps_its_meaning(extract, name):
    data = (SAMPLES / "lease.html").read_bytes()
    if name == "a.epub":
        container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
        book = '<package><manifest><item id="a" href="a.html"/></manifest><spine><itemref idref="a"/></spine></package>'
        data = zipped({"META-INF/container.xml": container, "a.opf": book, "a.html": data})
    found = extract(name, data)
    assert found.text.splitlines() == [RENT, "收入 |  | 支出", "1 |  | 3", "☑批准 ☐驳回"]
    assert found.notices == (lacks(name, {Gap.HIDDEN_TEXT}),)


def test_clauses_keep_their_chinese_numbers(extract):
    document = docx.Document()
    for level in document.part.numbering_part.element.iter(qn("w:lvl")):
        level.find(qn("w:numFmt")).set(qn("w:val"), "chineseCounting")
        level.find(qn("w:lvlText")).set(qn("w:val"), "第%1条")
    for _ in range(110):
        document.add_paragraph("条款", "List Number")
    labels = [line.split()[0] for line in extract("a.docx", saved(document)).text.splitlines()]
    assert [labels[n - 1] for n in (3, 10, 12, 20, 105, 110)] == [
        f"第{number}条" for number in ("三", "十", "十二", "二十", "一百零五", "一百一十")
    ]


def test_word_forms_styles_and_pictures(extract):
    document = docx.Document()
    document.styles.add_style("Power", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.superscript = True
    paragraph = document.add_paragraph("a_b*c 2")
    paragraph.add_run("1", "Power"), paragraph.add_run("0", "Power")
    field = '<w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar>'
    for inner in (field, '<w:fldChar w:fldCharType="end"/>', "<w:noBreakHyphen/><w:t>5</w:t>"):
        paragraph._p.append(parse_xml(f"<w:r {nsdecls('w')}>{inner}</w:r>"))
    Image.new("L", (9, 9)).save(picture := io.BytesIO(), "png")
    document.add_picture(picture)
    assert extract("a.docx", saved(document)) == ("a_b*c 2¹⁰☑-5\n[图片]", True, 0, (lacks("a.docx", {Gap.PICTURES}),))


def test_what_has_no_small_form_is_spelled_out():
    raised = [marks.resolved(f"2{marks.marked(text, marks.RAISED)}") for text in ("-3", "0.5", "nd", "[4]")]
    assert raised == ["2⁻³", "2^(0.5)", "2nd", "2[4]"]


def test_slides_without_the_hidden_ones(extract):
    spaces = f'xmlns="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main" xmlns:r="{LINK}"'
    runs = '<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>6</a:t></a:r>'
    body = f"<cSld><spTree><sp><txBody><a:p>{runs}</a:p></txBody></sp></spTree></cSld>"
    listed = '<sldIdLst><sldId id="256" r:id="r0"/><sldId id="257" r:id="r1"/></sldIdLst>'
    parts = {f"ppt/{show}.xml": f'<sld {spaces} show="{show}">{body}</sld>' for show in (0, 1)}
    parts["_rels/.rels"] = links(("officeDocument", "ppt/presentation.xml"))
    parts["ppt/presentation.xml"] = f"<presentation {spaces}>{listed}</presentation>"
    parts["ppt/_rels/presentation.xml.rels"] = links(("slide", "0.xml"), ("slide", "1.xml"))
    assert extract("a.pptx", zipped(parts)) == ("10⁶", True, 0, (lacks("a.pptx", {Gap.HIDDEN_SLIDES}),))


def test_a_sheet_as_it_shows(extract):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "销售"
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    for row in ([0.235, "底价", 7, 46392, power, "=A1*2"], ["秘密"], ["浦东", None, 1], [None, None, 2, "作废"]):
        sheet.append(row)
    sheet["A1"].number_format, sheet["C1"].number_format = "0.0%", "00000"
    sheet["D1"]._style = openpyxl.styles.cell_style.StyleArray([0, 0, 0, 31, 0, 0, 0, 0, 0])  # 2027年1月5日
    sheet["D4"].font = openpyxl.styles.Font(strike=True)
    sheet.merge_cells("A3:A4")
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[2].hidden = True
    book.create_sheet("工资").append([88888])
    book["工资"].sheet_state = "hidden"
    found = extract("a.xlsx", saved(book))
    assert found.text == "[工作表：销售]\n23.5%,00007,2027-01-05,10⁶,=A1*2\n浦东,1\n[与上格合并],2,~~作废~~"
    assert found.notices == (lacks("a.xlsx", {Gap.HIDDEN_SHEETS, Gap.HIDDEN_CELLS, Gap.UNSAVED_FORMULAS}),)


def test_an_old_sheet_as_it_shows(extract):
    book = xlwt.Workbook()
    (hidden := book.add_sheet("工资")).write(0, 0, 88888)
    hidden.visibility = 1
    sheet = book.add_sheet("销售")
    sheet.write(0, 0, 0.235, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write_rich_text(0, 1, ["10", ("6", xlwt.easyfont("escapement superscript"))])
    sheet.write(1, 0, "秘密")
    sheet.row(1).hidden = True
    found = extract("a.xls", saved(book))
    assert found == ("[工作表：销售]\n23.5%,10⁶", True, 0, (lacks("a.xls", {Gap.HIDDEN_SHEETS, Gap.HIDDEN_CELLS}),))


def test_a_binary_workbook_as_it_shows(extract):
    def record(kind, content=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(content)]) + content

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def row(number, flags, value):
        return record(0, struct.pack("<I7xB5x", number, flags)) + record(5, struct.pack("<IId", 0, 0, value))

    sheets = (record(156, struct.pack("<II", n, n) + string(f"r{n}") + string(f"表{n}")) for n in (0, 1))
    parts = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.bin")),
        "xl/workbook.bin": record(131) + b"".join(sheets),
        "xl/_rels/workbook.bin.rels": links(("worksheet", "a.bin"), ("worksheet", "b.bin"), ("styles", "styles.bin")),
        "xl/Styles.bin": record(617, bytes(4)) + record(47, struct.pack("<HH12x", 0, 31)) + record(618),
        "xl/a.bin": row(0, 0, 46392) + row(1, 0x10, 1),
        "xl/b.bin": row(0, 0, 2),
    }
    found = extract("a.xlsb", zipped(parts))
    assert found == ("[工作表：表0]\n2027-01-05", True, 0, (lacks("a.xlsb", {Gap.HIDDEN_SHEETS, Gap.HIDDEN_CELLS}),))

    def cell(column, value):
        return record(5, struct.pack("<IId", column, 1, value))

    hidden_column = record(60, struct.pack("<IIIIH", 9, 9, 2000, 0, 1))
    near = record(0, struct.pack("<I13x", 3)) + cell(4, 5) + cell(9, 777) + cell(20, 6) + row(7, 0x10, 1)
    parts["xl/a.bin"] = hidden_column + near + record(0, struct.pack("<I13x", 1_048_575)) + cell(16_383, 7)
    assert extract("a.xlsb", zipped(parts)).text.splitlines()[1:] == ["5,6", ",,7"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls"])
def test_a_long_sheet_is_read_up_to_the_limit(extract, name):
    rows = [[f"第{number}行" * 5, number] for number in range(9000)]
    if name == "a.xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
    else:
        sheet = (book := xlwt.Workbook()).add_sheet("Sheet")
        for text, number in rows:
            sheet.write(number, 0, text), sheet.write(number, 1, number)
    text = "\n".join(["[工作表：Sheet]", *(f"{text},{number}" for text, number in rows)])
    assert extract(name, saved(book)) == (text[:MAX_CHARS], False, 0, ())


def test_a_pdf_marks_what_is_struck_out_or_raised(extract):
    (pdf := page()).write_html("Rent <s>8000</s>7500, cover 10<sup>6</sup>, not 106 or <u>8000</u>")
    assert extract("a.pdf", pdf.output()).text.endswith("\nRent ~~8000~~7500, cover 10⁶, not 106 or 8000")


def test_a_pdfs_numbers_stay_under_their_headings(extract):
    pdf = page()
    with pdf.table() as table:
        for row in (("Day", "Income", "Spent", "Left"), ("1", "", "3000", "12000"), ("2", "800", "", "12800")):
            table.row(row)
    headings, spent, earned = extract("a.pdf", pdf.output()).text.splitlines()[-3:]
    assert earned.index("800") < headings.index("Income") + 6 < spent.index("3000") < earned.index("12800")


def test_a_pdfs_form_has_its_values(extract):
    (pdf := page()).write(text="Name")
    writer = PdfWriter(clone_from=io.BytesIO(pdf.output()))
    field = {"/Subtype": NameObject("/Widget"), "/FT": NameObject("/Tx"), "/Rect": RectangleObject((9, 9, 99, 29))}
    field |= {"/T": TextStringObject("姓名"), "/V": TextStringObject("张三")}
    writer.add_annotation(0, DictionaryObject({NameObject(key): value for key, value in field.items()}))
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/Fields"): writer.pages[0]["/Annots"]})
    writer.write(file := io.BytesIO())
    assert "姓名：张三" in extract("a.pdf", file.getvalue()).text


def test_a_scan_with_a_footer_is_still_a_scan(extract):
    (pdf := page()).image(Image.new("L", (20, 28)), x=0, y=0, w=200)
    pdf.text(10, 290, "Scanned with a trial version of a scanner app - page 1 of 1")
    with pytest.raises(CannotRead, match=Obstacle.SCANNED):
        extract("a.pdf", pdf.output())


def test_a_lock_file_in_a_zip_is_neither_read_nor_called_damaged(extract):
    litter = dict.fromkeys(("d/~$a.docx", "~$b.xls", "d/Thumbs.db", "desktop.ini"), "\x08zhangsan")
    found = extract("all.zip", zipped({"d/a~$.txt": "收入 5", **litter}))
    assert (found.text, found.notices) == ("[文件：d/a~$.txt]\n收入 5", ())


def test_the_files_in_a_zip_with_names_as_chinese_windows_writes_them(extract):
    parts = {"12345678.txt": "收入 5", "a.docx": (SAMPLES / "lease.docx").read_bytes(), "b.zip": "", ".env": "KEY=1"}
    found = extract("all.zip", zipped(parts).replace(b"12345678", "年度报告".encode("gbk")))
    assert found.text.startswith(f"[文件：年度报告.txt]\n收入 5\n[文件：a.docx]\n{RENT}") and "KEY" not in found.text
    assert found.notices == (
        lacks("a.docx", {Gap.HIDDEN_TEXT}),
        skipped("all.zip", ["b.zip"], Obstacle.NESTED_ARCHIVE),
        lacks("all.zip", {Gap.HIDDEN_FILES}),
    )
