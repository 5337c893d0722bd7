"""The ways into the queue. Each function runs inside a transaction."""

from exf_weixin.core.context import Core
from exf_weixin.model import Job, Reason, Reply, ReplyKind, Status
from exf_weixin.queue import lifecycle


def requeue(core: Core, job: Job, task_id: str | None = None) -> None:
    """Run a job again, or fetch the answer to `task_id`. A held job keeps its place; a dead letter joins the back."""
    now = core.now()
    again = lifecycle.attach(job, task_id, now) if task_id else lifecycle.retry(job, now)
    if job.reason is Reason.UNDELIVERABLE:
        core.post(Reply(job.contact, ReplyKind.ASIDE, job.text, job.agent_id, file=job.file))
        again = lifecycle.answer(again, now)
    core.store.jobs.save(again)
    if job.status is Status.DEAD:
        core.store.jobs.move_to_back(job.key)
