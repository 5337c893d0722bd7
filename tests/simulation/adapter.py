"""Reports one terminal to one daemon, as the adapters in `exf_weixin.desk` do."""

import asyncio

from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import Answer, Question, Topic, Verdict
from tests.simulation.agents import CHOICES, TRIP_SECONDS
from tests.simulation.record import End
from tests.simulation.steps import CLAUDE, Act

_CONNECTING_SECONDS = 0.3


class Adapter:
    def __init__(self, terminal, relay, process, agents):
        self._terminal, self._relay, self._process, self._agents = terminal, relay, process, agents
        self._record, self._events = agents.record, asyncio.Queue()
        self._session = self._asking = None

    async def serve(self):
        terminal = self._terminal
        await asyncio.sleep(_CONNECTING_SECONDS)
        terminal.tick()
        if not terminal.is_open:
            return
        terminal.adapter = self
        self.keep_time()
        try:
            await self._take_up()
            while (event := await self._events.get())[1] != "closed":
                await self._handle(*event)
        finally:
            terminal.adapter = None
            self._withdraw()
            if self._session:
                await self._session.closed()

    def hear(self, event):
        self._events.put_nowait((self._record.calendar, *event))

    def keep_time(self):
        if (due := self._terminal.due) is not None:
            self._process.loop.call_later(max(due - self._record.clock.now, 0), self._terminal.tick)

    # The way in.

    async def say(self, session_id, text):
        terminal, message = self._terminal, self._agents.prompt_of(text)
        act = self._agents.next_act(message, terminal.program) if message else Act.ANSWER
        if act in (Act.TURN_AWAY, Act.BE_DOWN) or not terminal.is_open:
            raise self._agents.failure(Outcome.NOT_STARTED, Cause.STOPPED_AT_DESK)
        if act is not Act.LOSE_PROMPT:
            with self._process.call("words for a terminal"):
                terminal.enter(text, message, act)
        await asyncio.sleep(TRIP_SECONDS)
        if act in (Act.LOSE_PROMPT, Act.LOSE_RECEIPT):
            raise self._agents.failure(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)

    async def abort(self, session_id):
        with self._process.call("stopping a terminal"):
            self._record.note("terminals stopped from the phone")
            self._terminal.stop()
        await asyncio.sleep(TRIP_SECONDS)

    # Its reports.

    async def _take_up(self):
        """Claude's module keeps each end until it is confirmed. Codex tells only of its latest turn."""
        terminal, record = self._terminal, self._record
        running, is_asking, unconfirmed = terminal.turn, terminal.is_asking, list(terminal.unconfirmed)
        latest = terminal.turns[-1:]
        self._session = session = await self._relay.session(terminal.program, terminal.id, f"/work/{terminal.folder}")
        await session.connected(self)
        terminal.name = session.conversation.name
        record.meetings.setdefault(terminal, record.moment())
        was_working = session.is_working
        unheard = was_working or terminal.id in dict(self._relay.unheard(terminal.program))
        missed = unconfirmed if terminal.program == CLAUDE else [] if running else latest
        if unheard and terminal.program != CLAUDE:
            await asyncio.sleep(TRIP_SECONDS)  # to ask its server
        for turn in missed if unheard else ():
            record.note("terminals' ends reported after a restart", turn.answer)
            await self._report_end(turn, record.epoch + turn.ended.time)
        terminal.unconfirmed = [turn for turn in terminal.unconfirmed if turn not in unconfirmed]
        if running:
            at = record.epoch + running.began.time if terminal.program == CLAUDE else record.calendar
            if running.prompt and not session.is_working:
                await session.prompted(running.prompt, at)
            await self._handle(at, "began", running)
            if is_asking:
                await self._handle(at, "asks", running)
        elif was_working and not missed:  # its words never entered
            await session.finished(Answer(""), record.calendar)

    async def _handle(self, at, kind, *details):
        session = self._session
        match kind, *details:
            case "prompted", text, by_agent:
                await session.prompted(text, at, by_agent=by_agent)
            case "began", turn:
                await session.began(at)
                turn.begin_heard = turn.begin_heard or self._record.moment()
            case "asks", turn:
                self._asking = asyncio.create_task(self._ask(turn))
            case ("settled",):
                self._withdraw()
            case "ended", turn:
                self._withdraw()
                await self._report_end(turn, at)

    async def _report_end(self, turn, at):
        is_stopped = turn.end is End.STOPPED
        await self._session.finished(Answer("" if is_stopped else turn.answer), at, stopped=is_stopped)
        turn.end_heard = turn.end_heard or self._record.moment()
        with self._process.call("a terminal's receipt"):
            if turn in self._terminal.unconfirmed:
                self._terminal.unconfirmed.remove(turn)

    async def _ask(self, turn):
        def question(command):
            return Question(Topic.PERMISSION, command, choices=CHOICES[Topic.PERMISSION])

        request = self._record.request(turn, Topic.PERMISSION)
        decision = await self._agents.put(request, self._session.ask(question(request.command)), self._process)
        if decision.verdict is not Verdict.UNANSWERED and self._terminal.turn is turn:
            self._terminal.settle_request(by_phone=True)

    def _withdraw(self):
        if self._asking:
            self._asking.cancel()
