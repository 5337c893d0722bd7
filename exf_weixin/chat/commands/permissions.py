"""The owner's answer to a permission request. It must never land on a request that they did not mean."""

from exf_weixin.chat.arguments import number, plain
from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services
from exf_weixin.chat.table import command, misuse
from exf_weixin.model import Grant, OpenRequest
from exf_weixin.phrases import about_questions


def _asked(message: Message) -> bool:
    quoted = message.quoted.request is not None
    return message.contact.lapsed or quoted or bool(message.store.approvals.open_for(message.sender))


@command(
    "approve",
    "[N] [always]",
    words=("同意",),
    when=_asked,
    owner_only=True,
    help="同意权限请求",
    manual="Say yes to a permission request",
)
def approve(message: Message, argument: str, services: Services) -> None:
    words = plain(argument).split()
    rest = [word for word in words if word != "always"]
    _answer(message, services, "approve", rest, Grant.ALWAYS if rest != words else Grant.ONCE)


@command(
    "deny",
    "[N]",
    words=("拒绝",),
    when=_asked,
    owner_only=True,
    help="拒绝权限请求",
    manual="Say no to a permission request",
)
def deny(message: Message, argument: str, services: Services) -> None:
    _answer(message, services, "deny", plain(argument).split(), Grant.DENY)


def _answer(message: Message, services: Services, command: str, words: list[str], decision: Grant) -> None:
    if len(words) > 1 or (words and number(words[0]) is None):
        raise misuse(command)
    request = _meant(message, services, number(words[0]) if words else message.quoted.request)
    if request.seen_at is None or request.seen_at > message.incoming.written_at:
        raise Refused("not_seen", about_questions.not_seen_yet(request.number))
    # The request's timer stands still while the computer sleeps.
    late = message.incoming.written_at - request.seen_at > message.settings.config.approval_timeout_seconds
    if decision is not Grant.DENY and (late or message.is_stale):
        services.approvals.decide(request.number, Grant.DENY)
        message.say(about_questions.answered_too_late(request.number))
        return
    message.say(about_questions.decided(request.number, services.approvals.decide(request.number, decision)))


def _meant(message: Message, services: Services, wanted: int | None) -> OpenRequest:
    requests = message.store.approvals.open_for(message.sender)
    requests = [request for request in requests if message.addressed in (None, request.agent_id)]
    if wanted is not None:
        for request in requests:
            if request.number == wanted:
                return request
        raise Refused("no_request", about_questions.no_such_request(wanted))
    if not requests:
        raise Refused("no_request", about_questions.NO_OPEN_REQUEST)
    # The answer may be for a request that was still open when it was written.
    lapsed = message.contact.lapsed or services.approvals.lapsed_since(message.incoming.written_at, message.sender)
    if len(requests) > 1 or lapsed or message.incoming.quote:
        listed = [(request.number, message.settings.alias(request.agent_id), request.summary) for request in requests]
        raise Refused("which_request", about_questions.request_menu(listed, lapsed=lapsed))
    return requests[0]
