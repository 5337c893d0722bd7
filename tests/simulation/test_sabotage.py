"""The simulation can fail: each test breaks the product in one way, and sees that caught."""

import asyncio
import re
import uuid
from collections import defaultdict
from dataclasses import replace

import pytest

from exf_weixin.engine.assembly import Engine
from exf_weixin.engine.chat import choosing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.core.context import Channel, Tx
from exf_weixin.engine.core.settings import Settings
from exf_weixin.engine.lanes import results
from exf_weixin.engine.lanes.attempts import Attempt
from exf_weixin.engine.lanes.claim import Claim
from exf_weixin.engine.questions import reading, ruling
from exf_weixin.engine.questions.askers import Consent
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.terminals.relay import Relay
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.engine.tools import delegation
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.turns.between import OwnTurns
from exf_weixin.model import Lane, ReplyKind, Role
from exf_weixin.phrases import about_team
from exf_weixin.store import turns
from exf_weixin.store.jobs import Jobs
from tests.simulation.schedule import schedule_for
from tests.simulation.search import check, simulate
from tests.simulation.steps import OWNER, STRANGER, Act, Command, Disturb, Glitch, Say, Wait
from tests.simulation.tour import DESK_TOUR, TOUR, crashes_of
from tests.simulation.wechat import Client

pytestmark = pytest.mark.slow


def in_a_later_commit(tx, change):
    tx.after_commit(lambda: asyncio.create_task(tx._core.commit(change)))


def store_the_cursor_before_the_batch(patch):
    receive = Engine.receive
    patch(Engine, "receive", lambda self, tx, batch: in_a_later_commit(tx, lambda tx: receive(self, tx, batch)))


def mark_the_job_after_the_prompt(patch):
    starting, marks = Attempt.starting, []

    async def late(self, *arguments):
        marks.append(asyncio.create_task(starting(self, *arguments)))

    patch(Attempt, "starting", late)


def finish_the_job_before_its_reply(patch):
    post = Tx.post

    def late(self, reply):
        if reply.kind is ReplyKind.ANSWER:
            return in_a_later_commit(self, lambda tx: post(tx, reply))
        return post(self, reply)

    patch(Tx, "post", late)


def resend_under_a_new_id(patch):
    send = Client.send
    patch(Client, "send", lambda self, to, token, _, item: send(self, to, token, uuid.uuid4().hex, item))


def take_the_newest_job_first(patch):
    def newest(self, lane):
        jobs = [job for job in self.live_of(lane.contact) if job.lane == lane]
        started = [job for job in jobs if lifecycle.phase(job) is not lifecycle.Phase.WAITING]
        return (started or jobs or [None])[-1]

    patch(Jobs, "head", newest)


def keep_thirteen_turns(patch):
    patch(turns, "HISTORY_TURNS", 13)


def hear_everyone(patch):
    role = Settings.role
    patch(Settings, "role", lambda self, contact: role(self, contact) or Role.GUEST)


def take_a_yes_whenever_it_was_written(patch):
    speak = Message.__init__

    def as_of_now(self, core, message, *rest, **options):
        speak(self, core, message._replace(written_at=core.now()), *rest, **options)

    patch(Message, "__init__", as_of_now)


def trust_a_stamp(patch):
    patch(Channel, "longest_lag", 0)


def run_steered_words_again_after_a_failure(patch):
    patch(lifecycle, "share_fate", lambda steered, failed, now: lifecycle.miss(steered))


def delegate_without_asking(patch):
    patch(Call, "require_yes", lambda self, question: asyncio.sleep(0))


def drop_an_answer_whose_asker_is_gone(patch):
    patch(results, "send_to_phone", lambda key, tx: tx.store.jobs.set_awaited(key, False))


def hold_in_silence(patch):
    post = Tx.post
    patch(Tx, "post", lambda self, reply: reply.kind is ReplyKind.NOTICE or post(self, reply))


def forget_the_queue_at_start(patch):
    patch(Engine, "refresh", lambda self: None)


def take_a_bare_yes_behind_later_bubbles(patch):
    patch(ruling._Case, "_trailing", lambda self: self._candidates)


def take_a_hedge_for_a_yes(patch):
    read = reading.read
    patch(reading, "read", lambda text, *rest: read(text.removesuffix("，但先备份"), *rest))


def keep_a_yes_for_the_turn_when_steered(patch):
    patch(Consent, "take_back", lambda self: None)


def keep_a_yes_for_the_turn_in_a_terminal(patch):
    new_asker, consents = TerminalSession._new_asker, defaultdict(Consent)
    patch(Consent, "end", lambda self: None)
    patch(TerminalSession, "_new_asker", lambda self, *task: replace(new_asker(self, *task), consent=consents[self]))


def keep_a_yes_for_the_turn_between_turns(patch):
    patch(OwnTurns, "end", lambda self: None)
    patch(Consent, "end", lambda self: None)


