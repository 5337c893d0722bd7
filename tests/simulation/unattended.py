"""The promise for work that nobody watches: long waits, /auto, usage limits and going on."""

import re

from exf_weixin.model import Status, Topic
from exf_weixin.phrases import about_going_on
from tests.simulation import phone
from tests.simulation.record import NO, OurTurn
from tests.simulation.steps import GO_ON, OWNER, RETRY

_AFTER_A_LIMIT_SECONDS = 180
_ASKING_SECONDS = 60  # from an agent's request until the config is read for it, with a failing disk
_WAIT, _HAND_OVER = r"(/answer \d+ )?A", r"(/answer \d+ )?B"


def silence_is_no_refusal(seen):
    record = seen.record
    for request in record.requests:
        is_owners = isinstance(request.turn, OurTurn) and request.turn.contact == OWNER
        if not is_owners or request.began.time > record.patient_until - _ASKING_SECONDS:
            continue
        if request.ended.time - request.began.time > 3600:
            record.totals["requests that waited for hours"] += 1
        is_refused = request.decision is not NO and not request.granted  # NO itself: the agent was told nothing
        has_spoken = any(request.began < word.stamped < request.ended for word in seen.commands(OWNER, ""))
        could_not_be_shown = any(request.command in letter.text for letter in seen.undeliverable)
        if is_refused and not has_spoken and not could_not_be_shown:
            yield f"{request.command} got {request.decision!r}"


def a_task_goes_on_once_and_only_when_asked(seen):
    """Each needs a word of its own, written since the task last ran. `nothing_runs_twice_unasked` has its words."""
    record = seen.record
    for turn in (turn for turn in record.our_turns if turn.after):
        words = turn.run.message.words
        if turn.asked_for != turn.run.key:
            yield f"{words} went on in the place of {turn.asked_for}"
        elif turn.contact != OWNER or not (why := _why_it_went_on(seen, turn)):
            yield f"{words} went on at {turn.began.time:.3f}"
        elif _was_given_up(seen, turn):
            yield f"{words} went on after it was stopped or handed over"
        else:
            record.totals[f"turns that went on {why}"] += 1
    for index, takeover in enumerate(record.takeovers):
        if earlier := [each for each in record.takeovers[:index] if each.text == takeover.text]:
            retries = [word.stamped for word in seen.commands(OWNER, RETRY)]
            retries += [done.at for done in record.operations if (done.action, done.key) == ("retry", takeover.key)]
            if not any(earlier[-1].at < at < takeover.at for at in retries):
                yield f"{takeover.text} was taken over twice"
        limited = [turn for turn in record.our_turns if turn.limit and turn.run.message.words in takeover.text]
        if not any(_chose(seen, _HAND_OVER, turn, takeover.at) for turn in limited):
            yield f"{takeover.text} was handed over unasked"


def _why_it_went_on(seen, turn):
    if _has_waited_out_a_limit(turn):
        if _chose(seen, _WAIT, turn.after, turn.began):
            return "after a limit, as chosen"
        if not turn.after.after and _is_under_auto(seen, turn.after, turn.began):
            return "after a limit, under /auto"
    said = seen.commands(OWNER, GO_ON)
    return "at the owner's word" if any(turn.after.began < word.stamped < turn.began for word in said) else None


def _has_waited_out_a_limit(turn):
    return turn.after.limit and turn.calendar >= turn.after.limit_ends + _AFTER_A_LIMIT_SECONDS - 1


def _chose(seen, letter, limited, until):
    asked = [each.sent_at for each in seen.record.bubbles if each.at > limited.limit and phone.limit_in(each.text)]
    answers = (word for word in seen.commands(OWNER, "") if re.fullmatch(letter, word.text) and word.stamped < until)
    return bool(asked) and any(word.stamped > limited.limit for word in answers)


def _was_given_up(seen, turn):
    since, words = turn.after.began, turn.run.message.words
    stopped = about_going_on.stopped(turn.run.agent, words)
    ends = [bubble.at for bubble in seen.record.bubbles if stopped in bubble.text]
    ends += [takeover.at for takeover in seen.record.takeovers if words in takeover.text]
    return any(since < at < turn.began for at in ends)


def was_agreed_in_advance(seen, request):
    is_plain = request.topic is Topic.PERMISSION and not request.decision.choices
    return is_plain and isinstance(request.turn, OurTurn) and _is_under_auto(seen, request.turn, request.began)


def _is_under_auto(seen, turn, at):
    """The first turn of words that the owner typed, or what goes on from that one by itself. Until it is steered."""
    if any(steered < at for steered in turn.steered):
        return False
    if turn.after:
        return not turn.after.after and _has_waited_out_a_limit(turn) and _is_under_auto(seen, turn.after, at)
    run, message = turn.run, turn.run.message
    if not message.prompt.auto or message.contact != OWNER or message.injected:
        return False
    held = phone.notices_of(seen.store.jobs.get(run.key)._replace(reason=None, joined=None))
    was_held = any(notice in each.text for each in seen.record.bubbles if each.at < run.at for notice in held)
    return seen.runs[message.words, run.agent][0] is run and not was_held


def fate_after_a_break(seen, job):
    """For a job whose own agent never answered its words."""
    record = seen.record
    if any(key == job.key and seen.times_told(job.contact, answer) for key, answer in record.missed):
        return "with the agent's word that they never arrived"
    if job.status is not Status.CANCELLED:
        return None
    answered = any(job.text in each.text and seen.times_told(OWNER, each.answer) for each in record.takeovers)
    listed = seen.store.jobs.live() + seen.store.jobs.dead()
    listed += [seen.store.jobs.get(done.key) for done in record.operations if done.action == "discard"]
    return (
        "with a teammate" if answered or any(each.key != job.key and job.text in each.text for each in listed) else None
    )
