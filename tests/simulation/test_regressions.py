"""Schedules at the edges of the promise, each with what must come of it."""

import pytest

from exf_weixin.base import hints
from exf_weixin.model import ReplyKind
from exf_weixin.phrases import about_delivery, about_jobs
from tests.simulation.phone import UNDELIVERABLE, answers_in, requests_shown
from tests.simulation.search import check
from tests.simulation.steps import (
    AWAY,
    CLAUDE,
    CODEX,
    GUEST,
    OWNER,
    Act,
    AtTheDesk,
    Command,
    Crash,
    Deed,
    Disturb,
    FailCommits,
    Glitch,
    Inject,
    Lag,
    Open,
    Operate,
    Restart,
    Say,
    StampLag,
    Suspend,
    Tell,
    Wait,
)

ASKS = (Act.ASK,)


def grants(record):
    return [request.granted for request in record.requests]


@pytest.mark.parametrize("retry", ["/retry", "/retry all", "/retry 1"])
def test_a_retry_written_before_a_hold_does_not_run_the_job_again(retry):
    interrupted = [Say(OWNER, ("dev",), seconds=10), Wait(1), Command(OWNER, retry), Restart(), Wait(5)]
    assert len(check(interrupted).runs) == 1
    assert len(check([*interrupted, Command(OWNER, retry)]).runs) == 2


def test_a_retry_sent_twice_runs_the_job_once_more():
    failing = Say(OWNER, ("ann",), (Act.LOSE_RECEIPT,) * 3)
    record = check([failing, Wait(1), Command(OWNER, "/retry"), Wait(0.015), Command(OWNER, "/retry")])
    assert len(record.runs) == 2


def test_a_bare_yes_does_not_move_on_when_a_guest_cancels_the_request_that_it_was_for():
    two_open = [Say(OWNER, ("ops",), ASKS), Wait(1), Say(GUEST, ("dev",), ASKS), Wait(1)]
    record = check([*two_open, Command(GUEST, "/cancel"), Command(OWNER, "同意")])
    assert grants(record) == [False] * 2


def test_a_delayed_yes_does_not_move_on_when_the_request_that_it_was_for_expires():
    two_open = [Say(OWNER, ("ops",), ASKS), Wait(17), Say(OWNER, ("dev",), ASKS), Wait(1)]
    delay = Disturb("poll", (Glitch.TIME_OUT_AFTER,))
    delayed = [delay, Command(OWNER, "/status"), Wait(1), Command(OWNER, "/status"), Command(OWNER, "同意")]
    assert grants(check([*two_open, *delayed])) == [False] * 2


def test_a_bare_yes_counts_again_once_the_owner_has_written_since_a_lapse():
    lapse = [Say(OWNER, ("dev",), ASKS), Wait(25)]
    record = check([*lapse, Say(OWNER, ("dev",), ASKS), Wait(7), Command(OWNER, "同意")])
    assert grants(record) == [False, True]


@pytest.mark.parametrize("lag", [0, 2, 4])
@pytest.mark.parametrize("gap", [0, 0.3, 1.5, 3.9])
@pytest.mark.parametrize("word", ["同意", "好的", "/approve"])
def test_a_yes_said_twice_grants_once(lag, gap, word):
    asked = [Say(OWNER, ("dev",), (Act.ASK_THRICE,)), Wait(7), StampLag(0), Command(OWNER, word), Wait(gap)]
    record = check([*asked, StampLag(lag), Command(OWNER, word)][: None if gap + lag < 5 else -1])
    assert grants(record) == [True, False, False]


def test_a_yes_written_before_eight_hours_of_sleep_grants_nothing():
    record = check([Say(OWNER, ("dev",), ASKS), Wait(7), Command(OWNER, "同意"), Suspend(8 * 3600)])
    assert grants(record) == [False]


def test_an_order_written_during_eight_hours_of_sleep_does_not_run():
    assert not check([Wait(1), Say(OWNER), Suspend(8 * 3600)]).runs


@pytest.mark.parametrize(("errors", "set_aside"), [(12, False), (22, True)])
def test_a_reply_whose_receipt_was_lost_does_not_show_again_after_a_long_outage(errors, set_aside):
    outage = Disturb("send", (Glitch.DROP_AFTER, *[Glitch.HTTP_5XX] * errors))
    record = check([outage, Say(OWNER), Wait(1), Command(OWNER, "/status")])
    assert any(about_delivery.undeliverable(ReplyKind.ANSWER) in bubble.text for bubble in record.bubbles) is set_aside


def test_a_request_that_ended_while_wechat_was_refusing_it_never_shows():
    refused_at_last = Disturb("send", (Glitch.NO_CONNECTION, Glitch.NO_CONNECTION, Glitch.REFUSE))
    cancelled = [refused_at_last, Say(OWNER, ("dev",), ASKS), Wait(0.5), Command(OWNER, "/cancel"), Wait(5)]
    assert not requests_shown(check([*cancelled, Command(OWNER, "/status")]))


