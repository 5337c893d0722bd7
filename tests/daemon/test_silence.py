"""The doorbell, the morning and a patient restart, with real processes."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest

from tests.support.bridge import settle, until
from tests.support.fakes.server import FakeServer, Response
from tests.support.kit import script

pytestmark = pytest.mark.slow


class Bell(FakeServer):
    def __init__(self):
        super().__init__()
        self.rings, self.status = [], 200

    @property
    def secret_url(self):
        return self.url.replace("http", "json") + "/TOPSECRET"

    def route(self, request):
        self.rings.append(json.loads(request.body)["message"])
        return Response({}, status=self.status)


@pytest.fixture
def bell():
    with Bell() as server:
        yield server


def test_the_doorbell_is_set_and_tried_and_an_unknown_url_is_refused(bridge, bell):
    assert bridge.refused("notify", "test")["code"] == "no_notify_url"
    for bad in ("nosuch://TOPSECRET", ""):
        refusal = bridge.run("notify", "set", "--json", stdin=bad)
        assert "bad_notify_url" in refusal.stdout and "TOPSECRET" not in refusal.stdout + refusal.stderr
    bridge.cli("notify", "set", stdin=f" '{bell.secret_url}'\n")
    assert bell.rings == [] and bridge.cli("notify", "test") == {"rung": True} and len(bell.rings) == 1


def test_a_failing_bell_shows_in_status_without_its_url_and_is_tried_again(bridge, wechat, bell):
    bell.status = 500
    bridge.configure(notifyUrl=bell.secret_url)
    bridge.start()
    bridge.exchange("/agents")
    wechat.close_window()
    bridge.cli("send", "--text", "SALARIES")
    until(lambda: "doorbell" in str(bridge.cli("status")["lastError"]), "the failure")
    shown, bell.status = str(bridge.cli("status")), 200
    until(lambda: "doorbell" not in str(bridge.cli("status")["lastError"]), "the next try", 30)
    assert "TOPSECRET" not in shown + (bridge.home / "daemon.log").read_text("utf-8")
    assert "1 条" in bell.rings[-1] and "SALARIES" not in str(bell.rings)


def test_only_a_first_or_a_far_schedule_names_the_doorbell(bridge):
    def ahead(hours):
        return f"{datetime.now() + timedelta(hours=hours):%Y-%m-%dT%H:%M}"

    bridge.start()
    first, second, far = (bridge.exchange(f"/at {ahead(hours)} 提醒我喝水") for hours in (2, 3, 30))
    assert ["门铃" in each for each in (first, second, far)] == [True, False, True]
    assert ["前一天" in each for each in (first, second, far)] == [False, False, True]
    near, far = (bridge.cli("schedule", "add", "--at", ahead(hours), "--text", "提醒我")["note"] for hours in (4, 40))
    assert near == "" and "day before" in far and "notify set" in far


def test_the_morning_brings_the_board_then_questions_then_answers(bridge, wechat, exflower):
    bridge.add_acp_agent()
    bridge.configure(bubbleChars=500)
    bridge.start()
    bridge.exchange("/agents")
    wechat.close_window()
    for number in range(6):
        bridge.cli("send", "--text", f"note-{number} " + "字" * 1400)
    bridge.cli("inject", "--text", "@dev [[permission migrate]]")
    until(lambda: bridge.cli("status")["questions"], "the request")
    wechat.say("/more")
    until(lambda: len(wechat.bubbles) == 10, "a budget", 30)
    board, request, note = (bubble.text for bubble in wechat.bubbles[1:4])
    assert "【dev】" in board and "migrate" in request and request != board and note.startswith("note-0")
    wechat.say("/more")
    until(lambda: len(wechat.bubbles) > 10, "the next page")
    assert "字" in wechat.bubbles[10].text


def test_the_bubble_of_a_long_answer_starts_with_the_last_message(bridge, wechat):
    call = 'update(session, "tool_call", toolCallId="1", title="ls")'
    script(bridge, f'speak(session, "looking " * 3000); {call}; speak(session, "VERDICT")')
    bridge.start()
    assert "looking" not in (shown := bridge.exchange("@dev go")) and "VERDICT" in shown


def test_a_restart_waits_for_the_turn_and_says_that_it_waits_for_an_answer(bridge, wechat):
    bridge.add_acp_agent()
    bridge.start()
    bridge.exchange("@dev [[permission migrate]]")
    pid = bridge.cli("status")["daemon"]["pid"]
    restarting = bridge.spawn("restart", "--when-idle", "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert "#1" in str([restarting.stderr.readline() for _ in range(2)])
    settle()
    assert bridge.cli("status")["daemon"]["pid"] == pid
    wechat.say("同意 1")
    assert json.loads(restarting.communicate(timeout=30)[0])["pid"] != pid
    bridge.reads("outcome: opt-yes")
    assert bridge.cli("pending")["pending"] == []
