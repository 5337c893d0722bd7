"""One session in a terminal. Its adapter reports what happens, and the phone can write into it and stop it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, Protocol

from exf_weixin.agents.base import Listener
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.signals import Signal
from exf_weixin.base.text import clip, well_formed
from exf_weixin.engine.conversations import names
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.questions.asking import FOREVER
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.terminals import forwarding, storing
from exf_weixin.engine.terminals.away import away_since
from exf_weixin.engine.terminals.storing import DeskTurn
from exf_weixin.engine.turns.progress import Progress
from exf_weixin.engine.turns.scope import Turns, TurnScope
from exf_weixin.model import (
    Answer,
    Chat,
    Conversation,
    Decision,
    Ending,
    Job,
    Question,
    TurnRecord,
    Verdict,
)
from exf_weixin.model.snapshots import Gap
from exf_weixin.phrases import about_answers, about_desk

_TOGETHER_SECONDS = 5  # a prompt and the start of its turn are reported within this time, in either order
_CALL_SECONDS = 30
_IN_TIME_SECONDS = 1  # no model answers with a tool call sooner


class WayIn(Protocol):
    """An adapter's means of reaching a session. Both raise AgentError."""

    async def say(self, session_id: str, text: str) -> None:
        """Into the running turn, or as a new one."""

    async def abort(self, session_id: str) -> None: ...


class Desk(NamedTuple):
    """What the sessions share."""

    turns: Turns
    changed: Signal[[]]  # a session has opened, closed or ended a turn
    is_closing: Callable[[], bool]


class _Prompt(NamedTuple):
    text: str
    at: float


