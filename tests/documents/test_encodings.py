"""Plain files in the encodings that Excel, Notepad and exports choose."""

import random

import pytest

from exf_weixin.base.text import decode

SIMPLIFIED = ["姓名,金额\r\n张三,100\r\n", "联通", "id,name\n1,王喆\n", "备注：已付款，￥30", "a,男\nb,女\n"]
TRADITIONAL = ["姓名,金額,備註\r\n張三,100,這是測試資料\r\n", "日期,數量\n一月,3\n"]
WESTERN = ["name;price\r\ncafé;3€\r\nMüller;Straße\r\n", "It’s a “test”", "Café", "Größe,für\n", "25°C", "São João\n"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        *((name, SIMPLIFIED + TRADITIONAL + WESTERN) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *((name, [SIMPLIFIED[0], WESTERN[0]]) for name in ("utf-16-le", "utf-16-be")),
        ("gb18030", [*SIMPLIFIED, *TRADITIONAL, "姓名：𠮷田，很好😀"]),
        ("utf-8", ["x", "", "\x1b[31m出错\x1b[0m", "\x1b[31mred\x1b[0m", "a" * 300_000 + "尾"]),
        ("cp950", TRADITIONAL),
        ("cp1252", WESTERN),
    ],
)
def test_each_is_read_as_it_was_written(encoding, texts):
    assert [decode(text.encode(encoding)) for text in texts] == texts


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_a_file_that_ends_inside_a_character(encoding):
    assert decode("姓名,金额\n张三,李四".encode(encoding)[:-1]).startswith("姓名,金额\n张三,李")


def test_damaged_utf8_is_not_taken_for_another_encoding():
    table = ("姓名,金额\n" + "张三,100\n" * 50).encode()
    assert decode(table + b"\xff" + table) == f"{table.decode()}\ufffd{table.decode()}"


@pytest.mark.parametrize("rows", [3, 300, 30_000])
@pytest.mark.parametrize(("headings", "encoding"), [("日期,收入,支出,余额", "gbk"), ("日期,收入,支出,餘額", "cp950")])
def test_rows_of_numbers_do_not_drown_out_the_headings(rows, headings, encoding):
    table = headings + "".join(f"\r\n2026-01-{row % 28 + 1:02},{row},{row + 1},{row + 2}" for row in range(rows))
    assert decode(table.encode(encoding)) == table


def test_what_is_no_text_stays_so():
    noise = random.Random(1).randbytes(4000)
    assert [decode(data) for data in (noise, noise.replace(b"\0", b""), b"\x7fELF\2\1\1\0\0\0")] == [None] * 3
