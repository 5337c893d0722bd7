"""An agent changes something undocumented that we rely on: nothing is granted or lost in silence, and doctor tells."""

import json
import os

import pytest

from exf_weixin.admin import agent_checks
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.surprises import Surprise, Surprises
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.config import Config
from exf_weixin.model import Topic
from exf_weixin.phrases import about_surprises
from tests.agents.scripted import scripted
from tests.support.bridge import acp_events
from tests.support.host import NO, YES, failure

pytestmark = pytest.mark.anyio

CLAUDE = """
def opened(params):
    session = params.get("sessionId", "fresh")
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], FOLDER)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{os.getpid()}.json").write_text(json.dumps({"pid": os.getpid(), ID_KEY: session}))
    modes = {"currentModeId": MODES[0], "availableModes": [{"id": id, "name": id} for id in MODES]}
    return {"sessionId": session, "modes": modes}

def page(params):
    number = int(params.get("cursor") or 0)
    one = {"sessionId": f"s{number}", "cwd": "/", "updatedAt": f"2027-01-0{number + 1}T00:00:00Z"}
    return {"sessions": [one], "nextCursor": NEXT[number]}

abilities = {"loadSession": True, "sessionCapabilities": {"list": {}}}
info = {"name": "claude-agent-acp", "version": "1"}
METHODS["initialize"] = lambda params: {"protocolVersion": 1, "agentCapabilities": abilities, "agentInfo": info}
METHODS["session/new"] = METHODS["session/load"] = opened
METHODS["session/set_mode"] = lambda params: record("mode", mode=params["modeId"]) or {}
METHODS["session/list"] = page
"""
AS_TODAY = {"FOLDER": "sessions", "ID_KEY": "sessionId", "MODES": ["auto", "default"], "NEXT": [None]}


@pytest.fixture
def home(tmp_path):
    made = Home(tmp_path / "connector")
    made.create()
    return made


@pytest.fixture
def claude(tmp_path, home):
    def start(turn="speak(session, 'done')", **changed):
        setup = "".join(f"{name} = {value!r}\n" for name, value in (AS_TODAY | changed).items()) + CLAUDE
        return scripted(tmp_path, turn, setup, {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}, home)

    return start


async def doctor_finds(home, spec):
    (check,) = await agent_checks.agents(home, Config(agents={spec.id: spec}))
    found = [surprise for surprise in Surprise if surprise in check.detail]
    assert check.ok == (not found)
    return found


async def test_todays_claude_is_no_surprise(claude, home, tmp_path):
    async with claude() as dev:
        assert (await dev.run(session_id="old", pinned=True)).notes == () and not dev.host.asked
    assert [event["mode"] for event in acp_events(tmp_path, "mode")] == ["default"]
    assert await doctor_finds(home, dev.spec) == []


@pytest.mark.parametrize("changed", [{"FOLDER": "running"}, {"ID_KEY": "session"}], ids=str)
async def test_a_picked_session_that_might_be_open_elsewhere_needs_a_yes(claude, home, tmp_path, changed):
    async with claude(**changed) as dev:
        assert await doctor_finds(home, dev.spec) == [Surprise.OPEN_SESSIONS]
        dev.host.decision = NO
        error = await failure(dev.run(session_id="old", pinned=True))
        assert error.cause is Cause.OPEN_ELSEWHERE and not acp_events(tmp_path, "prompt")
        dev.host.decision = YES
        for _ in range(2):
            assert (await dev.run(session_id="old", pinned=True)).text == "done"
    assert [(one.topic, one.title) for one in dev.host.asked] == [(Topic.CONFIRM, about_surprises.MAY_FORK)] * 2


async def test_a_terminal_whose_file_has_changed_is_told_of_when_our_own_session_is_resumed(claude, tmp_path):
    (folder := tmp_path / "claude" / "sessions").mkdir(parents=True)
    (folder / f"{os.getpid()}.json").write_text(json.dumps({"process": os.getpid(), "session": "old"}))
    async with claude() as dev:
        assert [(await dev.run(session_id="old")).notes for _ in range(2)] == [(about_surprises.may_have_forked(),), ()]


async def test_a_mode_with_a_new_name_is_left_for_the_one_that_asks(claude, home, tmp_path):
    async with claude(MODES=["smart", "default"]) as dev:
        assert (await dev.run()).notes == (about_surprises.unknown_mode_left("smart"),)
    assert [event["mode"] for event in acp_events(tmp_path, "mode")] == ["default"]
    assert await doctor_finds(home, dev.spec) == [Surprise.MODE_NAME]

    (tmp_path / "claude" / "settings.json").write_text('{"permissions": {"defaultMode": "smart"}}')
    assert await doctor_finds(home, dev.spec) == []


@pytest.mark.parametrize("starts_in", ["smart", "auto"])
async def test_with_no_mode_that_is_known_to_ask_nothing_runs_until_one_is_chosen(claude, home, tmp_path, starts_in):
    async with claude(MODES=[starts_in, "manual"]) as dev:
        error = await failure(dev.run())
        assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.UNKNOWN_MODE)
        assert not acp_events(tmp_path, "prompt") and await doctor_finds(home, dev.spec) == [Surprise.MODE_NAME]
        assert (await dev.run(options={"mode": "manual"})).text == "done"


@pytest.mark.parametrize(
    ("kinds", "call", "picked", "told"),
    [
        (["allow_session", "allow_once", "reject_once"], "", "allow_once", about_surprises.options_left_out()),
        (["approve", "reject_once"], "", "reject_once", about_surprises.request_refused()),
        (["approve", "decline"], "", "cancelled", about_surprises.request_refused()),
        (["allow_once", "reject_once"], "toolCallId=None", "reject_once", about_surprises.request_refused()),
    ],
    ids=["one more kind", "no known yes", "no known kind", "an unreadable call"],
)
async def test_an_option_of_a_new_kind_is_never_chosen(claude, home, kinds, call, picked, told):
    turn = f"speak(session, ask(session, [(k, k) for k in {kinds}], rawInput={{'command': 'make'}}, {call}))"
    async with claude(turn) as dev:
        assert (await dev.run()).text == picked
    assert dev.host.told == [told] and not any(one.choices for one in dev.host.asked)
    assert await doctor_finds(home, dev.spec) == [Surprise.REQUEST_FORM]


async def test_every_page_of_sessions_is_read(claude, home):
    async with claude(NEXT=["1", "2", None]) as dev:
        assert [chat.id for chat in await dev.session.chats(dev.conversation)] == ["s2", "s1", "s0"]
    assert not dev.later.told and await doctor_finds(home, dev.spec) == []


async def test_pages_that_never_end_are_told_of(claude, home):
    async with claude(NEXT=["1", "1"]) as dev:
        assert await doctor_finds(home, dev.spec) == [Surprise.SESSION_PAGES]
        assert [chat.id for chat in await dev.session.chats(dev.conversation)] == ["s1", "s0"]
    assert dev.later.told == [about_surprises.sessions_left_out()]


async def test_doctor_knows_of_an_agent_that_it_does_not_start_until_that_has_another_version(home, tmp_path):
    npx = tmp_path / "npx.exe"
    npx.touch(0o700)
    spec, surprises = AcpSpec("dev", command=(str(npx), "agent"), cwd=str(tmp_path)), Surprises(home, "dev")
    surprises.met("agent 1")
    surprises.note(Surprise.MODE_NAME)
    Surprises(home, "dev").met("agent 1")
    assert await doctor_finds(home, spec) == [Surprise.MODE_NAME]
    Surprises(home, "dev").met("agent 2")
    assert await doctor_finds(home, spec) == []
