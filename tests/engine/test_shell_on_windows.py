"""/sh through cmd."""

import ctypes
import sys

import psutil
import pytest

from exf_weixin.base.reaper import is_alive
from exf_weixin.engine.lanes import shells
from tests.engine.test_shell import run

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "win32", reason="in the words of cmd")]
chinese = pytest.mark.skipif(
    sys.platform != "win32" or ctypes.windll.kernel32.GetOEMCP() != 936, reason="needs code page 936"
)
LONG = f'"{sys.executable}" -c "import os, time; print(os.getpid(), flush=True); time.sleep(120)" > pid & echo x > ran'


async def started(chat):
    await chat.say(f"@dev /sh {LONG}")
    await chat.until(lambda: (file := chat.project / "pid").exists() and file.read_text())
    return psutil.Process(int((chat.project / "pid").read_text()))


@chinese
@pytest.mark.parametrize("words", ["你好，世界", "目录", "图片"])  # the last two are also valid UTF-8
async def test_chinese_in_the_code_page_is_read(chat, words):
    assert f"```\n{words}\n```" in await run(chat, f"@dev /sh echo {words}")


@chinese
async def test_one_output_may_mix_the_code_page_with_utf8(chat):
    (chat.project / "季度 报告.txt").write_bytes("第一行\ncafé\nПривет\n".encode())
    cat = f'"{sys.executable}" -c "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"'
    shown = await run(chat, f'@dev /sh dir /b & {cat} < "季度 报告.txt"')
    assert "```\n季度 报告.txt\n第一行\ncafé\nПривет\n```" in shown


async def test_the_exit_code_and_the_complaint_are_shown(chat):
    assert "退出码 7。\n```\noops" in await run(chat, "@dev /sh echo oops 1>&2 & exit 7")


async def test_quotes_arrive_unchanged(chat):
    command = f'"{sys.executable}" -c "import sys; print(ascii(sys.argv[1:]))" "a  & b" 中'
    assert r"['a  & b', '\u4e2d']" in await run(chat, f"@dev /sh {command}")


async def test_of_several_lines_none_is_run(chat):
    assert "没能启动" in await run(chat, "@dev /sh echo x > one\necho x > two")
    assert not any(chat.project.iterdir())


async def test_a_stop_ends_the_program_and_the_rest_of_the_line(chat):
    program = await started(chat)
    assert "已取消" in await chat.say("停")
    await chat.until(lambda: not chat.store.jobs.live_shells() and not is_alive(program))
    await chat.say("hello")
    await chat.until(lambda: chat.calls)
    assert "已停止" in chat.last_turn.context and not (chat.project / "ran").exists()


async def test_one_that_takes_too_long_is_ended(chat, monkeypatch):
    monkeypatch.setattr(shells, "SECONDS", 1)
    assert "超过 1 秒" in await run(chat, f"@dev /sh {LONG}")
    assert not (chat.project / "ran").exists()
