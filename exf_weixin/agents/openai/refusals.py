"""What a model's server means by an error or a finish reason. No I/O."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from exf_weixin.base.errors import AgentError, Cause, Outcome

IN_A_STREAM = 200  # the status of an error that comes in place of a chunk
_INVALID = (400, 422)
_PASSING_CLIENT_ERRORS = (408, 409, 425)
_FINAL = (Cause.FILTERED, Cause.MODEL_GONE, Cause.TOO_LONG, Cause.REFUSED)


class Objection(Enum):
    """The part of a request without which the server might take it."""

    LENGTH = auto()
    PICTURES = auto()
    USAGE = auto()
    STREAM = auto()
    PATH = auto()
    TOOLS = auto()
    THOUGHTS = auto()
    NO_THOUGHTS = auto()  # it wants back those that were left out


class Complaint(NamedTuple):
    status: int
    code: str = ""
    words: str = ""  # unredacted, so only for matching


class Sign(NamedTuple):
    """A complaint shows it if it has one of the codes or the words. A sign with neither goes by the status alone."""

    cause: Cause
    words: str = ""  # a pattern, also tried on the code
    codes: tuple[str, ...] = ()
    statuses: Sequence[int] = ()  # empty: any
    objection: Objection | None = None

    def shows_in(self, complaint: Complaint) -> bool:
        if self.statuses and complaint.status not in self.statuses:
            return False
        if complaint.code in self.codes or not (self.words or self.codes):
            return True
        return bool(self.words and re.search(self.words, f"{complaint.code} {complaint.words}".strip(), re.IGNORECASE))


class Failure(AgentError):
    """A retry makes no tool call twice, so whatever can pass is tried again."""

    def __init__(self, cause: Cause, detail: str, objection: Objection | None = None, retry_after: float = 0) -> None:
        outcome = Outcome.REJECTED if cause in _FINAL else Outcome.NOT_STARTED
        super().__init__(outcome, cause, detail, retry_after=retry_after)
        self.objection = Objection.LENGTH if cause is Cause.TOO_LONG else objection


# These mean the same wherever they come from, so they also hold behind a gateway. The numbers are Zhipu's.
_UNMISTAKABLE = (
    Sign(Cause.UNAUTHORIZED, statuses=(401,)),
    Sign(
        Cause.FILTERED,
        r"content exists risk|data.?inspection.?failed|content.?(filter|policy|moderation)|considered high risk"
        r"|inappropriate content|不安全或敏感|敏感(内容|词|信息)|内容(违规|审核)",
        ("1301",),
    ),
    Sign(Cause.FREE_QUOTA_SPENT, r"FreeTierOnly|free (tier|allocated quota)[^.]* (exhausted|exceeded)"),
    Sign(Cause.NO_BALANCE, r"arrearage|exceeded_current_quota_error", ("1113",)),
    Sign(Cause.RATE_LIMITED, r"^throttling|allocated quota exceeded|#token-limit", ("1302", "1303", "1305")),
    Sign(Cause.SERVER_ERROR, "engine_overloaded"),
    Sign(
        Cause.TOO_LONG,
        r"context.(size|length|window)|maximum context|(?<!took )(?<!taking )too long|too many tokens"
        r"|range of input length|exceeded model token limit",
        ("1261",),
        (IN_A_STREAM, *_INVALID, 403, 413, *range(500, 600)),
    ),
    Sign(
        Cause.MODEL_GONE,
        r"model.?not.?(found|exist)|(no such|unknown|invalid|not found the) model|model\.AccessDenied"
        r"|模型不存在|模型.{0,40}下线"
        r"|\bmodel\b.{0,100}(not found|not exist|deprecated|decommissioned|retired|discontinued|no longer)",
        ("1211",),
        (IN_A_STREAM, *_INVALID, 403, 404, 410, 503),
    ),
)
_GUESSES = (
    Sign(Cause.NO_BALANCE, statuses=(402,)),
    Sign(Cause.RATE_LIMITED, r"rate.?limit", statuses=(IN_A_STREAM, 429)),
    Sign(
        Cause.NO_BALANCE,
        r"\bbalance|_balance|insufficient_quota|current.quota|billing|recharge|余额|欠费|充值",
        statuses=(IN_A_STREAM, 400, 403, 429),
    ),
    Sign(Cause.TOO_LONG, statuses=(413,)),
    Sign(
        Cause.REFUSED,
        r"reasoning_content.{0,60}(passed back|missing|required)|missing.{0,20}reasoning_content",
        statuses=_INVALID,
        objection=Objection.NO_THOUGHTS,
    ),
    Sign(Cause.REFUSED, "reasoning_content", statuses=_INVALID, objection=Objection.THOUGHTS),
    Sign(Cause.REFUSED, r"\btool|function.?call|工具|函数调用", (), (*_INVALID, 404), Objection.TOOLS),
    Sign(Cause.REFUSED, r"support tool|tools param requires", objection=Objection.TOOLS),  # also as a server's error
    Sign(Cause.REFUSED, r"image|vision\b|multi.?modal|图片", statuses=_INVALID, objection=Objection.PICTURES),
    Sign(Cause.REFUSED, "stream_options|include_usage|extra.(inputs|fields)", (), _INVALID, Objection.USAGE),
    Sign(Cause.REFUSED, r"\bstream", statuses=_INVALID, objection=Objection.STREAM),
    Sign(  # each server words a full context in its own way, and some give no reason at all
        Cause.REFUSED,
        r"context|tokens|length|\blong|\blarge|\bbig\b|exceed|\blimit|\bsize|超[出过长限]|[过太][长大]|长度|上限|上下文"
        r"|^\W*(400|invalid_request_error)?\W*(bad request)?\W*$",
        statuses=_INVALID,
        objection=Objection.LENGTH,
    ),
    Sign(Cause.UNAUTHORIZED, statuses=(403,)),
    Sign(Cause.RATE_LIMITED, statuses=(429,)),
    Sign(Cause.REFUSED, statuses=(404, 405), objection=Objection.PATH),
)

# Why a model stopped early, by its finish reason.
STOPPED_BY = {
    "content_filter": Cause.FILTERED,
    "sensitive": Cause.FILTERED,
    "model_context_window_exceeded": Cause.TOO_LONG,
    "insufficient_system_resource": Cause.SERVER_ERROR,
    "network_error": Cause.SERVER_ERROR,
    "error": Cause.SERVER_ERROR,
}


def complaint_in(status: int, body: object, text: str = "") -> Complaint:
    """`text` is the body as it came, for a server whose errors have no usual shape."""
    error = (body.get("error") or body) if isinstance(body, dict) else None
    if isinstance(error, str):
        return Complaint(status, words=error[:2000])
    if not isinstance(error, dict) or not error.keys() & {"code", "type", "message"}:
        return Complaint(status, words=text[:2000])
    code, kind = str(error.get("code") or ""), str(error.get("type") or "")
    if status == IN_A_STREAM and re.fullmatch(r"[45]\d\d", code):  # gateways pass the status on like this
        status = int(code)
    words = f"{kind if code and kind != code else ''} {error.get('message') or ''}"
    return Complaint(status, code or kind, words.strip()[:2000])


def failure_of(complaint: Complaint, own_signs: Sequence[Sign], detail: str, retry_after: float = 0) -> Failure:
    for sign in (*_UNMISTAKABLE, *own_signs, *_GUESSES):
        if sign.shows_in(complaint):
            return Failure(sign.cause, detail, sign.objection, retry_after)
    status = complaint.status
    passes = status in (IN_A_STREAM, *_PASSING_CLIENT_ERRORS) or status >= 500
    return Failure(Cause.SERVER_ERROR if passes else Cause.REFUSED, detail, None, retry_after)
