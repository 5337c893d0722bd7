"""What is done with a person's words, over every order of showing and writing."""

from itertools import combinations_with_replacement, product

import pytest

from exf_weixin.engine.questions.ruling import Candidate, Finding, Written, rule
from exf_weixin.engine.questions.states import NEXT, Move, State
from exf_weixin.model import Choice, Event, Lane, Moment, Question, ReplyKind, Topic, Verdict

LAG, PROMPTED_AT = 5, 99
TIMES = (100, 101, 103.5, 106, 112)
DELAYS = (0, 1.5, 4)
EARLIER = (None, Event.WROTE, Event.ANSWERED, Event.SHOWN, Event.LAPSED, "another question")
BARE = ("同意", "好的", "A", "都同意")
DEV, OPS = Lane("owner", "dev"), Lane("owner", "ops")
PERMISSION = Question(Topic.PERMISSION, "make", choices=(Choice("always", "Always"),))
PLAN = Question(Topic.PLAN, "", "1. do it")


def request(at, number, lane=DEV):
    return Moment(at, Event.SHOWN, ReplyKind.REQUEST, lane, number)


def answer(at, lane=OPS, since=None):
    return Moment(at, Event.SHOWN, ReplyKind.ANSWER, lane, since=since)


def asked(number, at, lane=DEV, question=PERMISSION):
    return Candidate(number, question, lane, at, holds_up=(lane,))


def ruled(text, questions, timeline, at=60, **more):
    return rule(Written(text, at, recipient=DEV)._replace(**more), questions, timeline, LAG)


def findings(*arguments, **more):
    return [(step.finding, step.number) for step in ruled(*arguments, **more).steps]


def granted(ruling):
    return [step.number for step in ruling.steps if step.decision and step.decision.verdict is not Verdict.NO]


def orders():
    """Question 1 is shown, one other thing happens, and an answer is written and then stamped."""
    for shown, other_at, written, delay, other in product(TIMES, TIMES, TIMES, DELAYS, EARLIER):
        stamped = written + delay + 0.01
        timeline, questions = [Moment(PROMPTED_AT, Event.WROTE), request(shown, 1)], [asked(1, shown)]
        if other == "another question":
            timeline.append(request(other_at + 0.005, 2))
            questions.append(asked(2, other_at + 0.005))
        elif other and other_at < stamped:
            timeline.append(Moment(other_at + 0.005, other, ReplyKind.ANSWER if other is Event.SHOWN else None))
        yield written, stamped, questions, sorted(timeline, key=lambda each: each.at)


@pytest.mark.parametrize("text", BARE)
def test_a_bare_answer_counts_only_for_a_last_bubble_that_its_writer_saw(text):
    counted = 0
    for written, stamped, questions, timeline in orders():
        for number in granted(ruled(text, questions, timeline, stamped)):
            shown_at = questions[number - 1].shown_at
            later = [each for each in timeline if each.event is Event.SHOWN and shown_at < each.at <= stamped]
            assert shown_at <= written and (len(questions) == 1 or text == "都同意")
            assert all(each.kind is ReplyKind.REQUEST for each in later)
            counted += 1
    assert counted


def test_a_numbered_answer_counts_exactly_when_its_question_is_on_the_phone():
    for _, stamped, questions, timeline in orders():
        expected = Finding.COUNTS if questions[0].shown_at <= stamped else Finding.UNSEEN
        assert findings("同意 1 7", questions, timeline, stamped) == [(expected, 1), (Finding.ENDED, 7)]
        assert findings("好的", questions, timeline, stamped, quotes=True, quoted_question=1) == [(expected, 1)]


@pytest.mark.parametrize("text", BARE)
def test_a_lone_question_that_has_waited_takes_any_answer(text):
    for answered, shown in combinations_with_replacement(TIMES, 2):
        timeline = [Moment(answered - 0.1, Event.ANSWERED), request(shown, 1)]
        assert granted(ruled(text, [asked(1, shown)], timeline, shown + LAG)) == [1]


@pytest.mark.parametrize("text", ["同意", "拒绝", "A", "都同意"])
def test_after_a_later_bubble_the_open_questions_come_back(text):
    assert findings(text, [asked(1, 1)], [request(1, 1), answer(2)]) == [(Finding.UNCLEAR, None)]


def test_a_bubble_whose_receipt_came_late_may_have_been_read():
    assert not granted(ruled("同意", [asked(1, 1)], [request(1, 1), answer(70, since=50)]))
    assert granted(ruled("同意", [asked(1, 1)], [request(1, 1), answer(70, since=69)]))


@pytest.mark.parametrize(("about", "counts"), [(1, True), (0, True), (2, False), (None, False)])
def test_only_replies_to_attempts_at_a_question_are_no_later_bubbles(about, counts):
    timeline = [request(1, 1), Moment(2, Event.SHOWN, ReplyKind.COMMAND, question=about)]
    assert bool(granted(ruled("同意", [asked(1, 1)], timeline))) is counts


