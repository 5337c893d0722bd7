import pytest

from exf_weixin.agents.codex.driver import ChatStatus, chat_status, list_chats
from exf_weixin.model import Chat, Conversation
from tests.agents.codex.kit import CHAT, PINNED, around, opened_session, result, run, thread

pytestmark = pytest.mark.anyio
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")


def catalog_entry(name, default, *efforts):
    levels = [{"reasoningEffort": effort} for effort in efforts]
    return {
        "model": name,
        "isDefault": default,
        "defaultReasoningEffort": efforts[0],
        "supportedReasoningEfforts": levels,
    }


async def options(script, conversation):
    async with opened_session(script.spec) as session:
        found = await session.options(conversation)
    return {option.id: (option.value, option.choices) for option in found if option.id != "mode"}


async def test_a_title_is_the_name_or_else_the_start_of_the_first_message(script):
    threads = [thread("/a", "a", name="Garden"), thread("/b", "b", preview="two\nlines"), thread("/c", "c", preview="")]
    script.on("thread/list", result(data=threads))
    assert await list_chats(script.spec, around(script.spec)) == [
        Chat("a", "Garden", "/a", "idle"),
        Chat("b", "two lines", "/b", "idle"),
        Chat("c", "c", "/c", "idle"),
    ]


@pytest.mark.parametrize(("completed_at", "status"), [(1, "interrupted"), (None, "unfinished")])
async def test_status_loads_one_turn_and_takes_no_chat(script, completed_at, status):
    items = [{"type": "agentMessage", "text": "so far"}]
    turn = {"id": "t", "status": "interrupted", "completedAt": completed_at, "items": items}
    script.on("thread/turns/list", result(data=[turn]))
    found = await chat_status(script.spec, around(script.spec), CHAT)
    assert found == ChatStatus("plan the garden", 1, "t", status, "so far")
    assert [call["limit"] for call in script.calls("thread/turns/list") if call["itemsView"] != "notLoaded"] == [1]
    assert script.calls("thread/read") == [{"threadId": CHAT}] and not script.calls("thread/resume")


async def test_options_follow_the_choice_then_the_chat_then_codex(script):
    script.on(
        "model/list", result(data=[catalog_entry("small", False, "low"), catalog_entry("big", True, "high", "max")])
    )
    script.on("thread/read", result(thread=thread("/", model="small")))
    models = ("small", "big")
    assert await options(script, Conversation()) == {"model": ("big", models), "effort": ("high", ("high", "max"))}
    assert await options(script, PINNED) == {"model": ("small", models), "effort": ("low", ("low",))}
    chosen = PINNED._replace(options={"model": "big", "effort": "max"})
    assert await options(script, chosen) == {"model": ("big", models), "effort": ("max", ("high", "max"))}


async def test_another_provider_may_have_any_model(script):
    script.on("config/read", result(config={"model_provider": "ollama", "model": "qwen3"}))
    assert await options(script, Conversation()) == {"model": ("qwen3", ()), "effort": ("", EFFORTS)}


async def test_only_the_model_and_the_effort_can_be_chosen(script):
    await run(script.spec, conversation=PINNED._replace(options={"effort": "low", "approvalPolicy": "never"}))
    [started] = script.calls("turn/start")
    assert started["effort"] == "low" and "approvalPolicy" not in started
