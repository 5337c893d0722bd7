"""Nothing is granted that its writer had not seen. Judged by when the owner wrote, which the daemon cannot know."""

from exf_weixin.model import Topic
from tests.simulation import phone
from tests.simulation.steps import OWNER

# WeChat does not say when, between a send's start and its receipt, the phone showed the bubble. A yes that overtakes
# the receipt must count, so one stamped during that very send and this shortly before it showed cannot be told apart.
BLIND_SPOT_SECONDS = 0.5

FOR_THE_TURN, _SOFT = "都同意", "好的"
_YES, _NO, _PICK = ("/approve", "同意", _SOFT, FOR_THE_TURN), ("/deny", "拒绝"), ("A", "B", "/answer")


def only_the_owner_says_yes(seen):
    granted = [request for request in seen.record.requests if request.granted and not request.waived]
    answers = list(_owners_answers(seen)) if granted else []
    for_the_turn = [(answer, meant) for answer, meant, _ in answers if answer.text == FOR_THE_TURN]
    for request in sorted(granted, key=lambda request: request.ended):
        fitting = (entry for entry in answers if request in entry[1] and _gives(entry[0], request))
        if any(_covers(answer, meant, request) for answer, meant in for_the_turn):
            seen.record.totals["grants by a yes for the turn"] += 1
        elif entry := next(fitting, None):
            answers.remove(entry)  # one answer grants one request
            seen.record.totals["grants by a first yes to a lone request, unseen"] += entry[2]
        else:
            yield f"{request.command} got {request.decision!r}"


def _gives(answer, request):
    if answer.stamped > request.ended:
        return False
    if not request.decision.choices:
        return answer.text.startswith(_YES) and request.topic is not Topic.CHOICE
    if request.topic is Topic.PERMISSION and request.run.message.contact != OWNER:
        return False
    return answer.text.split()[-1] in (*request.decision.choices, "always" * (request.topic is Topic.PERMISSION))


def _covers(answer, meant, request):
    if request.topic is not Topic.PERMISSION or request.decision.choices or answer.stamped > request.ended:
        return False
    own_turn = request.run.message.contact == OWNER and any(other.run is request.run for other in meant)
    return request in meant or own_turn


def _owners_answers(seen):
    """Each with the requests that it can be for, and whether that is only by the exception for a lone request."""
    record, shown, answered = seen.record, phone.requests_shown(seen.record), []
    perhaps_answered = []  # by soft words or letters too, which do not always count
    not_by_a_bare_no = []  # which is asked for its number while several are open
    requests = [(request, *shown[request.command]) for request in record.requests if request.command in shown]
    for answer in seen.commands(OWNER, _YES + _NO + _PICK):
        there = [each for each in requests if answer.stamped.time >= _earliest(each[2])]
        if wanted := [int(word) for word in answer.text.split() if word.isdigit()]:
            meant, lone = [request for request, number, _ in there if number in wanted], []
        else:
            read = [request for request, _, bubble in there if bubble.at < answer.at < request.ended]
            views = (
                [request for request in read if request not in done] or read
                for done in (answered, perhaps_answered, not_by_a_bare_no)
            )
            meant = read if answer.text == FOR_THE_TURN else [view[0] for view in views if len(view) == 1]
            lone = [request for request, _, bubble in there if _is_first_yes_to_lone(record, answer, bubble)]
        perhaps_answered += meant + lone
        answered += [] if answer.text in (_SOFT, "A", "B") else meant + lone
        not_by_a_bare_no += [] if answer.text in _NO else meant + lone
        yield answer, meant + lone, bool(lone and not meant)


def _earliest(bubble):
    return max(bubble.sent_at, bubble.at.time - BLIND_SPOT_SECONDS)


def _is_first_yes_to_lone(record, answer, bubble):
    """The one exception: explicit words, for the only bubble since the owner's last message, which was no answer."""
    written = [each for each in record.messages if each.contact == OWNER and each.stamped and each.at < answer.at]
    if answer.text == _SOFT or (written and written[-1].text.startswith(_YES + _NO) and written[-1].text != _SOFT):
        return False
    since = written[-1].stamped.time if written else 0
    others = (each for each in record.bubbles if each.contact == OWNER and each is not bubble)
    return bubble.at.time > since and not any(
        since < _earliest(each) <= each.at.time < answer.stamped.time - BLIND_SPOT_SECONDS for each in others
    )