def test_a_mention_limits_the_answer_to_that_conversations_bubbles():
    questions, timeline = [asked(1, 1), asked(2, 2, OPS)], [request(1, 1), request(2, 2, OPS), answer(3)]
    assert findings("同意", questions, timeline, mentioned=(DEV,)) == [(Finding.COUNTS, 1)]
    assert findings("同意", questions, timeline, mentioned=(OPS,)) == [(Finding.UNCLEAR, None)]
    assert findings("同意", questions, timeline, mentioned=(Lane("owner", "x"),)) == []
    assert not granted(ruled("同意 2", questions, timeline, mentioned=(DEV,)))


def test_soft_words_count_for_ten_minutes_and_again_once_the_question_is_back():
    questions, timeline = [asked(1, 0)], [request(0, 1)]
    assert (
        findings("好的", questions, timeline, 600)
        == findings("同意", questions, timeline, 9999)
        == [(Finding.COUNTS, 1)]
    )
    assert findings("好的", questions, timeline, 601) == [(Finding.FADED, 1)]
    assert not granted(ruled("好的", questions, [*timeline, request(602, 1)], 603))
    assert granted(ruled("好的", questions, [*timeline, request(602, 1)], 610))


@pytest.mark.parametrize(
    "text", ["同意，但先备份", "同意 15 分钟后", "同意 1 但先备份", "同意吗", "都同意，除了删库", "好的，同意一半"]
)
@pytest.mark.parametrize("later", [[], [answer(2)]])
def test_other_words_after_a_yes_grant_nothing_and_are_kept(text, later):
    ruling = ruled(text, [asked(1, 1), asked(15, 0)], [request(0, 15), request(1, 1), *later], recipient=OPS)
    assert ruling.steps and ruling.keep and not granted(ruling)


def test_what_follows_a_yes_is_kept_if_the_yes_does_not_count():
    counted, early = (ruled("同意，顺便更新文档", [asked(1, 1)], [request(1, 1)], at) for at in (60, 2))
    assert (granted(counted), counted.said.then, counted.keep) == ([1], "顺便更新文档", False)
    assert (granted(early), early.keep) == ([], True)


def test_with_no_question_such_words_are_an_ordinary_message():
    for text in ("同意，但先备份", "同意，顺便更新文档", "拒绝服务攻击是什么"):
        assert ruled(text, [], [answer(2)])[1:] == ((), False)


def test_plain_words_about_a_plan_are_kept():
    questions, timeline = [asked(1, 1, question=PLAN)], [request(1, 1)]
    assert ruled("第二步换成迁移", questions, timeline)[1:] == (((Finding.ABOUT_A_PLAN, 1, None),), True)
    assert findings("第二步换成迁移", questions, timeline, mentioned=(OPS,)) == []


def test_after_a_no_that_did_not_count_a_yes_needs_its_number():
    timeline = [request(1, 1), Moment(2, Event.DENIED_IN_VAIN)]
    assert findings("同意", [asked(1, 1)], timeline) == [(Finding.MAYBE_REFUSED, 1)]
    assert granted(ruled("同意 1", [asked(1, 1)], timeline)) == [1]
    assert granted(ruled("同意", [asked(2, 3)], [*timeline, request(3, 2)])) == [2]


def test_a_question_is_answered_only_once_it_is_shown_and_never_after_its_end():
    assert [state for state in State if Move.ANSWER in NEXT[state]] == [State.SHOWN]
    assert [state for state in State if not NEXT[state]] == [State.ANSWERED, State.LAPSED]


@pytest.mark.parametrize("text", ["同意，但先备份", "同意 1，但先备份", "同意，顺便更新文档"])
def test_words_after_a_yes_for_a_question_that_has_lapsed_are_kept(text):
    ruling = ruled(text, [], [request(10, 1, OPS), Moment(20, Event.WROTE), Moment(30, Event.LAPSED, lane=OPS)])
    assert ruling.keep and [step.finding for step in ruling.steps] == [Finding.ENDED]


def test_a_sentence_that_begins_like_a_no_is_never_dropped():
    text, questions, timeline = "拒绝访问是什么原因", [asked(1, 10, OPS)], [request(10, 1, OPS), answer(20, DEV)]
    assert ruled(text, questions, timeline).keep
    assert not ruled(text, questions, timeline[:1], in_draft=True).steps


def test_a_number_in_a_sentence_is_no_questions_unless_that_was_shown_in_the_conversation():
    assert not ruled("同意 1，但 2 不要", [], [answer(10, DEV)]).steps
    plan = asked(1, 10, OPS, PLAN)
    assert not ruled("同意 1，但 2 不要", [plan], [request(10, 1, OPS)], mentioned=(DEV,)).steps
