import asyncio
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from exf_weixin.agents import lines
from exf_weixin.agents.acp import turn as turn_module
from exf_weixin.agents.acp.driver import open_session
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.base.reaper import MARK, end_processes
from exf_weixin.model import Conversation, Decision, Exchange, Topic, Verdict
from tests.support.bridge import acp_events, alive
from tests.support.host import YES, RecordingHost, failure

pytestmark = pytest.mark.anyio
ENVIRONMENT = {"PYTHONPATH": str(Path(__file__).parents[2]), "MY_API_KEY": "sk-very-secret"}


class Agent:
    def __init__(self, cwd, oddity):
        command = (sys.executable, "-m", "tests.agents.odd_agent", oddity)
        self.session = open_session(AcpSpec("dev", command=command, env=ENVIRONMENT), Surroundings(f"test:{cwd}:"))
        self.cwd, self.host, self.conversation = cwd, RecordingHost(YES), Conversation(cwd=str(cwd))

    async def run(self, text="hi", session_id=None, **rest):
        return await self.session.run(Turn(text, self.conversation._replace(session_id=session_id), **rest), self.host)

    def events(self, kind):
        return acp_events(self.cwd, kind)

    async def prompted(self, text):
        task = asyncio.create_task(self.run(text))
        async with asyncio.timeout(30):
            while not self.events("prompt"):
                await asyncio.sleep(0.02)
        return task


@pytest.fixture
async def agent(tmp_path, anyio_backend):
    made = []
    yield lambda oddity="plain": made.append(Agent(tmp_path, oddity)) or made[-1]
    for each in made:
        await each.session.close()
    assert not any(alive(event["pid"]) for event in acp_events(tmp_path, "new"))


