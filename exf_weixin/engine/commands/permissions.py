"""The owner's answer to a permission request. It must never land on a request that they did not mean."""

from exf_weixin import phrases
from exf_weixin.engine.commands.parts import Parts, misuse
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.model import Decision, OpenRequest
from exf_weixin.routing.commands import number, plain


def approve(speaker: Speaker, argument: str, parts: Parts) -> None:
    words = plain(argument).split()
    rest = [word for word in words if word != "always"]
    _answer(speaker, parts, "approve", rest, Decision.ALWAYS if rest != words else Decision.ONCE)


def deny(speaker: Speaker, argument: str, parts: Parts) -> None:
    _answer(speaker, parts, "deny", plain(argument).split(), Decision.DENY)


def _answer(speaker: Speaker, parts: Parts, command: str, words: list[str], decision: Decision) -> None:
    speaker.require_owner()
    if len(words) > 1 or (words and number(words[0]) is None):
        raise misuse(command)
    request = _meant(speaker, parts, number(words[0]) if words else speaker.quoted.request)
    if request.seen_at is None or request.seen_at > speaker.message.written_at:
        raise Refused("not_seen", phrases.not_seen_yet(request.number))
    # The request's timer stands still while the computer sleeps.
    late = speaker.message.written_at - request.seen_at > speaker.settings.config.approval_timeout_seconds
    if decision is not Decision.DENY and (late or speaker.is_stale):
        parts.approvals.decide(request.number, Decision.DENY)
        speaker.say(phrases.answered_too_late(request.number))
        return
    speaker.say(phrases.decided(request.number, parts.approvals.decide(request.number, decision)))


def _meant(speaker: Speaker, parts: Parts, wanted: int | None) -> OpenRequest:
    requests = speaker.store.approvals.open_for(speaker.id)
    if wanted is not None:
        for request in requests:
            if request.number == wanted:
                return request
        raise Refused("no_request", phrases.no_such_request(wanted))
    if not requests:
        raise Refused("no_request", phrases.NO_OPEN_REQUEST)
    # The answer may be for a request that was still open when it was written.
    lapsed = speaker.contact.lapsed or parts.approvals.lapsed_since(speaker.message.written_at, speaker.id)
    if len(requests) > 1 or lapsed or speaker.message.quote:
        listed = [(request.number, speaker.settings.alias(request.agent_id), request.summary) for request in requests]
        raise Refused("which_request", phrases.request_menu(listed, lapsed=lapsed))
    return requests[0]
