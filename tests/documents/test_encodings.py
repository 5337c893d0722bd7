"""Plain files in the encodings that Excel, Notepad and exports choose."""

import random

import pytest

from exf_weixin.documents.plain import text_of

SIMPLIFIED = ["姓名,金额\r\n张三,100\r\n", "联通", "id,name\n1,王喆\n", "备注：已付款，￥30", "a,男\nb,女\n"]
TRADITIONAL = ["姓名,金額,備註\r\n張三,100,這是測試資料\r\n", "日期,數量\n一月,3\n"]
WESTERN = ["name;price\r\ncafé;3€\r\nMüller;Straße\r\n", "It’s a “test”", "Café", "Größe,für\n", "25°C", "São João\n"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        *((name, SIMPLIFIED + TRADITIONAL + WESTERN) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *((name, [SIMPLIFIED[0], WESTERN[0]]) for name in ("utf-16-le", "utf-16-be")),
        ("gb18030", [*SIMPLIFIED, *TRADITIONAL, "𠮷😀"]),
        ("cp950", TRADITIONAL),
        ("cp932", ["名前,金額\r\n田中,これはテストです\r\n"]),
        ("cp1252", WESTERN),
    ],
)
def test_each_is_read_as_it_was_written(encoding, texts):
    assert [text_of(text.encode(encoding)) for text in texts] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_that_ends_inside_a_character(encoding):
    assert text_of("姓名,金额\n张三,李四".encode(encoding)[:-1]).startswith("姓名,金额\n张三,李")


def test_one_bad_byte_costs_one_character():
    assert text_of("姓名,金额\n".encode() + b"\xff" + "张三".encode()) == "姓名,金额\n\ufffd张三"


def test_what_is_no_text_stays_so():
    noise = random.Random(1).randbytes(4000)
    russian = "Имя,Сумма\nЯн,1\n".encode("cp1251")
    assert [text_of(data) for data in (noise, noise.replace(b"\0", b""), b"\x7fELF\2\1\1\0\0\0", russian)] == [None] * 4
