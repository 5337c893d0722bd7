import time
from email.utils import formatdate

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai.server import system_proxy
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.base.keys import store_key
from exf_weixin.model import HISTORY_TURNS, Ending, Exchange
from exf_weixin.model.documents import Obstacle
from exf_weixin.phrases import about_documents, about_models, for_agents
from tests.support.fakes.completions import Provider, completion, delta, stream
from tests.support.fakes.server import DROP, Response
from tests.support.host import failure
from tests.support.marks import needs_file_modes

pytestmark = pytest.mark.anyio


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("DS_KEY", "sk-the-key\n")
    with Provider() as server:
        yield server


async def test_the_key_is_sent_and_the_turn_is_never_marked_as_started(provider):
    assert (await provider.run()).text == "fine" and provider.host.started == []
    assert (provider.request.path, provider.request.headers["Authorization"]) == (
        "/v1/chat/completions",
        "Bearer sk-the-key",
    )


@pytest.mark.parametrize(
    ("fault", "outcome", "cause"),
    [
        (Response({"error": {"message": "Incorrect key sk-th****ey"}}, 401), Outcome.NOT_STARTED, Cause.UNAUTHORIZED),
        (Response({}, 429), Outcome.NOT_STARTED, Cause.RATE_LIMITED),
        (Response({"error": "saw sk-the-key"}, 500), Outcome.NOT_STARTED, Cause.SERVER_ERROR),
        (Response({"error": {"message": "Insufficient Balance"}}, 402), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (Response({"error": {"message": "账户余额不足"}}, 403), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (Response({"error": {"code": "insufficient_quota"}}, 429), Outcome.NOT_STARTED, Cause.NO_BALANCE),
        (stream(), Outcome.NOT_STARTED, Cause.BAD_RESPONSE),
        (stream(delta("")), Outcome.NOT_STARTED, Cause.CONNECTION_LOST),
        (stream({"error": {"message": "overloaded"}}), Outcome.NOT_STARTED, Cause.SERVER_ERROR),
        (DROP, Outcome.NOT_STARTED, Cause.CONNECTION_LOST),
        (Response(b"<html>"), Outcome.NOT_STARTED, Cause.BAD_RESPONSE),
        (Response({"error": {"message": "no such model"}}, 404), Outcome.REJECTED, Cause.MODEL_GONE),
    ],
)
async def test_each_failure_has_its_row_and_none_shows_the_key(provider, fault, outcome, cause):
    provider.faults["completions"].append(fault)
    error = await failure(provider.run())
    assert (error.outcome, error.cause) == (outcome, cause) and "sk-" not in str(error)


async def test_a_key_that_is_not_set_is_named(provider):
    error = await failure(provider.run(api_key_env="OTHER_KEY"))
    assert (error.cause, error.detail) == (Cause.MISSING_KEY, "OTHER_KEY")


async def test_thoughts_are_taken_out_and_a_cut_answer_says_so(provider):
    provider.faults["completions"].append(completion("<think>hm</think>\n\nthe start", "length"))
    answer = await provider.run()
    assert (answer.text, answer.thinking, answer.ending) == ("the start", "hm", Ending.CUT_SHORT)


async def test_a_file_is_embedded_or_the_user_is_told(provider, tmp_path):
    (tmp_path / "a.txt").write_text("the notes")
    (tmp_path / "b.gif").write_bytes(b"GIF89a")
    turn = Turn("look", files=[tmp_path / "a.txt", tmp_path / "b.gif"])
    await provider.run(turn)
    assert "the notes" in provider.request.json["messages"][1]["content"]
    assert for_agents.not_given("b.gif") in provider.request.json["messages"][1]["content"]
    assert provider.host.told == [about_models.cannot_see("b.gif")]
    await provider.run(turn, vision=True)
    assert provider.request.json["messages"][1]["content"][0]["image_url"]["url"] == "data:image/gif;base64,R0lGODlh"
    assert provider.host.told == []


def test_the_system_proxy_is_for_the_internet_only(monkeypatch):
    for name, value in {
        "https_proxy": "http://proxy:1",
        "http_proxy": "socks://proxy:2",
        "no_proxy": "own.example",
    }.items():
        monkeypatch.setenv(name, value)
    assert system_proxy("https://api.example.com/v1") == "http://proxy:1"
    direct = (
        "https://127.0.0.1",
        "https://localhost",
        "https://192.168.1.5",
        "https://own.example",
        "http://a.example",
    )
    assert [system_proxy(url) for url in direct] == [None] * 5


@pytest.mark.parametrize(
    ("reply", "text", "ending"),
    [
        (stream(delta("你"), delta("好"), {"choices": [], "usage": {}}, "[DONE]"), "你好", Ending.FINISHED),
        (stream(delta(None, reasoning_content="hm"), delta("好", "stop")), "好", Ending.FINISHED),
        (stream(delta("a\u2028b\x85c"), delta("", "stop"), "[DONE]"), "a\u2028b\x85c", Ending.FINISHED),
        (stream(delta("half")), "half", Ending.BROKEN_OFF),
        (stream(delta("half"), {"error": {"message": "overloaded"}}), "half", Ending.BROKEN_OFF),
        (stream(delta("Do "), '{"choices": [{"del', delta("deploy", "stop"), "[DONE]"), "Do ", Ending.BROKEN_OFF),
        (stream(delta("half", "content_filter"), "[DONE]"), "half", Ending.BROKEN_OFF),
        (completion("half", "insufficient_system_resource"), "half", Ending.BROKEN_OFF),
        (completion("half", "tool_calls"), "half", Ending.BROKEN_OFF),
        (completion("let me see\n</think>\n\n42"), "42", Ending.FINISHED),
        (stream(delta("<thi"), delta("nk>hm</th"), delta("ink>42", "stop")), "42", Ending.FINISHED),
        (completion("It ends in `</think>`."), "It ends in `</think>`.", Ending.FINISHED),
        (completion("```\n</think>\n```"), "```\n</think>\n```", Ending.FINISHED),
        (stream(delta("好"), "ping", delta("", "stop")), "好", Ending.FINISHED),
    ],
)
async def test_what_a_reply_means(provider, reply, text, ending):
    provider.faults["completions"].append(reply)
    answer = await provider.run()
    assert (answer.text, answer.ending) == (text, ending)


async def test_a_stream_is_asked_for_unless_the_server_refuses_one(provider):
    await provider.run()
    assert provider.request.json["stream"] is True
    provider.faults["completions"].append(Response({"error": "streaming is not supported"}, 400))
    assert (await provider.run()).text == "fine" and "stream" not in provider.request.json


async def test_retry_after_in_seconds_or_as_a_date(provider):
    for given, seconds in (("120", 120), (formatdate(time.time() + 3600, usegmt=True), 3600), ("soon", 0)):
        provider.faults["completions"].append(Response({}, 429, {"Retry-After": given}))
        assert (await failure(provider.run())).retry_after == pytest.approx(seconds, rel=0.1)


async def test_a_full_context_loses_its_oldest_turns_and_keeps_the_persona(provider):
    provider.room, history = 3000, [Exchange(f"q{n}", "a" * 1000) for n in range(8)]
    answer = await provider.run(Turn("now", history=history), system_prompt="poet")
    system, *earlier, last = (message["content"] for message in provider.request.json["messages"])
    assert system.startswith("poet") and last.endswith("now")
    assert [content[:4] for content in earlier] == ["q6", "aaaa", "q7", "aaaa"]
    assert (answer.text, answer.notes) == ("fine", (about_models.TURNS_DROPPED,))
    assert (await failure(provider.run(Turn("x" * 4000, history=history)))).outcome is Outcome.REJECTED


async def test_a_document_is_known_in_the_follow_up_and_a_cut_is_told(provider, tmp_path):
    (path := tmp_path / "0123456789ab-报告.txt").write_text("开头" + "x" * 7998, encoding="utf-8")
    provider.room = 5000
    answer = await provider.run(Turn("and?", history=[Exchange("read", "done", files=(str(path),))]))
    sent = provider.request.json["messages"][1]["content"]
    assert "开头" in sent and "报告.txt" in sent and str(tmp_path) not in sent
    assert answer.notes == (about_models.did_not_fit("报告.txt", 4000),)


async def test_the_model_is_not_asked_about_a_document_that_cannot_be_read(provider, tmp_path):
    (path := tmp_path / "a.docx").write_bytes(b"PK\3\4 and no more")
    answer = await provider.run(Turn("sum up", files=[path]))
    assert provider.request is None and about_documents.cannot_read("a.docx", Obstacle.DAMAGED) in answer.notes


@needs_file_modes
async def test_a_stored_key_wins_and_a_base_url_keeps_its_query(provider):
    (home := Home.locate()).create()
    store_key(home, "ds", "sk-stored")
    await provider.run(base_url=f"{provider.url}/v1?api-version=7")
    request = provider.request
    assert (request.path, request.query) == ("/v1/chat/completions", {"api-version": "7"})
    assert request.headers["Authorization"] == "Bearer sk-stored" and home.keys.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("data", [b"GIF89a", bytes(range(256)) * 9], ids=["picture", "no document"])
async def test_the_model_is_not_asked_about_a_file_that_it_cannot_take(provider, tmp_path, data):
    (path := tmp_path / "a.bin").write_bytes(data)
    for turn in (Turn("sum up", files=[path]), Turn("sum up", lost_files=["a.bin"])):
        cause, result = (await provider.run(turn)).notes
        assert provider.request is None and "a.bin" in cause and result == about_models.NOT_ASKED


async def test_a_picture_is_there_for_the_follow_up_or_the_user_is_told(provider, tmp_path):
    (path := tmp_path / "a.gif").write_bytes(b"GIF89a")
    turn, told = Turn("and?", history=[Exchange("look", "seen", files=(str(path),))]), about_models.not_given_again
    assert (await provider.run(turn, vision=True)).notes == () and "image_url" in str(provider.request.json)
    provider.faults["completions"].append(Response({"error": "unknown variant `image_url`"}, 400))
    assert (await provider.run(turn, vision=True)).notes == (told(["a.gif"]),)
    assert provider.request.json["messages"][1]["content"] == for_agents.not_given("a.gif") + "\n\nlook"
    path.unlink()
    assert (await provider.run(turn, vision=True)).notes == (told(["a.gif"]),)


async def test_a_document_that_leaves_with_its_turn_is_named(provider, tmp_path):
    (path := tmp_path / "a.txt").write_text("the notes")
    provider.room = 1000
    answer = await provider.run(Turn("and?", history=[Exchange("read", "x" * 2000, files=(str(path),))]))
    assert answer.notes == (about_models.TURNS_DROPPED, about_models.not_given_again(["a.txt"]))


def test_a_long_message_stays_whole_and_a_document_ages_out_aloud(bridge, wechat, provider):
    bridge.add_agent("m", kind="openai", baseUrl=f"{provider.url}/v1", model="m")
    bridge.start()
    wechat.say_file("合同.txt", b"the rent")
    bridge.exchange("@m " + "文" * 8000 + "落款")
    for number in range(HISTORY_TURNS):
        assert bridge.exchange(f"q{number}").endswith("fine")
    assert all(part in provider.request.json["messages"][1]["content"] for part in ("the rent", "落款"))
    assert about_models.aged_out(["合同.txt"]) in bridge.exchange("and the rent?")
    assert for_agents.not_given("合同.txt") in provider.request.json["messages"][-1]["content"]
    assert bridge.exchange("thanks").endswith("fine")
