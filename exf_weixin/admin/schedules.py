"""`schedule`: the owner's schedules, from the computer."""

import uuid

from exf_weixin.admin.repair import recipients
from exf_weixin.base.errors import UserError
from exf_weixin.base.text import iso_time
from exf_weixin.engine.chat.refusals import explained
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import scheduled_runs
from exf_weixin.engine.queue.entrance import QueueFull
from exf_weixin.engine.schedules import book, reading, reminders, timing
from exf_weixin.model import Json, Schedule


def add(tx: Tx, text: str, cron: str | None, at: str | None) -> Json:
    if not (owner := tx.settings().owner):
        raise UserError("no_owner", "There is no owner to send the results to. Run `exf-weixin login`.")
    when = reading.exactly(at, tx.now()) if at is not None else timing.by_cron(cron or "", tx.now())
    if reminders.is_one(text):
        return entry(tx, book.add(tx, book.reminder(owner, text, when)))
    (lane, *others), words = recipients(tx, owner, text)
    if others:
        raise UserError("usage", "A schedule is for one agent. Add one for each.")
    conversation = opening.at(tx, lane)
    assert conversation
    return entry(tx, book.add(tx, book.draft(conversation, words, when)))


def entry(tx: Tx, schedule: Schedule) -> Json:
    return {
        "id": schedule.id,
        "agentId": schedule.agent_id or None,
        "reminder": schedule.is_reminder,
        "directory": schedule.cwd,
        **({"host": schedule.host} if schedule.host else {}),
        "text": schedule.text,
        "next": iso_time(schedule.next_at),
        "paused": bool(book.why_paused(tx, schedule)),
        "cron": schedule.cron,
        "everySeconds": schedule.interval,
    }


def find(tx: Tx, id: int) -> Schedule:
    if schedule := tx.store.schedules.get(id):
        return schedule
    raise UserError("unknown_schedule", f"There is no schedule {id}. See `exf-weixin schedule list`.")


def run_now(tx: Tx, id: int) -> str | None:
    """Returns the job's key; a reminder has none. The schedule's own times stay as they are."""
    if (schedule := find(tx, id)).is_reminder:
        reminders.deliver(tx, schedule, tx.now())
        return None
    if scheduled_runs.is_running(tx, schedule):
        raise UserError("running", f"The last run of schedule {id} has not ended. See `exf-weixin pending`.")
    try:
        job = book.run(tx, schedule._replace(auto=False), uuid.uuid4().hex[:12])  # that yes was for its own times
    except QueueFull:
        raise explained("queue_full", []) from None
    assert job
    return job.key


def remove(tx: Tx, id: int) -> None:
    book.remove(tx, find(tx, id))
