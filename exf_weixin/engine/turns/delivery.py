"""Posts what a turn produced, and adds it to the history. Each function runs inside a transaction."""

from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.base.text import clip, well_formed
from exf_weixin.engine.core.context import Core
from exf_weixin.model import HISTORY_CHARS, Answer, Exchange, Job, Lane, Reply, ReplyKind, Report, Verdict
from exf_weixin.phrases import about_files, about_turns

_THOUGHT_CHARS = 3000  # one bubble: thoughts must not spend the budget that the answer needs


class Delivery(NamedTuple):
    answer: Answer
    lines: Sequence[str] = ()  # ours, below the answer
    extras: Sequence[Reply] = ()  # its files, or why they stay
    report: Report = Report()
    last_verdict: Verdict | None = None

    @property
    def has_content(self) -> bool:
        return bool(self.answer.text.strip() or self.extras or self.answer.edited or self.report.tool_pictures)

    @property
    def text(self) -> str:
        below = "\n".join(filter(None, (*self.lines, about_turns.ENDINGS[self.answer.ending])))
        said = self.answer.text if self.answer.text.strip() else ""
        return f"{said.rstrip()}\n\n{below}".lstrip("\n") if below else said


def post(core: Core, lane: Lane, delivery: Delivery, *, with_text: bool = True) -> None:
    settings, answer, text = core.settings(), delivery.answer, delivery.text
    reply = Reply(
        lane.contact, ReplyKind.ASIDE, agent_id=lane.agent_id, label=settings.label(lane.agent_id, lane.track)
    )
    result = reply._replace(kind=ReplyKind.ANSWER, track=lane.track)
    if with_text and settings.config.show_thoughts and answer.thinking.strip():
        cut = "…" if len(answer.thinking) > _THOUGHT_CHARS else ""
        core.post(reply._replace(text=about_files.thoughts(cut + answer.thinking[-_THOUGHT_CHARS:].strip())))
    if with_text and not answer.text.strip() and not delivery.extras:
        silence = about_turns.no_words(delivery.last_verdict, delivery.report.step_count)
        explained = delivery.last_verdict in (Verdict.NO, Verdict.UNANSWERED)
        words = "\n".join((silence, *delivery.lines)) if explained or not text else text
        core.post(result._replace(text=words, label=reply.label or settings.alias(lane.agent_id)))
    elif with_text and text:
        core.post(result._replace(text=text))
    for extra in delivery.extras:
        core.post(extra)
    if settings.config.show_diffs and answer.diffs.strip():
        core.post(reply._replace(text=about_files.diffs(answer.diffs.strip("\n"))))


def post_later(core: Core, lane: Lane, conversation_id: int, delivery: Delivery) -> None:
    post(core, lane, delivery)
    _remember(core, lane, conversation_id, Exchange("", delivery.answer.text))
    if delivery.report.tool_pictures or delivery.report.edited:
        keep_report(core, lane, delivery.report)


def remember(core: Core, jobs: Sequence[Job], context: str, answer: Answer) -> None:
    """`jobs` are the one that started the turn and those that were steered into it."""
    words = "\n\n".join(filter(None, (job.text for job in jobs)))
    room = HISTORY_CHARS - len(words) - 2  # a long quote gives way, so that the person's own words are kept
    asked = "\n\n".join(filter(None, (clip(context, room) if room > 0 else "", words)))
    paths = (core.store.attachments.get(id).path for job in jobs for id in job.attachments)
    turn = Exchange(asked, answer.text, answer.steps, answer.thinking, tuple(filter(None, paths)))
    _remember(core, jobs[0].lane, jobs[0].conversation_id or 0, turn)


def keep_report(core: Core, lane: Lane, report: Report) -> None:
    if not lane.track:
        core.store.reports.keep(lane.contact, lane.agent_id, report)


def _remember(core: Core, lane: Lane, conversation_id: int, turn: Exchange) -> None:
    if lane.track:
        return
    conversations = core.store.conversations
    current = conversations.current(lane)
    conversation = current if current and current.id == conversation_id else conversations.get(conversation_id)
    if turn.assistant.strip():
        said, thought = (well_formed(text[:HISTORY_CHARS]) for text in (turn.assistant, turn.thinking))
        conversations.remember(lane, conversation.history_id, turn._replace(assistant=said, thinking=thought))
    if conversation is not current:
        conversations.forget_cleared(lane)
