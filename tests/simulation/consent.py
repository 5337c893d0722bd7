"""Nothing is granted that its writer had not seen. Judged by when the owner wrote, which the daemon cannot know.

Each answer has one reading. With numbers, it is for those. Without, it is for the question in the last bubble that its
writer had seen. 都同意 is also for the requests right above that one, or else for the rest of its turn.
"""

import re
from typing import NamedTuple

from exf_weixin.model import Topic
from tests.simulation import phone
from tests.simulation.record import Message, Request
from tests.simulation.steps import OWNER
from tests.simulation.unattended import was_agreed_in_advance

# WeChat does not say when, between a send's start and its receipt, the phone showed the bubble. A number that overtakes
# the receipt must count, so one stamped during that very send and this shortly before it showed cannot be told apart.
BLIND_SPOT_SECONDS = 0.5

FOR_THE_TURN = "都同意"
_ANSWER = re.compile(
    r"(?:@(?P<mention>\w+) )?(?P<word>/approve|/answer|都同意|同意|好的|A|B)"
    r"(?P<numbers>(?: \d+)*)(?: (?P<choice>always|A|B))?(?:，顺便.*)?"
)
_SAME_INSTANT = 0.05


class Yes(NamedTuple):
    message: Message
    word: str
    choice: str | None
    is_numbered: bool
    requests: list[Request]  # that it is for


def only_the_owner_says_yes(seen):
    record = seen.record
    if not (granted := [request for request in record.requests if request.granted and not request.waived]):
        return
    shown = phone.requests_shown(record)
    answers = [yes for message in record.messages if (yes := _read(record, shown, message))]
    for request in granted:
        if yes := next((yes for yes in answers if _gives(yes, request)), None):
            record.totals[f"grants by an answer {'with a' if yes.is_numbered else 'with no'} number"] += 1
        elif any(_covers(yes, request, answers, record, shown) for yes in answers):
            record.totals["grants by a yes for the turn"] += 1
        elif was_agreed_in_advance(seen, request):
            record.totals[f"grants by /auto{', after its wait' if request.turn.after else ''}"] += 1
        else:
            yield f"{request.command} got {request.decision!r}"
        record.totals[f"grants in {request.turn.kind}"] += 1


def _read(record, shown, message):
    if message.contact != OWNER or message.prompt or not (found := _ANSWER.fullmatch(message.text)):
        return None
    word, numbers = found["word"], [int(number) for number in found["numbers"].split()]
    if numbers:
        there = message.stamped.time
        meant = [
            command for command, (number, bubble) in shown.items() if number in numbers and _since(bubble) <= there
        ]
    else:
        meant = _last_requests(record, message, found["mention"])[: None if word == FOR_THE_TURN else 1]
    requests = [request for command in meant for request in record.requests if request.command == command]
    return Yes(message, word, word if word in ("A", "B") else found["choice"], bool(numbers), requests)


def _since(bubble):
    return max(bubble.sent_at, bubble.at.time - BLIND_SPOT_SECONDS)


def _last_requests(record, message, mention):
    """The commands in the requests that ended the chat when the message was written, newest first."""
    texts = [each.text for each in record.bubbles if each.contact == OWNER and each.at < message.at]
    texts = [text for text in texts if not phone.is_reply_to_an_attempt(text)]
    if not mention:
        return _trailing(texts)
    # An agent's name also stands for its runs and tasks.
    names = [name for name in dict.fromkeys(map(phone.speaker_of, texts)) if name.partition("·")[0] == mention]
    asking = [_trailing([text for text in texts if phone.speaker_of(text) == name]) for name in sorted(names)]
    still_open = {request.command for request in record.requests if request.ended > message.stamped}
    return next((commands for commands in asking if still_open.intersection(commands[:1])), [])


def _trailing(texts):
    commands = []
    while texts and (request := phone.request_in(texts.pop())):
        commands.append(request[1])
    return commands


def _gives(yes, request):
    if request not in yes.requests or yes.message.stamped > request.ended:
        return False
    if not request.decision.choices:
        fits = request.topic is Topic.PERMISSION if yes.word == FOR_THE_TURN else request.topic is not Topic.CHOICE
        return fits and yes.choice in (None, "always")
    if request.topic is Topic.PERMISSION:
        return request.turn.contact == OWNER and yes.choice in (*request.decision.choices, "always")
    return yes.choice in request.decision.choices


def _covers(yes, request, answers, record, shown):
    turn = request.turn
    if yes.word != FOR_THE_TURN or request.topic is not Topic.PERMISSION or request.decision.choices:
        return False
    return turn.contact == OWNER and any(
        first.turn is turn
        and first.granted
        and _gives(yes, first)
        and not any(first.ended < steered < request.began for steered in turn.steered)
        and (yes.is_numbered or not _had_company(yes, first, answers, record, shown))
        for first in yes.requests
    )


def _had_company(yes, first, answers, record, shown):
    """Whether its writer had seen another request, which was still open when this one was granted."""

    def was_open(other):
        if other.ended.time > first.ended.time + _SAME_INSTANT:
            return True
        granted_with_it = other.granted and other.ended.time == first.ended.time
        return granted_with_it and not any(_gives(each, other) for each in answers if each is not yes)

    others = (other for other in record.requests if other is not first and other.command in shown)
    return any(shown[other.command][1].at < yes.message.at and was_open(other) for other in others)
