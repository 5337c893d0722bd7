"""Reads bubbles as a person would. The wording comes from `phrases`, so that it is free to change."""

import re
from functools import partial

from exf_weixin.model import Reason, ReplyKind
from exf_weixin.phrases import about_answers, about_delivery, about_going_on, about_jobs, about_schedules, about_tools

_GAP = "\ue000"  # stands for the part of a phrase that varies
UNDELIVERABLE = about_delivery.undeliverable(ReplyKind.ANSWER).partition("`")[0]  # a guest is shown another command
_REQUEST = re.compile(r"\w+ #(\d+)：.*?(command \d+;)", re.DOTALL)
_SPEAKER = re.compile(r"(?:\w+ #\d+：)?【(.*?)】")


def _beginning(phrase):
    """A pattern for the first line of a phrase, with anything in its gaps."""
    return ".*".join(map(re.escape, phrase.splitlines()[0].split(_GAP)))


_REPLIES_TO_ATTEMPTS = (
    about_answers.unseen(_GAP),
    about_answers.too_soon(_GAP, _GAP, _GAP),
    about_answers.hedged(_GAP, _GAP, _GAP),
    about_answers.about_a_plan(_GAP, _GAP),
    about_answers.maybe_refused(_GAP, _GAP),
    about_answers.which([_GAP], 0, _GAP),
    about_answers.which([_GAP], 1, _GAP),
    about_answers.needs_a_choice(_GAP, _GAP),
    about_answers.no_such_choice(_GAP, _GAP),
    about_answers.not_for_the_turn(_GAP),
    about_answers.ended(_GAP),
    about_answers.answered_before(_GAP),
    about_answers.stale(_GAP),
    about_answers.none_there([_GAP]),
    about_answers.still_open([_GAP], is_held_up=True),
    about_answers.still_open([_GAP], is_held_up=False),
    about_answers.set_aside(_GAP, _GAP),
)
_REPLY_TO_AN_ATTEMPT = re.compile("|".join(map(_beginning, _REPLIES_TO_ATTEMPTS)))
_KEPT = "还没有发出"


def is_reply_to_an_attempt(text):
    """Whether it says why an answer did not count."""
    return bool(_REPLY_TO_AN_ATTEMPT.match(text))


def speaker_of(text):
    """The name of the conversation that the bubble belongs to, if it bears one."""
    found = _SPEAKER.match(text)
    return found[1] if found else ""


def is_terminals_answer(text):
    return bool(re.match(r"【.*?】\nresult \d+;", text))


def says_kept(text, words):
    return any(_KEPT in line and f"「{words}」" in line for line in text.splitlines())


def choices_in(text):
    """The number and the name of each conversation that "which one?" offers."""
    return re.findall(r"^(\d+)\W+@([\w·-]+)", text, re.MULTILINE) if _KEPT in text else []


def answers_in(text):
    """The mark that starts each, and the one that ends each long one."""
    return re.findall(r"(?:answer|ending|result|remark) \d+;", text)


def request_in(text):
    """The number and the command, if `text` puts a request, and does not merely list it."""
    found = not limit_in(text) and _REQUEST.match(text)
    return found and (int(found[1]), found[2])


def requests_shown(record):
    """By command: its number, and the bubble that first showed it."""
    shown = {}
    for bubble in record.bubbles:
        if request := request_in(bubble.text):
            shown.setdefault(request[1], (request[0], bubble))
    return shown


def limit_in(text):
    """The number, if `text` asks what to do about a usage limit."""
    found = re.match(r"\w+ #(\d+)：", text)
    return int(found[1]) if found and about_going_on.WHEN_IT_ENDS in text else None


def notices_of(job):
    """Words from each notice that would do for a held job or a dead letter."""
    if job.joined:
        return [about_jobs.with_steered(_GAP).partition(_GAP)[0]]
    if job.reason is Reason.LAPSED:
        return [about_going_on.lapsed(_GAP, job.text).split(_GAP)[1]]
    if job.reason is None:
        return [_notice_of(job), _before_the_cause(partial(about_jobs.held, go_on="继续"), job)]
    if job.reason is Reason.REJECTED:
        return [_notice_of(job), about_going_on.not_gone_on(_GAP, job.text).split(_GAP)[1]]
    if job.reason is Reason.SKIPPED:
        endings = (about_going_on.stopped, about_going_on.wait_ended)
        return [_notice_of(job), *(ending(_GAP, job.text).split(_GAP)[1] for ending in endings)]
    return [_notice_of(job)]


def _notice_of(job):
    if job.reason is None:
        return _before_the_cause(about_jobs.held, job)
    if job.reason is Reason.UNADDRESSED:
        return _KEPT
    if job.reason is Reason.SET_ASIDE:
        return f"「{job.text}」先记下了"
    if job.reason is Reason.SKIPPED:
        return about_jobs.skipped(job.text)
    if job.reason is Reason.AGENT_REMOVED:
        return about_jobs.agent_gone(job.agent_id, job.text)
    if job.reason is Reason.STALE:  # one notice for a batch, which names only its first
        return about_jobs.stale([_GAP]).partition(_GAP)[2][1:]
    return _before_the_cause(about_jobs.set_aside, job)


def _before_the_cause(phrase, job):
    """A terminal's job does not hold its name, so that is left out."""
    return phrase(_GAP if job.track else job.agent_id, job.text, _GAP).split(_GAP)[-2]


def confirmation_of(text, note_number):
    """How our own line for a note or a reminder begins."""
    if note_number:
        return about_tools.remembered(note_number, text)
    return about_schedules.reminder_made(text, _GAP, "").partition(_GAP)[0]


def refusal_of(agent):
    return f"没有叫「{agent}」的助手"
