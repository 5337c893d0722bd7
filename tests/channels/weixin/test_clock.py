"""Neither a slow answer nor a suspension is taken for a wrong clock."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exf_weixin.channels.weixin.clock import ServerClock

SLEEP = 8 * 3600


def offset(*answers):
    clock = ServerClock()
    for asked_at, date, read_at in answers:
        clock.note(asked_at, date, read_at)
    return clock.offset


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([], 0),
        ([(0, 0, 35)], 0),
        ([(0, 10, SLEEP)], 0),
        ([(300, 0, 300)], 300),
        ([(0, 300, 0)], -300),
        ([(300, 0, 300), (301, 10, SLEEP)], 300),
        ([(300, 0, 300), (5, 5, 5)], 0),
        ([(0, 0, 0), (605, 5, 605)], 600),
        ([(1000, 1000, 400), (401, 1001, 401)], -600),
    ],
)
def test_the_offset(answers, expected):
    assert offset(*answers) == pytest.approx(expected, abs=1)


DELAYS = st.sampled_from([0, 0.25, 35, SLEEP])


@given(st.integers(-600, 600), st.lists(st.tuples(DELAYS, DELAYS), min_size=1, max_size=4))
def test_no_message_is_made_to_look_newer_on_a_clock_that_is_right_or_ahead(ahead, delays):
    answers = [(abs(ahead), int(held), held + late + abs(ahead)) for held, late in delays]
    assert 0 <= offset(*answers) <= abs(ahead)
