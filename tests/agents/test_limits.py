"""When a usage limit ends, from what each agent says."""

import json
import time
from datetime import datetime

import pytest

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.agents.acp.failures import failure
from exf_weixin.agents.acp.sdk import RequestError
from exf_weixin.agents.codex.limits import end_named_in, end_of_spent
from exf_weixin.base.errors import Cause, Outcome


@pytest.mark.parametrize(
    ("kind", "words", "status", "ends_in", "cause", "wait"),
    [
        ("rate_limit", "429", "rejected", 7200, Cause.USAGE_LIMIT, 7200),
        ("rate_limit", "429", "rejected", -60, Cause.USAGE_LIMIT, 0),
        ("rate_limit", "429", "allowed", 7200, Cause.RATE_LIMITED, 0),
        ("rate_limit", "You've hit your 5-hour limit", "allowed", 7200, Cause.USAGE_LIMIT, 0),
        ("overloaded", "529", "rejected", 7200, Cause.SERVER_ERROR, 0),
    ],
)
def test_claudes_error_is_read_with_its_earlier_update(kind, words, status, ends_in, cause, wait):
    limit = {"status": status, "resetsAt": time.time() + ends_in}
    error = failure(RequestError(-32603, words, {"errorKind": kind}), Outcome.REJECTED, Cause.TURN_FAILED, str, limit)
    assert (error.cause, error.retry_after) == (cause, pytest.approx(wait, rel=0.01))


@pytest.mark.parametrize(
    ("words", "end"),
    [
        ("or try again at 2:05 PM.", datetime(2027, 1, 2, 14, 5, 59)),
        ("Try again at 12:30 PM.", datetime(2027, 1, 2, 12, 30, 59)),
        ("Try again at Jan 3rd, 2027 12:10 AM.", datetime(2027, 1, 3, 0, 10, 59)),
        ("Try again at Feb 30th, 2027 1:10 AM.", None),
        ("Try again later.", None),
    ],
)
def test_codex_names_the_end_in_local_time(words, end):
    assert end_named_in(words, datetime(2027, 1, 2, 9).timestamp()) == (end.timestamp() if end else 0)


def test_only_a_spent_window_counts():
    assert end_of_spent([{"usedPercent": 100, "resetsAt": 5}, {"usedPercent": 40, "resetsAt": 9}]) == 5


def test_a_terminal_continues_unless_its_settings_say_no(tmp_path):
    home = ClaudeHome({"CLAUDE_CONFIG_DIR": str(tmp_path)})
    assert home.continues_after_a_limit(str(tmp_path))
    (tmp_path / "settings.json").write_text(json.dumps({"autoContinueAtUsageLimit": False}))
    assert not home.continues_after_a_limit(str(tmp_path))
