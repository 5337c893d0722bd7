"""From a stored job to what its agent is given."""

from pathlib import Path

from exf_weixin.agents.base import Turn
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Attachment, Job
from exf_weixin.phrases import for_agents
from exf_weixin.store import Store


def turn_of(store: Store, job: Job, spec: AgentSpec) -> Turn:
    conversation = store.conversations.get(job.conversation_id or 0)
    attachments = [store.attachments.get(id) for id in job.attachments]
    return Turn(
        job.text,
        conversation,
        store.conversations.history(job.lane, conversation.history_id),
        "\n".join(filter(None, (job.quoted, *(_line(file, spec) for file in attachments)))),
        [Path(file.path) for file in attachments if file.path],
        job.task_id,
        job.may_steer,
    )


def _line(file: Attachment, spec: AgentSpec) -> str:
    if not file.path:
        return for_agents.not_attached(file.name)
    return for_agents.attached(file.path if spec.opens_paths else file.name)
