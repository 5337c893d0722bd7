"""A model's rounds of tool calls, on each provider's wire."""

import json
from datetime import datetime

import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import MOST_TOOL_CALLS, Ending, Exchange
from exf_weixin.phrases import about_models, for_models
from tests.support.fakes.completions import Provider, RecordingToolbox, calling, completion, delta, piece, stream
from tests.support.fakes.server import DROP, Response
from tests.support.host import failure

pytestmark = pytest.mark.anyio

A, B = '{"text": "房租"}', '{"text": "水费"}'


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("DS_KEY", "sk-the-key")
    with Provider() as server:
        yield server


@pytest.fixture
def toolbox():
    return RecordingToolbox()


def replies(provider, *responses):
    left = list(responses)
    provider.answer = lambda body: left.pop(0) if left else completion("fine")


def refusal(words, status=400):
    return Response({"error": {"message": words}}, status)


def as_history(answer):
    return [Exchange("hi", answer.text, answer.steps, answer.thinking)]


@pytest.mark.parametrize(
    "reply",
    [
        calling(piece(A[:5], index=0), piece(B, id="b", index=1), piece(A[5:], None, "", index=0)),
        calling(piece(A, id="remind:0", index=0), piece(B, id="remind:0", index=1)),
        calling(piece(A, id="", index=0), piece(B, id="", index=0), finish_reason="stop"),
        calling(piece("", id="a"), piece(A, "", ""), piece("", id="b"), piece(B, "", ""), finish_reason=None),
        calling(piece(A[:5], index=0), piece(A[5:], index=0), piece("", index=0), piece(B, id="b", index=1)),
        Response({"choices": [{"message": {"tool_calls": [piece(json.loads(A)), None, piece(B)]}}]}),
    ],
    ids=["interleaved", "one id", "one index", "no index", "repeated name", "no stream"],
)
async def test_calls_are_joined_and_each_gets_its_own_result(provider, toolbox, reply):
    replies(provider, reply)
    answer = await provider.run(toolbox=toolbox)
    assert toolbox.made == {0: ("remind", A), 1: ("remind", B)} and (answer.text, answer.notes) == ("fine", ())
    *_, asked, first, second = provider.request.json["messages"]
    ids = [call["id"] for call in asked["tool_calls"]]
    assert ids == [first["tool_call_id"], second["tool_call_id"]] and all(ids) and len(set(ids)) == 2


async def test_a_call_that_is_no_json_is_answered_and_goes_back_in_a_form_that_servers_take(provider, toolbox):
    replies(provider, calling(piece('{"text', "提醒.set")))
    await provider.run(toolbox=toolbox)
    assert toolbox.made == {0: ("提醒.set", '{"text')}
    assert provider.request.json["messages"][-2]["tool_calls"][0]["function"] == {"name": "___set", "arguments": "{}"}


async def test_half_a_call_is_never_made(provider, toolbox):
    replies(provider, stream(delta("我来设置", tool_calls=[piece(A)])), calling(piece(A), finish_reason="length"))
    error = await failure(provider.run(toolbox=toolbox))
    assert (error.outcome, error.cause) == (Outcome.NOT_STARTED, Cause.CONNECTION_LOST)
    answer = await provider.run(toolbox=toolbox)
    assert (answer.ending, answer.notes, toolbox.kept) == (Ending.CUT_SHORT, (about_models.CALL_NOT_MADE,), [])


async def test_a_retry_goes_on_from_the_rounds_that_were_kept(provider, toolbox):
    replies(provider, calling(piece(A), piece(B, id="b")), DROP, calling(piece("{}")))
    await failure(provider.run(toolbox=toolbox))
    await provider.run(toolbox=toolbox)
    assert provider.bodies[2]["messages"][2:] == provider.bodies[1]["messages"][2:]
    assert [arguments for _, arguments in toolbox.made.values()] == [A, B, "{}"]