async def test_a_warm_turn_starts_no_process_and_a_crash_between_turns_goes_unnoticed(agent, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    dev = agent()
    await dev.run()
    await dev.run()
    psutil.Process(dev.events("prompt")[0]["pid"]).kill()
    while dev.session.resident:
        await asyncio.sleep(0.01)
    assert (await dev.run("again", dev.host.started[0])).text == "echo: again"
    first, second, third = (event["pid"] for event in dev.events("prompt"))
    assert first == second != third and len(set(dev.host.started)) == 1
    assert {event["claudecode"] for event in dev.events("environment")} == {None}


async def test_a_session_that_cannot_be_resumed_starts_from_the_history_once(agent):
    dev, history = agent("forgetful"), [Exchange("earlier question", "earlier answer")]
    await dev.run("one", "gone", history=history)
    await dev.run("two", history=history)
    first, second = ([block["text"] for block in event["blocks"]] for event in dev.events("prompt"))
    assert (
        "earlier answer" in first[0] and first[1:] == ["one"] and second == ["two"] and "gone" not in dev.host.started
    )


async def test_resume_is_preferred_and_the_chosen_options_are_applied_to_it(agent):
    dev = agent("modern")
    chosen = dev.conversation._replace(session_id="old", options={"model": "b", "mode": "plan", "gone": "x"})
    assert [(o.id, o.value, o.choices) for o in await dev.session.options(chosen)] == [
        ("model", "b", ("a", "b")),
        ("mode", "plan", ("ask", "plan")),
    ]
    assert dev.events("resume") and not dev.events("load")


async def test_noise_on_stdout_and_a_flood_on_stderr_do_no_harm(agent):
    assert (await agent("noisy").run()).text == "echo: hi"


async def test_a_request_shows_what_was_said_of_its_call_and_once_never_becomes_always(agent):
    dev = agent("editing")
    answer = await dev.run()
    assert [(one.title, one.detail.splitlines()[-2:], one.directory, one.why) for one in dev.host.asked] == [
        ("Edit", ["-old", "+new"], "", "Let me see."),
        ("Shell", ["make", "path: README.md"], str(Path("/x").absolute()), ""),
    ]
    assert [(one.takes_yes, len(one.choices)) for one in dev.host.asked] == [(False, 1)] * 2
    assert [event["optionId"] for event in dev.events("permission")] == ["opt-no", "opt-no"]
    assert (answer.text, dev.host.kept) == ("Let me see.\n\necho: hi", [(b"PNG", "image/png")])
    assert "-old\n+new" in answer.diffs and dev.host.steps == ["Edit", "Shell"]


async def test_small_text_files_are_embedded_and_others_are_not(agent, tmp_path):
    files = {"notes.txt": "第一行\r\n\tb".encode("utf-16"), "data.bin": b"ab\0\1\2", "big.txt": b"x" * 70_000}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    dev = agent()
    await dev.run(files=[tmp_path / name for name in (*files, "deleted")])
    blocks = dev.events("prompt")[0]["blocks"]
    assert [block["resource"]["text"] for block in blocks[:-1]] == ["第一行\r\n\tb"] and blocks[-1]["text"] == "hi"


@pytest.mark.parametrize(
    ("oddity", "text", "outcome", "cause", "detail"),
    [
        ("broken", "hi", Outcome.NOT_STARTED, Cause.START_FAILED, "exit 1; error: config.toml is unreadable"),
        ("future", "hi", Outcome.NOT_STARTED, Cause.START_FAILED, "it speaks ACP version 99, not 1"),
        ("no-login", "hi", Outcome.NOT_STARTED, Cause.NEEDS_LOGIN, "Authentication required"),
        ("failing", "hi", Outcome.REJECTED, Cause.TURN_FAILED, "quota used up for ***"),
        ("plain", "[[crash]]", Outcome.UNCERTAIN, Cause.CRASHED, "exit 3"),
        ("plain", "[[huge 2]]", Outcome.UNCERTAIN, Cause.LINE_TOO_LONG, ""),
    ],
)
async def test_each_failure_has_its_real_cause(agent, monkeypatch, oddity, text, outcome, cause, detail):
    monkeypatch.setattr(lines, "MAX_LINE_BYTES", 2**20)
    dev = agent(oddity)
    error = await failure(dev.run(text))
    assert (error.outcome, error.cause, error.detail) == (outcome, cause, detail)
    assert bool(dev.host.started) == (outcome is not Outcome.NOT_STARTED)


async def test_a_deleted_directory_is_named(agent, tmp_path):
    dev = agent()
    dev.conversation = Conversation(cwd=str(tmp_path / "gone"))
    error = await failure(dev.run())
    assert (error.cause, error.detail) == (Cause.MISSING_DIRECTORY, str(tmp_path / "gone"))


@pytest.mark.parametrize(("oddity", "survives"), [("plain", True), ("deaf", False)])
async def test_an_agent_that_ignores_cancel_is_ended(agent, monkeypatch, oddity, survives):
    if not survives:
        monkeypatch.setattr(turn_module, "CANCEL_SECONDS", 0.1)
    dev = agent(oddity)
    (task := await dev.prompted("[[sleep 60]]")).cancel()
    await asyncio.wait([task])
    assert task.cancelled() and dev.events("cancel") and alive(dev.events("prompt")[0]["pid"]) == survives


async def test_cancelling_withdraws_an_open_request(agent):
    dev = agent()
    dev.host.decision = None
    task = await dev.prompted("[[permission make]]")
    while not dev.host.asked:
        await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])
    assert dev.host.withdrawn and dev.events("permission")[0]["choice"] == "cancelled"


def test_only_processes_with_our_mark_are_ended(tmp_path):
    marks = (f"{tmp_path}:ours/1", f"{tmp_path}:theirs/1", "")
    sleeper = [sys.executable, "-c", "print(flush=True); input()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    started = [subprocess.Popen(sleeper, env=os.environ | {MARK: mark}, **pipes) for mark in marks]
    for each in started:
        each.stdout.readline()
    end_processes(f"{tmp_path}:ours")
    assert [alive(each.pid) for each in started] == [False, True, True]
    for each in started:
        each.communicate(b"\n")


async def test_a_form_and_qwens_question_are_choices_whose_answers_reach_the_agent(agent):
    dev = agent("asking")
    dev.host.decision = Decision(Verdict.CHOSEN, text="DuckDB")
    await dev.run()
    assert [(one.topic, [choice.name for choice in one.choices]) for one in dev.host.asked] == [
        (Topic.CHOICE, ["SQLite"])
    ] * 2
    form, question = (event["result"] for event in dev.events("answer"))
    assert form == {"action": "accept", "content": {"db_custom": "DuckDB"}}
    assert question == {"outcome": {"outcome": "selected", "optionId": "opt-yes"}, "answers": {"0": "DuckDB"}}
