"""Times the Codex kind against the real Codex on the stand-in model, in a throwaway home.

It needs `codex` on PATH.
"heap" is the peak of this Python process in one more run. In a turn it includes the stand-in model's.
"""

import argparse
import asyncio
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Awaitable, Callable
from pathlib import Path

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.codex.connection import Connection, own_server
from exf_weixin.agents.codex.driver import chat_status, list_chats, open_session
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Conversation
from tests.support.fakes.model import FakeModel
from tests.support.host import RecordingHost
from tests.support.real_agents import CODEX_CONFIG

AROUND = Surroundings(f"bench/{os.getpid()}")
CHATS_PER_SERVER = 25
MESSAGE = "lorem ipsum " * 170  # 2 kB, which the stand-in echoes

Case = Callable[[], Awaitable[object]]


async def add_chat(server: Connection, turns: int) -> str:
    chat_id: str = (await server.call("thread/start"))["thread"]["id"]
    server.listening = True
    for _ in range(turns):
        await server.call("turn/start", threadId=chat_id, input=[{"type": "text", "text": MESSAGE}])
        while (event := await server.next_event())["method"] != "turn/completed":
            pass
        assert event["params"]["turn"]["status"] == "completed", event
    return chat_id


async def add_chats(spec: AgentSpec, count: int, turns: int) -> list[str]:
    made: list[str] = []
    while len(made) < count:
        async with own_server(spec, AROUND, spec.cwd) as server:
            made += [await add_chat(server, turns) for _ in range(min(CHATS_PER_SERVER, count - len(made)))]
    return made


async def compare(cases: dict[str, Case], runs: int) -> None:
    """The cases take turns, so that a busy moment of the machine falls on all of them."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(runs):
        for name, case in cases.items():
            began = time.perf_counter()
            await case()
            times[name].append((time.perf_counter() - began) * 1000)
    for name, case in cases.items():
        tracemalloc.start()
        await case()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        spread = f"{min(times[name]):.0f}-{max(times[name]):.0f}"
        print(f"{name:<44}{statistics.median(times[name]):>10.0f}{spread:>12}{peak:>10.1f}", flush=True)


async def measure(spec: AgentSpec, chats: int, turns: int, runs: int) -> None:
    async def ours(chat_id: str | None) -> None:
        turn = Turn("hello", Conversation(session_id=chat_id, pinned=True))
        session = open_session(spec, AROUND)
        assert (await session.run(turn, RecordingHost())).text == "echo: hello"
        await session.close()

    async def codex_exec(*args: str) -> None:
        command = [shutil.which("codex") or "codex", "exec", "--skip-git-repo-check", *args, "hello"]
        done = subprocess.run(command, cwd=spec.cwd, input=b"", capture_output=True, check=True)
        assert done.stdout.strip() == b"echo: hello"

    async def read_whole(chat_id: str) -> None:
        async with own_server(spec, AROUND) as server:
            await server.call("thread/read", threadId=chat_id, includeTurns=True)

    print(f"{'':<44}{'median ms':>10}{'range':>12}{'heap MiB':>10}")
    short, other, *_ = await add_chats(spec, 20, 1)
    await compare({"list, 20 chats": lambda: list_chats(spec, AROUND)}, runs)
    await add_chats(spec, chats - 21, 1)
    [long] = await add_chats(spec, 1, turns)
    assert (await chat_status(spec, AROUND, long)).turn_count == turns
    reading: dict[str, Case] = {
        f"list, {chats} chats": lambda: list_chats(spec, AROUND),
        "status, 1 turn": lambda: chat_status(spec, AROUND, short),
        f"status, {turns} turns": lambda: chat_status(spec, AROUND, long),
        f"for comparison: read all {turns} turns": lambda: read_whole(long),
    }
    await compare(reading, runs)
    running: dict[str, Case] = {
        "new chat: ours": lambda: ours(None),
        "new chat: codex exec": codex_exec,
        "short chat: ours": lambda: ours(short),
        "short chat: codex exec resume": lambda: codex_exec("resume", other),
        f"{turns} turns: ours": lambda: ours(long),
        f"{turns} turns: codex exec resume": lambda: codex_exec("resume", long),
    }
    await compare(running, runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=int, default=500, help="how many chats to list from; at least 21")
    parser.add_argument("--turns", type=int, default=200, help="the length of the long chat")
    parser.add_argument("--runs", type=int, default=15)
    args = parser.parse_args()
    if args.chats < 21 or min(args.turns, args.runs) < 1:
        parser.error("give at least 21 chats, 1 turn and 1 run")
    if not shutil.which("codex"):
        parser.error("codex is not on PATH")
    with tempfile.TemporaryDirectory() as folder, FakeModel() as model:
        home, project = Path(folder, "codex"), Path(folder, "project")
        home.mkdir()
        project.mkdir()
        (home / "config.toml").write_text(CODEX_CONFIG.format(url=model.base_url), encoding="utf-8")
        os.environ.update(HOME=folder, USERPROFILE=folder, CODEX_HOME=str(home))
        os.environ.pop("CODEX_BRIDGE_CODEX_EXE", None)
        asyncio.run(measure(CodexSpec("codex", cwd=str(project)), args.chats, args.turns, args.runs))


if __name__ == "__main__":
    main()