def test_a_bare_yes_to_a_request_that_showed_only_after_its_end_does_not_land_on_the_next():
    outage = Disturb("send", (Glitch.NO_CONNECTION,) * 5)
    cancelled = [outage, Say(OWNER, ("dev",), ASKS), Wait(0.5), Command(OWNER, "/cancel"), Wait(0.1)]
    record = check([*cancelled, Say(OWNER, ("ops",), ASKS), Wait(18), Command(OWNER, "同意")])
    assert all(bubble.at.time < 18 for _, bubble in requests_shown(record).values())
    assert grants(record) == [False] * 2


def test_steered_words_run_again_with_a_turn_that_the_operator_retries_after_a_crash():
    steered = [Say(OWNER, ("pal",), seconds=8), Say(OWNER, ("pal",)), Wait(1)]
    record = check([*steered, Crash(down=5), Command(OWNER, "/status"), Wait(1), Operate("retry")])
    assert [run.message.words for run in record.runs] == ["m0;", "m1;"] * 2


def test_an_answer_that_waits_for_the_disk_when_the_daemon_stops_is_finished():
    record = check(
        [Say(OWNER, ("ops",), seconds=3), Wait(2), FailCommits(after=0, times=1), Wait(0.1), Restart(down=2)]
    )
    assert record.totals["failed commits"] == 1
    assert [bubble.text for bubble in record.bubbles] == ["【ops】\nanswer 0;"]


@pytest.mark.parametrize(
    ("words", "granted"),
    [
        (["拒绝", "同意 2", "同意"], [False, True]),
        (["拒绝", "都同意"], [False, False]),
        (["拒绝", "同意 2", "同意 1"], [True, True]),
        (["拒绝", "拒绝 1", "同意"], [False, True]),
    ],
)
def test_after_a_no_that_did_not_count_a_yes_needs_its_number(words, granted):
    two_open = [Say(OWNER, ("dev", "ops"), ASKS), Wait(8)]
    assert grants(check([*two_open, *(Command(OWNER, text) for text in words)])) == granted


def results(record):
    return [mark for bubble in record.bubbles for mark in answers_in(bubble.text)]


@pytest.mark.parametrize("program", [CLAUDE, CODEX])
def test_a_terminals_turn_that_no_daemon_saw_reaches_an_owner_who_is_away(program):
    away = [Open("shop", program), Command(OWNER, AWAY), Wait(1)]
    assert results(check([*away, Restart(down=5), AtTheDesk(Deed.WAKE_UP), Wait(1)])) == ["result 0;"]


def test_words_that_waited_for_the_daemon_do_not_bring_a_terminals_last_answer_again():
    answered = [Open("shop", CODEX), Wait(1), Tell("shop"), Wait(1)]
    assert results(check([*answered, Restart(down=2), Tell("shop", seconds=1)])) == ["result 0;", "result 1;"]


def test_bare_words_after_a_terminals_answer_are_kept_though_its_receipt_came_late():
    away = [Open("shop"), Command(OWNER, AWAY), Wait(2), Disturb("send", (Glitch.DROP_AFTER, *[Glitch.HTTP_5XX] * 2))]
    record = check([*away, AtTheDesk(Deed.WAKE_UP), Wait(6), Say(OWNER)])
    assert results(record) == ["result 0;"]
    assert not record.runs


def test_words_wait_for_a_terminal_that_reconnects_while_the_disk_fails():
    waiting = [Open("shop"), Wait(1), Restart(down=2), Tell("shop")]
    assert results(check([*waiting, FailCommits(after=2, times=2)])) == ["result 0;"]


def test_a_daemon_that_is_ending_does_not_resume_a_session_beside_its_terminal():
    working = [Open("shop"), Wait(1), Tell("shop", (Act.ASK_THRICE,)), Wait(6)]
    assert not check([*working, Inject(Say(OWNER), rings=True), Restart(down=200)]).runs


REPLACED = (Open("shop"), Wait(2), Tell("shop"), Wait(2), AtTheDesk(Deed.CLOSE), Open("shop", CODEX), Wait(1))


def test_a_closed_terminal_whose_name_was_taken_is_reached_by_its_new_one():
    record = check([*REPLACED, Say(OWNER), Wait(2), Tell("shop2"), Wait(2), Tell("shop")])
    assert [entry.terminal.id for entry in record.entries[-2:]] == ["terminal-0", "terminal-1"]


def test_after_new_a_closed_terminals_conversation_gets_one_new_session():
    record = check([*REPLACED, Command(OWNER, "/new"), Say(OWNER), Wait(2), Tell("shop2"), Tell("shop")])
    sessions = {entry.message.words: entry.terminal.id for entry in record.entries}
    assert sessions == {"m0;": "terminal-0", "m2;": "new-0", "m3;": "new-0", "m4;": "terminal-1"}


