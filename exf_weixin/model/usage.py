"""What a model has used."""

from typing import NamedTuple


class Usage(NamedTuple):
    """Of one call, in tokens, as the server has counted them. 0 if it has not."""

    prompt: int = 0
    answer: int = 0
    cached: int = 0  # a part of `prompt`


class Tally(NamedTuple):
    prompt: int = 0
    answer: int = 0
    cached: int = 0
    calls: int = 0
    uncounted: int = 0  # the calls for which the server gave no count
