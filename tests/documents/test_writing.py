"""Files that we write, read back with other libraries."""

import io
from functools import partial

import docx
import openpyxl
import pypdfium2
import pytest
import typst

from exf_weixin.documents.writers import outline, pdf
from exf_weixin.documents.writing import write
from exf_weixin.model.documents import MAX_WRITTEN_CHARS, CannotWrite, Format, Hindrance

pytestmark = pytest.mark.anyio

TABLE = "| a | b |\n|---|---|\n| 1 | 2 |\n"


async def opened(markdown, format):
    written = await write(markdown, format)
    if written.instead_of_pdf is Hindrance.NO_CHINESE_FONT and "WenQuanYi Micro Hei" not in typst.Fonts().families():
        pytest.skip("no Chinese font")
    assert written.format is format
    reader = {Format.WORD: docx.Document, Format.EXCEL: openpyxl.load_workbook, Format.PDF: pypdfium2.PdfDocument}
    return reader[format](io.BytesIO(written.data))


async def test_numbers_are_numbers_and_all_else_stays_text():
    numbers = {"12": 12, "0": 0, "-3": -3, "80.00": 80, "¥1,234.50": 1234.5, "12.5%": 0.125, "12,000,000,000": 12e9}
    texts = [
        "00007",
        "=1+1",
        "{=A1}",
        "13800138000",
        "+8613800138000",
        "110101199003071234",
        "1e5",
        "1,23",
        "3-1",
        "nan",
    ]
    sheet = (
        await opened("| x |\n|-|\n" + "".join(f"| {cell} |\n" for cell in (*numbers, *texts)), Format.EXCEL)
    ).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        *((value, "n") for value in numbers.values()),
        *((text, "s") for text in texts),
    ]
    assert [sheet[at].number_format for at in ("A5", "A6", "A7")] == ["0.00", '"¥"#,##0.00', "0.0%"]


async def test_each_table_is_a_sheet_and_the_words_around_them_are_kept():
    book = await opened(f"# 3/4月\n\n{TABLE}\n{TABLE}\n未含税", Format.EXCEL)
    assert book.sheetnames == ["3 4月", "3 4月 2", "说明"] and book["说明"]["A2"].value == "未含税"


async def test_word_has_headings_tables_and_lists_that_each_count_anew():
    document = await opened(f"# 标题\n\n1. 甲\n1. 乙\n\n**注意：**请\x00看\n\n1. 丙\n3. 丁\n\n{TABLE}", Format.WORD)
    heading, *rest = document.paragraphs
    assert (heading.style.name, heading.text) == ("Heading 1", "标题")
    assert [each.text for each in rest[:5]] == ["1.\t甲", "2.\t乙", "注意：请看", "1.\t丙", "3.\t丁"]
    assert [run.text for run in rest[2].runs if run.bold] == ["注意："]
    assert [cell.text for row in document.tables[0].rows for cell in row.cells] == ["a", "b", "1", "2"]


@pytest.mark.parametrize("text", ["30*40*50", "单价*数量*折扣", "138****0000, 139****1111", "[1]: https://a.cn", "<b>"])
def test_what_only_looks_like_markup_is_kept(text):
    assert [outline.plain(block.spans) for block in outline.parse(text)] == [text]


def test_a_cell_with_no_header_is_kept():
    (table,) = outline.parse(TABLE + "| 3<br>4 | a\\|b | 5 |")
    assert [list(map(outline.plain, row)) for row in table.rows] == [
        ["a", "b", ""],
        ["1", "2", ""],
        ["3\n4", "a|b", "5"],
    ]


async def test_a_pdf_shows_chinese_and_runs_none_of_its_text():
    document = await opened('# 合同\n\n#panic("x") $a$\n\n-\n\n| a | |\n|-|-|\n\n```\n```\n\n#', Format.PDF)
    text = document[0].get_textpage().get_text_range()
    assert "合同" in text and '#panic("x") $a$' in text


async def test_a_wide_table_gets_a_wide_page():
    wide = "|" + " 1,234,567.00 |" * 8 + "\n|" + "-|" * 8
    assert (await opened(wide, Format.PDF))[0].get_width() > 800
    assert (await opened(wide, Format.WORD)).sections[0].page_width.pt > 800


def test_only_chinese_needs_a_chinese_font(monkeypatch):
    monkeypatch.setattr(typst, "Fonts", partial(typst.Fonts, include_system_fonts=False))
    assert pdf.write("- café").startswith(b"%PDF")
    with pytest.raises(CannotWrite, match=Hindrance.NO_CHINESE_FONT):
        pdf.write("合同")


@pytest.mark.parametrize(
    ("markdown", "seconds", "hindrance"),
    [
        (" \x00", 30, Hindrance.EMPTY),
        ("words", 30, Hindrance.NO_TABLE),
        ("x" * (MAX_WRITTEN_CHARS + 1), 30, Hindrance.TOO_BIG),
        (TABLE + f"| {'x' * 40_000} | 1 |", 30, Hindrance.TOO_BIG),
        (TABLE, 0.001, Hindrance.TOO_SLOW),
    ],
    ids=["empty", "no table", "long text", "long cell", "slow"],
)
async def test_what_cannot_be_written_has_a_cause(markdown, seconds, hindrance):
    with pytest.raises(CannotWrite, match=hindrance):
        await write(markdown, Format.EXCEL, seconds)
