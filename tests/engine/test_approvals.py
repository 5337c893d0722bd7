"""Only the owner says yes, and only to the request that they saw."""

import pytest

from exf_weixin.model import TERMINAL, Grant, Permission, Quote
from exf_weixin.phrases import about_questions
from exf_weixin.questions import approvals
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio
ONCE, ALWAYS, DENY = Grant.ONCE, Grant.ALWAYS, Grant.DENY


@pytest.mark.parametrize(
    ("answer", "decisions"),
    [
        ("同意", [ONCE]),
        ("/approve #1", [ONCE]),
        ("/APPROVE always 1", [ALWAYS]),
        ("拒绝！", [DENY]),
        ("/approve 2", []),
        ("/approve not", []),
        ("好的", []),
    ],
)
async def test_the_owners_answer(chat, answer, decisions):
    assert "#1" in await chat.say("@dev ask make")
    await chat.say(answer)
    assert chat.decisions == decisions


@pytest.mark.parametrize(
    ("setting", "contact", "decisions"),
    [("allow", OWNER, [ONCE]), ("allow", GUEST, []), ("allow", TERMINAL, [DENY]), ("deny", OWNER, [DENY])],
)
async def test_the_agents_standing_setting(chat, setting, contact, decisions):
    chat.raw["agents"]["dev"]["permissions"] = setting
    await chat.say("@dev ask make", contact=contact)
    assert chat.decisions == decisions


async def test_a_guests_turn_is_named_and_never_granted_for_good(chat):
    await chat.say("@dev ask make", "/approve", contact=GUEST)
    await chat.say("/approve 1", contact=GUEST)
    assert chat.decisions == [] and f"访客 {GUEST}" in next(
        reply.text for reply in chat.replies if reply.contact == OWNER
    )
    await chat.say("/approve always")
    assert chat.decisions == [ONCE]


async def test_an_answer_written_before_the_request_arrived_does_not_count(chat):
    await chat.say("@dev ask make")
    assert await chat.say("/approve 1", age=5) == about_questions.not_seen_yet(1)
    assert chat.decisions == []


async def test_a_bare_yes_gets_the_list_when_it_could_be_meant_for_something_else(chat):
    await chat.say("@dev ask make", "@ops ask reboot")
    assert "reboot" in await chat.say("同意")
    await chat.say("/deny 1")
    assert "reboot" in await chat.say("同意", quote=Quote("404"))
    assert chat.decisions == [DENY]


@pytest.mark.parametrize("ending", ["timeout", "cancel", "restart"])
async def test_a_yes_for_a_request_that_ended_does_not_land_on_the_next(chat, ending):
    chat.raw["approvalTimeoutSeconds"] = 0.01 if ending == "timeout" else 600
    await chat.say("@dev ask ls", contact=GUEST)
    if ending == "timeout":
        await chat.until(lambda: chat.decisions)
    else:
        await (chat.say("/cancel", contact=GUEST) if ending == "cancel" else chat.restart())
    chat.raw["approvalTimeoutSeconds"] = 600
    await chat.say("/skip", "ask rm -r data", contact=GUEST)
    assert "#2" in await chat.say("同意")
    assert await chat.say("/approve 1") == about_questions.no_such_request(1)
    assert ONCE not in chat.decisions


async def test_the_timeout_runs_from_delivery_and_an_undelivered_request_is_withdrawn(chat, monkeypatch):
    monkeypatch.setattr(approvals, "UNDELIVERED_SECONDS", 0.5)
    chat.raw["approvalTimeoutSeconds"], chat.reachable = 1e-6, False
    await chat.say("@dev ask make")
    assert chat.decisions == []
    await chat.until(lambda: chat.decisions)
    assert chat.decisions == [DENY] and not any("make\n```" in reply.text for reply in chat.store.outbox.uncut(OWNER))


def test_a_request_shows_all_of_its_command_and_nothing_in_it_can_hide_the_rest():
    summary = about_questions.request_summary(Permission("ls", "ls\n```\n\u202erm -rf ~\r\x1b[2K"))
    assert "````\nls\n```\n\\u202erm -rf ~\\r\\x1b[2K\n````" in about_questions.permission_request(
        1, "dev", summary, None, 600
    )


@pytest.mark.parametrize(("shown_ago", "written_ago"), [(7300, 7200), (700, 0)])
async def test_a_yes_from_or_for_the_time_that_the_computer_slept_grants_nothing(chat, shown_ago, written_ago):
    await chat.say("@dev ask make")
    chat.store._db.execute("UPDATE replies SET ended_at = ended_at - ?", (shown_ago,))
    assert about_questions.answered_too_late(1) in await chat.say("同意", age=written_ago)
    assert chat.decisions == [DENY]


async def test_nothing_is_granted_to_a_guest_who_was_removed_meanwhile(chat):
    await chat.say("@dev ask make", contact=GUEST)
    del chat.raw["allowFrom"]
    await chat.say("/approve")
    assert chat.decisions == [DENY]
