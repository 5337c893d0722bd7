"""Whether an answer counts, over every order of showing and writing."""

from itertools import combinations_with_replacement, product

import pytest

from exf_weixin.engine.questions.ruling import Candidate, Finding, Form, Written, rule
from exf_weixin.engine.questions.states import NEXT, Move, State
from exf_weixin.model import Event, Moment, ReplyKind

LAG, PROMPTED_AT = 5, 99
TIMES = (100, 101, 103.5, 106, 112)
DELAYS = (0, 1.5, 4)
EARLIER = (None, Event.WROTE, Event.ANSWERED, Event.SHOWN, Event.LAPSED, "another question")


def request(at, number):
    return Moment(at, Event.SHOWN, ReplyKind.REQUEST, "dev", number)


def orders():
    """Question 1 is shown, one other thing happens, and an answer is written and then stamped."""
    for shown, other_at, written, delay, other, form in product(TIMES, TIMES, TIMES, DELAYS, EARLIER, Form):
        stamped = written + delay + 0.01
        timeline = [Moment(PROMPTED_AT, Event.WROTE), request(shown, 1)]
        questions = [Candidate(1, "dev", shown)]
        if other == "another question":
            timeline.append(request(other_at + 0.005, 2))
            questions.append(Candidate(2, "dev", other_at + 0.005))
        elif other and other_at < stamped:
            timeline.append(Moment(other_at + 0.005, other, ReplyKind.ANSWER if other is Event.SHOWN else None))
        yield written, Written(stamped, form), questions, sorted(timeline, key=lambda each: each.at)


def is_the_exception(answer, timeline):
    """A first, explicit answer to the only bubble since the owner's last message."""
    before = [each for each in timeline if each.at <= answer.at]
    return answer.form is not Form.SOFT and before[-1].question == 1 and before[-2].event is Event.WROTE


def test_a_bare_answer_counts_only_for_a_question_that_its_writer_saw():
    counted = exceptions = 0
    for written, answer, questions, timeline in orders():
        ruling = rule(answer, questions, timeline, LAG)
        if ruling.finding is Finding.COUNTS:
            assert len(questions) == 1
            unseen = questions[0].shown_at > written
            assert not unseen or is_the_exception(answer, timeline), (written, answer, timeline)
            counted, exceptions = counted + 1, exceptions + unseen
    assert counted > exceptions > 0


def test_soft_words_and_letters_count_only_for_the_last_bubble():
    for _, answer, questions, timeline in orders():
        if answer.form is not Form.EXPLICIT and rule(answer, questions, timeline, LAG).finding is Finding.COUNTS:
            assert [each for each in timeline if each.event is Event.SHOWN and each.at <= answer.at][-1].question == 1


def test_a_numbered_answer_counts_exactly_when_its_question_is_on_the_phone():
    for _, answer, questions, timeline in orders():
        expected = Finding.COUNTS if questions[0].shown_at <= answer.at else Finding.UNSEEN
        assert rule(answer._replace(number=1), questions, timeline, LAG) == (expected, 1)
        assert rule(answer._replace(number=7), questions, timeline, LAG) == (Finding.ENDED, 7)


@pytest.mark.parametrize("form", Form)
def test_a_lone_question_that_has_waited_takes_any_answer(form):
    for answered, shown in combinations_with_replacement(TIMES, 2):
        timeline = [Moment(answered - 0.1, Event.ANSWERED), request(shown, 1)]
        assert rule(Written(shown + LAG, form), [Candidate(1, "dev", shown)], timeline, LAG) == (Finding.COUNTS, 1)


def test_a_mention_limits_the_answer_to_that_agent():
    questions, timeline = [Candidate(1, "dev", 1), Candidate(2, "ops", 2)], [request(1, 1), request(2, 2)]
    findings = [rule(Written(60, Form.EXPLICIT, None, ids), questions, timeline, LAG) for ids in ((), ("dev",), ("x",))]
    assert findings == [(Finding.AMBIGUOUS, None), (Finding.COUNTS, 1), (Finding.NO_QUESTION, None)]


def test_a_question_is_answered_only_once_it_is_shown_and_never_after_its_end():
    assert [state for state in State if Move.ANSWER in NEXT[state]] == [State.SHOWN]
    assert [state for state in State if not NEXT[state]] == [State.ANSWERED, State.LAPSED]
