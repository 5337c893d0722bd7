"""The send budget, over every window and every short queue."""

import itertools

import pytest

from exf_weixin.channels.weixin import budget
from exf_weixin.channels.weixin.budget import NOTE_CHARS, SENDS_PER_WINDOW, next_bubble
from exf_weixin.model import Piece, ReplyKind, Window
from exf_weixin.phrases import about_delivery

BUBBLE_CHARS = 4000
OPEN = Window("token")
WINDOWS = [Window("token", 0, used, closed) for used in range(SENDS_PER_WINDOW + 1) for closed in (False, True)]
SHAPES = [
    Piece(0, ReplyKind.REQUEST, "a", "may I", question=1),
    Piece(0, ReplyKind.COMMAND, "", "done"),
    Piece(0, ReplyKind.ANSWER, "a", "short"),
    Piece(0, ReplyKind.ANSWER, "b", "short"),
    Piece(0, ReplyKind.ANSWER, "a", "x" * (BUBBLE_CHARS - NOTE_CHARS)),
    Piece(0, ReplyKind.ASIDE, "a", file="file"),
    Piece(0, ReplyKind.ANSWER, "a", "refused once", refusals=1),
    Piece(0, ReplyKind.ANSWER, "b", "refused twice", refusals=2),
]


def numbered(pieces):
    return [piece._replace(id=id) for id, piece in enumerate(pieces, 1)]


QUEUES = [numbered(pieces) for size in range(4) for pieces in itertools.product(SHAPES, repeat=size)]
EVERY_CASE = list(itertools.product(WINDOWS, QUEUES, [(), (1, 2, 3)]))


def test_nothing_is_sent_past_the_budget_and_nothing_ready_waits_within_it():
    assert next_bubble(None, QUEUES[1], ()) is None
    for window, queue, uploaded in EVERY_CASE:
        draft, may_send = next_bubble(window, queue, uploaded), not window.closed and window.used < SENDS_PER_WINDOW
        if not may_send or not queue:
            assert draft is None and budget.to_upload(window, queue) == []
        else:
            assert draft or (budget.to_upload(window, queue) and not uploaded)


def test_the_last_bubble_and_no_other_says_how_to_get_more():
    for window, queue, uploaded in EVERY_CASE:
        if draft := next_bubble(window, queue, uploaded):
            assert ("/more" in draft.text) == (window.used == SENDS_PER_WINDOW - 1)
            left_behind = len(queue) - len(draft.pieces) - bool(draft.tests_piece)
            assert ("/more" in draft.text and left_behind > 0) == ("还有内容没发完" in draft.text)
            assert len(draft.text) <= BUBBLE_CHARS


@pytest.mark.parametrize("kind", [ReplyKind.REQUEST, ReplyKind.NOTICE, ReplyKind.COMMAND])
def test_the_last_bubble_asks_for_any_word_only_where_that_would_answer_no_question(kind):
    last, piece = OPEN._replace(used=SENDS_PER_WINDOW - 1), Piece(1, kind, "a", "may I")
    assert "随便回一句" in next_bubble(last, [piece], ()).text
    assert "随便回一句" not in next_bubble(last, [piece._replace(question=1)], ()).text


def test_a_bubble_holds_the_next_pieces_of_one_agent_in_order():
    for window, queue, uploaded in EVERY_CASE:
        if (draft := next_bubble(window, queue, uploaded)) and draft.pieces:
            first = draft.pieces[0]
            urgent = (ReplyKind.REQUEST, ReplyKind.COMMAND)
            line = [
                p
                for p in queue
                if p.agent_id == first.agent_id and (p.kind == first.kind or {p.kind, first.kind}.isdisjoint(urgent))
            ]
            assert list(draft.pieces) == line[: len(draft.pieces)]
            assert draft.text.startswith("\n\n".join(piece.text for piece in draft.pieces))
            alone = any(piece.file or piece.refusals or piece.kind is ReplyKind.REQUEST for piece in draft.pieces)
            assert len(draft.pieces) == 1 or not alone
            assert not first.file or first.id in uploaded


def test_answers_share_a_bubble_across_another_agents_and_pass_its_upload():
    a, b, file = SHAPES[2], SHAPES[3], SHAPES[5]
    assert [piece.id for piece in next_bubble(OPEN, numbered([a, b, a]), ()).pieces] == [1, 3]
    assert [piece.id for piece in next_bubble(OPEN, numbered([file, a, b]), ()).pieces] == [3]


@pytest.mark.parametrize(
    ("pieces", "closed"), [([], True), ([SHAPES[2]], True), (SHAPES[2:4], True), ([SHAPES[6]], False)]
)
def test_a_refusal_closes_the_window_unless_the_same_piece_was_refused_before(pieces, closed):
    assert budget.refused(budget.spent(OPEN), 0, pieces) == OPEN._replace(closed=closed)


def test_a_piece_refused_twice_is_tested_with_a_harmless_bubble():
    assert next_bubble(OPEN, numbered([SHAPES[1], SHAPES[7]]), ()) == budget.Draft(
        (), about_delivery.undeliverable(ReplyKind.ANSWER), tests_piece=2
    )


@pytest.mark.parametrize("window", WINDOWS)
def test_a_message_reopens_any_window_and_a_late_refusal_does_not_close_the_new_one(window):
    assert [budget.left(budget.reopened(window, "new", sent)) for sent in (0, 3, 99)] == [10, 7, 2]
    reopened = budget.reopened(window, "", 0)
    assert reopened.token == "token" and budget.refused(reopened, window.serial, [SHAPES[2]]) == reopened


@pytest.mark.parametrize("kind", [ReplyKind.PROGRESS, ReplyKind.DESK, ReplyKind.EXTRA])
def test_what_nobody_asked_for_leaves_the_last_three_sends(kind):
    queue = numbered([Piece(0, kind, "a", "unasked"), SHAPES[2]])
    assert "unasked" in next_bubble(OPEN._replace(used=6), queue, ()).text
    assert next_bubble(OPEN._replace(used=7), queue, ()).text == "short"


@pytest.mark.parametrize(("used", "first"), [(0, "told"), (7, "may I")])
def test_a_request_overtakes_an_earlier_notice_only_when_sends_are_scarce(used, first):
    waiting = [Piece(2, ReplyKind.REQUEST, "a", "may I"), Piece(1, ReplyKind.NOTICE, "a", "told")]
    assert next_bubble(Window("token", 0, used), waiting, ()).text == first


def test_a_send_that_is_kept_back_goes_only_to_a_request_and_the_one_before_it_says_how_to_get_more():
    request, answer = numbered([SHAPES[0], SHAPES[2]])
    assert "/more" in next_bubble(OPEN._replace(used=8), [answer], (), kept=True).text
    assert next_bubble(OPEN._replace(used=9), [answer], (), kept=True) is None
    assert next_bubble(OPEN._replace(used=9), [request, answer], (), kept=True).pieces == [request]
