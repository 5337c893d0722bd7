"""Puts a question to the owner and waits. Anything but the owner's yes grants nothing."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.questions.askers import Asker, narrowed, without_asking
from exf_weixin.engine.questions.states import NEXT, Move, State
from exf_weixin.model import Decision, Event, Lane, Question, Reply, ReplyKind, Verdict
from exf_weixin.phrases import about_answers, about_questions, label

log = logging.getLogger(__name__)

PATIENT_SECONDS = 86_400
UNDELIVERED_SECONDS = 3600
MOST_AT_ONCE = 20
GATHERING_SECONDS = 0.05  # so that a flood is known before any of it is shown
_FLOOD_SECONDS = 5
_ACKNOWLEDGEMENT_SECONDS = 2
_OF_GUESTS = "questions of guests"
_MOST_OF_GUESTS = 200
FOREVER = float("inf")


@dataclass(eq=False)
class OpenQuestion:
    asker: Asker
    question: Question
    seconds: float  # how long it waits once it is on the phone
    is_patient: bool = False  # it waits from its asking, delivered or not, and silence is no "no"
    number: int = 0
    lane: Lane = field(default=Lane("", ""))  # on the owner's phone
    shown_at: float | None = None
    shown_tick: float = 0  # the same moment on the event loop's clock, which nobody can move
    remarks: list[str] = field(default_factory=list)  # the keys of the plain words about it, which are kept
    decision: Decision | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)

    def end(self, decision: Decision) -> None:
        self.decision = decision._replace(shown=self.shown_at is not None)
        self.changed.set()


class Questions:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._open: dict[int, OpenQuestion] = {}
        self._tasks = Tasks()
        self._attended = True
        self._waiting: list[Asker] = []
        self.watchers: set[Callable[[], None]] = set()  # told when an asker begins or ends a wait
        core.reply_ended.connect(self._reply_ended)

    async def ask(
        self,
        asker: Asker,
        question: Question,
        seconds: float | None = None,
        *,
        on_waiting: Callable[[], None] = lambda: None,
    ) -> Decision:
        """`seconds` replaces the configured timeout. `on_waiting` is called unless the settings decide it at once.

        Cancelling this withdraws the question. A message given to `cancel` replaces the asker's `ending`.
        """
        if asker.consent.yes_for_turn:
            await self._core.catch_up()  # a no may have arrived, and be waiting for room on the disk
        decision = without_asking(asker, question, self._core.settings())
        if not decision:
            on_waiting()
            asker.consent.waiting += 1
            self._waiting.append(asker)
            self._tell_watchers()
            try:
                decision = await self._put_and_wait(asker, question, seconds)
            finally:
                asker.consent.waiting -= 1
                self._waiting.remove(asker)
                self._tell_watchers()
        asker.consent.note(question, decision)
        return decision

    def hold_up(self, lane: Lane) -> bool:
        """Whether that conversation waits for a person."""
        return any(lane in asker.holds_up for asker in self._waiting)

    def _tell_watchers(self) -> None:
        for watcher in self.watchers:
            watcher()

    def open_for(self, tx: Tx, contact: str) -> list[OpenQuestion]:
        """One whose job was cancelled ends here, without waiting for its turn to wind down."""
        found = []
        for stored in tx.store.questions.open() if self._open else ():
            if stored.contact == contact and (each := self._open.get(stored.number)):
                if each.asker.still_waits():
                    found.append(each)
                else:
                    self.lapse(tx, each.number)
        return found

    def of_guests(self, tx: Tx, owner: str) -> list[int]:
        """The latest, open or not. They are filed under the owner's lanes, so their rows do not tell."""
        return tx.store.contacts.menu(owner, _OF_GUESTS)

    def decide(self, tx: Tx, open: OpenQuestion, decision: Decision, move: Move = Move.ANSWER) -> None:
        if not _move(tx, open.number, move):
            raise ValueError(f"question {open.number} cannot take {move}")
        _withdraw_unsent(tx, open.number)
        if open.asker.decided:
            open.asker.decided(tx, decision)
        tx.after_commit(lambda: open.end(decision))

    def lapse(self, tx: Tx, number: int) -> bool:
        """End it with nothing granted. False if it had ended already."""
        if not _move(tx, number, Move.LAPSE):
            return False
        store = tx.store
        _withdraw_unsent(tx, number)
        last_part = max(store.questions.parts(number), default=None)
        store.timeline.add(store.questions.get(number).contact, tx.now(), Event.LAPSED, last_part)
        if open := self._open.get(number):
            tx.after_commit(lambda: open.end(Decision(Verdict.UNANSWERED)))
        return True

    def refuse(self, tx: Tx, open: OpenQuestion) -> None:
        """Say no in the owner's name, whether or not it has reached the phone."""
        if _move(tx, open.number, Move.LAPSE):
            _withdraw_unsent(tx, open.number)
            tx.after_commit(lambda: open.end(Decision(Verdict.NO)))

    def put_again(self, tx: Tx, open: OpenQuestion) -> None:
        """Under the same number. A part that came as a file is still in the chat."""
        if (last := tx.store.outbox.get(tx.store.questions.parts(open.number)[-1])) and last.text:
            tx.post(last)

    def acknowledge_unless_followed(self, tx: Tx, reply: Reply) -> None:
        """The next request or the answer says as much, and a send is saved."""
        latest = tx.store.outbox.latest_id()

        async def later() -> None:
            await asyncio.sleep(_ACKNOWLEDGEMENT_SECONDS)
            await self._core.commit(lambda tx: tx.store.outbox.any_after(latest, reply.contact) or tx.post(reply))

        tx.after_commit(lambda: self._tasks.spawn(later()))

    def end_leftovers(self, tx: Tx) -> None:
        """The questions of a daemon that has ended."""
        for stored in tx.store.questions.open():
            self.lapse(tx, number := stored.number)
            # The notice of an interrupted turn speaks for that turn's questions, but commands and scripts have none.
            if stored.command:
                lane = Lane(stored.contact, stored.agent_id, stored.track)
                text = about_answers.command_not_run(stored.command)
                if stored.agent_id:
                    text = label(name_at(tx, lane)) + text
                tx.post(Reply.of(lane, ReplyKind.NOTICE, text)._replace(question=number))
            elif not stored.agent_id and stored.state == State.SHOWN and stored.contact == tx.settings().owner:
                text = about_answers.withdrawn(number, about_questions.SCRIPT, about_answers.DAEMON_ENDED)
                tx.post(Reply(stored.contact, ReplyKind.NOTICE, text, question=number))

    def stop_asking(self) -> None:
        """From now on nobody could answer."""
        self._attended = False

    async def close(self) -> None:
        await self._tasks.cancel()

    def _reply_ended(self, tx: Tx, reply: Reply) -> None:
        if reply.kind is not ReplyKind.REQUEST or not (number := reply.question):
            return
        parts = tx.store.questions.parts(number)
        sent = [tx.store.outbox.was_sent(part) for part in parts]
        if False in sent:
            self.lapse(tx, number)
        elif all(sent) and _move(tx, number, Move.SHOW):
            shown_at = max(tx.store.outbox.ended_at(part) or 0 for part in parts)
            tx.after_commit(partial(self._start_clock, number, shown_at))

    async def _put_and_wait(self, asker: Asker, question: Question, seconds: float | None) -> Decision:
        core = self._core
        if not self._attended or await self._floods(asker):
            return Decision(Verdict.UNANSWERED)
        if decision := without_asking(asker, question, core.settings()):  # a yes for the turn may have come meanwhile
            return decision
        question = narrowed(asker, question, core.settings())
        config = core.settings().config
        is_owners = asker.conversation and not asker.is_guests(core.settings())
        if is_owners and not (seconds or config.approval_timeout_seconds):
            open = OpenQuestion(asker, question, FOREVER, is_patient=True)
        else:
            open = OpenQuestion(asker, question, seconds or config.short_wait_seconds)
        try:
            file = await self._long_part(question)
        except outgoing.NotSent:
            await core.commit(lambda tx: _tell(tx, asker, about_answers.cannot_be_shown(asker.name)))
            return Decision(Verdict.UNANSWERED)
        await core.commit(lambda tx: self._put(tx, open, file))
        try:
            decision = await self._wait(open)
        except asyncio.CancelledError as cancellation:
            ending = str(cancellation) or asker.ending
            self._tasks.spawn(core.commit(lambda tx: self._withdraw(tx, open, ending)))
            raise
        finally:
            self._open.pop(open.number, None)
        log.info("question %d: %s", open.number, decision.verdict)
        return decision if asker.is_welcome(core.settings()) else Decision(Verdict.NO)

    async def _floods(self, asker: Asker) -> bool:
        """Nobody could judge so many requests, so all of them are refused, with one line."""
        clock, consent = asyncio.get_running_loop().time, asker.consent
        known = clock() < consent.flooded_until
        if known or consent.waiting > MOST_AT_ONCE:
            consent.flooded_until = clock() + _FLOOD_SECONDS
            if not known:
                await self._core.commit(lambda tx: self._refuse_all(tx, asker))
            return True
        await asyncio.sleep(GATHERING_SECONDS)
        return clock() < consent.flooded_until

    def _refuse_all(self, tx: Tx, asker: Asker) -> None:
        for open in [each for each in self._open.values() if each.asker is asker]:
            self.lapse(tx, open.number)
        _tell(tx, asker, about_answers.flood(asker.name, MOST_AT_ONCE))

    async def _long_part(self, question: Question) -> str | None:
        whole = about_questions.whole(question)
        if len(whole) <= self._core.channel.longest_question:
            return None
        return await asyncio.to_thread(outgoing.stage_text, self._core.home, about_questions.FILE_NAME, whole)

    def _put(self, tx: Tx, open: OpenQuestion, file: str | None) -> None:
        asker, settings = open.asker, tx.settings()
        open.lane = asker.lane_of(settings.owner or "")
        open.number = number = tx.store.questions.add(open.lane, tx.now(), asker.command)
        tx.after_commit(lambda: self._open.update({number: open}))
        guest = asker.conversation.lane if asker.conversation and asker.is_guests(settings) else None
        host = asker.conversation.host if asker.conversation else ""
        who = about_questions.who(asker.name, guest=guest and guest.contact, sent_by=asker.sent_by, host=host)
        text = about_questions.put(
            number, who, open.question, open.seconds, task=asker.task(), in_file=bool(file), once_only=bool(guest)
        )
        reply = Reply.of(open.lane, ReplyKind.REQUEST, text)._replace(question=number)
        if file:
            tx.post(reply._replace(text="", file=file))
        tx.post(reply)
        if guest:
            tx.post(Reply.of(guest, ReplyKind.NOTICE, about_answers.GUEST_WAITS))
            numbers = [*self.of_guests(tx, open.lane.contact), number]
            tx.store.contacts.set_menu(open.lane.contact, _OF_GUESTS, numbers[-_MOST_OF_GUESTS:])

    async def _wait(self, open: OpenQuestion) -> Decision:
        clock = asyncio.get_running_loop().time
        asked_tick = clock()
        while not open.decision:
            deadline = _deadline(open, asked_tick)
            try:
                async with asyncio.timeout_at(None if deadline == FOREVER else deadline):
                    await open.changed.wait()
                open.changed.clear()
            except TimeoutError:
                # The store has the last word, so an answer and a timeout in the same instant cannot both count.
                await self._core.commit(lambda tx: self._expire(tx, open))
        return open.decision

    def _start_clock(self, number: int, shown_at: float) -> None:
        if open := self._open.get(number):
            open.shown_at = shown_at
            open.shown_tick = asyncio.get_running_loop().time() - max(self._core.now() - shown_at, 0)
            open.changed.set()

    def _expire(self, tx: Tx, open: OpenQuestion) -> None:
        is_open = tx.store.questions.get(open.number).state in (State.UNSENT, State.SHOWN)
        if open.is_patient and open.asker.stop and is_open:
            open.asker.stop(tx)  # and the turn's end withdraws the question
            tx.after_commit(lambda: setattr(open, "is_patient", False))
        elif self.lapse(tx, open.number):
            text = about_answers.expired(open.number, open.asker.name, open.question)
            if open.shown_at is None:
                text = about_answers.never_shown(open.asker.name, open.question)
            _tell(tx, open.asker, text, open.number)

    def _withdraw(self, tx: Tx, open: OpenQuestion, ending: str) -> None:
        """An owner who cancelled its turn has been told already."""
        if open.asker.command and open.asker.still_waits():
            return  # the daemon is ending, and `end_leftovers` tells of it
        is_news = open.asker.still_waits() or open.asker.is_guests(tx.settings())
        if self.lapse(tx, open.number) and open.shown_at is not None and is_news:
            _tell(tx, open.asker, about_answers.withdrawn(open.number, open.asker.name, ending), open.number)


def _deadline(open: OpenQuestion, asked_tick: float) -> float:
    if open.is_patient:
        return asked_tick + PATIENT_SECONDS
    if open.shown_at is None and open.seconds != FOREVER:
        return asked_tick + UNDELIVERED_SECONDS
    return open.shown_tick + open.seconds


def _tell(tx: Tx, asker: Asker, text: str, number: int | None = None) -> None:
    if owner := tx.settings().owner:
        tx.post(Reply.of(asker.lane_of(owner), ReplyKind.NOTICE, text)._replace(question=number))


def _withdraw_unsent(tx: Tx, number: int) -> None:
    for part in tx.store.questions.parts(number):
        tx.store.outbox.withdraw(part, tx.now())


def _move(tx: Tx, number: int, move: Move) -> bool:
    """False if the question is past that move."""
    if target := NEXT[State(tx.store.questions.get(number).state)].get(move):
        tx.store.questions.set_state(number, target)
    return bool(target)
