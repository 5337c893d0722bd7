"""Large sheets, number formats, charts and buttons read as they show."""

import io
import subprocess
import sys
from pathlib import Path

import docx
import openpyxl
import pytest
import xlwt
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, RectangleObject, TextStringObject

from exf_weixin.documents import sheets
from tests.documents.files import saved

SAMPLES = Path(__file__).with_name("samples")
IN_ANY_SHEET = [
    ("#,##0;[Red]#,##0", -500, "-500"),
    ("0.00_ ;[Red]0.00", -5, "-5.00"),
    *((f'0{point}0,"万"', 1234567, "123.5万") for point in ("!.", r"\!.", r"\!\.")),
    ("¥0.00", 5, "¥5.00"),
    ("0.0‰", 3.5, "3.5‰"),
    ("yyyy年m月d日", 46392, "2027-01-05"),
    ("0;[Red]-0", -5, "-5"),
    ("0_);[Red](0)", -5, "(5)"),
    ('上午/下午h"时"mm"分"', 0.65, "15:36"),
    ("[$-804]aaaa", 46392, "2027-01-05"),
    ('[DBNum1][$-804]yyyy"年"m"月"d"日"', 46392, "2027-01-05"),
]


@pytest.mark.parametrize(("code", "value", "shown"), IN_ANY_SHEET)
def test_a_number_keeps_its_sign_and_a_date_is_no_serial_number(extract, code, value, shown):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, value).number_format = code
    assert extract("a.xlsx", saved(book)).text.splitlines()[1].startswith(shown)


@pytest.mark.parametrize(("code", "value", "shown"), IN_ANY_SHEET)
def test_so_it_is_in_an_xls(extract, code, value, shown):
    book = xlwt.Workbook()
    book.add_sheet("a").write(0, 0, value, xlwt.easyxf(num_format_str=code))
    assert extract("a.xls", saved(book)).text.splitlines()[1].startswith(shown)


@pytest.mark.parametrize(
    ("code", "seconds", "shown"),
    [
        ("mm:ss.0", 83.66, "00:01:23.7"),
        ("mm:ss.0", 59.97, "00:01:00.0"),
        ('m"分"ss.00"秒"', 83.06, "00:01:23.06"),
        ("[h]:mm:ss.0", 90_000.5, "25:00:00.5"),
        ("yyyy-mm-dd hh:mm:ss.000", 46392 * 86_400 + 1.25, "2027-01-05 00:00:01.250"),
    ],
)
def test_fractions_of_a_second_are_read_or_said_to_be_missing(extract, code, seconds, shown):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, seconds / 86_400).number_format = code
    assert extract("a.xlsx", saved(book)).text.splitlines()[1] == shown
    old = xlwt.Workbook()
    old.add_sheet("a").write(0, 0, seconds / 86_400, xlwt.easyxf(num_format_str=code))
    assert "整秒" in "".join(extract("a.xls", saved(old)).notices)


@pytest.mark.parametrize("code", [r"\R\s\.0.00", "[$Rs].00", ".00", "¥.##", '"$".00;-.00'])
def test_an_amount_is_no_time_and_keeps_its_whole_part(extract, code):
    book = openpyxl.Workbook()
    book.active.cell(1, 1, 12.5).number_format = code
    assert "12.5" in extract("a.xlsx", saved(book)).text
    old = xlwt.Workbook()
    old.add_sheet("a").write(0, 0, 12.5, xlwt.easyxf(num_format_str=code))
    assert "12.5" in extract("a.xls", saved(old)).text


def test_an_xls_with_more_such_formats_than_can_be_mended_keeps_its_numbers(extract):
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for row in range(40):
        sheet.write(row, 0, row, xlwt.easyxf(num_format_str=f"0{chr(ord('一') + row)}"))
    lines = extract("a.xls", saved(book)).text.splitlines()[1:]
    assert lines[:2] == ["0一", "1丁"] and lines[-1] == "39"


def test_a_stray_far_cell_does_not_make_a_sheet_too_big(extract):
    book = openpyxl.Workbook()
    book.active.append(["甲", 5])
    book.active["XFD1048576"] = "x"
    assert extract("a.xlsx", saved(book)).text.splitlines()[1:] == ["甲,5", ",,x"]


def test_nor_does_it_in_an_xls_whose_hidden_cells_stay_hidden(extract):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    sheet.write_merge(2, 3, 1, 1, "甲")
    sheet.write_merge(20, 21, 20, 21, "")
    for row, column, value in ((2, 3, 5), (2, 4, 777), (2, 5, 6), (3, 3, 7), (6, 3, 888), (65535, 255, "x")):
        sheet.write(row, column, value)
    sheet.col(4).hidden = sheet.row(6).hidden = sheet.row(0).hidden = True
    assert extract("a.xls", saved(book)).text.splitlines()[1:] == ["甲,5,6", "[与上格合并],7", ",,,x"]


