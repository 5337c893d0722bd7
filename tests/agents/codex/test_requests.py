import asyncio

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.model import Decision, Topic, Verdict
from exf_weixin.phrases import about_codex
from tests.agents.codex.kit import (
    COMMAND_APPROVAL,
    cancel,
    ended,
    event,
    eventually,
    item,
    opened_session,
    request,
    run,
)
from tests.support.host import NO, YES, RecordingHost

pytestmark = pytest.mark.anyio

FILE_APPROVAL = "item/fileChange/requestApproval"
ACCESS_APPROVAL = "item/permissions/requestApproval"
QUESTIONS = "item/tool/requestUserInput"
ELICITATION = "mcpServer/elicitation/request"
SESSION = Decision(Verdict.CHOSEN, ("session",))
ACCESS = {"network": {"enabled": True}}
CHANGES = [
    {"path": "/a.py", "kind": {"type": "delete"}, "diff": "gone\n"},
    {"path": "/b.py", "kind": {"type": "update", "move_path": "/etc/c.py"}, "diff": "-old\n+new"},
]


async def ask(script, *events, decision=YES):
    """Play the events, which end in one request. Returns what the owner saw and what Codex heard."""
    script.turn(*events)
    script.on("answer", ended())
    host = RecordingHost(decision)
    await run(script.spec, host=host)
    return host.asked, script.answers()["ask-1"]


@pytest.mark.parametrize(
    ("decision", "word"),
    [(YES, "accept"), (SESSION, "acceptForSession"), (Decision(Verdict.UNANSWERED), "decline"), (NO, "decline")],
)
async def test_the_owner_sees_the_whole_command_and_decides(script, decision, word):
    command = "echo " + "x" * 5000 + "\nrm -r build"
    asking = request(COMMAND_APPROVAL, command=command, cwd="/work", reason="to clean up")
    asked, answer = await ask(script, asking, decision=decision)
    assert [(one.detail, one.directory, one.why) for one in asked] == [(command, "/work", "to clean up")]
    assert answer == {"decision": word}


async def test_extra_access_is_shown_with_the_command(script):
    network = {"host": "example.test", "protocol": "https"}
    asking = request(COMMAND_APPROVAL, itemId="item-1", additionalPermissions=ACCESS, networkApprovalContext=network)
    [asked], _ = await ask(script, item("commandExecution", "started", command="make"), asking)
    assert asked.detail.startswith("make\n") and "example.test" in asked.detail and '"enabled": true' in asked.detail


async def test_the_owner_sees_every_file(script):
    asking = request(FILE_APPROVAL, itemId="item-1", grantRoot="/etc")
    asked, answer = await ask(script, item("fileChange", "started", changes=CHANGES), asking)
    shown = ("--- /a.py\n+++ /dev/null", "-gone", "--- /b.py\n+++ /etc/c.py\n-old\n+new", "write_access: /etc")
    assert [part for part in shown if part not in asked[0].detail] == []
    assert answer == {"decision": "accept"}


@pytest.mark.parametrize("method", [COMMAND_APPROVAL, FILE_APPROVAL])
async def test_what_cannot_be_shown_is_said_to_be_missing_and_gets_no_wider_yes(script, method):
    [asked], answer = await ask(script, request(method, itemId="unknown", cwd="/work"), decision=NO)
    assert (asked.incomplete, asked.choices, answer) == (True, (), {"decision": "decline"})


@pytest.mark.parametrize(
    ("decision", "granted"),
    [(YES, {"permissions": ACCESS, "scope": "turn"}), (NO, {"permissions": {}})],
)
async def test_wider_access_lasts_one_turn_at_most(script, decision, granted):
    asked, answer = await ask(script, request(ACCESS_APPROVAL, permissions=ACCESS), decision=decision)
    assert "network" in asked[0].detail and answer == granted


async def test_an_unknown_request_is_refused(script):
    assert await ask(script, request("not/invented/yet")) == ([], {"code": -32601, "message": "not supported"})


