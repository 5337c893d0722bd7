"""From a person's words, the open questions and the timeline to what is done: `rule`, a pure function.

A channel gives a message its time when it arrives, up to `lag` seconds after it was written. So a time alone shows
that the writer saw a question only if the question had been there for longer than that.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.engine.questions import fitting, reading
from exf_weixin.engine.questions.askers import is_coverable
from exf_weixin.engine.questions.reading import Act, Form, Said
from exf_weixin.model import Decision, Event, Lane, Moment, Question, ReplyKind, Topic, Verdict

SOFT_WORDS_SECONDS = 600
_LAPSE_REMEMBERED_SECONDS = 3600
_TELLING = (ReplyKind.REQUEST, ReplyKind.NOTICE)


class Written(NamedTuple):
    text: str  # without its mentions
    at: float
    command: Said | None = None  # what it means, if it is a slash command
    mentioned: tuple[Lane, ...] = ()  # or else the conversation whose bubble it quotes
    recipient: Lane | None = None  # where it goes as an ordinary message, if it mentions nobody
    quotes: bool = False
    quoted_question: int | None = None
    is_stale: bool = False
    in_draft: bool = False
    interrupts: bool = False  # it was written before its recipient had finished speaking

    @property
    def addressed(self) -> tuple[Lane, ...]:
        return self.mentioned or ((self.recipient,) if self.recipient else ())


class Candidate(NamedTuple):
    """An open question."""

    number: int
    question: Question
    lane: Lane | None  # None for a script's
    shown_at: float | None  # when the last of its parts reached the phone
    seconds: float = float("inf")  # how long it waits from then
    holds_up: tuple[Lane, ...] = ()
    shown_by: float | None = None  # a later time for that, where the clock has been moved or stopped since
    commanded_at: float = 0  # for a command's own question: when that command was last written


class Finding(Enum):
    COUNTS = auto()
    COUNTS_ONCE = auto()  # 都同意, with several open
    TOO_LATE = auto()  # a yes that was written after the timeout, which denies
    STALE = auto()  # a yes that was long on its way: the question is put again
    UNFIT = auto()  # the question cannot take such an answer
    ENDED = auto()  # with no number: none is open
    UNSEEN = auto()  # written before the question was on the phone
    TOO_SOON = auto()  # perhaps written before that
    UNCLEAR = auto()  # the open questions are listed
    MAYBE_REFUSED = auto()  # an earlier no that did not count may have been meant for it
    FADED = auto()  # soft words, long after: the question is put again
    HEDGED = auto()  # 同意 with a condition
    ABOUT_A_PLAN = auto()  # plain words, which can mean a yes or a no


_NOT_YET = (Finding.UNCLEAR, Finding.TOO_SOON, Finding.MAYBE_REFUSED, Finding.STALE)
_MISSED = {Finding.TOO_SOON, Finding.UNCLEAR, Finding.FADED, Finding.ENDED}  # a no may have been for an open question


class Step(NamedTuple):
    finding: Finding
    number: int | None = None
    decision: Decision | None = None  # what the asker gets; with none, the question stays open


class Ruling(NamedTuple):
    """With no `steps` and nothing to `keep`, the words are an ordinary message."""

    said: Said
    steps: tuple[Step, ...] = ()
    keep: bool = False  # the words are set aside, since they hold more than an answer or may answer something else

    @property
    def event(self) -> Event:
        said, findings = self.said, {step.finding for step in self.steps}
        if not (self.steps or self.keep):
            return Event.WROTE
        if any(step.decision for step in self.steps):
            return Event.DENIED if said.act is Act.NO else Event.ANSWERED
        if said.act is Act.HEDGE or Finding.ABOUT_A_PLAN in findings:
            return Event.WROTE  # perhaps an objection, which a later 好的 does not take back
        is_a_no = said.act is Act.NO or reading.is_a_bare_no(said.text)
        return Event.DENIED_IN_VAIN if is_a_no and (not findings or findings & _MISSED) else Event.ANSWERED


def rule(written: Written, questions: Sequence[Candidate], timeline: Sequence[Moment], lag: float) -> Ruling:
    """`questions` are all that the writer could answer, and `timeline` is their chat so far, oldest first."""
    said = written.command or reading.read(written.text, [each.number for each in questions])
    if said.act is Act.PICK and not written.command and _all_take_a_nod(questions):
        said = reading.as_a_nod(written.text) or said
    is_a_sentence = said.act is Act.NO and said.text and not said.numbers and written.quoted_question is None
    if written.in_draft and not written.command and (said.form is not Form.EXPLICIT or is_a_sentence or not questions):
        return Ruling(said)
    case = _Case(written, said, questions, timeline, lag)
    ruling = case.ruling()
    if ruling.steps or ruling.keep or written.in_draft:
        return ruling
    return ruling._replace(keep=case.could_answer_something_later())


class _Case:
    def __init__(
        self, written: Written, said: Said, questions: Sequence[Candidate], timeline: Sequence[Moment], lag: float
    ) -> None:
        self._written, self._said, self._questions, self._timeline, self._lag = written, said, questions, timeline, lag
        quoted = () if written.quoted_question is None else (written.quoted_question,)
        self._candidates = [each for each in questions if self._is_mentioned(each.lane)]
        self._bubbles = [
            each
            for each in timeline
            if each.event is Event.SHOWN and _earliest(each) <= written.at and self._is_mentioned(each.lane)
        ]
        # In 同意 1，但 2 不要 the number can also be that of an agent's own proposal.
        is_ours = said.act is not Act.HEDGE or any(_puts(each, n) for each in self._bubbles for n in said.numbers)
        self._numbers = (said.numbers if is_ours else ()) or quoted

    def ruling(self) -> Ruling:
        said = self._said
        if said.act is Act.HEDGE:
            return self._hedged()
        if said.act is Act.PICK and said.form is Form.SOFT:
            return self._plain_words()
        steps = tuple(map(self._numbered, self._numbers)) or self._bare()
        has_more = bool(said.then) or (said.act is Act.NO and bool(said.text) and not self._written.command)
        undecided = not any(step.decision and step.finding is not Finding.TOO_LATE for step in steps)
        if said.form is Form.SOFT and not self._numbers and steps and steps[0].finding is Finding.UNSEEN:
            return Ruling(said, keep=self._holds_up_recipient(self._candidates))
        return Ruling(said, steps, keep=bool(steps) and has_more and undecided)

    def could_answer_something_later(self) -> bool:
        """A bare word that was said twice, or before its agent had finished speaking."""
        written, is_letter = self._written, len(reading.letters(self._written.text)) == 1
        quotes_an_answer = written.quotes and written.quoted_question is None
        if not (is_letter or reading.is_bare(written.text)) or not written.addressed or quotes_an_answer:
            return False
        last = self._last_message
        if last and last.event.is_answer and written.at - last.at < self._lag:
            return True
        return written.interrupts and not is_letter

    # A yes, a no or a letter.

    def _numbered(self, number: int) -> Step:
        if not (named := next((each for each in self._questions if each.number == number), None)):
            return Step(Finding.ENDED, number)
        if named not in self._candidates and self._written.quoted_question != number:
            return Step(Finding.UNCLEAR)  # the number is of another conversation than the one named
        return self._counted(named) if self._was_there(named) else Step(Finding.UNSEEN, number)

    def _bare(self) -> tuple[Step, ...]:
        said, candidates, written = self._said, self._candidates, self._written
        if not candidates:
            return self._with_none_open()
        trailing = self._trailing()
        follows_the_list = bool(self._bubbles) and self._bubbles[-1].question == 0
        if said.form is Form.SOFT and (written.quotes or not (trailing or follows_the_list)):
            unseen = [each for each in candidates if not self._was_there(each) and not written.quotes]
            return (Step(Finding.UNSEEN, unseen[0].number),) if unseen else ()
        if len(candidates) > 1:
            return self._seen_ones(trailing) or (Step(Finding.UNCLEAR),)
        (only,) = candidates
        if not self._was_there(only):
            return (Step(Finding.UNSEEN, only.number),)
        if written.quotes or not trailing or self._follows_a_lapse(only):
            return (Step(Finding.UNCLEAR),)
        return (self._for_the_last_bubble(only),)

    def _with_none_open(self) -> tuple[Step, ...]:
        said, written = self._said, self._written
        if written.command:
            return (Step(Finding.UNCLEAR if self._questions else Finding.ENDED),)
        if (said.act is Act.NO and said.text) or (written.quotes and written.mentioned):
            return ()  # a sentence that happens to begin like an answer, or an answer to what it quotes
        last = next((each for each in reversed(self._bubbles) if each.kind is not ReplyKind.COMMAND), None)
        was_for_one = said.form is Form.EXPLICIT or (last and last.question is not None)
        return (Step(Finding.ENDED),) if was_for_one and self._has_lapsed_since_the_last_message() else ()

    def _for_the_last_bubble(self, only: Candidate) -> Step:
        said, written = self._said, self._written
        put_at = max(each.at for each in self._bubbles if _puts(each, only.number))
        is_soft_word = said.form is Form.SOFT and said.act is not Act.PICK
        if not self._surely_seen(only) or (is_soft_word and 0 <= written.at - put_at < self._lag):
            return Step(Finding.UNFIT if fitting.misfit(only.question, said) else Finding.TOO_SOON, only.number)
        if is_soft_word and written.at - put_at > SOFT_WORDS_SECONDS and not self._is_late(only):
            return Step(Finding.FADED, only.number)
        if is_soft_word and said.act is not Act.NO and self._wrote_since(only):
            return Step(Finding.UNCLEAR)  # after 先别删 and our reminder, 好的 only acknowledges the reminder
        if said.act is not Act.NO and self._may_be_refused(only):
            return Step(Finding.MAYBE_REFUSED, only.number)
        return self._counted(only)

    def _seen_ones(self, trailing: Sequence[Candidate]) -> tuple[Step, ...]:
        """都同意, with several open, answers the requests at the end of the chat that have been there long enough."""
        if self._said.act is not Act.YES_FOR_TURN or self._written.quotes or self._written.is_stale:
            return ()
        return tuple(
            Step(Finding.COUNTS_ONCE, each.number, Decision(Verdict.YES))
            for each in reversed(trailing)
            if is_coverable(each.question)
            and self._surely_seen(each)
            and not (self._may_be_refused(each) or self._is_late(each))
        )

    def _counted(self, candidate: Candidate, said: Said | None = None) -> Step:
        said, number = said or self._said, candidate.number
        if said.act is not Act.NO and self._is_late(candidate):
            return Step(Finding.TOO_LATE, number, Decision(Verdict.NO))
        if said.act is not Act.NO and self._written.is_stale:
            return Step(Finding.STALE, number)
        if fitting.misfit(candidate.question, said):
            return Step(Finding.UNFIT, number)
        return Step(Finding.COUNTS, number, fitting.decision_for(candidate.question, said, self._written.text))

    # Other words.

    def _hedged(self) -> Ruling:
        """Only a question that takes free text can have them for its answer."""
        said, meant = self._said, self._meant()
        if meant and meant.question.takes_text:
            self._said = Said(Act.PICK, Form.SOFT, text=self._written.text)
            return self._plain_words(meant)
        if meant:
            return Ruling(said, (Step(Finding.HEDGED, meant.number),), keep=True)
        if self._numbers:
            return Ruling(said, (Step(Finding.ENDED, self._numbers[0]),), keep=True)
        if self._written.quotes and self._written.mentioned:
            return Ruling(said)
        if self._candidates or self._has_lapsed_since_the_last_message():
            return Ruling(said, (Step(Finding.UNCLEAR if self._candidates else Finding.ENDED),), keep=True)
        return Ruling(said)

    def _plain_words(self, meant: Candidate | None = None) -> Ruling:
        said, written, numbered = self._said, self._written, bool(self._numbers)
        if written.quotes and not numbered:
            return Ruling(said)
        meant = meant or self._meant()
        if plan := self._plan_meant(meant):
            return Ruling(said, (Step(Finding.ABOUT_A_PLAN, plan.number),), keep=True)
        if numbered:
            fits = meant and fitting.takes_words(meant.question, said.text)
            return Ruling(said, (self._numbered(meant.number),) if meant and fits else ())
        # Free text is for the conversation that the message would go to, unless it is the very name of a choice.
        its_own = [
            each for each in self._candidates if self._is_addressed(each) or reading.picked(said.text, each.question)
        ]
        takers = [each for each in its_own if fitting.takes_words(each.question, said.text)]
        if meant not in takers:
            unseen = [each for each in takers if not self._was_there(each)]
            return Ruling(said, keep=self._holds_up_recipient(unseen))
        assert meant
        unclear = len(its_own) > 1 or self._follows_a_lapse(meant)
        step = Step(Finding.UNCLEAR) if unclear else self._for_the_last_bubble(meant)
        return Ruling(said, (step,), keep=step.finding in _NOT_YET)

    def _plan_meant(self, meant: Candidate | None) -> Candidate | None:
        """A plan stops its conversation, so words for that conversation are about the plan wherever its bubble is."""
        waiting = [each for each in self._candidates if self._holds_up_recipient([each]) and self._was_there(each)]
        about = [meant] if meant else waiting if not self._numbers else []
        return next((each for each in about if each.question.topic is Topic.PLAN), None)

    def _meant(self) -> Candidate | None:
        """The question that is numbered or quoted, or else the one that the last bubble puts."""
        if self._numbers:
            return next((each for each in self._questions if each.number == self._numbers[0]), None)
        return None if self._written.quotes else next(iter(self._trailing()), None)

    # What the writer can have seen.

    def _trailing(self) -> list[Candidate]:
        """The open questions that the last bubbles put, newest first. Our replies to attempts at them do not count."""
        open = {each.number: each for each in self._candidates}
        found: dict[int, Candidate] = {}
        replied_about: set[int] = set()
        for bubble in reversed(self._bubbles):
            if bubble.kind is ReplyKind.COMMAND and bubble.question in (0, *open):
                replied_about.add(bubble.question)
            elif bubble.kind is ReplyKind.REQUEST and bubble.question in open:
                if not found and not replied_about <= {0, bubble.question}:
                    break
                found[bubble.question] = open[bubble.question]
            else:
                break
        return list(found.values())

    def _was_there(self, candidate: Candidate) -> bool:
        return candidate.shown_at is not None and candidate.shown_at <= self._written.at

    def _surely_seen(self, candidate: Candidate) -> bool:
        shown_at = candidate.shown_by or candidate.shown_at
        return shown_at is not None and shown_at <= self._written.at - self._lag

    def _is_late(self, candidate: Candidate) -> bool:
        """The question's timer stands still while the computer sleeps."""
        return self._written.at - (candidate.shown_at or 0) > candidate.seconds

    def _wrote_since(self, candidate: Candidate) -> bool:
        """Other words, since it was last put. To send its command again is to want it still."""
        put_at = max(_earliest(each) for each in self._bubbles if _puts(each, candidate.number))
        since = max(put_at, candidate.commanded_at)
        return any(each.event is Event.WROTE and each.at > since for each in self._timeline)

    def _may_be_refused(self, candidate: Candidate) -> bool:
        """Whether the last no since it was first shown did not count."""
        is_shown, in_vain = False, False
        for moment in self._timeline:
            is_shown |= _puts(moment, candidate.number)
            if moment.event in (Event.DENIED, Event.DENIED_IN_VAIN):
                in_vain = is_shown and moment.event is Event.DENIED_IN_VAIN
        return in_vain

    def _follows_a_lapse(self, candidate: Candidate) -> bool:
        """Since the last message; or so lately that the other question was still open when this was written."""
        since = self._last_message.at if self._last_message else 0
        lately = max(candidate.shown_at or 0, self._written.at - self._lag)
        return any(at > min(since, lately) for at in self._lapses())

    def _has_lapsed_since_the_last_message(self) -> bool:
        since = self._last_message.at if self._last_message else 0
        return any(at > since for at in self._lapses())

    def _lapses(self) -> list[float]:
        """When a question ended unanswered, and when the phone showed one that had ended, or the notice of that."""
        still_open = {each.number for each in self._questions}
        last_answer = max((each.at for each in self._timeline if each.event.is_answer), default=0)

        def is_of_an_ended_one(moment: Moment) -> bool:
            return moment.kind in _TELLING and bool(moment.question) and moment.question not in still_open

        return [
            each.at
            for each in self._timeline
            if each.at > self._written.at - _LAPSE_REMEMBERED_SECONDS
            and self._is_mentioned(each.lane)
            and (each.event is Event.LAPSED or (is_of_an_ended_one(each) and each.at > last_answer))
        ]

    @property
    def _last_message(self) -> Moment | None:
        return next((each for each in reversed(self._timeline) if each.event.is_written), None)

    # Whom it is for.

    def _is_mentioned(self, lane: Lane | None) -> bool:
        """True of all, if none is."""
        mentioned = self._written.mentioned
        return not mentioned or lane in mentioned

    def _is_addressed(self, candidate: Candidate) -> bool:
        return candidate.lane in self._written.addressed or self._holds_up_recipient([candidate])

    def _holds_up_recipient(self, candidates: Sequence[Candidate]) -> bool:
        return any(lane in self._written.addressed for each in candidates for lane in each.holds_up)


def _all_take_a_nod(questions: Sequence[Candidate]) -> bool:
    return bool(questions) and all(each.question.takes_a_nod for each in questions)


def _puts(moment: Moment, number: int) -> bool:
    return moment.event is Event.SHOWN and moment.kind is ReplyKind.REQUEST and moment.question == number


def _earliest(bubble: Moment) -> float:
    return bubble.at if bubble.since is None else min(bubble.at, bubble.since)
