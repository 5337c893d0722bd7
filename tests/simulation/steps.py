"""What can happen in a schedule. Each step prints as the code that makes it."""

from enum import Enum, auto
from typing import NamedTuple

OWNER, GUEST, STRANGER = "owner", "guest", "stranger"
TASK_AGENTS = ("ann", "bob")  # like ExFlower's: a task has an id, and outlives the daemon. ann is the default
SESSION_AGENTS = ("dev", "ops")  # like ACP's: a turn dies with the daemon. ops is closed to the guest
STEERED_AGENT = "pal"  # one more of those, which takes words in the middle of a turn
AGENTS = (*TASK_AGENTS, *SESSION_AGENTS, STEERED_AGENT)
MODEL = "mia"  # has our tools, and is asked again after a failure with nobody's word. Open to the guest
CLAUDE, CODEX = "claude", "codex"  # the programs in terminals
AWAY, BACK, NEVER_MIND = "/away", "/back", "算了"
RETRY, CANCEL = ("/retry", "重试"), ("/cancel", "停", NEVER_MIND)  # how these commands can begin
GO_ON, DENY = ("继续", "/continue"), ("拒绝", "/deny")
LIMIT_SECONDS, DAY = 600, 86_400
BANNED = "违禁"  # WeChat refuses any bubble that has this text


class _Named(Enum):
    def __repr__(self):
        return str(self)


class Act(_Named):
    """What an agent does with one attempt at a message."""

    ANSWER = auto()
    ANSWER_AT_LENGTH = auto()
    ANSWER_BANNED = auto()
    ASK = auto()  # for permission, and then answer. This and the next four need a session
    ASK_THRICE = auto()  # each request right after the answer to the last
    ASK_NOW_AND_THEN = auto()  # three times, with work in between
    ASK_AND_GO_ON = auto()  # and after its answer, ask and speak between turns
    OFFER_CHOICES = auto()
    BE_DOWN = auto()
    TURN_AWAY = auto()  # certainly not started, though the job was already marked
    REJECT = auto()
    LOSE_PROMPT = auto()
    LOSE_RECEIPT = auto()  # to the daemon, the same as a lost prompt
    GARBLE_RESULT = auto()
    MEET_A_LIMIT = auto()  # which ends after LIMIT_SECONDS. These three need a session
    ASK_FOR_A_PLAN = auto()
    ASK_ALL_NIGHT = auto()  # fifteen times, with work in between


class Use(_Named):
    """One of a model's tool calls."""

    REMIND = auto()
    REMEMBER = auto()
    REPEAT = auto()  # its latest call of those two, word for word
    LIST = auto()  # the reminders
    ASK_AGENT = auto()  # the first of `hands_to`. At most once for a prompt


class Deed(_Named):
    """What happens in a terminal."""

    TYPE = auto()  # a prompt, or words for the running turn
    WAKE_UP = auto()  # the agent begins a turn by itself
    ANSWER = auto()  # its open request
    ESCAPE = auto()
    CLOSE = auto()


class Glitch(_Named):
    """What becomes of one call to WeChat."""

    NO_CONNECTION = auto()
    DROP_BEFORE = auto()
    DROP_AFTER = auto()
    TIME_OUT_AFTER = auto()
    HTTP_5XX = auto()
    REFUSE = auto()  # -2
    STALE_TOKEN = auto()  # -14


class Say(NamedTuple):
    """A prompt. Each agent that gets it goes through `acts`, and answers once they are used up."""

    contact: str
    mentions: tuple[str, ...] = ()
    acts: tuple[Act, ...] = ()
    seconds: float = 0
    banned: bool = False
    hands_to: tuple[str, ...] = ()  # a session asks the first of these for help, which asks the second, and so on
    names_them: bool = False
    their_acts: tuple[Act, ...] = ()
    rewords: bool = False  # when it is retried, it gives its teammate other words
    auto: bool = False  # it begins with /auto
    rounds: tuple[tuple[Use, ...], ...] = ()  # what the model calls before it answers, also as a teammate


class Open(NamedTuple):
    """A terminal."""

    folder: str
    program: str = CLAUDE


class AtTheDesk(NamedTuple):
    deed: Deed
    terminal: int = 0  # among those that are open
    act: Act = Act.ANSWER  # this and the next are for a turn that it begins
    seconds: float = 0


class Tell(NamedTuple):
    """The owner's prompt for the terminal of this name, which there may not be."""

    name: str
    acts: tuple[Act, ...] = ()
    seconds: float = 0


class Command(NamedTuple):
    contact: str
    text: str


class Decide(NamedTuple):
    """Answer a question. `{}` becomes the highest number that the owner has seen plus `offset`, a second one less."""

    contact: str
    text: str
    offset: int = 0
    times: int = 1


class Copy(NamedTuple):
    """WeChat delivers the message from `back` messages ago once more."""

    back: int = 0


class Inject(NamedTuple):
    prompt: Say
    rings: bool = True  # whether the datagram that wakes the daemon arrives


class Operate(NamedTuple):
    """Retry, discard or recover one of the jobs that `pending` lists."""

    action: str
    pick: int = 0
    rings: bool = True


class Toggle(NamedTuple):
    """Make an edit to the config, or undo it."""

    edit: str


class BePatient(NamedTuple):
    """Take `approvalTimeoutSeconds` out of the config. For a schedule's first step."""


class Disturb(NamedTuple):
    call: str  # "send" or "poll"
    glitches: tuple[Glitch, ...]


class CloseWindow(NamedTuple):
    contact: str


class BreakBell(NamedTuple):
    """The doorbell's service fails this often."""

    times: int = 1


class Lag(NamedTuple):
    """From now on, the way to WeChat takes this long, and so does the way back."""

    seconds: float


class StampLag(NamedTuple):
    """From now on, what is written reaches WeChat, and gets its time, this much later."""

    seconds: float


class Suspend(NamedTuple):
    """The computer sleeps, and its timers with it."""

    seconds: float


class MoveClock(NamedTuple):
    seconds: float


class LogInAgain(NamedTuple):
    """The owner scans again, which makes a new bot."""


class Plan(NamedTuple):
    """Add a schedule: a cron expression, or the seconds between its times."""

    agent: str
    timing: str | int
    acts: tuple[Act, ...] = ()
    seconds: float = 0


class FailCommits(NamedTuple):
    after: int = 0
    times: int = 1


class Crash(NamedTuple):
    """Kill the daemon once it has passed `after` more points: both sides of each commit and of each outside call."""

    after: int = 0
    down: float = 0


class Restart(NamedTuple):
    down: float = 0


class Wait(NamedTuple):
    """Only here does time pass, so the steps between two of these happen at once."""

    seconds: float
