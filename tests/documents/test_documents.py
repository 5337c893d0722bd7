"""Files as office libraries write them, and the ones that cannot be read."""

import io
import subprocess
import sys
import zipfile
from datetime import date, datetime

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF
from PIL import Image
from pypdf import PdfWriter

from exf_weixin.documents import formats, reading
from exf_weixin.model.documents import MAX_CHARS, CannotRead, Obstacle
from exf_weixin.phrases import about_documents, for_agents
from tests.documents.files import compound, saved, zipped

TABLE = "姓名,金额\n张三,1200.5\n"


def word(text="正文"):
    document = docx.Document()
    document.add_paragraph(text)
    return document


def pdf(*pages):
    """Each page is a text, and one that starts with `scan` also has a picture."""
    document = FPDF()
    document.set_font("helvetica")
    for page in pages:
        document.add_page()
        if page.startswith("scan"):
            document.image(Image.new("L", (20, 20)), w=100)
        document.write(text=page.removeprefix("scan"))
    return bytes(document.output())


def locked(password):
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Total 42")))
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()


def test_word_in_order_with_its_tables_header_and_changes_accepted(extract):
    document = word("合同\t第一条")
    for cell, text in zip(document.add_table(1, 3).rows[0].cells, ("甲方", "", "100 元"), strict=True):
        cell.text = text
    last = document.add_paragraph("期限")
    for tag, inner, text in (("del", "delText", "一年"), ("ins", "t", "两年")):
        last._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}><w:r><w:{inner}>{text}</w:{inner}></w:r></w:{tag}>"))
    document.sections[0].header.paragraphs[0].text = "机密"
    assert extract("misnamed.doc", saved(document)).text == "合同 第一条\n甲方 |  | 100 元\n期限两年\n[页眉]\n机密"


def test_every_sheet_of_a_workbook_with_its_values_as_they_show(extract):
    book = openpyxl.Workbook()
    book.active.title = "一月"
    book.active.append(["007", 0, None, 0.1 + 0.2, 13800138000, 'a,"b"'])
    book.active.append([date(2026, 1, 2), datetime(2026, 1, 2, 9, 30), "#DIV/0!"])
    book.create_sheet("空")
    book.create_sheet("二月").append(["合计", -1.5])
    assert extract("book.xls", saved(book)).text.split("\n") == [
        for_agents.sheet("一月"),
        '007,0,,0.3,13800138000,"a,""b"""',
        "2026-01-02,2026-01-02 09:30:00,#DIV/0!",
        for_agents.sheet("二月"),
        "合计,-1.5",
    ]


def test_a_pdf_by_pages_with_its_scanned_ones_counted(extract):
    found = extract("a.pdf", pdf("First", "scan", "Third"))
    pages = ("First", about_documents.PICTURE_PAGE, "Third")
    assert found == ("\n".join(f"{for_agents.page(n)}\n{text}" for n, text in enumerate(pages, 1)), True, 1, ())
    assert extract("watermarked.pdf", pdf(*["scanScanned with CamScanner"] * 2)).picture_pages == 2
    assert "Total 42" in extract("no-printing.pdf", locked("")).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(extract, encoding, line_end):
    assert extract("a.csv", TABLE.replace("\n", line_end).encode(encoding)) == (TABLE, True, 0, ())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_past_the_limit_the_start_is_used(extract, encoding):
    text = "第一行，上面\n" * 70_000
    assert extract("a.txt", text.encode(encoding)) == (text[:MAX_CHARS], False, 0, ())


@pytest.mark.parametrize(
    ("name", "make", "obstacle"),
    [
        ("scan.pdf", lambda: pdf("scan", "scan"), Obstacle.SCANNED),
        ("blank.pdf", lambda: pdf(""), Obstacle.EMPTY),
        ("nothing.docx", lambda: b"", Obstacle.EMPTY),
        ("locked.pdf", lambda: locked("secret"), Obstacle.PASSWORD),
        ("locked.xlsx", lambda: compound("EncryptedPackage"), Obstacle.PASSWORD),
        ("word-6.doc", lambda: compound("WordDocument"), Obstacle.OLD_FORMAT),
        ("old.ppt", lambda: compound("PowerPoint Document"), Obstacle.OLD_FORMAT),
        ("half.rtf", lambda: rb"{\rtf1 Total 4", Obstacle.DAMAGED),
        ("half.zip", lambda: zipped({"a.txt": TABLE})[:40], Obstacle.DAMAGED),
        ("zips.zip", lambda: zipped({"a.zip": zipped({"b.txt": TABLE})}), Obstacle.NESTED_ARCHIVE),
        ("many.zip", lambda: zipped({f"{n}.txt": "x" for n in range(501)}), Obstacle.TOO_MANY_FILES),
        ("half.pdf", lambda: pdf("Total 42")[:300], Obstacle.DAMAGED),
        ("half.docx", lambda: saved(word())[:9000], Obstacle.DAMAGED),
        ("login-page.xlsx", lambda: b"<html>Sign in</html>", Obstacle.DAMAGED),
        ("video.mp4", lambda: b"\0\0\0\x18ftypmp42\0\0\0\0", Obstacle.UNSUPPORTED),
    ],
)
def test_what_cannot_be_read_has_its_cause(extract, name, make, obstacle):
    with pytest.raises(CannotRead) as caught:
        extract(name, make())
    assert caught.value.obstacle is obstacle


def test_a_file_that_unpacks_past_the_limit_is_not_unpacked(extract, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 2**21)
    with zipfile.ZipFile(file := io.BytesIO(saved(word())), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/padding.xml", bytes(2**21))
    with pytest.raises(CannotRead, match=Obstacle.TOO_BIG):
        extract("bomb.docx", file.getvalue())


@pytest.mark.anyio
async def test_the_reading_process_is_capped_in_memory_and_time(tmp_path):
    (path := tmp_path / "swollen.html").write_text("<p>x</p>" * 900_000)
    with pytest.raises(CannotRead, match=Obstacle.TOO_BIG):
        await reading.read(path, memory=200 * 2**20)
    with pytest.raises(CannotRead, match=Obstacle.TOO_SLOW):
        await reading.read(path, seconds=0)


@pytest.mark.anyio
async def test_a_document_is_read_only_once(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text(TABLE, encoding="utf-8")
    first = await reading.read_once(path, tmp_path / "cache")
    monkeypatch.delattr(reading, "read")
    assert first == await reading.read_once(path, tmp_path / "cache") == (TABLE, True, 0, ())


@pytest.mark.anyio
async def test_what_other_readers_have_cached_is_read_again(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text(TABLE, encoding="utf-8")
    with monkeypatch.context() as earlier:
        earlier.setattr(reading, "_READERS", "earlier")
        await reading.read_once(path, tmp_path / "cache")
    (kept,) = (tmp_path / "cache").iterdir()
    kept.write_text('{"obstacle": "old_word"}')
    assert (await reading.read_once(path, tmp_path / "cache")).text == TABLE


def test_the_daemon_loads_no_reader():
    code = "import sys, exf_weixin.agents.openai.driver; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "exf_weixin.documents.reading" in loaded
    assert not {"anydoc", "liteparse", "lxml", "olefile", "pypdfium2", "xlrd"} & set(loaded)
