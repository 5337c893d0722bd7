"""Puts a question to the owner and waits. Anything but the owner's yes grants nothing."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from exf_weixin.base.tasks import Tasks
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.questions.askers import Asker, narrowed, without_asking
from exf_weixin.engine.questions.states import NEXT, Move, State
from exf_weixin.model import Decision, Event, Question, Reply, ReplyKind, Verdict
from exf_weixin.phrases import about_answers, about_questions

log = logging.getLogger(__name__)

UNDELIVERED_SECONDS = 3600
MOST_AT_ONCE = 20
GATHERING_SECONDS = 0.05  # so that a flood is known before any of it is shown
_FLOOD_SECONDS = 5
_ACKNOWLEDGEMENT_SECONDS = 2
FOREVER = float("inf")


@dataclass(eq=False)
class OpenQuestion:
    asker: Asker
    question: Question
    seconds: float  # how long it waits once it is on the phone
    number: int = 0
    contact: str = ""
    shown_at: float | None = None
    shown_tick: float = 0  # the same moment on the event loop's clock, which nobody can move
    maybe_refused: bool = False  # a no that did not count may have been meant for it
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

    async def ask(self, asker: Asker, question: Question, seconds: float | None = None) -> Decision:
        """`seconds` replaces the configured timeout.

        Cancelling this withdraws the question. A message given to `cancel` replaces the asker's `ending`.
        """
        decision = without_asking(asker, question, self._core.settings())
        if not decision:
            asker.waiting += 1
            try:
                decision = await self._put_and_wait(asker, question, seconds)
            finally:
                asker.waiting -= 1
        asker.note(question, decision)
        return decision

    def open_for(self, contact: str) -> list[OpenQuestion]:
        """Inside a transaction. One whose job was cancelled ends here, without waiting for its turn to wind down."""
        found = []
        for stored in self._core.store.questions.open() if self._open else ():
            if stored.contact == contact and (each := self._open.get(stored.number)):
                if each.asker.still_waits():
                    found.append(each)
                else:
                    self._lapse(each.number)
        return found

    def decide(self, open: OpenQuestion, decision: Decision, move: Move = Move.ANSWER) -> None:
        """Inside the transaction that received the owner's answer."""
        if not self._move(open.number, move):
            raise ValueError(f"question {open.number} cannot take {move}")
        self._withdraw_unsent(open.number)

        self._core.store.after_commit(lambda: open.end(decision))

    def acknowledge_unless_followed(self, reply: Reply) -> None:
        """Inside a transaction. The next request or the answer says as much, and a send is saved."""
        core, latest = self._core, self._core.store.outbox.latest_id()

        async def later() -> None:
            await asyncio.sleep(_ACKNOWLEDGEMENT_SECONDS)
            await core.commit(lambda: core.store.outbox.any_after(latest, reply.contact) or core.post(reply))

        core.store.after_commit(lambda: self._tasks.spawn(later()))

    def replies_ended(self, replies: Iterable[Reply]) -> None:
        """Inside the transaction in which a channel records that these were shown, or never will be."""
        store = self._core.store
        for number in {reply.question for reply in replies if reply.kind is ReplyKind.REQUEST and reply.question}:
            parts = store.questions.parts(number)
            sent = [store.outbox.was_sent(part) for part in parts]
            if False in sent:
                self._lapse(number)
            elif all(sent) and self._move(number, Move.SHOW):
                shown_at = max(store.outbox.ended_at(part) or 0 for part in parts)
                store.after_commit(partial(self._start_clock, number, shown_at))

    def end_leftovers(self) -> None:
        """Inside a transaction: the questions of a daemon that has ended."""
        core = self._core
        for number, contact, agent_id, state in core.store.questions.open():
            self._lapse(number)
            # The notice of an interrupted turn speaks for that turn's questions, but a script has none.
            if not agent_id and state == State.SHOWN and contact == core.settings().owner:
                text = about_answers.withdrawn(number, about_questions.SCRIPT, about_answers.DAEMON_ENDED)
                core.post(Reply(contact, ReplyKind.NOTICE, text, question=number))

    def stop_asking(self) -> None:
        """From now on nobody could answer."""
        self._attended = False

    async def close(self) -> None:
        await self._tasks.cancel()

    async def _put_and_wait(self, asker: Asker, question: Question, seconds: float | None) -> Decision:
        core = self._core
        if not self._attended or await self._floods(asker):
            return Decision(Verdict.UNANSWERED)
        if decision := without_asking(asker, question, core.settings()):  # a yes for the turn may have come meanwhile
            return decision
        question = narrowed(asker, question, core.settings())
        open = OpenQuestion(asker, question, seconds or core.settings().config.approval_timeout_seconds)
        try:
            file = await self._long_part(question)
        except outgoing.NotSent:
            await core.commit(lambda: self._tell(asker, about_answers.cannot_be_shown(asker.name)))
            return Decision(Verdict.UNANSWERED)
        await core.commit(lambda: self._put(open, file))
        try:
            decision = await self._wait(open)
        except asyncio.CancelledError as cancellation:
            self._tasks.spawn(core.commit(partial(self._withdraw, open, str(cancellation) or asker.ending)))
            raise
        finally:
            self._open.pop(open.number, None)
        log.info("question %d: %s", open.number, decision.verdict)
        return decision if asker.is_welcome(core.settings()) else Decision(Verdict.NO)

    async def _floods(self, asker: Asker) -> bool:
        """Nobody could judge so many requests, so all of them are refused, with one line."""
        clock = asyncio.get_running_loop().time
        known = clock() < asker.flooded_until
        if known or asker.waiting > MOST_AT_ONCE:
            asker.flooded_until = clock() + _FLOOD_SECONDS
            if not known:
                await self._core.commit(lambda: self._refuse_all(asker))
            return True
        await asyncio.sleep(GATHERING_SECONDS)
        return clock() < asker.flooded_until

    def _refuse_all(self, asker: Asker) -> None:
        for open in [each for each in self._open.values() if each.asker is asker]:
            self._lapse(open.number)
        self._tell(asker, about_answers.flood(asker.name, MOST_AT_ONCE))

    async def _long_part(self, question: Question) -> str | None:
        whole = about_questions.whole(question)
        if len(whole) <= self._core.channel.longest_question:
            return None
        return await asyncio.to_thread(outgoing.stage_text, self._core.home, about_questions.FILE_NAME, whole)

    def _put(self, open: OpenQuestion, file: str | None) -> None:
        core, asker, settings = self._core, open.asker, self._core.settings()
        open.contact = owner = settings.owner or ""
        open.number = number = core.store.questions.add(owner, asker.agent_id, core.now())
        core.store.after_commit(lambda: self._open.update({number: open}))
        guest = asker.contact if asker.is_guests(settings) else None
        who = about_questions.who(asker.name, guest=guest, sent_by=asker.sent_by)
        text = about_questions.put(number, who, open.question, open.seconds, in_file=bool(file), once_only=bool(guest))
        reply = Reply(owner, ReplyKind.REQUEST, text, asker.agent_id, question=number)
        if file:
            core.post(reply._replace(text="", file=file))
        core.post(reply)
        if guest:
            core.post(Reply(guest, ReplyKind.NOTICE, about_answers.GUEST_WAITS, asker.agent_id))

    async def _wait(self, open: OpenQuestion) -> Decision:
        """The timeout runs from delivery."""
        clock = asyncio.get_running_loop().time
        unsent_until = clock() + (FOREVER if open.seconds == FOREVER else UNDELIVERED_SECONDS)
        while not open.decision:
            deadline = unsent_until if open.shown_at is None else open.shown_tick + open.seconds
            try:
                async with asyncio.timeout_at(None if deadline == FOREVER else deadline):
                    await open.changed.wait()
                open.changed.clear()
            except TimeoutError:
                # The store has the last word, so an answer and a timeout in the same instant cannot both count.
                await self._core.commit(lambda: self._expire(open))
        return open.decision

    def _start_clock(self, number: int, shown_at: float) -> None:
        if open := self._open.get(number):
            open.shown_at = shown_at
            open.shown_tick = asyncio.get_running_loop().time() - max(self._core.now() - shown_at, 0)
            open.changed.set()

    def _expire(self, open: OpenQuestion) -> None:
        if self._lapse(open.number):
            self._tell(open.asker, about_answers.expired(open.number, open.asker.name, open.question), open.number)

    def _withdraw(self, open: OpenQuestion, ending: str) -> None:
        """An owner who cancelled its turn has been told already."""
        is_news = open.asker.still_waits() or open.asker.is_guests(self._core.settings())
        if self._lapse(open.number) and open.shown_at is not None and is_news:
            self._tell(open.asker, about_answers.withdrawn(open.number, open.asker.name, ending), open.number)

    def _tell(self, asker: Asker, text: str, number: int | None = None) -> None:
        if owner := self._core.settings().owner:
            self._core.post(Reply(owner, ReplyKind.NOTICE, text, asker.agent_id, question=number))

    def _lapse(self, number: int) -> bool:
        if not self._move(number, Move.LAPSE):
            return False
        store = self._core.store
        self._withdraw_unsent(number)
        last_part = max(store.questions.parts(number), default=None)
        store.timeline.add(store.questions.get(number).contact, self._core.now(), Event.LAPSED, last_part)
        if open := self._open.get(number):
            store.after_commit(lambda: open.end(Decision(Verdict.UNANSWERED)))
        return True

    def _withdraw_unsent(self, number: int) -> None:
        for part in self._core.store.questions.parts(number):
            self._core.store.outbox.withdraw(part, self._core.now())

    def _move(self, number: int, move: Move) -> bool:
        """False if the question is past that move."""
        questions = self._core.store.questions
        if target := NEXT[State(questions.get(number).state)].get(move):
            questions.set_state(number, target)
        return bool(target)
