"""What a job's tool calls have changed is always told, even if the job never gets an answer to tell it in."""

from exf_weixin import phrases
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Job, Reply, ReplyKind


def tell(tx: Tx, job: Job) -> None:
    if (lines := tx.store.calls.take_lines(job.key)) and tx.settings().role(job.contact):
        tx.post(Reply.of(job.lane, ReplyKind.NOTICE, phrases.label(name_at(tx, job.lane)) + "\n".join(lines)))
