"""Reminders and schedules."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from exf_weixin.base.errors import ScheduleError, UserError
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.lanes.prompts import LATE_SECONDS
from exf_weixin.engine.schedules import book, reading, reminders, timing
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import everyone, models, tool
from exf_weixin.model import TERMINAL, Origin, Question, Reply, ReplyKind, Result, Schedule, Topic
from exf_weixin.phrases import about_schedules, about_tools

_At = Annotated[str, "One time: ISO 8601 in local time such as 2027-03-01T09:00, or Chinese such as '20 分钟后'."]
_Cron = Annotated[str, "Instead of `at`, to repeat: five fields in local time, such as '0 9 * * 1-5'."]


@tool(everyone)
async def remind(
    call: Call, text: Annotated[str, "What to remind them of, such as '交房租'."], at: _At = "", cron: _Cron = ""
) -> Result:
    """Set a reminder: the text is sent to the user's phone at that time. Call this whenever they ask to be reminded
    (提醒我…); saying 好的 sets nothing. Give either at or cron. To move one, set the new one and unschedule the old."""
    wanted = book.reminder(call.contact, text, _timing(call, at, cron))
    if cron and not book.same(call.core, wanted):
        await call.require_yes_if_in_doubt(about_tools.TO_REMIND, f"{_when(wanted)}\n{text}")

    def add(tx: Tx) -> Result:
        added = (known := book.same(tx, wanted)) or book.add(tx, _from_now(tx, wanted))
        said = _known(added.id) if known else f"Set, with the id {added.id}."
        said += f" It next comes at {_local(added.next_at)}. The user sees a confirmation."
        return Result(said, book.confirmation(tx, added, by_a_model=call.spec.is_model))

    return await call.commit(add)


@tool(everyone)
async def schedule(
    call: Call,
    text: Annotated[str, "The prompt. It runs in a new conversation, so it must be complete in itself."],
    cron: _Cron = "",
    at: _At = "",
) -> Result:
    """Propose that you be given a prompt later or regularly, with the answer going to the user's phone, as for a daily
    report. It exists only once the user has said yes. For a plain reminder use remind. Give either cron or at."""
    if not call.is_owners:
        raise UserError("owner_only", "Only the owner can have schedules, in WeChat.")
    wanted = book.draft(call.core.store.conversations.get(call.turn.conversation.id), text, _timing(call, at, cron))
    if known := book.same(call.core, wanted):
        return Result(f"{_known(known.id)} It next runs at {_local(known.next_at)}.")
    question = Question(Topic.SCHEDULE, _when(wanted), text, wanted.cwd or "", takes_a_nod=call.spec.is_model)
    await call.require_yes(question)

    def add(tx: Tx) -> Result:
        added = book.add(tx, _from_now(tx, wanted))
        tx.post(Reply.of(call.job.lane, ReplyKind.NOTICE, book.confirmation(tx, added, by_a_model=call.spec.is_model)))
        return Result(f"Scheduled, and the user has been told. It next runs at {_local(added.next_at)}.")

    return await call.commit(add)


@tool(models)
async def list_schedules(call: Call) -> Result:
    """List the user's reminders and schedules, with their ids."""
    listed = [
        {"id": each.id, "text": each.text[:500], "when": _when(each), "reminder": each.is_reminder}
        for each in book.of(call.core, call.contact)
    ]
    return Result(json.dumps(listed, ensure_ascii=False))


@tool(models)
async def unschedule(call: Call, id: Annotated[int, "As in list_schedules."]) -> Result:
    """Remove one of the user's reminders or schedules."""
    if not (found := next((each for each in book.of(call.core, call.contact) if each.id == id), None)):
        raise UserError("no_schedule", f"There is no reminder or schedule {id}. Call list_schedules.")
    call.keep_if_just_asked_for(_known(id))
    what = reminders.subject(found.text)
    await call.require_yes_if_in_doubt(about_tools.TO_UNSCHEDULE, f"{_when(found)}\n{what}")

    def remove(tx: Tx) -> Result:
        if not tx.store.schedules.get(id):
            raise UserError("no_schedule", "It has come or been removed meanwhile.")
        book.remove(tx, found)
        return Result("Removed.", about_tools.unscheduled(what, _when(found), is_reminder=found.is_reminder))

    return await call.commit(remove)


def _timing(call: Call, at: str, cron: str) -> Timing:
    if call.contact == TERMINAL:
        raise UserError("owner_only", "Reminders and schedules go to a phone, so they can be set only in WeChat.")
    if bool(at) == bool(cron):
        raise UserError("usage", "Give either at or cron.")
    book.require_room(call.core, call.contact)
    if cron:
        return timing.by_cron(cron, call.core.now())
    from_now = reading.exactly(at, call.core.now())
    if call.spec.is_model and call.job.origin is Origin.MESSAGE:
        _refuse_if_it_has_shifted(at, from_now, call.job.written_at or call.job.queued_at)
    return from_now


def _refuse_if_it_has_shifted(at: str, from_now: Timing, written_at: float) -> None:
    """Of a late message, a model may pass on the user's own 20 分钟后, or what is left of them. Only it knows."""
    with suppress(ScheduleError):
        if abs((as_written := reading.exactly(at, written_at)).next_at - from_now.next_at) > LATE_SECONDS:
            raise UserError(
                "usage",
                f"Nothing was set. Counted from when the user wrote, that is {_local(as_written.next_at)}; counted "
                f"from now, {_local(from_now.next_at)}. Call again with the time that the user meant, in ISO 8601.",
            )


def _from_now(context: Context, wanted: Schedule) -> Schedule:
    """The owner's yes may have taken a while."""
    return wanted._replace(next_at=timing.by_cron(wanted.cron, context.now()).next_at) if wanted.cron else wanted


def _known(id: int) -> str:
    return f"That is scheduled already, with the id {id}."


def _when(schedule: Schedule) -> str:
    return about_schedules.timing(*book.timing_of(schedule))


def _local(at: float) -> str:
    """The agent repeats it to the user, who would be misled by UTC."""
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}, local time"