@pytest.mark.parametrize("obeys", [True, False])
async def test_a_model_that_calls_for_ever_is_ended(provider, toolbox, obeys):
    provider.answer = lambda body: completion("so far") if obeys and "tools" not in body else calling(piece())
    answer = await provider.run(toolbox=toolbox)
    assert len(provider.bodies) == MOST_TOOL_CALLS + 2 and answer.notes == (about_models.TOO_MANY_CALLS,)
    assert answer.text == ("so far" if obeys else about_models.NO_LAST_WORDS)


async def test_words_beside_a_call_reach_the_user_and_go_back_once(provider, toolbox):
    replies(provider, calling(piece(), content="<think>hm</think>一共 42 元"))
    answer = await provider.run(toolbox=toolbox)
    assert answer.text == "一共 42 元\n\nfine"
    await provider.run(Turn("and?", history=as_history(answer)), RecordingToolbox())
    said = [message["content"] for message in provider.request.json["messages"][2:-1]]
    assert said == ["<think>hm</think>一共 42 元", "done", "fine"]


@pytest.mark.parametrize(
    ("name", "of_answers"),
    [("deepseek", ["", "last"]), ("kimi", ["", "last"]), ("zhipu", []), ("qwen", []), (None, [])],
)
async def test_thoughts_go_back_whole_where_they_are_wanted(provider, toolbox, name, of_answers):
    long = "想" * 20_000
    replies(provider, calling(piece(), thought=long), stream(delta("ok", "stop", reasoning_content="last")))
    answer = await provider.run(toolbox=toolbox, provider=name)
    assert provider.request.json["messages"][-2]["reasoning_content"] == long
    old = Exchange("q", "a", ({"name": "read", "result": "of another kind of agent"},))
    await provider.run(Turn("and?", history=[old, *as_history(answer)]), RecordingToolbox(), provider=name)
    thoughts = [each["reasoning_content"] for each in provider.request.json["messages"] if "reasoning_content" in each]
    assert thoughts == [*of_answers[:1], long, *of_answers[1:]] and "another kind" not in str(provider.request.json)


@pytest.mark.parametrize("wants", [True, False])
async def test_a_gateway_that_demands_or_forbids_thoughts_is_obeyed(provider, toolbox, wants):
    def answer(body):
        have = ["reasoning_content" in each for each in body["messages"] if each["role"] == "assistant"]
        if wants and not all(have):
            return refusal("The reasoning_content in the thinking mode must be passed back to the API")
        if not wants and any(have):
            return refusal("property 'reasoning_content' is unsupported")
        return completion("fine") if body["messages"][-1]["role"] == "tool" else calling(piece(), thought="hm")

    provider.answer = answer
    answer = await provider.run(Turn("now", history=[Exchange("q", "a")]), toolbox)
    assert (answer.text, answer.notes, len(toolbox.made), len(provider.bodies)) == ("fine", (), 1, 3)


@pytest.mark.parametrize(
    "reply",
    [
        refusal("m does not support tools"),
        refusal("No endpoints found that support tool use", 404),
        refusal("tools param requires --jinja flag", 500),
        refusal("Function call is not supported"),
        refusal("Bad Request"),
    ],
)
async def test_a_model_without_tools_is_told_so_and_is_not_offered_them_again(provider, toolbox, reply):
    provider.answer = lambda body: reply if "tools" in body else completion("fine")
    turn = Turn("now", history=[Exchange("earlier", "a")])
    answer = await provider.run(turn, toolbox)
    system, earlier, *_ = (message["content"] for message in provider.request.json["messages"])
    assert (answer.notes, system, earlier) == ((), for_models.system_prompt("", with_tools=False), "earlier")
    provider.bodies.clear()
    assert (await provider.run(turn, toolbox)).text == "fine" and len(provider.bodies) == 1


async def test_results_go_as_text_to_a_server_that_refuses_tool_messages(provider):
    replies(provider, calling(piece()), refusal("unknown role: tool"))
    await provider.run(toolbox=RecordingToolbox("IT IS SET"))
    _, last = provider.request.json["messages"]
    assert "IT IS SET" in last["content"] and last["content"].endswith("hi")
    await provider.run(toolbox=RecordingToolbox())
    assert "tools" in provider.request.json


