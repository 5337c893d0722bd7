"""Posts what a turn produced."""

from collections.abc import Sequence
from typing import NamedTuple

from exf_weixin.engine.conversations.names import label_at, name_at
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Answer, Reply, ReplyKind, TurnRecord, Verdict
from exf_weixin.phrases import about_files, about_turns

_THOUGHT_CHARS = 3000  # one bubble: thoughts must not spend the budget that the answer needs


class Delivery(NamedTuple):
    answer: Answer
    lines: Sequence[str] = ()  # ours, below the answer
    extras: Sequence[Reply] = ()  # its files, or why they stay
    tool_pictures: tuple[str, ...] = ()
    last_verdict: Verdict | None = None

    @property
    def has_content(self) -> bool:
        return bool(self.answer.text.strip() or self.extras or self.answer.edited or self.tool_pictures)

    @property
    def text(self) -> str:
        below = "\n".join(filter(None, (*self.lines, about_turns.ENDINGS[self.answer.ending])))
        said = self.answer.text if self.answer.text.strip() else ""
        return f"{said.rstrip()}\n\n{below}".lstrip("\n") if below else said


def post(tx: Tx, turn: TurnRecord, delivery: Delivery, kind: ReplyKind = ReplyKind.ANSWER) -> None:
    answer, text = delivery.answer, delivery.text
    aside = _aside(tx, turn)
    if tx.settings().config.show_thoughts and answer.thinking.strip():
        cut = "…" if len(answer.thinking) > _THOUGHT_CHARS else ""
        tx.post(
            aside._replace(
                kind=ReplyKind.EXTRA, text=about_files.thoughts(cut + answer.thinking[-_THOUGHT_CHARS:].strip())
            )
        )
    if not answer.text.strip() and not delivery.extras:
        silence = about_turns.no_words(delivery.last_verdict, turn.report.step_count)
        explained = delivery.last_verdict in (Verdict.NO, Verdict.UNANSWERED)
        words = "\n".join((silence, *delivery.lines)) if explained or not text else text
        tx.post(aside._replace(kind=kind, text=words, label=name_at(tx, turn.lane)))
    elif text:
        last_message_at = max(text.rfind(answer.last_message), 0) if answer.last_message else 0
        tx.post(aside._replace(kind=kind, text=text, last_message_at=last_message_at))
    tx.store.turns.mark_posted(turn.id)
    post_extras(tx, turn, delivery)


def post_extras(tx: Tx, turn: TurnRecord, delivery: Delivery) -> None:
    """These go to the phone even if the words go to a teammate."""
    for extra in delivery.extras:
        tx.post(extra._replace(turn_id=turn.id))
    if tx.settings().config.show_diffs and delivery.answer.diffs.strip():
        tx.post(
            _aside(tx, turn)._replace(kind=ReplyKind.EXTRA, text=about_files.diffs(delivery.answer.diffs.strip("\n")))
        )


def _aside(tx: Tx, turn: TurnRecord) -> Reply:
    return Reply.of(turn.lane, ReplyKind.ASIDE)._replace(label=label_at(tx, turn.lane), turn_id=turn.id)
