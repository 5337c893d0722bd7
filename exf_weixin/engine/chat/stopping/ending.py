"""Ends the work that a stop has picked, and says what it has ended."""

from exf_weixin.engine.chat import addressees
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.stopping import last_stop, targets
from exf_weixin.engine.conversations.board import Standing
from exf_weixin.engine.queue import entrance, going_on, in_turn
from exf_weixin.model import Invoke, Job, Lane, Status
from exf_weixin.phrases import (
    about_commands,
    about_conversations,
    about_desk,
    about_going_on,
    about_jobs,
    about_shell,
    about_team,
)


def stop_everywhere(message: Message, services: Services, lanes: list[Lane]) -> None:
    for lane in lanes:
        # A teammate's task may have ended with its asker's.
        if standing := targets.busy_conversations(message, services, everything=True).get(lane):
            stop(message, services, standing, everything=True)


def give_up_everywhere(message: Message) -> bool:
    """False if nothing has broken off."""
    found = False
    for lane in targets.held_lanes(message):
        if job := targets.offered_to_go_on(message, lane):
            give_up(message, job)
            found = True
    return found


def give_up(message: Message, held: Job) -> None:
    name = message.name_at(held.lane)
    also = about_jobs.skipped_with_it(entrance.stop_held(message.tx, held))
    also += about_commands.queue_goes_on(name, message.store.jobs.count_in(held.lane))
    last_stop.note(message, held.lane)
    message.say_after_notices(about_going_on.stopped(name, held.text) + also, about=held.lane)


def stop(message: Message, services: Services, standing: Standing, *, everything: bool) -> None:
    store, lane = message.store, standing.lane
    scope = services.turns.running.get(lane)
    if standing.shell:
        entrance.cancel(message.tx, standing.shell)
        last_stop.note(message, lane)
        message.say(about_shell.stopping(standing.name, standing.shell.text), about=lane)
        if not (scope or everything):  # what waits behind it has not begun
            return
    addressee = addressees.at(message.tx, lane)  # none, if its agent was removed
    at_desk = scope.asker.at_desk if scope else bool(standing.running_turn and not standing.jobs)
    queued = [job for job in standing.jobs if job.status is Status.QUEUED]
    doomed = queued if everything else [] if at_desk else [job for job in standing.jobs[:1] if job in queued]
    following = [] if everything else [other for job in doomed for other in in_turn.waiting_for(message.tx, job)]
    count = sum(entrance.cancel(message.tx, job) for job in doomed)
    last_stop.note(message, lane)
    for waiting in filter(going_on.waits_for_a_limit, standing.jobs[:1]):
        also = about_jobs.skipped_with_it(entrance.stop_held(message.tx, waiting))
        message.say_after_notices(about_going_on.stopped(standing.name, waiting.text) + also, about=lane)
    if doomed:
        left = 0 if store.jobs.is_held(lane) else store.jobs.count_in(lane)
        runs_on = bool(
            addressee and addressee.spec.has_task_ids and doomed[0].invoke in (Invoke.CALLING, Invoke.ACCEPTED)
        )
        text = about_commands.cancelled(standing.name, doomed[0].text, count, left, runs_on=runs_on)
        if any(call.had_effect for job in doomed for call in store.calls.of(job.key)):
            text += about_commands.WHAT_IS_DONE_STAYS
        text += about_team.next_in_turn(message.name_at(following[0].lane)) if following else ""
        text += about_commands.still_held(standing.name) if store.jobs.is_held(lane) else ""
        message.say(text, about=lane if lane.track else None)
    if at_desk and addressee and standing.turn:
        if scope:
            message.tx.after_commit(scope.consent.take_back)
        services.slow_commands.add(message, addressee, _stop_at_the_desk, str(standing.turn.id))
        return
    # What is asked between turns has no job whose end would withdraw it.
    open = services.questions.open_for(message.tx, message.sender)
    refused = [each for each in open if each.lane == lane and not each.asker.is_guests(message.settings)]
    for each in refused:
        services.questions.refuse(message.tx, each)
    if refused and not doomed:
        numbers, by_agent = [each.number for each in refused], any(not each.asker.decided for each in refused)
        message.say(about_conversations.requests_refused(standing.name, numbers, by_agent=by_agent), about=lane)


@slow_work("stop")
async def _stop_at_the_desk(work: Work) -> Conclusion:
    terminal = work.desk.holding(work.conversation)
    if not terminal or not terminal.way_in:
        return work.saying(about_conversations.cannot_stop(work.name))
    if await terminal.stop(int(work.arguments[0])):
        return work.saying(about_jobs.warning(work.name, about_desk.STOPPED))
    return work.saying(about_conversations.over_already(work.name))