class TerminalSession(Listener):
    def __init__(self, desk: Desk, program: str, session_id: str, cwd: str) -> None:
        self._desk, self._turns, self._core = desk, desk.turns, desk.turns.core
        self.program, self.session_id, self.cwd = program, session_id, cwd
        self.conversation = Conversation()  # until `attach`
        self.way_in: WayIn | None = None
        self.active_at = self._core.now()
        self.open_requests = 0
        self.was_refused = False
        self._turn: DeskTurn | None = None
        self._ended_at = 0.0
        self._next_prompt: _Prompt | None = None  # of a turn that has not begun yet
        self._entered: deque[str] = deque(maxlen=20)  # our own words, which an adapter may report as a prompt
        self._added: deque[tuple[str, str]] = deque(maxlen=20)  # the prompts that steered it, each with its words
        self._may_repeat = False  # the first answer after a restart may be one that the last daemon had heard
        self._closings = 0
        self._in_order = asyncio.Lock()
        self._phone_attends = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self.conversation.in_terminal

    @property
    def is_working(self) -> bool:
        return self._turn is not None

    @property
    def is_being_stopped(self) -> bool:
        return bool(self._turn and self._turn.stopped_by_phone)

    @property
    def turn(self) -> object | None:
        return self._turn

    async def attach(self, predecessor: Conversation | None = None) -> None:
        """Find its conversation, and take up the turn that an earlier daemon left running in it."""
        async with self._in_order:
            was_open, leftover = await self._core.commit(partial(self._attach, predecessor))
            self._may_repeat |= was_open
            if leftover and not self._turn:
                self._begin(leftover, leftover.began_at, is_late=True).is_leftover = True
        self._turns.tasks.spawn(self._turns.directories.get_ready(self.conversation))
        self.look()

    def look(self) -> None:
        """Call when the owner may have gone away or come back."""
        attends = self.conversation.phone_waits or away_since(self._core)
        (self._phone_attends.set if attends else self._phone_attends.clear)()

    # What its adapter reports.

    async def connected(self, way_in: WayIn) -> None:
        self.way_in = way_in
        self._desk.changed.send()

    async def prompted(self, text: str, at: float, *, by_agent: bool = False) -> None:
        """Words were submitted, to begin a turn or to steer the running one."""
        if self._turn and not by_agent and text.strip() not in self._entered:
            self._turn.scope.consent.take_back()
        async with self._in_order:
            turn, text = self._turn, well_formed(text)
            is_ours = text.strip() in self._entered
            begins = not turn or (not turn.has_prompt and at - turn.began_at < _TOGETHER_SECONDS)
            if is_ours:
                self._entered.remove(text.strip())
            if turn and begins:
                turn.has_prompt, turn.scope.task = True, "" if by_agent else text
            else:
                self._next_prompt = _Prompt("" if by_agent else text, at)
            if not (by_agent or is_ours):
                await self._core.commit(lambda tx: self._person_wrote(tx, begins_a_turn=begins))

    async def began(self, at: float, *, earlier: bool = False) -> None:
        """`earlier`: it was under way already at that time."""
        if not self.is_open:
            await self.attach()
        async with self._in_order:
            if not self._turn and at >= self._ended_at:
                is_late = earlier or self._core.now() - at > _IN_TIME_SECONDS
                await self._core.commit(self._begin_anew(at, is_late=is_late).scope.save)
            self._may_repeat = False

    async def finished(self, answer: Answer, at: float, *, stopped: bool = False) -> None:
        async with self._in_order:
            is_repeat, self._may_repeat = self._may_repeat and self._was_heard(answer.text), False
            # Words that waited for this daemon may have opened a turn before the adapter has caught up.
            if is_repeat and not (self._turn and self._turn.is_leftover):
                return
            text = "" if is_repeat else clip(answer.text, self._core.channel.longest_answer)
            # OpenCode 1 may not have marked a stopped turn as such yet.
            stopped |= self.is_being_stopped and not text.strip()
            answer = answer._replace(text=text, ending=Ending.STOPPED if stopped else answer.ending)
            if self.is_open and not (self.way_in or self._desk.is_closing()):
                answer = answer._replace(notes=(*answer.notes, about_desk.NO_WAY_IN))
            turn = self._turn or self._begin_anew(at, is_late=True)
            self._end(turn, at)
            if turn.scope.recording:
                await turn.scope.recording.finish()
            await self._core.commit(lambda tx: storing.finish(tx, self.conversation, turn, answer, at))
        self._desk.changed.send()

    def was_steered_with(self, prompt: str) -> bool:
        return prompt.strip() in dict(self._added)

    async def dropped(self, prompts: Sequence[str]) -> None:
        """The phone was told that these had gone into the turn, but it was stopped before it read them."""
        prompts, added = [well_formed(each).strip() for each in prompts], dict(self._added)
        self._entered = deque((each for each in self._entered if each not in prompts), self._entered.maxlen)
        self._next_prompt = None
        if self._turn:
            self._turn.added_words = ""
        await self.tell(about_desk.not_run([added.get(each, each) for each in prompts]))

    async def closed(self) -> None:
        """Its terminal has ended, or has gone on to another session. The daemon's own end closes nothing."""
        self.way_in = None
        async with self._in_order:
            turn = self._turn
            is_missed = bool(turn and (self._phone_attends.is_set() or turn.scope.consent.waiting))
            if turn:
                self._end(turn, self._ended_at)
            if self.is_open and not self._desk.is_closing():
                self._closings += is_missed  # the notice then stands for its questions too
                record = turn.scope.record if turn else None
                await self._core.commit(lambda tx: self._store_closing(tx, record, is_missed=is_missed))
        self._desk.changed.send()

    async def ask(self, question: Question) -> Decision:
        """The adapter cancels this when the desk answers. Until the grace has passed, the phone hears nothing."""
        scope = self._turn.scope if self._turn else TurnScope(self._turns, self._new_asker())
        if not self._turn:
            scope.end()  # work in the background has no end that we would hear of, so no 都同意 may begin
        self.open_requests += 1
        try:
            await self._wait_out_grace()
            decision = await self._put(scope, question)
        finally:
            self.open_requests -= 1
        self.was_refused = decision.verdict is Verdict.NO
        if decision.verdict is not Verdict.UNANSWERED and not self.conversation.phone_waits:
            self._turns.tasks.spawn(self._core.commit(partial(self._change, phone_waits=True)))
            self.conversation = self.conversation._replace(phone_waits=True)
            self.look()
        return decision

    async def _put(self, scope: TurnScope, question: Question) -> Decision:
        """The daemon's end cancels this too, and must not pass for an answer at the desk."""
        asking = asyncio.create_task(scope.ask(question, FOREVER))
        try:
            return await asyncio.shield(asking)
        except asyncio.CancelledError as cancellation:
            asking.cancel(about_desk.LEFT_WAITING if self._desk.is_closing() else str(cancellation))
            await asyncio.wait([asking])
            raise

    async def tell_after_grace(self, line: str) -> None:
        """Of a request that only the desk can answer."""
        self.step(about_desk.WAITS_AT_THE_DESK)
        await self._wait_out_grace()
        await self.tell(line)

    async def tell(self, line: str) -> None:
        self.was_refused = False  # an earlier no is not about what could not be shown
        await self._core.commit(lambda tx: storing.tell(tx, self.conversation, line))

    def step(self, description: str) -> None:
        if self._turn:
            self._turn.scope.step(description)
            if self._turn.scope.recording:
                self._turn.scope.recording.work_has_begun(Gap.HEARD_LATE)

    def planned(self, position: int, total: int, title: str) -> None:
        if self._turn:
            self._turn.scope.planned(position, total, title)

    def edited(self, path: str) -> None:
        if self._turn:
            self._turn.scope.edited(path)

    # What the phone does.

    async def say(self, job: Job, prompt: str) -> bool:
        """Put `prompt`, which ends with the job's words, into it. True if it was working. Raises AgentError."""
        words = job.text
        async with self._in_order:
            was_working, now = self.is_working, self._core.now()
            self._next_prompt = _Prompt(words, now)
            turn = self._turn or self._begin_anew(now)
            if not was_working:
                turn.begun_by, turn.scope.consent.yes_for_turn = job, job.auto
            elif not (turn.begun_by and job.completes_the_auto_of(turn.begun_by)):
                turn.scope.consent.take_back()
            turn.progress = turn.progress or Progress(self._turns, turn.scope, with_lines=not job.auto)
            turn.added_words = words if was_working else ""
            self._entered.append(prompt.strip())
            if was_working:
                self._added.append((prompt.strip(), words))
            await self._core.commit(partial(self._phone_wrote, turn))
        if turn.scope.recording and not was_working:
            await turn.scope.recording.before_the_prompt()
        try:
            await self._call(lambda way_in: way_in.say(self.session_id, prompt))
        except AgentError as error:
            if self._turn is turn and not was_working and error.outcome is not Outcome.UNCERTAIN:
                self._end(turn, self._ended_at)
                await self._core.commit(turn.scope.discard)
            raise
        return was_working

    async def stop(self, turn_id: int) -> bool:
        """False if that turn is over already. Raises AgentError."""
        if not (turn := self._turn) or turn.scope.record.id != turn_id:
            return False
        turn.scope.consent.take_back()
        turn.stopped_by_phone = True
        try:
            await self._call(lambda way_in: way_in.abort(self.session_id))
        except AgentError:
            turn.stopped_by_phone = False
            raise
        return True

    async def _call(self, call: Callable[[WayIn], Awaitable[None]]) -> None:
        if not self.way_in:
            raise AgentError(Outcome.NOT_STARTED, Cause.OPEN_ELSEWHERE)
        try:
            async with asyncio.timeout(_CALL_SECONDS):
                await call(self.way_in)
        except TimeoutError:
            raise AgentError(Outcome.UNCERTAIN, Cause.CONNECTION_LOST, "its terminal") from None

    # Its turns.

    def _begin_anew(self, at: float, *, is_late: bool = False) -> DeskTurn:
        # The daemon's end lets go of a turn, but its terminal is still heard for a moment.
        if self._desk.is_closing() and (left := storing.running_turn(self._core, self.conversation.lane)):
            return self._begin(left, left.began_at, is_late=True)
        prompt, self._next_prompt = self._next_prompt, None
        prompt = prompt if prompt and at - prompt.at < _TOGETHER_SECONDS else None
        record = TurnRecord(self.conversation.lane, self.conversation.id, self._core.now())
        turn = self._begin(record._replace(task=prompt.text if prompt else ""), at, is_late=is_late)
        turn.has_prompt = prompt is not None
        return turn

    def _begin(self, record: TurnRecord, at: float, *, is_late: bool) -> DeskTurn:
        self._turn = turn = DeskTurn(self._turns.open(self._new_asker(lambda: turn.scope.task), record), at)
        turn.scope.follow_changes(is_late=is_late)
        self.was_refused, self.active_at = False, self._core.now()
        return turn

    def _end(self, turn: DeskTurn, at: float) -> None:
        turn.scope.end()
        if turn.progress:
            turn.progress.close()
        self._turn, self._ended_at, self.active_at = None, at, self._core.now()
        if turn.added_words:  # some agents take words that came in the middle as the next turn
            self._next_prompt = _Prompt(turn.added_words, at)

    def _new_asker(self, task: Callable[[], str] = lambda: "") -> Asker:
        conversation, closings = self._core.store.conversations.get(self.conversation.id), self._closings
        return Asker(
            names.name_of(self._core, conversation),
            conversation,
            at_desk=True,
            holds_up=(conversation.lane,),
            ending=about_answers.AT_THE_DESK,
            task=task,
            still_waits=lambda: self._closings == closings,
            pass_on=partial(entrance.pass_reason_on, conversation),
        )

    async def _wait_out_grace(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(self._core.settings().config.desk_grace_seconds):
                await self._phone_attends.wait()

    def _was_heard(self, text: str) -> bool:
        """A transcript and an event may give more or less of one answer."""
        heard, text = storing.last_answer(self._core, self.conversation.lane).strip(), text.strip()
        return not text or (bool(heard) and (heard.endswith(text) or text.endswith(heard)))

    # What is stored.

    def _attach(self, predecessor: Conversation | None, tx: Tx) -> tuple[bool, TurnRecord | None]:
        if self.is_open and self.conversation.lane.contact != (tx.settings().owner or ""):
            storing.close(tx, self.conversation, None, is_missed=False)
        found, was_open = storing.open(tx, self.program, Chat(self.session_id, "", self.cwd), predecessor)
        self._follow(tx, found)
        return was_open, storing.running_turn(tx, found.lane) if was_open else None

    def _person_wrote(self, tx: Tx, *, begins_a_turn: bool) -> None:
        forwarding.withdraw(tx, self.conversation.lane)
        if begins_a_turn:
            self._change(tx, phone_waits=False)
        if self._turn:
            self._turn.scope.save(tx)

    def _phone_wrote(self, turn: DeskTurn, tx: Tx) -> None:
        self._change(tx, phone_waits=True)
        turn.scope.save(tx)

    def _store_closing(self, tx: Tx, turn: TurnRecord | None, *, is_missed: bool) -> None:
        storing.close(tx, self.conversation, turn, is_missed=is_missed)
        self._follow(tx, tx.store.conversations.get(self.conversation.id))

    def _change(self, tx: Tx, **changes: bool) -> None:
        tx.store.conversations.update(self.conversation.id, **changes)
        self._follow(tx, tx.store.conversations.get(self.conversation.id))

    def _follow(self, tx: Tx, conversation: Conversation) -> None:
        def follow() -> None:
            self.conversation = conversation
            self.look()

        tx.after_commit(follow)
