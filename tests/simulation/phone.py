"""Reads bubbles as a person would. The wording comes from `phrases`, so that it is free to change."""

import re

from exf_weixin.model import Reason
from exf_weixin.phrases import about_jobs

_GAP = "\ue000"  # stands for the part of a phrase that varies
_REQUEST = re.compile(r"\w+ #(\d+)：.*?(command \d+;|task-\d+;)", re.DOTALL)


def answers_in(text):
    """The mark that starts each, and the one that ends each long one."""
    return re.findall(r"(?:answer|ending) \d+;", text)


def request_in(text):
    """The number and the command, if `text` puts a request, and does not merely list it."""
    found = _REQUEST.match(text)
    return found and (int(found[1]), found[2])


def requests_shown(record):
    """By command: its number, and the bubble that first showed it."""
    shown = {}
    for bubble in record.bubbles:
        if request := request_in(bubble.text):
            shown.setdefault(request[1], (request[0], bubble))
    return shown


def notice_of(job):
    """Words from the notice that is due for a held job or a dead letter."""
    if job.joined:
        return about_jobs.with_steered(_GAP).partition(_GAP)[0]
    if job.reason is None:
        return about_jobs.held(job.agent_id, job.text, _GAP).partition(_GAP)[0]
    if job.reason is Reason.UNADDRESSED:
        return "还没有发出"
    if job.reason is Reason.SKIPPED:
        return about_jobs.skipped(job.text)
    if job.reason is Reason.AGENT_REMOVED:
        return about_jobs.agent_gone(job.agent_id, job.text)
    if job.reason is Reason.STALE:  # one notice for a batch, which names only its first
        return about_jobs.stale([_GAP]).partition(_GAP)[2][1:]
    return about_jobs.set_aside(job.agent_id, job.text, _GAP).partition(_GAP)[0]


def refusal_of(agent):
    return f"没有叫「{agent}」的助手"