def test_a_large_sheet_reads_like_a_small_one(extract, monkeypatch):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("二")):
        for row in (["华东", "底价", 0.235, True], [None, 777, None, "a,b\nc"], ["藏"], ["=A1", None, " ", 7]):
            sheet.append(row)
        for number in range(60):
            sheet.append([number, None, -number])
        sheet["C1"].number_format = "0.0%"
        sheet.merge_cells("A1:A2")
        sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True
    small = extract("a.xlsx", saved(book))
    monkeypatch.setattr(sheets, "_MOST_PLACES", 0)
    assert extract("a.xlsx", saved(book)) == small
    assert "23.5%" in small.text and "777" not in small.text


@pytest.mark.skipif(sys.platform != "linux", reason="the peak is read from /proc")
@pytest.mark.parametrize("kind", ["digits", "empty rows"])
def test_a_sheet_is_read_within_200_mib(tmp_path, kind):
    book = openpyxl.Workbook()
    book.active.append(["甲"])
    for number in range(2, 11_000 if kind == "digits" else 120_000):
        if kind == "digits":
            book.active.append(range(10))
        else:
            book.active.row_dimensions[number].height = 20
    book.save(path := tmp_path / "a.xlsx")
    code = (
        "import pathlib, sys; from exf_weixin.documents.formats import extract; extract(pathlib.Path(sys.argv[1]));"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code, path])) < 200 * 1024


def test_a_double_line_strikes_out_too(extract):
    assert extract("a.doc", (SAMPLES / "struck-twice.doc").read_bytes()).text == "押金~~3000~~2000"


def test_a_charts_percentages_stay_percentages(extract):
    point = '<c:pt idx="0"><c:v>{}</c:v></c:pt>'
    chart = (
        f"<c:chartSpace {nsdecls('c')}><c:chart><c:plotArea><c:barChart><c:ser>"
        f"<c:cat><c:strRef><c:strCache>{point.format('一季')}</c:strCache></c:strRef></c:cat>"
        f"<c:val><c:numRef><c:numCache><c:formatCode>0.0%</c:formatCode>{point.format(0.235)}</c:numCache>"
        "</c:numRef></c:val></c:ser></c:barChart></c:plotArea></c:chart></c:chartSpace>"
    )
    document = docx.Document()
    link = document.part.relate_to(Part(PackURI("/word/c.xml"), "text/xml", chart.encode()), RELATIONSHIP_TYPE.CHART)
    drawing = (
        f"<w:drawing {nsdecls('w', 'wp', 'a', 'c', 'r')}><wp:inline><a:graphic><a:graphicData>"
        f'<c:chart r:id="{link}"/></a:graphicData></a:graphic></wp:inline></w:drawing>'
    )
    document.add_paragraph().add_run().element.append(parse_xml(drawing))
    assert "一季 | 23.5%" in extract("a.docx", saved(document)).text


def test_the_buttons_of_a_group_are_told_apart(extract):
    page = FPDF(unit="pt", format=(600, 800))
    page.add_page()
    page.set_font("helvetica", size=12)
    page.text(115, 100, "Female")
    page.text(215, 100, "Male")
    writer = PdfWriter(clone_from=io.BytesIO(page.output()))
    buttons = ArrayObject()
    for x in (100, 200):
        button = {
            "/Subtype": NameObject("/Widget"),
            "/FT": NameObject("/Btn"),
            "/Ff": NumberObject(49152),
            "/T": TextStringObject("female"),
            "/Rect": RectangleObject((x, 699, x + 11, 710)),
        }
        added = writer.add_annotation(0, DictionaryObject({NameObject(key): value for key, value in button.items()}))
        buttons.append(added.indirect_reference)
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/Fields"): buttons})
    writer.write(file := io.BytesIO())
    first, second = extract("a.pdf", file.getvalue()).text.splitlines()[-2:]
    assert first.endswith("：Female") and second.endswith("：Male")


@pytest.mark.parametrize("name", ["symbols.doc", "symbols.odt"])
def test_a_letter_in_a_symbol_font_reads_as_it_shows(extract, name):
    assert extract(name, (SAMPLES / name).read_bytes()).text == "意见：☑批准 ☐驳回 ☑甲 ☐乙 μg R"


def test_so_it_does_in_an_rtf(extract):
    fonts = rb"{\fonttbl{\f0\froman Arial;}{\f1\fnil\fcharset2{\*\panose 05}Wingdings 2;}{\f2\froman Symbol;}}"
    body = rb"{\f1 R}yes {\f1\u163\'a3}no {\f1\'a3}R 5\f2 m\plain g"
    assert extract("a.rtf", rb"{\rtf1\ansi" + fonts + body + b"}").text == "☑yes ☐no ☐R 5μg"
