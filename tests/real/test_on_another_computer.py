"""The real agents on a host whose home and project this computer cannot see."""

import json
import shlex
import sqlite3
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from exf_weixin.agents.base import TOOLS_SECRET
from tests.support.bridge import alive, until
from tests.support.desk import question
from tests.support.fakes.anthropic import call
from tests.support.kit import PNG
from tests.support.real_agents import (
    OPENCODE_2,
    Codex,
    asks_to_run,
    each_agent,
    each_opencode,
    use_claude,
    use_opencode,
)

CLAUDE, CODEX, _ = each_agent()
EVERY = [CLAUDE, CODEX, *each_opencode()]
PREFIXES = {"claude": "mcp__weixin__", "codex": "", "opencode": "weixin_", "opencode2": "weixin_"}


@pytest.fixture
def env(name, bridge, box, model, anthropic):
    """The agent `name` is added on the host, with these variables."""
    before, settings = dict(bridge.env), {"preset": name}
    if name == "claude":
        use_claude(bridge, anthropic)
        box.run(f"mv {bridge.root}/.claude {bridge.root}/.claude.json ~")
    elif name == "codex":
        Codex(bridge, model)
        box.run(f"mv {bridge.env.pop('CODEX_HOME')} ~/.codex")
    else:
        command = use_opencode(bridge, model, OPENCODE_2 if name == "opencode2" else name)
        settings = {"kind": "acp", "command": command}
    env = {key: value for key, value in bridge.env.items() if before.get(key) != value and key != "PATH"}
    bridge.add_agent(name, host="box", cwd="~/api", env=env, **settings)
    return env


@pytest.fixture
def agent(name, env, bridge, model, anthropic):
    bridge.start()
    bridge.wechat.say(f"@{name} hello")
    bridge.reads("echo: hello", seconds=90)
    return (anthropic if name == "claude" else model).requests


def latest(requests):
    """Of a turn, and not for a title."""
    return [request.body for request in requests if request.body.get("tools")][-1]


def claude_there(box, env, *arguments):
    """As if in a terminal of the host."""
    variables = shlex.join(f"{key}={value}" for key, value in env.items())
    return ["ssh", "box", f". ~/.profile; cd api; exec env {variables} {shlex.join(['claude', '-p', *arguments])}"]


def secrets_on_command_lines(box):
    processes = [each.info for each in psutil.process_iter(["environ", "cmdline"])]
    ours = [each["environ"] for each in processes if (each["environ"] or {}).get("HOME") == str(box.home)]
    (secret,) = {variables[TOOLS_SECRET] for variables in ours if TOOLS_SECRET in variables}
    return [each["cmdline"] for each in processes if secret in str(each["cmdline"])]


@pytest.mark.parametrize("name", EVERY)
def test_a_request_a_tool_and_a_picture(name, agent, bridge, wechat, box):
    wechat.say(asks_to_run(name, "touch made-there"))
    wechat.say("同意 " + question(bridge, "made-there"))
    bridge.reads("tool said")
    assert "made-there" in box.run("ls; printf inside,1 > report.csv")

    sending = call(f"{PREFIXES[name]}send_file", path="report.csv")
    wechat.say(call("execute", code='await tools.weixin.send_file({path: "report.csv"})') if "2" in name else sending)
    assert until(lambda: [bubble.data for bubble in wechat.bubbles if bubble.name], "the file", 30) == [b"inside,1"]
    assert not secrets_on_command_lines(box) and wechat.transcript().count("权限请求") == 1

    until(lambda: wechat.transcript().count("tool said") == 2, "the answer")
    wechat.say_image(PNG)
    wechat.say("what is this")
    until(lambda: "what is this" in str(latest(agent)), "the turn")
    assert f"{box.home}/.local/state" in str(latest(agent)) and str(bridge.home) not in str(latest(agent))


@pytest.mark.parametrize("name", each_agent())
def test_words_and_their_file_are_steered_in(name, agent, bridge, wechat, box):
    wechat.say("[[sleep 6]] use MySQL")
    until(lambda: "use MySQL" in str(agent[-1]), "the turn")
    wechat.say_file("schema.bin", b"\0tables")
    wechat.say("说错了，是 PostgreSQL")
    bridge.reads("插进")
    until(lambda: wechat.transcript().count("是 PostgreSQL") == 2, "the answer", 30)
    copy = box.run("ls ~/.local/state/exf-weixin/*/inbox/*").strip()
    assert copy in str(latest(agent)) and str(bridge.home) not in str(latest(agent))


