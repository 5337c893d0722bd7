"""Every command, on the phone and at the computer, on a small home and on a year's."""

import shlex
import statistics
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

import click

from exf_weixin.cli import root
from exf_weixin.model.commands import SPELLINGS
from exf_weixin.store import Store
from tests.bench import rig
from tests.bench.board import fill_with_conversations
from tests.bench.daemon import fill_with_jobs
from tests.support.bridge import ACP_AGENT, until
from tests.support.fakes.ilink import OWNER

ROUNDS, CHAT_MOST, CLI_MOST = 3, 300, 1000
_SETTLING_SECONDS = 0.2

# Each list can be run over and over. A command whose object is missing is timed until it refuses.
_FIRST_TURN = "@dev hi"
CHAT = (
    *("/use dev", "/status", "/log", "/search earlier", "/search z", "/more", "/pass 红红", "/later hi", "/auto hi"),
    *("/continue", "/cancel", "/retry", "/skip", "/approve", "/deny", "/answer A", "/begin hi", "/done", "/cwd"),
    *("/diff", "/undo", "/redo", "/try", "/keep x", "/drop x", "/sh echo hi", "/get", "/export word", "/agents"),
    *("/add", "/persona", "/config", "/model", "/mode", "/compact", "/usage", "/every 每天 9 点 日报"),
    *("/at 200 小时后 提醒我喝水", "/schedules", "/unschedule 1", "/memory", "/forget 1", "/sessions", "/away"),
    *("/back", "/codex", "/help", "/new"),
)
CLI = (
    *("status", "doctor", "logs", "login-status", "agents list", "agents presets", "agents sync"),
    *(f"agents add extra --command 'python {ACP_AGENT.as_posix()}' --cwd .", "agents key extra", "agents remove extra"),
    *("agents bind --agent hong --alias 红红", "agents unbind nobody", "desk status", "away", "back"),
    *(f"allow add {rig.GUEST}", "allow list", f"allow remove {rig.GUEST}"),
    *("owner show", "owner clear", f"owner set {OWNER}", "send --text hi", "inject --text '@dev hi'"),
    *("ask '@dev hi'", "chat", "mcp", "history --agent dev", "history clear --agent hong"),
    *("schedule add --cron '0 9 1 1 *' --text hi", "schedule list", "schedule run 999", "schedule remove 999"),
    *("notify test", "pending list", "pending dead", "pending policy", "pending show --key old-0"),
    *("pending retry --key none", "pending discard --key none --yes", "recover --key none --task-id 1"),
    *("service print", "skill install --dir skills", "completion bash", "stop", "start", "restart"),
)


def _a_years_use(bridge):
    fill_with_conversations(bridge)
    fill_with_jobs(bridge)
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        while store.turn_index.catch_up():
            pass


@contextmanager
def _homes():
    with rig.running_bridge(_a_years_use) as year, rig.running_bridge() as small:
        yield {"small": small, "year": year}


def _on_the_phone(bridge, text):
    """Until its first bubble."""
    seen, began = len(bridge.wechat.bubbles), time.perf_counter()
    bridge.wechat.say(text)
    bubble = until(lambda: bridge.wechat.bubbles[seen:], f"a reply to {text}", 60)[0]
    while len(bridge.wechat.bubbles) > seen:  # a further bubble would count as the next command's
        seen = len(bridge.wechat.bubbles)
        time.sleep(_SETTLING_SECONDS)
    return (bubble.at - began) * 1000


def _at_the_computer(bridge, line):
    began = time.perf_counter()
    command = [*bridge.program, *shlex.split(line)]
    done = subprocess.run(command, env=bridge.env, cwd=bridge.root, input=b"", capture_output=True, check=False)
    assert b"Usage:" not in done.stderr and b"Traceback" not in done.stderr, (line, done.stderr)
    return (time.perf_counter() - began) * 1000


def _rows(homes, lines, measure, most):
    """The slowest first."""
    samples = defaultdict(list)
    for _ in range(ROUNDS):
        for size, bridge in homes.items():
            _on_the_phone(bridge, _FIRST_TURN)
            for line in lines:
                samples[line, size].append(measure(bridge, line))
    took = {key: statistics.median(values) for key, values in samples.items()}
    for line in sorted(lines, key=lambda line: -took[line, "year"]):
        figure = f"{took[line, 'year']:.0f} ms; {took[line, 'small']:.0f} ms"
        yield f"`{line[:30]}`, a year's home; a small one", figure, f"< {most} ms", took[line, "year"] < most


def _cli_commands(command=root, path=""):
    context = click.Context(command)
    if not isinstance(command, click.Group):
        yield path.strip()
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _cli_commands(command.get_command(context, name), f"{path} {name}")


def _not_timed(names, lines):
    if left := [name for name in names if not any(f"{line} ".startswith(f"{name} ") for line in lines)]:
        yield "Not timed", ", ".join(left), "", None


def commands():
    """Those that wait for a person, or install into another program, are only named."""
    with _homes() as homes:
        yield from _rows(homes, CHAT, _on_the_phone, CHAT_MOST)
        yield from _rows(homes, CLI, _at_the_computer, CLI_MOST)
    yield from _not_timed([*(f"/{name}" for name in SPELLINGS), *_cli_commands()], CHAT + CLI)


MEASURES = (commands,)
