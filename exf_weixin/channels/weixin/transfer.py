"""How a file transfer fails. Kept out of `media`, so that catching it does not load the cipher library."""

from enum import StrEnum


class Problem(StrEnum):
    PASSING = "the transfer failed"
    REFUSED = "the media server refused it"
    DAMAGED = "the key or the checksum does not fit"
    TOO_LARGE = "it is over the limit of 100 MiB"


class TransferError(Exception):
    def __init__(self, problem: Problem, detail: str = "") -> None:
        super().__init__(f"{problem} ({detail})" if detail else str(problem))
        self.problem = problem