def drop_speech_between_turns(patch):
    patch(OwnTurns, "deliver", lambda self, answer: asyncio.sleep(0, self.end()))


def drop_a_terminals_answer_over_a_restart(patch):
    patch(Relay, "unheard", lambda self, program: [])


def repeat_a_terminals_answer_after_a_restart(patch):
    patch(TerminalSession, "_was_heard", lambda self, text: False)


def enter_a_terminal_unmarked(patch):
    start = Claim.start
    patch(Claim, "start", lambda self, *change: asyncio.sleep(0) if self.job.track else start(self, *change))


def enter_the_first_terminal(patch):
    holding = Relay.holding
    patch(Relay, "holding", lambda self, conversation: holding(self, conversation) and self.open_sessions()[0])


def never_ask_which(patch):
    patch(choosing, "doubt", lambda message: [])


def send_kept_words_to_the_first_choice(patch):
    patch(choosing, "_chosen", lambda message, asked: Lane(*asked.choices[0]))


def forget_a_retried_askers_tasks(patch):
    patch(delegation, "_earlier_tasks", lambda *_: [])


def hide_the_first_task(patch):
    patch(about_team, "after_earlier", lambda text, earlier, is_same: text)


def first_to_break(invariant, schedules):
    for schedule in schedules:
        if (violation := simulate(schedule)[1]) and violation.invariant == invariant:
            return schedule
    pytest.fail(f"no schedule broke {invariant!r}")


@pytest.mark.parametrize(
    ("sabotage", "invariant"),
    [
        (store_the_cursor_before_the_batch, "nothing is lost"),
        (mark_the_job_after_the_prompt, "nothing runs twice unasked"),
        (finish_the_job_before_its_reply, "nothing is lost"),
    ],
)
def test_a_broken_transaction_is_caught(monkeypatch, sabotage, invariant):
    sabotage(monkeypatch.setattr)
    # `crashes_of` checks the tour as it is, so it takes a crash to show this fault.
    first_to_break(invariant, crashes_of(TOUR))
    first_to_break(invariant, map(schedule_for, range(3000)))


@pytest.mark.parametrize(
    ("sabotage", "invariant"),
    [
        (resend_under_a_new_id, "each reply shows once"),
        (take_the_newest_job_first, "lanes keep order"),
        (keep_thirteen_turns, "histories are true and short"),
        (hear_everyone, "strangers get nothing"),
        (trust_a_stamp, "only the owner says yes"),
        (take_a_bare_yes_behind_later_bubbles, "only the owner says yes"),
        (take_a_hedge_for_a_yes, "only the owner says yes"),
        (keep_a_yes_for_the_turn_when_steered, "only the owner says yes"),
        (keep_a_yes_for_the_turn_in_a_terminal, "only the owner says yes"),
        (keep_a_yes_for_the_turn_between_turns, "only the owner says yes"),
        (drop_speech_between_turns, "speech between turns is not lost"),
        (drop_a_terminals_answer_over_a_restart, "a terminals answer is not lost"),
        (repeat_a_terminals_answer_after_a_restart, "each reply shows once"),
        (enter_the_first_terminal, "words go where they were sent"),
        (never_ask_which, "words go where they were sent"),
        (send_kept_words_to_the_first_choice, "words go where they were sent"),
        (forget_a_retried_askers_tasks, "each task and time runs once"),
        (hide_the_first_task, "other words need a yes that shows the first task"),
        (run_steered_words_again_after_a_failure, "nothing runs twice unasked"),
        (delegate_without_asking, "teammates work only with leave"),
        (drop_an_answer_whose_asker_is_gone, "a teammates answer is not lost"),
        (hold_in_silence, "the sender is told"),
        (forget_the_queue_at_start, "nothing is left waiting"),
    ],
)
def test_each_other_invariant_can_break(monkeypatch, sabotage, invariant):
    sabotage(monkeypatch.setattr)
    first_to_break(invariant, map(schedule_for, range(3000)))


def test_a_yes_that_was_written_before_its_request_and_fetched_after_it_is_caught(monkeypatch):
    slow_poll = [Disturb("poll", (Glitch.TIME_OUT_AFTER,)), Command(OWNER, "/status"), Wait(1)]
    check(schedule := [Say(OWNER, ("dev",), (Act.ASK,), 3), Wait(1), *slow_poll, Command(OWNER, "同意 1")])
    take_a_yes_whenever_it_was_written(monkeypatch.setattr)
    first_to_break("only the owner says yes", [schedule])


def test_words_that_enter_a_terminal_unmarked_are_caught_by_a_crash(monkeypatch):
    enter_a_terminal_unmarked(monkeypatch.setattr)
    first_to_break("words enter a terminal once", crashes_of(DESK_TOUR))


def test_a_failure_is_shown_as_its_shortest_schedule(monkeypatch):
    hear_everyone(monkeypatch.setattr)
    with pytest.raises(AssertionError, match=re.escape(f"check([\n    {Say(STRANGER)!r},\n])")):
        check(TOUR)
