import json

import pytest

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.exflower.client import server_url
from exf_weixin.agents.exflower.driver import BODY_BYTES, open_session, request_body
from exf_weixin.agents.exflower.kind import ExFlowerSpec
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import Exchange
from tests.support.fakes.server import DROP, Response
from tests.support.host import RecordingHost, failure

pytestmark = pytest.mark.anyio


def run(exflower, turn=Turn("hi"), host=None):  # noqa: B008
    spec = ExFlowerSpec("xiang", base_url=exflower.url, api_key="the-key")
    return open_session(spec, Surroundings()).run(turn, host or RecordingHost())


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        *((Response({"error": "no: the-key"}, status), Outcome.NOT_STARTED) for status in (401, 403, 429)),
        *((Response({"message": "the-key"}, status), Outcome.REJECTED) for status in (400, 404, 413)),
        (Response(b"", 500), Outcome.UNCERTAIN),
        (Response({"success": False, "taskId": "t"}), Outcome.UNCERTAIN),
        (Response({"success": True, "taskId": {"a": 1}}), Outcome.UNCERTAIN),
        (Response(b"<html>"), Outcome.UNCERTAIN),
        (DROP, Outcome.UNCERTAIN),
    ],
)
async def test_how_far_a_failed_send_got(exflower, fault, outcome):
    exflower.faults["send"].append(fault)
    error = await failure(run(exflower))
    assert error.outcome is outcome and "the-key" not in str(error)


async def test_no_connection_is_certainly_not_started(exflower):
    exflower.stop()
    error = await failure(run(exflower))
    assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.UNREACHABLE)


@pytest.mark.parametrize("fault", [Response(b"<html>"), Response({"message": "text"}), Response(b"", 404), DROP])
async def test_a_result_that_cannot_be_read_comes_after_the_task_id_is_stored(exflower, fault):
    exflower.faults["task-0"].append(fault)
    assert (await failure(run(exflower, host=(host := RecordingHost())))).outcome is Outcome.UNREADABLE
    assert (await run(exflower, Turn("hi", task_id=host.task_ids[0]))).text == "echo: hi" and len(exflower.tasks) == 1


async def test_a_forgotten_task_does_not_hold_its_lane_for_ever(exflower, monkeypatch):
    monkeypatch.setattr("exf_weixin.agents.exflower.client.LONGEST_TASK_SECONDS", 0.05)
    assert (await failure(run(exflower, Turn("hi", task_id="forgotten")))).outcome is Outcome.UNREADABLE


async def test_steps_and_thinking_come_back_with_the_history(exflower):
    steps = json.dumps([{"name": "read", "result": "x" * 5000}])
    exflower.faults["task-0"].append(Response({"message": {"content": "ok", "steps_json": steps, "thinking": "hm"}}))
    answer = await run(exflower)
    await run(exflower, Turn("next", history=[Exchange("hi", answer.text, answer.steps, answer.thinking)]))
    said = {"role": "assistant", "content": "ok", "steps": [{"name": "read", "result": "x" * 3000}], "thinking": "hm"}
    assert exflower.tasks[1].history == [{"role": "user", "content": "hi"}, said]


async def test_the_oldest_turns_give_way_to_the_body_limit_and_that_is_said(exflower):
    history = [Exchange(f"{n}" + "问" * 5000, "答" * 5000) for n in range(10)]
    body, _ = request_body("a", "now", history)
    assert len(body) <= BODY_BYTES and [each["content"][0] for each in json.loads(body)["history"][::2]] == list("789")
    assert (await run(exflower, Turn("now", history=history))).notes
    assert not (await run(exflower, Turn("now", history=history[:1]))).notes


def test_where_the_server_is_looked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("EXFLOWER_URL", "http://from-env/")
    assert (server_url("http://configured"), server_url(None)) == ("http://configured", "http://from-env")
    monkeypatch.delenv("EXFLOWER_URL")
    assert server_url(None) == "http://127.0.0.1:4000"
    (tmp_path / ".exflower").mkdir()
    (tmp_path / ".exflower" / ".server-port").write_text("4567\r\n")
    assert server_url(None) == "http://127.0.0.1:4567"
