"""Making, listing and running schedules."""

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import entrance, going_on, outcomes, scheduled_runs
from exf_weixin.engine.schedules import arrival, reminders
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.model import Conversation, Job, Lane, Origin, Reason, Reply, ReplyKind, Role, Schedule, Status, place_of
from exf_weixin.phrases import about_going_on, about_jobs, about_schedules

MOST_SCHEDULES = 100
MOST_UNDELIVERED = 3
_SAME_MOMENT_SECONDS = 10  # 20 分钟后, sent twice


def draft(conversation: Conversation, text: str, timing: Timing) -> Schedule:
    """It keeps the directory and the options of the conversation in which it is set."""
    contact, agent_id, _ = conversation.lane
    if reminders.is_one(text):
        return reminder(contact, text, timing)
    schedule = Schedule(0, contact, agent_id, text, *timing, host=conversation.host)
    return schedule._replace(cwd=conversation.cwd, options=conversation.options, program=conversation.program)


def reminder(contact: str, text: str, timing: Timing) -> Schedule:
    return Schedule(0, contact, "", text, *timing, is_reminder=True)


def add(tx: Tx, schedule: Schedule) -> Schedule:
    require_room(tx, schedule.contact)
    tx.wake_schedules()
    return tx.store.schedules.add(schedule)


def remove(tx: Tx, schedule: Schedule) -> None:
    """A run that waits for a usage limit ends with it, or it would begin again hours after its owner's word."""
    for run in filter(going_on.waits_for_a_limit, scheduled_runs.live(tx, schedule)):
        also = about_jobs.skipped_with_it(entrance.stop_held(tx, run))
        tx.post(Reply.of(run.lane, ReplyKind.NOTICE, about_going_on.wait_ended(whose(tx, schedule), run.text) + also))
    tx.store.schedules.remove(schedule.id)


def same(context: Context, wanted: Schedule) -> Schedule | None:
    """One that does this already. An interval counts from when it was set, so its next time is not compared."""
    for each in context.store.schedules.all():
        files = wanted.attachments or each.attachments  # the first of two like messages has taken them
        alike = each._replace(id=0, next_at=wanted.next_at, told=False) == wanted._replace(attachments=files)
        repeats_alike = bool(each.cron) != bool(each.interval)  # every second Monday can begin with either
        if alike and (repeats_alike or abs(each.next_at - wanted.next_at) < _SAME_MOMENT_SECONDS):
            return each
    return None


def of(context: Context, contact: str) -> list[Schedule]:
    return [each for each in context.store.schedules.all() if each.contact == contact]


def require_room(context: Context, contact: str) -> None:
    if len(of(context, contact)) >= MOST_SCHEDULES:
        raise ScheduleError(Mistake.TOO_MANY)


def timing_of(schedule: Schedule) -> Timing:
    return Timing(schedule.next_at, schedule.cron, schedule.interval)


def whose(context: Context, schedule: Schedule) -> str:
    """The name of what runs it, or of the trial in whose copy it runs."""
    if schedule.is_reminder:
        return about_schedules.REMINDER
    for trial in context.store.trials.of(schedule.contact):
        copy = opening.outline_at(context, trial.lane)
        if copy.lane.agent_id == schedule.agent_id and copy.place == place_of(schedule.host, schedule.cwd):
            return names.name_of(context, copy)
    return names.owner_of(context, opening.outline_of_run(schedule))


def circumstances(context: Context, schedule: Schedule) -> str:
    """What it has kept, in words for the phone."""
    files = [context.store.attachments.get(id).name for id in schedule.attachments]
    return about_schedules.circumstances(
        place_of(schedule.host, schedule.cwd), schedule.options, has_quote=bool(schedule.quoted), files=files
    ) + (about_going_on.AUTO_IN_EACH_RUN if schedule.auto else "")


def confirmation(tx: Tx, first: Schedule, *others: Schedule, by_a_model: bool = False) -> str:
    """`others` differ from `first` only in their times. A model lists and removes them when it is asked to."""
    when = "；".join(about_schedules.timing(*timing_of(each)) for each in (first, *others))
    remarks = circumstances(tx, first) + about_schedules.arrival(*arrival.outlook(tx, (first, *others)))
    remarks += "" if by_a_model else about_schedules.HOW_TO_MANAGE
    if first.is_reminder:
        return about_schedules.reminder_made(reminders.subject(first.text), when, remarks)
    return about_schedules.made(whose(tx, first), first.text, when, remarks)


def why_paused(context: Context, schedule: Schedule) -> str:
    """In words for the phone. Empty if it runs."""
    settings = context.settings()
    if schedule.is_reminder and settings.role(schedule.contact):
        return ""
    if settings.role(schedule.contact) is not Role.OWNER or not settings.agent_of(opening.outline_of_run(schedule)):
        return about_schedules.AGENT_GONE
    undelivered = context.store.outbox.count_waiting_from(schedule)
    return about_schedules.RESULTS_WAIT if undelivered >= MOST_UNDELIVERED else ""


def lapse_its_requests(tx: Tx, schedule: Schedule) -> None:
    """A run that still waits for an answer when the next time comes gives way to that.

    One that asks about a limit waits while that lasts, since the next run would only ask the same.
    """
    asking = {Lane(each.contact, each.agent_id, each.track) for each in tx.store.questions.open()}
    for run in scheduled_runs.live(tx, schedule):
        asks_about_a_past_limit = going_on.asks_about_a_limit(run) and (run.resets_at or 0) <= tx.now()
        if asks_about_a_past_limit or (run.lane in asking and run.status is Status.QUEUED):
            outcomes.lapse(tx, run)


def run(tx: Tx, schedule: Schedule, occasion: str, set_aside: Reason | None = None) -> Job | None:
    """`occasion` is a part of the job's key, so that no time runs twice."""
    if tx.store.jobs.exists(key := f"schedule-{schedule.id}-{occasion}"):
        return None
    # Held runs would otherwise pile up, and one /retry all would start them together.
    for held in (job for job in scheduled_runs.live(tx, schedule) if job.status is Status.HELD):
        also = about_jobs.skipped_with_it(entrance.skip(tx, held))
        text = about_schedules.superseded(whose(tx, schedule), schedule.text) + also
        tx.post(Reply.of(held.lane, ReplyKind.NOTICE, text))
    where = opening.run_of(tx, schedule) or opening.outline_of_run(schedule).lane
    return entrance.submit(
        tx,
        key,
        where,
        schedule.text,
        Origin.SCHEDULE,
        quoted=schedule.quoted,
        attachments=schedule.attachments,
        set_aside=set_aside,
        auto=schedule.auto,
        quotes_foreign_text=schedule.quotes_foreign_text,
    )
