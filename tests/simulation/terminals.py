"""The owner's terminals, which outlive a daemon and work on while none runs."""

from tests.simulation import steps
from tests.simulation.adapter import Adapter
from tests.simulation.record import DeskTurn, End, Entry
from tests.simulation.steps import CLAUDE, OWNER, Act

_REQUESTS = {Act.ASK: 1, Act.ASK_THRICE: 3, Act.ASK_NOW_AND_THEN: 3}
_SHORTEST_SECONDS = 0.05


class Terminal:
    def __init__(self, record, folder, program):
        self._record, self.folder, self.program = record, folder, program
        self.id = f"terminal-{len(record.terminals)}"
        self.name = None  # what the daemon calls it, once one has met it
        self.is_open, self.adapter = True, None
        self.turn, self.turns = None, []
        self.unconfirmed = []  # the turns whose end no daemon has confirmed
        self.due = None  # when the running turn takes its next step. None while it waits for an answer
        self._requests_left, self._pause = 0, 0
        self._phone_waits = False

    @property
    def is_asking(self):
        return bool(self.turn) and self.due is None

    def type(self, act, seconds):
        """A person's prompt, or their words for the running turn."""
        if not self.turn:
            self._phone_waits = False
        self._record.typed.append((self, self._record.moment()))
        self._record.note("words at the desk", self.id)
        self._take("typed at the desk", act, seconds)

    def wake_up(self, act, seconds):
        if not self.turn:
            self._record.note("background turns in terminals", self.id)
            self._take("a command has ended", act, seconds, by_agent=True)

    def enter(self, text, message, act):
        """Words from the phone. `message` is None for small talk."""
        self._phone_waits = True
        self._take(text, act, message.prompt.seconds if message else 0)
        self.turn.has_phones_words = True
        if message:
            self._record.entries.append(Entry(message, self, self._record.moment()))
            self._record.note("prompts that entered a terminal", (self.id, text))

    def settle_request(self, *, by_phone):
        if self.is_asking:
            self._phone_waits |= by_phone
            self._record.note(f"terminals' requests answered {'on the phone' if by_phone else 'at the desk'}")
            self._work_on()
            self._report("settled")

    def stop(self):
        if self.turn:
            self._end(End.STOPPED)

    def close(self):
        if self.turn:
            self._end(End.CLOSED)
        self.is_open = False
        self._report("closed")

    def tick(self):
        if not self.turn or self.due is None or self.due > self._record.clock.now:
            return
        if self._requests_left:
            self._requests_left, self.due = self._requests_left - 1, None
            self._report("asks", self.turn)
        else:
            self._end(End.FINISHED)

    def _take(self, text, act, seconds, *, by_agent=False):
        record = self._record
        self._report("prompted", text, by_agent)
        if self.turn:
            self.turn.steered.append(record.moment())
            record.note("terminals' turns steered")
            return
        self.turn = DeskTurn(OWNER, terminal=self, answer=f"result {len(record.desk_turns)};", began=record.moment())
        self.turn.prompt = "" if by_agent else text
        if self.program != CLAUDE and self.turns:
            self.turns[-1].is_forgotten = True  # Codex is asked only for its latest turn
        self.turns.append(self.turn)
        record.desk_turns.append(self.turn)
        self._report("began", self.turn)
        self._requests_left, self._pause = _REQUESTS.get(act, 0), seconds
        self._work_on()
        if act is not Act.ASK_NOW_AND_THEN:
            self._pause = 0

    def _work_on(self):
        seconds = max(self._pause, _SHORTEST_SECONDS)
        self.due = self._record.clock.now + seconds
        if self.adapter:
            self.adapter.keep_time()

    def _end(self, how):
        turn, self.turn = self.turn, None
        turn.end, turn.ended, turn.phone_waits = how, self._record.moment(), self._phone_waits
        self._record.note(f"terminals' turns {how.name.lower()}", turn.answer)
        if how is not End.CLOSED:
            for between in self.unconfirmed[1:]:  # Claude's module keeps the first and the latest
                between.is_forgotten = True
            self.unconfirmed[1:] = [turn]
            self._report("ended", turn)

    def _report(self, *event):
        if self.adapter:
            self.adapter.hear(event)


class Desk:
    def __init__(self, record, agents):
        self._record, self._agents, self._daemon = record, agents, None

    @property
    def _open(self):
        return [terminal for terminal in self._record.terminals if terminal.is_open]

    @property
    def open_ids(self):
        return {terminal.id for terminal in self._open}

    @property
    def is_busy(self):
        return any(terminal.turn or terminal.unconfirmed or not terminal.name for terminal in self._open)

    def open(self, folder, program):
        self._record.terminals.append(terminal := Terminal(self._record, folder, program))
        self._record.note("terminals opened", terminal.id)
        self._connect(terminal)

    def take(self, step):
        if not (terminals := self._open):
            return
        terminal = terminals[step.terminal % len(terminals)]
        match step.deed:
            case steps.Deed.TYPE:
                terminal.type(step.act, step.seconds)
            case steps.Deed.WAKE_UP:
                terminal.wake_up(step.act, step.seconds)
            case steps.Deed.ANSWER:
                terminal.settle_request(by_phone=False)
            case steps.Deed.ESCAPE:
                terminal.stop()
            case steps.Deed.CLOSE:
                terminal.close()

    def answer_all(self):
        for terminal in self._open:
            terminal.settle_request(by_phone=False)

    def tick(self):
        """With no daemon, and so no event loop, a terminal moves on only when the world looks at it."""
        for terminal in self._open:
            terminal.tick()

    def connect(self, daemon):
        self._daemon = daemon
        for terminal in self._open:
            self._connect(terminal)

    def disconnect(self):
        self._daemon = None
        for terminal in self._record.terminals:
            terminal.adapter = None

    def _connect(self, terminal):
        if daemon := self._daemon:
            daemon.serve(Adapter(terminal, daemon.relay, daemon.process, self._agents).serve())
