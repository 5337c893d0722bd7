"""From a stored job to what its agent is given."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from exf_weixin.agents.base import Turn
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Attachment, Conversation, Exchange, Job, Lane
from exf_weixin.phrases import for_agents
from exf_weixin.store import Store


class _History(Sequence[Exchange]):
    """Read when it is first looked at. A session that is warm has its own, so most turns never do."""

    def __init__(self, store: Store, lane: Lane, history_id: int) -> None:
        self._store, self._lane, self._history_id = store, lane, history_id

    @cached_property
    def _turns(self) -> list[Exchange]:
        return self._store.conversations.history(self._lane, self._history_id)

    def __len__(self) -> int:
        return len(self._turns)

    def __iter__(self) -> Iterator[Exchange]:
        return iter(self._turns)

    def __getitem__(self, index: Any) -> Any:
        return self._turns[index]


def turn_of(store: Store, job: Job, spec: AgentSpec, conversation: Conversation) -> Turn:
    attachments = [store.attachments.get(id) for id in job.attachments]
    return Turn(
        job.text,
        conversation,
        _History(store, job.lane, conversation.history_id),
        "\n".join(filter(None, (job.quoted, *(_line(file, spec) for file in attachments)))),
        [Path(file.path) for file in attachments if file.path],
        job.task_id,
        job.may_steer,
    )


def _line(file: Attachment, spec: AgentSpec) -> str:
    if not file.path:
        return for_agents.not_attached(file.name)
    return for_agents.attached(file.path if spec.opens_paths else file.name)
