"""/sh: only what the owner has just typed, at once, and once."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from exf_weixin.admin import repair
from exf_weixin.base.errors import UserError
from exf_weixin.base.keys import store_key
from exf_weixin.base.reaper import MARK, end_processes, is_alive
from exf_weixin.engine.lanes import shells
from exf_weixin.model import TERMINAL, Quote, Reason
from exf_weixin.phrases import about_shell
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio
posix = pytest.mark.skipif(sys.platform == "win32", reason="in the words of sh")
LONG = "!echo once >> count; echo $$ > pid; sleep 30"


@pytest.fixture(autouse=True)
def plain_shell(monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/sh")


async def run(chat, text, **how):
    seen = len(chat.replies)
    await chat.say(text, **how)
    await chat.until(lambda: not chat.store.jobs.live_shells())
    await chat.pause()
    return "\n".join(reply.text for reply in chat.replies[seen:])


async def started(chat):
    await chat.say(f"@dev {LONG}")
    await chat.until(lambda: (file := chat.project / "pid").exists() and file.read_text())
    return psutil.Process(int((chat.project / "pid").read_text()))


def has_ended(file):
    pid = int(file.read_text())
    return not psutil.pid_exists(pid) or not is_alive(psutil.Process(pid))


async def test_the_next_turn_knows_the_output_and_then_it_is_kept_nowhere(chat):
    (chat.project / "b.txt").write_text("honeybee")
    assert "honeybee" in await run(chat, f"@dev !{'type' if sys.platform == 'win32' else 'cat'} b.txt")
    assert chat.calls == []
    await chat.say("hello")
    assert "honeybee" in chat.last_turn.context and "b.txt" in chat.last_turn.context
    await chat.say("again")
    tables = ("replies", "briefings", "jobs", "turns")
    rows = [chat.store._db.execute(f"SELECT * FROM {table}").fetchall() for table in tables]
    assert "honeybee" not in str((chat.last_turn, rows))


@posix
@pytest.mark.parametrize("start", ["@dev /sh ", "@dev !", "@dev\n!"])
async def test_the_command_arrives_unchanged(chat, start):
    words = "“Ａ”  ＠ops @ops\n\t$HOME。"
    await run(chat, f"{start}printf %s '{words}' > out\\ ")
    assert (chat.project / "out ").read_text() == words


@pytest.mark.parametrize(
    ("text", "how"),
    [
        *((text, {}) for text in ("！echo x > ran", "! echo x > ran", "!!echo x > ran", "@dev!echo x > ran")),
        *((f"{name} {sign}echo x > ran", {}) for name in ("/later", "/auto", "@nobody") for sign in ("!", "/sh ")),
        ("@dev @ops !echo x > ran", {}),
        ("/sh", {"quote": Quote(text="echo x > ran")}),
        ("!echo x > ran", {"quote": Quote("lost")}),
        *(
            (f"@dev {sign}echo x > ran", how)
            for sign in ("!", "/sh ")
            for how in ({"spoken": True}, {"age": 200}, {"contact": GUEST}, {"contact": TERMINAL})
        ),
    ],
)
async def test_nothing_else_reaches_the_shell(chat, text, how):
    await chat.say("@dev")
    assert await run(chat, text, **how) or chat.calls
    await run(chat, "/retry")
    assert not (chat.project / "ran").exists()


async def test_nor_does_a_draft_or_an_injection(chat):
    for text in ("@dev", "/begin", "!echo x > ran", "/sh echo x > ran", "/done"):
        await run(chat, text)
    await chat.engine.core.commit(lambda tx: repair.inject(tx, OWNER, "/sh echo x > ran"))
    await run(chat, "/more")
    assert chat.calls == [("dev", "!echo x > ran"), ("dev", "/sh echo x > ran")] and not any(chat.project.iterdir())


async def test_it_is_refused_without_a_directory_or_permissions(chat):
    chat.raw["agents"]["dev"]["permissions"] = "deny"
    assert "deny" in await run(chat, "@dev !echo x > ran") and "没有工作目录" in await run(chat, "@项项 !dir")
    chat.project.rmdir()
    assert "工作目录不存在" in await run(chat, "@ops !dir")


@pytest.mark.parametrize(("choice", "runs"), [("ops", True), ("项项", False)])
async def test_in_doubt_the_owner_is_asked_where(chat, choice, runs):
    await chat.say("@ops hold on")
    await chat.say("@dev")
    await chat.release()
    await chat.until(lambda: not chat.store.jobs.live())
    await run(chat, "!echo x > ran")
    assert chat.dead_reasons == [Reason.UNADDRESSED] and not (chat.project / "ran").exists()
    assert f"【{choice}】" in await run(chat, choice)
    assert (chat.project / "ran").exists() == runs and chat.calls == [("ops", "hold on")] and not chat.dead_reasons


async def test_it_runs_beside_a_turn(chat):
    await chat.say("@dev hold on")
    assert "beside" in (await run(chat, "!echo beside")).partition("\n")[2]
    await chat.release()
    await chat.until(lambda: not chat.store.jobs.live())
    await chat.say("next")
    await chat.until(lambda: len(chat.calls) == 2)
    assert "beside" in chat.last_turn.context


@posix
async def test_a_second_is_refused_words_wait_and_a_stop_ends_it(chat):
    shell = await started(chat)
    assert "还在运行" in await chat.say("!touch ran") and "正在执行命令" in await chat.say("进度")
    await chat.say("why")
    assert chat.calls == [] and "已取消" in await chat.say("停")
    await chat.until(lambda: chat.calls)
    assert not is_alive(shell) and "已停止" in chat.last_turn.context and not (chat.project / "ran").exists()


@posix
@pytest.mark.parametrize("way", ["phone", "computer"])
async def test_after_a_restart_it_runs_again_only_when_retried(chat, way):
    shell = await started(chat)
    await chat.restart()
    assert not is_alive(shell) and "/retry" in chat.replies[-1].text and chat.dead_reasons == [Reason.INTERRUPTED]
    count, key = chat.project / "count", chat.store.jobs.dead()[0].key
    assert count.read_text() == "once\n"
    if way == "phone":
        await chat.say("/retry")
    else:
        with pytest.raises(UserError, match="never waits"), chat.engine.core.transaction() as tx:
            repair.retry(tx, key, force=False, daemon_runs=False)
        await chat.engine.core.commit(lambda tx: repair.retry(tx, key, force=False, daemon_runs=True))
    await chat.until(lambda: count.read_text() == "once\nonce\n")
    assert chat.calls == []


async def test_one_that_had_not_begun_does_not_start_after_a_restart(chat):
    await chat.engine.close()
    await chat.say("@dev !echo x > ran")
    chat.engine = type(chat.engine)(chat.engine.core, chat)
    await chat.engine.start()
    await chat.pause()
    assert chat.dead_reasons == [Reason.STALE] and "没有执行" in chat.replies[-1].text
    assert not (chat.project / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there does an orphan without a mark stay known")
@pytest.mark.parametrize(("last", "said"), [("sleep 30", "超过 1 秒"), ("true", "后台的进程已一并结束")])
async def test_nothing_outlives_it(chat, monkeypatch, last, said):
    monkeypatch.setattr(shells, "SECONDS", 1)
    apart = "(env -i setsid sh -c 'trap \"\" TERM; echo $$ > apart; exec sleep 30' > /dev/null 2>&1 &)"
    assert said in await run(chat, f"@dev /sh {apart}; sleep 30 & echo $! > behind; {last}")
    assert has_ended(chat.project / "apart") and has_ended(chat.project / "behind")


@posix
def test_a_shell_is_ended_before_its_programs_or_it_would_go_on(tmp_path, monkeypatch):
    signalled, terminate = [], psutil.Process.terminate
    monkeypatch.setattr(psutil.Process, "terminate", lambda each: (signalled.append(each.pid), terminate(each)))
    script, env = "for n in 1 2 3 4 5 6; do sleep 30 & done; echo; wait", {MARK: str(tmp_path), "PATH": os.defpath}
    with subprocess.Popen(["sh", "-c", script], env=env, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        end_processes(env[MARK])
    assert len(signalled) == 7 and signalled[0] == shell.pid


@posix
def test_it_ends_when_whoever_started_it_is_gone(tmp_path):
    env = {MARK: f"test/{tmp_path}", "PATH": "/usr/bin:/bin"}
    order = {"command": "sleep 30 & echo $! > pid; wait", "directory": str(tmp_path), "env": env, "seconds": 60}
    with subprocess.Popen([sys.executable, "-m", "exf_weixin.computers.shell_keeper"], stdin=subprocess.PIPE) as keeper:
        keeper.stdin.write(json.dumps(order).encode() + b"\n")
        keeper.stdin.flush()
        while keeper.poll() is None and not ((pid := tmp_path / "pid").exists() and pid.read_text()):
            time.sleep(0.01)
        keeper.stdin.close()
        keeper.wait(20)
    assert has_ended(tmp_path / "pid")


@posix
@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cat; read x", ["退出码 1"]),
        ("yes", ["输出太多"]),
        ("seq 100000", ["\n1\n2\n", about_shell.LEFT_OUT, "\n100000\n"]),
        (r"printf 'old\r\033[31mred\033[0m\n' >&2", ["```\nred\n```"]),
        (r"printf '\304\343\272\303\312\300\275\347\243\254\262\342\312\324'", ["你好世界"]),
        ("head -c 5000 /bin/sh", ["不是文字"]),
        ("echo \0", ["没能启动"]),
    ],
)
async def test_any_output_gives_one_readable_bubble(chat, command, shown):
    said = await run(chat, f"@dev !{command}")
    assert all(each in said for each in shown) and len(said) < 3600


@posix
async def test_keys_are_neither_inherited_nor_shown(chat, monkeypatch):
    for name in chat.settings().config.withheld:
        monkeypatch.setenv(name, "inherited-value")
    store_key(chat.home, "model", "plainlookingwords")
    (chat.project / "notes").write_text("plainlookingwords sk-abcDEF1234567890")
    said = await run(chat, "@dev !env > seen; cat notes")
    assert "*** ***" in said and "inherited-value" not in (chat.project / "seen").read_text()
    await chat.say("hello")
    assert "*** ***" in chat.last_turn.context


async def test_only_the_latest_outputs_are_told(chat):
    await chat.say("@dev")
    for number in range(7):
        await run(chat, f"!echo run{number}")
    await chat.say("hello")
    assert [number for number in range(7) if f"run{number}" in chat.last_turn.context] == [2, 3, 4, 5, 6]


@posix
async def test_a_slow_command_is_not_silent(chat, monkeypatch):
    monkeypatch.setattr(shells, "_SILENT_SECONDS", 0.05)
    assert "还在运行" in await run(chat, "@dev !sleep 0.5")


@posix
async def test_many_short_lines_are_cut_too(chat):
    shown = await run(chat, "@dev !seq 600")
    assert shown.count("\n") < 160 and "\n1\n2\n" in shown and "\n600\n" in shown


@posix
async def test_git_opens_no_editor(chat, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "vim")
    assert "\nfalse\n" in await run(chat, "@dev !git var GIT_EDITOR")
