"""The two ways in which things go wrong: a person's request, and an agent's turn."""

from enum import StrEnum


class UserError(Exception):
    """A failure that the person at the computer can mend. The message names the cause and the fix."""

    def __init__(self, code: str, message: str, **extra: object) -> None:
        super().__init__(message)
        self.code = code
        self.extra = extra


class Outcome(StrEnum):
    """How far a failed turn got, which decides whether it may be repeated."""

    NOT_STARTED = "not_started"
    UNREADABLE = "unreadable"
    REJECTED = "rejected"
    UNCERTAIN = "uncertain"


class Cause(StrEnum):
    """Why a turn failed. The value is the operator's wording; `about_jobs.CAUSES` has the phone's."""

    UNREACHABLE = "the agent's server cannot be reached; start it or correct its URL"
    UNAUTHORIZED = "the agent's server refused the API key; correct it (a model's: `exf-weixin agents key`)"
    MISSING_KEY = "there is no API key; store one with `exf-weixin agents key`, or set its variable and restart"
    NO_BALANCE = "the account at the model's provider has no balance left; top it up"
    FREE_QUOTA_SPENT = "the model's free quota is spent; allow paid use at its provider, or choose another model"
    FILTERED = "the provider's content filter refused the conversation; reword it, or start anew with /new"
    MODEL_GONE = "the provider has no such model, or has retired it; choose another with /model"
    TOO_LONG = "the message does not fit into the model's context; send less, or choose another model"
    UNTRUSTED_CERTIFICATE = "the server's certificate is not trusted; add its authority to the system's certificates"
    RATE_LIMITED = "the agent's server asks for fewer requests"
    USAGE_LIMIT = "the agent's account has reached its usage limit"
    SERVER_ERROR = "the agent's server reported an error"
    BAD_RESPONSE = "the agent's server answered with something unreadable; check its URL"
    CONNECTION_LOST = "the connection broke before the agent's server answered"
    REFUSED = "the agent refused the message"
    MISSING_PROGRAM = "the agent's program was not found; install it or correct the command"
    MISSING_DIRECTORY = "the agent's directory does not exist; restore it or choose another"
    NEEDS_LOGIN = "the agent needs its own login; run it once in a terminal and sign in"
    START_FAILED = "the agent would not start; try its command in a terminal"
    TOO_OLD = "the agent's program is too old; update it"
    CRASHED = "the agent's process ended during the turn"
    LINE_TOO_LONG = "the agent wrote a line of more than 64 MiB"
    TURN_FAILED = "the turn ended in an error"
    WRITER_BUSY = "the chat is open in another Codex window; close it there"
    OPEN_ELSEWHERE = "the session is open in a terminal that cannot be reached; close it there, or run `desk install`"
    STOPPED_AT_DESK = "the session was stopped in its terminal, and takes no text until someone acts there"
    UNKNOWN_MODE = "the agent starts in a mode in which a model might decide on requests; choose one with /mode"
    CHAT_MISSING = "the chosen session no longer exists; choose another"
    MODEL_UNREACHABLE = "the agent cannot reach its model and keeps trying"
    NO_SSH = "ssh was not found on this computer; install OpenSSH's client"
    HOST_UNREACHABLE = "the agent's computer cannot be reached; check that `ssh HOST` works in a terminal"
    HOST_KEY_UNKNOWN = "the host's key is not known; run `ssh HOST` once in a terminal, and check its fingerprint"
    HOST_KEY_CHANGED = "the host's key has changed; find out why, and only then replace it in known_hosts"
    HOST_REFUSES_KEY = "the host accepted no key; install one with ssh-copy-id, or unlock yours with ssh-add"
    HOST_LOST = "the connection to the agent's computer was lost"
    NOT_COPIED = "an attachment could not be copied to the agent's computer; check that its disk has room"
    INTERRUPTED = "the daemon ended during the turn"
    INTERNAL = "exf-weixin hit a fault of its own; see `exf-weixin logs`"

    @property
    def code(self) -> str:
        return self.name.lower()


class AgentError(Exception):
    """A failed turn. `detail` is a bare fact: a program's name, a status, the agent's own last words."""

    def __init__(self, outcome: Outcome, cause: Cause, detail: str = "", *, retry_after: float = 0) -> None:
        super().__init__(f"{cause.code}: {cause}" + (f" ({detail})" if detail else ""))
        self.outcome = outcome
        self.cause = cause
        self.detail = detail
        self.retry_after = retry_after  # the seconds for which its server asked to be left alone


class Mistake(StrEnum):
    """Why a schedule cannot be made. `about_schedules.MISTAKES` has the phone's wording."""

    BAD_TIME = "That is not a time. Write it as 2027-03-01T09:00, or as 09:00 for today"
    BAD_CRON = "That is not a cron expression. It has five fields, such as '0 9 * * 1-5'"
    AMBIGUOUS = "That time can be read two ways. Write it with a 24-hour clock, such as 21:00"
    VAGUE = "That time is not exact. Give one number, such as 90 分钟后"
    NO_TIME_OF_DAY = "The time of day is missing. Add one, such as 09:00"
    UNCLEAR_END = "It is not clear where that time ends. Give one time and nothing else"
    CLOCKS_CHANGE = "The clocks change then, so that time comes twice or never. Add its offset, or choose another"
    LUNAR = "That may be a day of the lunar calendar. Give its date in the common one, such as 8月15日"
    WRONG_WEEKDAY = "That date is not on that day of the week. Check both"
    PAST = "That time has passed. Give a later one, with its date"
    NEVER = "That schedule would never run. Check its day and month"
    TOO_OFTEN = "The times of a schedule must be at least a minute apart"
    TOO_MANY = "The limit of 100 schedules is reached. Remove one first"


class ScheduleError(UserError):
    def __init__(self, mistake: Mistake) -> None:
        super().__init__("too_many" if mistake is Mistake.TOO_MANY else "bad_time", f"{mistake}.")
        self.mistake = mistake
