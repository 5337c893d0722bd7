import asyncio

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.codex.driver import open_session
from exf_weixin.model import Grant, Permission
from tests.agents.codex.kit import (
    COMMAND_APPROVAL,
    around,
    cancel,
    ended,
    event,
    eventually,
    item,
    request,
    run,
)
from tests.support.host import RecordingHost

pytestmark = pytest.mark.anyio

FILE_APPROVAL = "item/fileChange/requestApproval"
ACCESS_APPROVAL = "item/permissions/requestApproval"
ACCESS = {"network": {"enabled": True}}
CHANGES = [
    {"path": "/a.py", "kind": {"type": "delete"}, "diff": ""},
    {"path": "/b.py", "kind": {"type": "update", "move_path": "/etc/c.py"}, "diff": ""},
]


async def ask(script, *events, decision=Grant.ONCE):
    """Play the events, which end in one request. Returns what the owner saw and what Codex heard."""
    script.turn(*events)
    script.on("answer", ended())
    host = RecordingHost(decision)
    await run(script.spec, host=host)
    return host.asked, script.answers()["ask-1"]


@pytest.mark.parametrize(
    ("decision", "word"), [(Grant.ONCE, "accept"), (Grant.ALWAYS, "accept"), (Grant.DENY, "decline")]
)
async def test_the_owner_sees_the_whole_command_and_decides(script, decision, word):
    command = "echo " + "x" * 5000 + "\nrm -r build"
    asking = request(COMMAND_APPROVAL, command=command, cwd="/work", reason="to clean up")
    asked, answer = await ask(script, asking, decision=decision)
    assert asked == [Permission("shell: to clean up", f"{command}\ncwd: /work")]
    assert answer == {"decision": word}


async def test_extra_access_is_shown_with_the_command(script):
    network = {"host": "example.test", "protocol": "https"}
    asking = request(COMMAND_APPROVAL, itemId="item-1", additionalPermissions=ACCESS, networkApprovalContext=network)
    [asked], _ = await ask(script, item("commandExecution", "started", command="make"), asking)
    assert asked.detail.startswith("make\n") and "example.test" in asked.detail and '"enabled": true' in asked.detail


async def test_the_owner_sees_every_file(script):
    asking = request(FILE_APPROVAL, itemId="item-1", grantRoot="/etc")
    asked, answer = await ask(script, item("fileChange", "started", changes=CHANGES), asking)
    assert asked == [Permission("apply_patch", "delete /a.py\nupdate /b.py → /etc/c.py\nwrite access: /etc")]
    assert answer == {"decision": "accept"}


@pytest.mark.parametrize("method", [COMMAND_APPROVAL, FILE_APPROVAL])
async def test_what_cannot_be_shown_is_declined(script, method):
    assert await ask(script, request(method, itemId="unknown", cwd="/work")) == ([], {"decision": "decline"})


@pytest.mark.parametrize(
    ("decision", "granted"),
    [(Grant.ALWAYS, {"permissions": ACCESS, "scope": "turn"}), (Grant.DENY, {"permissions": {}})],
)
async def test_wider_access_lasts_one_turn_at_most(script, decision, granted):
    asked, answer = await ask(script, request(ACCESS_APPROVAL, permissions=ACCESS), decision=decision)
    assert "network" in asked[0].detail and answer == granted


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("item/tool/requestUserInput", {"answers": {}}),
        ("mcpServer/elicitation/request", {"action": "decline"}),
        ("not/invented/yet", {"code": -32601, "message": "not supported"}),
    ],
)
async def test_other_requests_get_a_safe_answer(script, method, expected):
    assert await ask(script, request(method)) == ([], expected)


@pytest.mark.parametrize(("decision", "asked"), [(Grant.ALWAYS, ["make", "ls"]), (Grant.ONCE, ["make"] * 2 + ["ls"])])
async def test_always_covers_the_same_command_in_later_turns(script, decision, asked):
    session, host = open_session(script.spec, around(script.spec)), RecordingHost(decision)
    script.on("answer", ended())
    for command in ("make", "make", "ls"):
        script.turn(request(COMMAND_APPROVAL, command=command))
        await session.run(Turn("go"), host)
    assert [permission.detail for permission in host.asked] == asked
    assert session.resident is (decision is Grant.ALWAYS)


async def test_a_host_that_fails_has_not_said_yes(script):
    class Broken(RecordingHost):
        async def permit(self, request):
            raise OSError("disk full")

    script.turn(request(COMMAND_APPROVAL, command="make"))
    script.on("answer", ended())
    await run(script.spec, host=Broken())
    assert script.answers() == {"ask-1": {"decision": "decline"}}


@pytest.mark.parametrize("ending", [event("serverRequest/resolved", requestId="ask-1"), ended(), None])
async def test_a_request_is_withdrawn_when_resolved_elsewhere_ended_or_cancelled(script, ending):
    script.turn(request(COMMAND_APPROVAL, command="make"), request("not/invented/yet", "cue"))
    script.on("answer", *filter(None, [ending]))
    host = RecordingHost(None)
    task = asyncio.create_task(run(script.spec, host=host))
    await eventually(lambda: host.withdrawn if ending else host.asked)
    await (task if ending == ended() else cancel(task))
    assert host.withdrawn == [Permission("shell", "make")]
    assert "ask-1" not in script.answers()


@pytest.mark.parametrize("decision", [Grant.ONCE, Grant.DENY])
async def test_every_request_in_the_real_schema_gets_a_valid_answer(schema, script, decision):
    methods = schema.server_requests
    requests = [request(method, method, itemId="item-1", command="make", permissions=ACCESS) for method in methods]
    script.turn(item("fileChange", "started", changes=CHANGES), *requests)
    task = asyncio.create_task(run(script.spec, host=RecordingHost(decision)))
    await eventually(lambda: script.answers().keys() == set(methods))
    await cancel(task)
    for message in script.received():
        if "result" in message:
            schema.check_answer(message["id"], message["result"])