async def test_a_plain_answer_takes_one_call_and_only_the_last_message_changes(provider):
    history = [Exchange("q", "a")]
    await provider.run(Turn("one", history=history), RecordingToolbox(notes="NOTE 1"))
    await provider.run(Turn("two", history=[*history, Exchange("one", "fine")]), RecordingToolbox(notes="NOTE 2"))
    first, second = provider.bodies
    assert first["tools"] == second["tools"] and first["messages"][:-1] == second["messages"][:3]
    last = second["messages"][-1]["content"]
    assert str(datetime.now().year) in last and "NOTE 2" in last and last.endswith("two")
    assert "2027-01-03 星期日 08:05" in for_models.now(datetime(2027, 1, 3, 8, 5))


async def test_a_full_context_loses_long_results_before_it_loses_turns(provider):
    provider.room = 5000
    replies(provider, calling(piece()))
    answer = await provider.run(toolbox=RecordingToolbox("页" * 16_000))
    assert (
        answer.notes == (about_models.RESULTS_CUT,) and "页" * 4000 in provider.request.json["messages"][-1]["content"]
    )
    later = await provider.run(Turn("and?", history=as_history(answer)), RecordingToolbox())
    assert later.notes == (about_models.RESULTS_CUT,)
    assert [each["role"] for each in provider.request.json["messages"]] == ["system", "user", "assistant", "user"]


async def test_ollama_gets_calls_in_its_own_shape(provider, toolbox):
    def answer(body):
        calls = [{"function": {"name": "remind", "arguments": json.loads(each)}} for each in (A, B)]
        is_last = body["messages"][-1]["role"] == "tool"
        message = {"content": "fine"} if is_last else {"thinking": "hm", "tool_calls": calls}
        return Response({"message": message, "done": True, "done_reason": "stop"})

    provider.answer = answer
    provider.faults["show"].extend([Response({})] * 2)
    provider.faults["ps"].extend([Response({})] * 2)
    assert (await provider.run(toolbox=toolbox, provider="ollama")).text == "fine"
    *_, asked, _, result = provider.request.json["messages"]
    assert [call["function"]["arguments"] for call in asked["tool_calls"]] == [json.loads(A), json.loads(B)]
    assert (asked["thinking"], result["tool_name"], provider.request.path) == ("hm", "remind", "/api/chat")


def test_a_restart_keeps_the_steps_the_thoughts_and_the_count_of_tokens(bridge, provider):
    usage = {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 200, "prompt_cache_hit_tokens": 640}}
    said = stream(delta("ok", "stop", reasoning_content="想" * 9000), usage, "[DONE]")
    replies(provider, calling(piece(name="list_schedules")), said, said)
    bridge.env["DEEPSEEK_API_KEY"] = "sk-stand-in"
    bridge.add_agent("m", kind="openai", provider="deepseek", baseUrl=f"{provider.url}/v1", model="m")
    bridge.start()
    assert "还没有用过" in bridge.exchange("/usage m") and "ok" in bridge.exchange("@m hi")
    bridge.stop()
    bridge.start()
    bridge.exchange("@m again")
    *_, result, answer, _ = provider.request.json["messages"]
    assert result["role"] == "tool" and answer["reasoning_content"] == "想" * 9000
    used = "2,400 个 token，输入 2,000（其中 1,280 命中缓存），输出 400，另有 1 次"
    assert f"本月：{used}" in bridge.exchange("/usage")


def test_an_empty_balance_keeps_its_message_and_names_where_to_top_up(bridge, provider):
    replies(provider, *[refusal("Insufficient Balance", 402)] * 2)
    bridge.env["DEEPSEEK_API_KEY"] = "sk-stand-in"
    bridge.configure(pendingMaxAttempts=1)
    bridge.add_agent("m", kind="openai", provider="deepseek", baseUrl=f"{provider.url}/v1", model="m")
    bridge.start()
    notice = bridge.exchange("@m hi")
    assert "https://platform.deepseek.com/top_up\n" in notice and "```" not in notice
    bridge.reads("fine")
