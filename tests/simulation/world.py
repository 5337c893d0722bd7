"""Plays a schedule, then lets the faults stop and the work finish."""

import logging
from collections import deque
from contextlib import contextmanager, suppress

from exf_weixin.admin import repair
from exf_weixin.base.errors import UserError
from exf_weixin.channels.weixin import budget
from exf_weixin.engine.core.context import Channel, Core
from exf_weixin.engine.schedules import book, timing
from exf_weixin.model import Schedule, Status
from exf_weixin.store import Store
from tests.simulation import steps
from tests.simulation.agents import Agents
from tests.simulation.bell import Bell
from tests.simulation.daemon import HOME, Daemon
from tests.simulation.database import empty_database
from tests.simulation.loop import Clock
from tests.simulation.phone import limit_in, requests_shown
from tests.simulation.process import Fate, Process
from tests.simulation.record import Message, Operation, Record, Violation
from tests.simulation.settings import PATIENT, settings_after
from tests.simulation.steps import BANNED, GUEST, OWNER
from tests.simulation.terminals import Desk
from tests.simulation.wechat import WeChat

_PATIENCE_SECONDS = steps.DAY + 6 * 3600


class World:
    def __init__(self, epoch=1_800_000_000):
        self._clock, self._fate, self._edits = Clock(), Fate(), frozenset()
        self.record = Record(self._clock, epoch)
        self._db, operators_db = empty_database()
        self.store = Store(operators_db)
        self._operator = Core(HOME, self.store, self._settings, Channel(), self._calendar)
        self._wechat, self._agents = WeChat(self.record), Agents(self.record, self._settings)
        self._desk, self._bell = Desk(self.record, self._agents), Bell(self.record)
        self._daemon, self._downtime, self._back_at = None, 0, 0
        self._stamp_lag, self._in_the_air = 0, deque()

    def play(self, schedule):
        with _errors_logged_to(self.record.faults):
            try:
                for step in schedule:
                    self.record.trace.append((self._clock.now, step))
                    self._take(step)
                self._settle()
            finally:
                if self._daemon:
                    self._daemon.process.kill()
                    self._bury()

    def _take(self, step):
        record, wechat, fate = self.record, self._wechat, self._fate
        match step:
            case steps.Wait(seconds):
                self._wait(seconds)
            case steps.Say(contact):
                self._write(contact, self._text_of(step), step)
            case steps.Tell(name, acts, seconds):
                prompt = steps.Say(OWNER, (), acts, seconds)
                self._write(OWNER, f"@{name} {self._text_of(prompt)}", prompt).terminal_name = name
            case steps.Open(folder, program):
                self._desk.open(folder, program)
            case steps.AtTheDesk():
                self._desk.take(step)
            case steps.Command(contact, text):
                self._write(contact, text)
            case steps.Decide(contact, text, offset, times):
                limits = (limit_in(bubble.text) or 0 for bubble in record.bubbles)
                highest = max((0, *limits, *(number for number, _ in requests_shown(record).values())))
                for _ in range(times):
                    self._write(contact, text.format(max(highest + offset, 1), max(highest + offset - 1, 1)))
            case steps.Copy(back) if wechat.inbox:
                record.note("copies")
                wechat.deliver(message := wechat.inbox[-1 - back % len(wechat.inbox)])
                self._expose(message)
            case steps.Inject(prompt, rings):
                self._at_the_computer(lambda tx: self._inject(tx, prompt), rings)
            case steps.Operate(action, pick, rings):
                self._at_the_computer(lambda tx: self._operate(tx, action, pick), rings)
            case steps.Toggle(edit):
                record.note("config edits")
                self._configure(self._edits ^ {edit})
            case steps.BePatient():
                self._configure(self._edits | {PATIENT})
            case steps.Disturb(call, glitches):
                wechat.glitches[call].extend(glitches)
            case steps.CloseWindow(contact):
                record.note("windows closed")
                wechat.close_window(contact)
            case steps.BreakBell(times):
                self._bell.failures_ahead = times
            case steps.Lag(seconds):
                wechat.lag = seconds
            case steps.StampLag(seconds):
                self._stamp_lag = seconds
            case steps.Suspend(seconds):
                record.note("suspensions")
                self._wait(seconds, self._sleep_until)
            case steps.MoveClock(seconds):
                record.note("clock changes")
                self._clock.error += seconds
            case steps.LogInAgain():
                record.note("new logins")
                wechat.bot_id += "+"
                self._at_the_computer(lambda tx: None, rings=True)
            case steps.Plan():
                self._at_the_computer(lambda tx: self._plan(tx, step), rings=True)
            case steps.FailCommits(after, times):
                fate.commits_to_go, fate.commits_to_fail = after, times
            case steps.Crash(after, down):
                fate.points_to_live, self._downtime = after, down
            case steps.Restart(down) if self._daemon:
                record.note("graceful restarts")
                self._downtime = down
                self._daemon.stop()
                self._bury()

    def _calendar(self):
        return self.record.calendar

    def _wait(self, seconds, pass_time=None):
        deadline, pass_time = self._clock.now + seconds, pass_time or self._run_until
        while self._in_the_air and self._in_the_air[0][0] <= deadline:
            arrival, message = self._in_the_air.popleft()
            pass_time(max(arrival, self._clock.now))
            self._expose(message)
            self._wechat.write(message)
        pass_time(deadline)
        self._desk.tick()

    def _sleep_until(self, deadline):
        if self._daemon:
            self._daemon.process.loop.suspend(deadline - self._clock.now)
        self._clock.now = deadline

    def _run_until(self, deadline):
        clock = self._clock
        while self._daemon or self._back_at <= deadline:
            if not self._daemon:
                clock.now = max(clock.now, self._back_at)
                self.record.note("daemon starts")
                process = Process(self.record, self._fate, self._db)
                self._daemon = Daemon(
                    process, self._wechat, self._bell, self._agents, self._settings, self._calendar, self._desk.connect
                )
            self._daemon.process.loop.run_until(deadline)
            if not self._daemon.process.dead:
                break
            self._bury()
        clock.now = deadline

    def _bury(self):
        self._wechat.on_message = lambda: None
        self._desk.disconnect()
        self._daemon.process.bury()
        self._daemon, self._back_at = None, self._clock.now + self._downtime

    def _settle(self):
        """No new trouble comes. The desk answers terminals' requests. Nobody writes but to page, when sends run out."""
        self.record.patient_until = self._clock.now if PATIENT in self._edits else 0
        self._configure(frozenset())
        with self.store.transaction():
            for schedule in self.store.schedules.all():
                if not schedule.is_reminder:
                    self.store.schedules.remove(schedule.id)
        self._wait(self._in_the_air[-1][0] - self._clock.now if self._in_the_air else 0)
        self._stamp_lag = 0
        pause, deadline = 2, self._clock.now + _PATIENCE_SECONDS
        while self._clock.now < deadline:
            self._wait(pause)
            pause = min(pause * 1.5, 300)
            if not (unfinished := self._unfinished()):
                return
            self._desk.answer_all()
            for contact in (OWNER, GUEST):
                stopped = self._is_out_of_sends(contact)
                if stopped and self.store.outbox.count_waiting(contact) and not self._wechat.unacknowledged:
                    self._write(contact, "/more")
        raise Violation("nothing is left waiting", unfinished)

    def _is_out_of_sends(self, contact):
        left, waiting = budget.left(self.store.delivery.window(contact)), self.store.delivery.waiting(contact)
        only_unasked = bool(waiting) and all(piece.kind in budget.UNASKED for piece in waiting)
        return not left or (only_unasked and left <= budget.RESERVED_SENDS)

    def _unfinished(self):
        store = self.store
        if not self._daemon or self._wechat.unacknowledged:
            return "messages are not fetched"
        if waiting := [head.key for head in map(store.jobs.head, store.jobs.lanes()) if head.status is Status.QUEUED]:
            return f"the jobs {waiting} wait behind no held job"
        if any(job.resets_at for job in store.jobs.live()):
            return "a job waits for a limit"
        if self._desk.is_busy or store.turns.next_to_forward():
            return "a terminal works, or its answer waits"
        if {each.session_id for each in store.conversations.in_terminals()} != self._desk.open_ids:
            return "the daemon does not know which terminals are open"
        return "replies are not sent" if store.outbox.contacts_waiting() else None

    # On the phones.

    def _text_of(self, prompt):
        words = f"m{len(self.record.messages)};{BANNED if prompt.banned else ''}"
        naming = ["请", *(f"@{agent}" for agent in prompt.hands_to)] if prompt.names_them else []
        return " ".join((*(f"@{agent}" for agent in prompt.mentions), *["/auto"] * prompt.auto, *naming, words))

    def _write(self, contact, text, prompt=None):
        message = self._message(f"key-{len(self.record.messages)}", contact, text, prompt)
        self.record.note(f"{'prompts' if prompt else 'commands'} from the {contact}", text)
        if self._stamp_lag or self._in_the_air:
            last = self._in_the_air[-1][0] if self._in_the_air else 0
            self._in_the_air.append((max(self._clock.now + self._stamp_lag, last), message))
        else:
            self._wechat.write(message)
        return message

    def _message(self, key, contact, text, prompt, *, injected=False):
        at = self.record.moment()
        message = Message(key, contact, text, at, prompt, injected, self._edits, self._edits)
        self.record.messages.append(message)
        if prompt:
            self._agents.prompts[message.words] = message
        return message

    # At the computer.

    def _settings(self):
        return settings_after(self._edits)

    def _configure(self, edits):
        self._edits = edits
        self.record.edits_ever |= edits - {PATIENT}
        for message in self._wechat.unacknowledged:
            self._expose(message)

    def _expose(self, message):
        message.edits_ever |= self._edits
        message.edits_always &= self._edits

    def _at_the_computer(self, command, rings):
        with suppress(UserError):
            with self._operator.transaction() as tx:
                command(tx)
            if rings and self._daemon:
                self._daemon.ring()

    def _inject(self, tx, prompt):
        text = self._text_of(prompt)
        key = repair.inject(tx, prompt.contact, text)[0]
        self._message(key, prompt.contact, text, prompt, injected=True)
        self.record.note("operator's injections", text)

    def _plan(self, tx, plan):
        words, now = f"plan-{len(self._agents.prompts)};", self._calendar()
        prompt = steps.Say(OWNER, (plan.agent,), plan.acts, plan.seconds)
        self._agents.prompts[words] = Message(words, OWNER, words, self.record.moment(), prompt, scheduled=True)
        when = (timing.by_cron if isinstance(plan.timing, str) else timing.by_interval)(plan.timing, now)
        book.add(tx, Schedule(0, OWNER, plan.agent, words, *when))

    def _operate(self, tx, action, pick):
        if not (jobs := self.store.jobs.live() + self.store.jobs.dead()):
            return
        job, daemon_runs = jobs[pick % len(jobs)], bool(self._daemon)
        if action != "recover":
            getattr(repair, action)(tx, job.key, force=True, daemon_runs=daemon_runs)
        elif runs := [run for run in self._agents.runs if run.key == job.key]:
            repair.recover(tx, job.key, runs[-1].answer, daemon_runs=daemon_runs)
        else:
            return
        self.record.operations.append(Operation(action, job.key, self.record.moment()))
        self.record.note(f"operator's {action} commands", (job.agent_id, job.text))


@contextmanager
def _errors_logged_to(faults):
    logger, handler = logging.getLogger("exf_weixin"), logging.Handler()
    handler.emit = lambda entry: faults.append(entry.getMessage())
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
