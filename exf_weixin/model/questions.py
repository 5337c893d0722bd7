"""What a person is asked, and what they decide."""

from enum import StrEnum
from typing import NamedTuple


class Topic(StrEnum):
    """What a question is about. Only a PERMISSION can be granted without being shown."""

    PERMISSION = "permission"
    PLAN = "plan"
    CHOICE = "choice"  # one or more of its choices, or free text; never a bare yes
    CONFIRM = "confirm"  # a yes or no that is no tool's permission
    DELEGATION = "delegation"
    SCHEDULE = "schedule"


class Choice(NamedTuple):
    id: str  # what the asker gets back
    name: str  # the asker's own words for it
    description: str = ""


class Question(NamedTuple):
    """What a person is asked. All that a yes would allow must be in it, since nothing else is shown."""

    topic: Topic
    title: str  # one line: the tool, or the question itself
    detail: str = ""  # the whole command, the diff or the plan; never a summary
    directory: str = ""
    why: str = ""  # the agent's last words before it asked
    choices: tuple[Choice, ...] = ()  # a CHOICE's answers; for any other topic, the options wider than "once"
    is_diff: bool = False
    incomplete: bool = False  # the agent has not given the arguments
    takes_yes: bool = True  # False where the agent offers nothing as narrow as "once"
    takes_several: bool = False
    takes_text: bool = False
    takes_a_nod: bool = False  # it asks only whether the person meant what they said, so 对 and 嗯 are a yes
    takes_reason: bool = False  # the asker passes on the reason for a no; otherwise it follows as a message


class Verdict(StrEnum):
    YES = "yes"  # once
    CHOSEN = "chosen"  # choices, free text or both
    NO = "no"
    UNANSWERED = "unanswered"  # nobody answered in time, or nobody could


class Decision(NamedTuple):
    verdict: Verdict
    choices: tuple[str, ...] = ()  # their ids
    text: str = ""  # the free-text answer, or the reason for a no
    shown: bool = False  # the question, with its `why`, reached the phone
