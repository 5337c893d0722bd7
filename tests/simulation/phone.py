"""Reads bubbles as a person would. The wording comes from `phrases`, so that it is free to change."""

import re

from exf_weixin import phrases
from exf_weixin.model import Reason

_REQUEST = re.compile(r"#(\d+).*?(command \d+;)", re.DOTALL)
_GAP = "\ue000"  # stands for the part of a phrase that varies


def answers_in(text):
    return re.findall(r"answer \d+;", text)


def request_in(text):
    """The number and the command, if `text` puts a request, and does not merely list it."""
    opening = phrases.permission_request(_GAP, "", "", None, 0).partition(_GAP)[0]
    found = text.startswith(opening) and _REQUEST.search(text)
    return (int(found[1]), found[2]) if found else None


def requests_shown(record):
    """By command: its number, and the bubble that first showed it."""
    shown = {}
    for bubble in record.bubbles:
        if "command" in bubble.text and (request := request_in(bubble.text)):
            shown.setdefault(request[1], (request[0], bubble))
    return shown


def notice_of(job):
    """Words from the notice that is due for a held job or a dead letter."""
    if job.reason is None:
        return phrases.held(job.agent_id, job.text, _GAP).partition(_GAP)[0]
    if job.reason is Reason.SKIPPED:
        return phrases.skipped(job.text)
    if job.reason is Reason.STALE:  # one notice for a batch, which names only its first
        return phrases.stale([_GAP]).partition(_GAP)[2][1:]
    return phrases.set_aside(job.agent_id, job.text, _GAP).partition(_GAP)[0]


def refusal_of(agent):
    return phrases.unknown_agent(agent, ()).splitlines()[0]