@pytest.mark.parametrize("name", EVERY)
def test_after_a_lost_connection_it_goes_on_in_the_same_session(name, agent, bridge, wechat, box):
    box.run("printf 'echo $$ >> runs\\nexec sleep 300\\n' > migrate.sh")
    wechat.say("ORDER-7 " + asks_to_run(name, "sh migrate.sh"))
    wechat.say("同意 " + question(bridge, "migrate.sh"))
    pid = int(until(lambda: box.run("cat runs || true"), "the command"))
    if name == "opencode2":
        until(lambda: not marked_for_a_restart(box), "the mark to be withdrawn")
    box.stop()
    box.start()
    bridge.reads("继续")
    asked = len(agent)
    wechat.say("继续")
    until(lambda: agent[asked:], "the next turn", 90)
    assert not alive(pid)
    until(lambda: not bridge.cli("pending")["pending"], "its end", 30)
    body = latest(agent)
    said = str([item["content"] for item in body.get("input") or body["messages"] if item.get("role") == "user"])
    assert "hello" in said and said.count("ORDER-7") == 1 and box.run("cat runs").split() == [str(pid)]


def marked_for_a_restart(box):
    box.run(f"cp ~/.local/share/opencode/opencode.db* {box.files}")
    with suppress(sqlite3.Error), closing(sqlite3.connect(box.files / "opencode.db")) as database:
        return database.execute("SELECT count(time_suspended) FROM session_v2").fetchone()[0]
    return True


@pytest.mark.parametrize("name", EVERY)
def test_sessions_there_are_listed_and_continued(name, agent, bridge, wechat):
    assert "ssh -t box " in bridge.exchange("/sessions")
    bridge.exchange("/new")
    assert "api" in bridge.exchange("/sessions")
    continued = bridge.exchange("/sessions 1")
    assert "已接上" in continued and "echo: hello" in continued and "ssh -t box " in continued
    wechat.say("again")
    bridge.reads("echo: again", seconds=60)
    assert "echo: hello" in str(latest(agent))


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_claude_session_that_is_open_there_is_not_forked(agent, env, bridge, wechat, box):
    session = box.run("basename ~/.claude/projects/*/*.jsonl .jsonl").strip()
    command = claude_there(box, env, "--resume", session, "--input-format=stream-json", "--output-format=stream-json")
    command[-1] += " --verbose"
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as terminal:
        words = {"type": "user", "message": {"role": "user", "content": "AT-THE-DESK"}}
        print(json.dumps(words), file=terminal.stdin, flush=True)
        next(line for line in terminal.stdout if json.loads(line)["type"] == "result")
        assert "正开在" in bridge.exchange("from the phone")
        terminal.communicate()
    bridge.reads("echo: from the phone", seconds=60)
    assert "AT-THE-DESK" in str(latest(agent)) and "看不出" not in wechat.transcript()


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_session_whose_directory_has_gone_there_is_not_continued(agent, env, bridge, box):
    box.run("mkdir ~/old")
    *ssh, command = claude_there(box, env, "hi")
    subprocess.run([*ssh, command.replace("cd api", "cd old")], stdin=subprocess.DEVNULL, check=True)
    box.run("rm -r ~/old")
    bridge.exchange("/sessions")
    assert "目录已经不在了" in bridge.exchange("/sessions 1")


@pytest.mark.parametrize("name", [CLAUDE])
def test_claudes_mode_is_chosen_by_the_settings_there_alone(env, bridge, wechat, box):
    auto = json.dumps({"permissions": {"defaultMode": "auto"}})
    (bridge.root / ".claude").mkdir()
    (bridge.root / ".claude" / "settings.json").write_text(auto)
    box.run("echo {} > ~/.claude/settings.json")
    bridge.start()
    wechat.say("@claude hello")
    bridge.reads("echo: hello", seconds=90)
    assert "现在的模式：default" in bridge.exchange("/mode")
    box.run(f"echo {shlex.quote(auto)} > ~/.claude/settings.json")
    bridge.exchange("/new")
    assert "现在的模式：auto" in bridge.exchange("/mode")


@pytest.mark.parametrize("name", [CLAUDE])
def test_a_background_command_there_is_known(agent, bridge, wechat):
    wechat.say(call("Bash", command="sleep 321", run_in_background=True))
    bridge.reads("tool said")
    wechat.say("/new")
    bridge.reads("「sleep 321」也一并结束了")


@pytest.mark.parametrize("name", [CLAUDE, CODEX])
def test_where_forwarding_is_forbidden_it_works_without_tools_and_says_so_once(name, env, bridge, wechat, box):
    box.stop()
    with (box.files / "sshd_config").open("a") as config:
        config.write("AllowTcpForwarding no\n")
    box.start()
    bridge.start()
    for word in ("hello", "again"):
        wechat.say(f"@{name} {word}")
        bridge.reads(f"echo: {word}", seconds=90)
    assert wechat.transcript().count("不允许端口转发") == 1
