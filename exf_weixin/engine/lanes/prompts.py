"""From a stored job to what its agent is given."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from exf_weixin.agents.base import Turn
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.text import clip
from exf_weixin.engine.core.context import Context
from exf_weixin.engine.lanes.copies import Copies
from exf_weixin.engine.queue import going_on
from exf_weixin.model import Attachment, Conversation, Exchange, Job, Origin, Report
from exf_weixin.phrases import for_agents, for_models
from exf_weixin.store import Store

LATE_SECONDS = 120
_RUN_CHARS = 6000
_REPORTS = ("/context", "/cost", "/stats", "/usage", "/compact")  # an agent's own commands that do no work


class Prompt(NamedTuple):
    turn: Turn
    last_run_told: int = 0  # the id of the latest schedule's turn that it tells of
    briefing: str = ""  # goes before the turn's context, and not into the history
    last_briefing: int = 0  # the id of the latest that it holds

    @property
    def whole(self) -> Turn:
        return self.turn._replace(context="\n".join(filter(None, (self.briefing, self.turn.context))))


class _History(Sequence[Exchange]):
    """Read when it is first looked at. A session that is warm has its own, so most turns never do."""

    def __init__(self, store: Store, conversation: Conversation) -> None:
        self._store, self._conversation = store, conversation

    @cached_property
    def _turns(self) -> list[Exchange]:
        return self._store.turns.history(self._conversation)

    def __len__(self) -> int:
        return len(self._turns)

    def __iter__(self) -> Iterator[Exchange]:
        return iter(self._turns)

    def __getitem__(self, index: Any) -> Any:
        return self._turns[index]


def _going_on(store: Store, job: Job, turn: Turn) -> Turn:
    """Pinned, since a new session would not know the task."""
    facts = _facts_for_going_on(store, job)
    return Turn(for_agents.GO_ON, turn.conversation._replace(pinned=True), turn.history, facts)


def for_a_terminal(store: Store, job: Job, spec: AgentSpec, conversation: Conversation) -> Prompt:
    turn = turn_of(store, job, spec, conversation, {})
    return _briefed(store, Prompt(_going_on(store, job, turn) if job.goes_on else turn))


def _briefed(store: Store, prompt: Prompt) -> Prompt:
    if is_slash_command(prompt.turn.text) or not (texts := store.briefings.of(prompt.turn.conversation.id)):
        return prompt
    return prompt._replace(briefing="\n".join(texts.values()), last_briefing=max(texts))


def turn_of(store: Store, job: Job, spec: AgentSpec, conversation: Conversation, copies: Copies) -> Turn:
    attachments = [store.attachments.get(id) for id in job.attachments]
    if conversation.host:  # a path of ours would mean nothing there
        attachments = [file if Path(file.path or "") in copies else file._replace(path=None) for file in attachments]
    return Turn(
        job.text,
        conversation,
        _History(store, conversation),
        "\n".join(filter(None, (job.quoted, *(_line(file, spec, copies) for file in attachments)))),
        [Path(file.path) for file in attachments if file.path],
        job.task_id,
        [file.name for file in attachments if not file.path],
        [] if spec.opens_paths else [Path(file) for file in store.turns.files_just_aged_out(conversation)],
        copies,
    )


def opening_of(context: Context, job: Job, spec: AgentSpec, conversation: Conversation, copies: Copies) -> Prompt:
    """For a job that begins a turn."""
    return _briefed(context.store, _opening(context, job, spec, conversation, copies))


def _opening(context: Context, job: Job, spec: AgentSpec, conversation: Conversation, copies: Copies) -> Prompt:
    """A chat is told what its agent's schedules have said since its last turn."""
    turns, turn = context.store.turns, turn_of(context.store, job, spec, conversation, copies)
    if job.goes_on:
        return Prompt(_going_on(context.store, job, turn))
    written_at = job.written_at or job.queued_at
    now = context.now()
    is_late = now - written_at > LATE_SECONDS or date.fromtimestamp(written_at) < date.fromtimestamp(now)
    if spec.is_model and job.origin is Origin.MESSAGE and is_late:
        # It sets reminders, and 明天 may have become today.
        late = for_models.written_earlier(datetime.fromtimestamp(written_at))
        turn = turn._replace(context="\n".join(filter(None, (late, turn.context))))
    if job.origin is Origin.SCHEDULE:
        return Prompt(turn._replace(context="\n".join(filter(None, (for_agents.SCHEDULED, turn.context)))))
    if job.track or job.task_id or is_slash_command(job.text) or not (runs := turns.untold(job.lane)):
        return Prompt(turn)
    told = [for_agents.scheduled_run(run.task, clip(turns.output(run.id).answer, _RUN_CHARS)) for run in runs]
    return Prompt(turn._replace(context="\n".join(filter(None, (*told, turn.context)))), runs[-1].id)


def _facts_for_going_on(store: Store, job: Job) -> str:
    """Words are marked before they leave, so only the agent knows whether they arrived."""
    last, steered = store.turns.latest(job.lane), store.jobs.joined_to(job.key)
    report = last.report if last else Report()
    facts = (
        for_agents.broken_off(report),
        "" if going_on.shows_work(report) else for_agents.MAY_NOT_HAVE_ARRIVED,
        for_agents.added_words(len(steered)) if steered else "",
    )
    return "\n".join(filter(None, facts))


def is_slash_command(text: str) -> bool:
    return text.startswith("/") and "/" not in text.split(maxsplit=1)[0][1:]


def is_command(job: Job) -> bool:
    return job.origin is Origin.COMMAND or job.text[:20].partition(" ")[0].strip().lower() in _REPORTS


def _line(file: Attachment, spec: AgentSpec, copies: Copies) -> str:
    if not file.path:
        return for_agents.not_attached(file.name)
    return for_agents.attached(str(copies.get(Path(file.path), file.path)) if spec.opens_paths else file.name)