async def test_a_rule_for_a_prefix_is_offered_by_name_and_only_written_when_chosen(script):
    rule = {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": ["git", "push"]}}
    asking = request(COMMAND_APPROVAL, command="git push origin", availableDecisions=["accept", rule, "cancel"])
    [asked], answer = await ask(script, asking)
    assert answer == {"decision": "accept"} and ["git push" in choice.name for choice in asked.choices] == [True]
    _, answer = await ask(script, asking, decision=Decision(Verdict.CHOSEN, (asked.choices[0].id,)))
    assert answer == {"decision": rule}


async def test_a_question_is_a_choice_and_a_secret_is_not_asked_for(script):
    question = {"id": "db", "question": "Which?", "options": [{"label": "Postgres"}, {"label": "SQLite"}]}
    chosen = Decision(Verdict.CHOSEN, ("SQLite",))
    [asked], answer = await ask(script, request(QUESTIONS, questions=[question]), decision=chosen)
    assert (asked.topic, answer) == (Topic.CHOICE, {"answers": {"db": {"answers": ["SQLite"]}}})
    script.turn(request(QUESTIONS, questions=[question | {"isSecret": True}]))
    await run(script.spec, host=(host := RecordingHost(chosen)))
    assert (host.asked, host.told, script.answers()["ask-1"]) == ([], [about_codex.SECRET_QUESTION], {"answers": {}})


async def test_an_mcp_tool_is_a_permission_with_its_arguments_and_a_form_is_not(script):
    meta = {"codex_approval_kind": "mcp_tool_call", "tool_params": {"table": "users"}}
    [asked], answer = await ask(script, request(ELICITATION, serverName="db", message="Drop?", _meta=meta))
    assert (asked.topic, "users" in asked.detail, answer["action"]) == (Topic.PERMISSION, True, "accept")
    form = request(ELICITATION, serverName="db", message="Go on?", requestedSchema={"type": "object"})
    [asked], answer = await ask(script, form, decision=NO)
    assert (asked.topic, asked.title, answer) == (Topic.CONFIRM, "db: Go on?", {"action": "decline"})


@pytest.mark.parametrize(("decision", "asked"), [(SESSION, ["make", "ls"]), (YES, ["make"] * 2 + ["ls"])])
async def test_a_yes_for_the_session_covers_the_same_command_in_later_turns(script, decision, asked):
    host = RecordingHost(decision)
    script.on("answer", ended())
    async with opened_session(script.spec) as session:
        for command in ("make", "make", "ls"):
            script.turn(request(COMMAND_APPROVAL, command=command))
            await session.run(Turn("go"), host)
    assert [question.detail for question in host.asked] == asked


async def test_a_host_that_fails_has_not_said_yes(script):
    class Broken(RecordingHost):
        async def ask(self, request):
            raise OSError("disk full")

    script.turn(request(COMMAND_APPROVAL, command="make"))
    script.on("answer", ended())
    await run(script.spec, host=Broken())
    assert list(script.answers()["ask-1"]) == ["code", "message"]


@pytest.mark.parametrize("ending", [event("serverRequest/resolved", requestId="ask-1"), ended(), None])
async def test_a_request_is_withdrawn_when_resolved_elsewhere_ended_or_cancelled(script, ending):
    script.turn(request(COMMAND_APPROVAL, command="make"), request("not/invented/yet", "cue"))
    script.on("answer", *filter(None, [ending]))
    host = RecordingHost(None)
    task = asyncio.create_task(run(script.spec, host=host))
    await eventually(lambda: host.withdrawn if ending else host.asked)
    await (task if ending == ended() else cancel(task))
    assert [question.detail for question in host.withdrawn] == ["make"]
    assert "ask-1" not in script.answers()


@pytest.mark.parametrize("decision", [YES, NO])
async def test_every_request_in_the_real_schema_gets_a_valid_answer(schema, script, decision):
    methods = schema.server_requests
    fields = {"command": "make", "permissions": ACCESS, "questions": [], "serverName": "db", "requestedSchema": {}}
    requests = [request(method, method, itemId="item-1", **fields) for method in methods]
    script.turn(item("fileChange", "started", changes=CHANGES), *requests)
    task = asyncio.create_task(run(script.spec, host=RecordingHost(decision)))
    await eventually(lambda: script.answers().keys() == set(methods))
    await cancel(task)
    for message in script.received():
        if "result" in message:
            schema.check_answer(message["id"], message["result"])