@pytest.mark.parametrize(
    ("glitches", "counts"),
    [
        ((), True),
        ((Glitch.TIME_OUT_AFTER,), True),
        ((Glitch.REFUSE,), False),
        ((Glitch.REFUSE, Glitch.NO_CONNECTION, Glitch.REFUSE), False),
    ],
)
def test_a_number_does_not_choose_from_a_list_that_wechat_refused(glitches, counts):
    record = check([Disturb("send", glitches), Tell("blog"), Wait(1.5), Command(OWNER, "3")])
    assert [run.agent for run in record.runs] == ["dev"] * counts


SLOW_TO_START = Say(OWNER, ("dev", "pal"), (Act.TURN_AWAY,))


def got(record, agent):
    return [run.message.words for run in record.runs if run.agent == agent]


def test_later_words_do_not_pass_a_message_that_waits_in_turn():
    breaks = Say(OWNER, ("pal",), (Act.LOSE_RECEIPT, Act.GARBLE_RESULT), seconds=0.2)
    assert got(check([breaks, SLOW_TO_START, Say(OWNER, ("pal",))]), "pal") == ["m0;"]
    record = check([Say(OWNER, ("pal",), seconds=10), SLOW_TO_START, Say(OWNER, ("pal",))])
    assert got(record, "pal") == ["m0;", "m1;", "m2;"]


def test_later_words_pass_a_message_to_two_that_its_writer_put_off():
    both = Say(OWNER, ("dev", "pal"), auto=True)
    record = check([Say(OWNER, ("pal",), seconds=10), both, Say(OWNER, ("pal",))])
    assert got(record, "pal") == ["m0;", "m2;", "m1;"]


@pytest.mark.parametrize("word", ["/skip", "/cancel", "停", "/new"])
def test_whatever_ends_the_wait_for_a_limit_names_the_steered_words(word):
    turn = [Say(OWNER, ("pal",), (Act.MEET_A_LIMIT,), seconds=5), Wait(1), Say(OWNER, ("pal",)), Wait(10)]
    record = check([*turn, Command(OWNER, word)])
    assert any(about_jobs.skipped_with_it(1) in bubble.text for bubble in record.bubbles)


def skip_after_going_on(seconds):
    """The turn that goes on meets a limit about 12 s after /continue is written."""
    held = [Lag(7), Say(OWNER, ("pal",), (Act.LOSE_RECEIPT, Act.MEET_A_LIMIT), seconds=5), Wait(900)]
    return check([*held, Say(OWNER, ("pal",)), Command(OWNER, "/continue"), Wait(seconds), Command(OWNER, "/skip")])


def test_a_skip_that_withdraws_an_unsent_question_about_a_limit_names_the_steered_words():
    record = skip_after_going_on(13)
    assert any(about_jobs.skipped("m0;") + about_jobs.skipped_with_it(1) in bubble.text for bubble in record.bubbles)


def test_a_skip_that_was_written_before_the_failure_only_shows_the_list():
    shown = "".join(bubble.text for bubble in skip_after_going_on(2).bubbles)
    assert "要跳过哪一条" in shown and about_jobs.skipped("m0;") not in shown


def test_a_bare_yes_does_not_count_behind_the_line_about_a_refused_reply():
    turns = [Say(OWNER, ("ops",), (Act.ANSWER_BANNED,), 0.2), Say(GUEST, ("dev",), (Act.ASK_AND_GO_ON,), 1), Wait(3.5)]
    record = check([*turns, Command(OWNER, "同意 1"), Wait(7), Command(OWNER, "同意")])
    assert any(about_delivery.undeliverable(ReplyKind.ANSWER) in bubble.text for bubble in record.bubbles)
    assert not record.totals["decisions, yes"]


def test_the_line_about_a_refused_reply_shows_a_guest_no_path(monkeypatch):
    monkeypatch.setattr(hints, "launcher", lambda: "python3 /home/me/scripts/exf-weixin")
    record = check([Say(GUEST, ("dev",), (Act.ANSWER_BANNED,)), Wait(5), Command(GUEST, "/more"), Wait(10)])
    (line,) = (bubble.text for bubble in record.bubbles if UNDELIVERABLE in bubble.text)
    assert "`exf-weixin pending`" in line


def test_a_repeated_stop_spares_the_task_that_a_terminal_has_begun_since():
    stopped = [Open("shop"), Wait(1), Tell("shop", seconds=60), Wait(6), Command(OWNER, "停"), Wait(1)]
    record = check([*stopped, AtTheDesk(Deed.TYPE, seconds=60), Wait(1), Command(OWNER, "停"), Wait(9)])
    shown = "\n".join(bubble.text for bubble in record.bubbles)
    assert shown.count("已让它停下") == 1 and "接下来是" in shown
