"""`schedule`: the owner's schedules, from the computer."""

import uuid

from exf_weixin.admin.repair import recipients
from exf_weixin.base.errors import UserError
from exf_weixin.base.text import iso_time
from exf_weixin.engine.chat.refusals import explained
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue.entrance import QueueFull
from exf_weixin.engine.schedules import book, reading, timing
from exf_weixin.model import Json, Schedule


def add(core: Core, text: str, cron: str | None, at: str | None) -> Json:
    if not (owner := core.settings().owner):
        raise UserError("no_owner", "There is no owner to send the results to. Run `exf-weixin login`.")
    (agent_id, *others), words = recipients(core, owner, text)
    if others:
        raise UserError("usage", "A schedule is for one agent. Add one for each.")
    when = reading.exactly(at, core.now()) if at is not None else timing.by_cron(cron or "", core.now())
    return entry(core, book.add(core, owner, agent_id, words, when))


def entry(core: Core, schedule: Schedule) -> Json:
    return {
        "id": schedule.id,
        "agentId": schedule.agent_id,
        "text": schedule.text,
        "next": iso_time(schedule.next_at),
        "paused": bool(book.why_paused(core, schedule)),
        "cron": schedule.cron,
        "everySeconds": schedule.interval,
    }


def find(core: Core, id: int) -> Schedule:
    if schedule := core.store.schedules.get(id):
        return schedule
    raise UserError("unknown_schedule", f"There is no schedule {id}. See `exf-weixin schedule list`.")


def run_now(core: Core, id: int) -> str:
    """Returns the job's key. The schedule's own times stay as they are."""
    if core.store.jobs.head((schedule := find(core, id)).lane):
        raise UserError("running", f"The last run of schedule {id} has not ended. See `exf-weixin pending`.")
    try:
        job = book.run(core, schedule, uuid.uuid4().hex[:12])
    except QueueFull:
        raise explained("queue_full", []) from None
    assert job
    return job.key
