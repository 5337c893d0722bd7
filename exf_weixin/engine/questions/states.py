"""A question's life as a table of states."""

from enum import Enum, StrEnum, auto


class State(StrEnum):
    UNSENT = "unsent"  # not all of its parts are on the phone
    SHOWN = "shown"
    ANSWERED = "answered"
    LAPSED = "lapsed"  # it ran out, was withdrawn or could not be sent, and nothing was granted


class Move(Enum):
    SHOW = auto()
    ANSWER = auto()
    COVER = auto()  # by a yes for the whole turn, which is the only way to grant what was not shown
    LAPSE = auto()


NEXT: dict[State, dict[Move, State]] = {
    State.UNSENT: {Move.SHOW: State.SHOWN, Move.COVER: State.ANSWERED, Move.LAPSE: State.LAPSED},
    State.SHOWN: {Move.ANSWER: State.ANSWERED, Move.COVER: State.ANSWERED, Move.LAPSE: State.LAPSED},
    State.ANSWERED: {},
    State.LAPSED: {},
}
