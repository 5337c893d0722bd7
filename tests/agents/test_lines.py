"""No word of an agent is dropped unnoticed, whatever else is on its stdout."""

import asyncio
import json

import pytest

from exf_weixin.agents import lines

pytestmark = pytest.mark.anyio
MESSAGE = {"jsonrpc": "2.0", "method": "session/update", "params": {"text": "Do NOT deploy 部署\u2028{"}}
LINE = json.dumps(MESSAGE, ensure_ascii=False).encode()


def reading(output):
    stream = asyncio.StreamReader()
    stream.feed_data(output)
    stream.feed_eof()
    return lines.Messages(stream, lambda noise: None)


async def found_in(output):
    messages, found = reading(output), []
    while message := await messages.next():
        found.append(message)
    return found, messages.garbled


@pytest.mark.parametrize("chunk", [1, 2**16])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b""),
        (b"\xef\xbb\xbf", b"\r\n"),
        (b"Welcome!\n[1, 2]\n{broken\n{}\n", b"\n"),
        (b"Loading 50%\r\x1b[2K", b" done\n"),
        ("加载中".encode("gbk"), b"\n"),
        (b"config {a: 1} {", b"\n"),
        (b'{"level": "info", "id": 2, "error": "none"}', b"\n"),
        (b'{"level": "info"}' * 20, b"\n"),
        (b'{"a":' * 3000 + b"\n", b"\n"),
    ],
    ids=["bare", "windows", "lines", "progress", "gbk", "braces", "log", "logs", "nested"],
)
async def test_noise_around_a_message_costs_nothing(monkeypatch, before, after, chunk):
    monkeypatch.setattr(lines, "CHUNK_BYTES", chunk)
    assert await found_in(before + LINE + after) == ([MESSAGE], 0)


async def test_noise_inside_a_message_is_counted_as_a_loss():
    assert await found_in(LINE[:30] + b"warning\n" + LINE[30:] + b"\n" + LINE) == ([MESSAGE], 1)


async def test_two_messages_on_one_line_are_both_found():
    assert await found_in(LINE + b" 50% " + LINE + b"\n") == ([MESSAGE] * 2, 0)


async def test_half_a_message_before_a_whole_one_is_counted_as_a_loss():
    assert await found_in(LINE[:50] + LINE + b"\n") == ([MESSAGE], 1)


async def test_the_limit_is_on_messages_and_not_on_noise(monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 100_000)
    messages = reading(b"x" * 500_000 + LINE + b'\n{"method": "' + b"x" * 500_000)
    assert await messages.next() == MESSAGE
    with pytest.raises(lines.LineTooLong):
        await messages.next()


@pytest.mark.parametrize("flood", [b"x" * 2**22, b"{}\n" * 2000], ids=["bytes", "lines"])
async def test_a_flood_lets_other_tasks_run(flood):
    other = asyncio.create_task(asyncio.sleep(0))
    assert await reading(flood + LINE).next() == MESSAGE and other.done()
