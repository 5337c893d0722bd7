"""One session in a terminal: what of it goes to the phone, and when."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from exf_weixin import phrases
from exf_weixin.agents.base import Listener
from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import Tasks, wait_for_event
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.questions.asking import FOREVER, Questions
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.model import Answer, Decision, Ending, Lane, Question, Reply, ReplyKind, Verdict
from exf_weixin.phrases import about_answers, about_desk, about_turns

_FOLLOW_ON_SECONDS = 1


class WayIn(Protocol):
    """An adapter's means of reaching a session."""

    async def say(self, session_id: str, text: str) -> None:
        """Into the running turn, or as a new one. Raises AgentError."""

    async def abort(self, session_id: str) -> None: ...


class TerminalSession(Listener):
    def __init__(
        self,
        core: Core,
        questions: Questions,
        spec: DeskSpec,
        away: asyncio.Event,
        tasks: Tasks,
        is_closing: Callable[[], bool],
    ) -> None:
        self._is_closing = is_closing
        self._core, self._questions, self._away, self._tasks = core, questions, away, tasks
        self.spec = spec
        self.way_in: WayIn | None = None
        self.busy_since: float | None = None
        self.active_at = core.now()
        self.last_answer = ""
        self.asker = self._new_asker()
        self.open_requests = 0
        self.awaited = 0  # by jobs, which then deliver the answer themselves
        self._phone_took_part = False
        self._steered = False
        self._follow_on_until = 0.0  # words that came too late for a turn begin the next one by then
        self._owed = False  # the phone waits for the answer that is being forwarded
        self._ended: tuple[float, Answer | None] = 0, None
        self._changed = asyncio.Event()
        self._forwarding: asyncio.Task[None] | None = None

    @property
    def state(self) -> str:
        return "waiting" if self.open_requests else "idle" if self.busy_since is None else "busy"

    @property
    def session_id(self) -> str:
        return self.spec.session_id

    @property
    def cwd(self) -> str:
        return self.spec.cwd or ""

    @property
    def is_working(self) -> bool:
        return self.busy_since is not None

    @property
    def turn(self) -> object | None:
        return self.asker if self.is_working else None

    @property
    def was_refused(self) -> bool:
        return self.asker.last_verdict is Verdict.NO

    # What its adapter reports.

    async def connected(self, way_in: WayIn) -> None:
        self.way_in = way_in

    async def prompted(self, text: str, at: float, *, by_agent: bool = False) -> None:
        if not by_agent:
            self.asker.yes_for_turn = False

    def step(self, description: str) -> None:
        """Nothing shows a terminal's steps."""

    def planned(self, position: int, total: int, title: str) -> None:
        """Nothing shows a terminal's list."""

    def edited(self, path: str) -> None:
        """Nothing shows a terminal's files."""

    async def began(self, at: float) -> None:
        """Someone has followed the last turn up, so its answer need not go to the phone any more."""
        if at >= self._ended[0] and self.busy_since is None:
            self.busy_since, self.active_at = at, at
            self._phone_took_part |= at < self._follow_on_until
            if not self._owed:
                self._drop_waiting_answer()

    async def finished(self, answer: Answer, at: float, *, stopped: bool = False) -> None:
        ran_long = at - (self.busy_since or at) > self._grace
        covered = self.asker.covered_count
        answer = answer._replace(notes=(about_answers.covered_at_desk(covered),) * bool(covered))
        took_part, self._phone_took_part = self._phone_took_part, False
        self.busy_since, self.active_at, self.asker = None, at, self._new_asker()
        self._ended, self.last_answer = (at, answer), answer.text[:2000] or self.last_answer
        self._follow_on_until, self._steered = at + _FOLLOW_ON_SECONDS if self._steered else 0, False
        self._changed.set()
        # A no at the desk ends a turn without a word.
        is_news = self._away.is_set() or (ran_long and not _is_silent(answer))
        if not self.awaited and (took_part or (is_news and not stopped)):
            self._drop_waiting_answer()
            self._owed = took_part
            self._forwarding = self._tasks.spawn(self._forward(answer, at_once=took_part))

    async def closed(self) -> None:
        """Its terminal has ended. Whoever counts on an answer from it must not wait for ever."""
        counted_on = not self.awaited and (self._phone_took_part or self._away.is_set())
        if self.is_working and counted_on and not self._is_closing():
            self.asker.still_waits = lambda: False  # this line stands for its questions too
            self._tasks.spawn(self.tell(about_desk.CLOSED_MID_TURN))
        self._phone_took_part, self.asker = False, self._new_asker()
        self.way_in, self.busy_since = None, None
        self._changed.set()

    async def ask(self, question: Question) -> Decision:
        """The adapter cancels this when the desk answers. Until the grace has passed, the phone hears nothing."""
        self.open_requests += 1
        try:
            await self.wait_out_grace()
            decision = await self._questions.ask(self.asker, question, FOREVER)
        finally:
            self.open_requests -= 1
        self._phone_took_part |= decision.verdict is not Verdict.UNANSWERED
        return decision

    async def wait_out_grace(self) -> None:
        if not (self._phone_took_part or self.awaited):
            await wait_for_event(self._away, self._grace)

    async def tell_after_grace(self, line: str) -> None:
        await self.wait_out_grace()
        await self.tell(line)

    async def tell(self, line: str) -> None:
        self.asker.last_verdict = None  # an earlier no is not about what could not be shown
        await self._core.commit(lambda: self._post(ReplyKind.NOTICE, phrases.label(self.spec.alias) + line))

    # For a job whose words go into it.

    async def say(self, text: str) -> float:
        assert self.way_in
        self.asker.yes_for_turn = False
        self._steered |= self.busy_since is not None
        now = time.time()
        await self.way_in.say(self.spec.session_id, text)
        return now

    async def until_idle(self) -> None:
        await self._until(lambda: self.busy_since is None)

    async def answer_after(self, entered_at: float) -> Answer:
        await self._until(lambda: self._ended[0] >= entered_at or not self.way_in)
        if self._ended[0] < entered_at or not self._ended[1]:
            raise AgentError(Outcome.UNCERTAIN, Cause.CRASHED, "its terminal was closed")
        return self._ended[1]

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    @property
    def _grace(self) -> float:
        return self._core.settings().config.desk_grace_seconds

    def _new_asker(self) -> Asker:
        spec = self.spec
        return Asker(spec.alias, spec.id, holds_up=spec.id, ending=about_answers.AT_THE_DESK, pass_on=self._pass_on)

    def _pass_on(self, question: Question, reason: str) -> None:
        entrance.pass_reason_on(
            self._core, Lane(self._core.settings().owner or "", self.spec.id), None, question, reason
        )

    async def _forward(self, answer: Answer, *, at_once: bool) -> None:
        if not at_once:
            await wait_for_event(self._away, self._grace)
        notes = (*answer.notes, *(() if self.way_in else (about_desk.NO_WAY_IN,)))
        text = Delivery(answer._replace(text=about_turns.NO_MORE_WORDS) if _is_silent(answer) else answer, notes).text
        await self._core.commit(lambda: self._post(ReplyKind.DESK, text, self.spec.alias))

    def _drop_waiting_answer(self) -> None:
        """Only a session's latest is kept waiting."""
        core = self._core
        if self._forwarding:
            self._forwarding.cancel()
            self._forwarding = None
            self._tasks.spawn(
                core.commit(
                    lambda: core.store.outbox.withdraw_waiting(ReplyKind.DESK, core.now(), agent_id=self.spec.id)
                )
            )

    def _post(self, kind: ReplyKind, text: str, label: str = "") -> None:
        if owner := self._core.settings().owner:
            self._core.post(Reply(owner, kind, text, self.spec.id, label))


def _is_silent(answer: Answer) -> bool:
    return not answer.text.strip() and answer.ending is Ending.FINISHED
