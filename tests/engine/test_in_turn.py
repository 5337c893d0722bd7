"""One message to agents that share a directory."""

import asyncio

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from tests.engine.desk import Terminal

pytestmark = pytest.mark.anyio


async def called(chat, *agents):
    await chat.until(lambda: len(chat.calls) >= len(agents))
    await asyncio.sleep(0.1)
    assert [agent for agent, _ in chat.calls] == list(agents)


async def test_they_run_in_the_order_named_and_the_board_shows_it(chat):
    assert "ops → dev" in await chat.say("@ops @dev hold on")
    await called(chat, "ops")
    assert "等【ops】做完" in await chat.say("/status")
    await chat.release()
    await called(chat, "ops", "dev")


@pytest.mark.parametrize(("folder", "shares"), [("project/inside", True), ("project2", False)])
async def test_only_where_one_directory_holds_the_other(chat, folder, shares):
    (directory := chat.project.parent / folder).mkdir()
    chat.raw["agents"]["ops"]["cwd"] = str(directory)
    assert ("按顺序" in await chat.say("@dev @ops hold on")) == shares
    await called(chat, *(["dev"] if shares else ["dev", "ops"]))


async def test_a_stop_says_who_is_next(chat):
    await chat.say("@dev @ops hold on")
    await called(chat, "dev")
    assert "轮到【ops】" in await chat.say("停")
    await called(chat, "dev", "ops")


async def test_a_held_first_lets_the_second_go_and_then_waits_for_it(chat):
    await chat.say("@dev @ops @codex hold on")
    await called(chat, "dev")
    await chat.restart()
    await called(chat, "dev", "ops")
    await chat.say("/retry")
    await called(chat, "dev", "ops")
    await chat.release()
    await called(chat, "dev", "ops", "dev", "codex")


async def test_a_limit_of_the_first_does_not_hold_up_the_second(chat):
    async def script(host):
        if len(chat.calls) == 1:
            raise AgentError(Outcome.REJECTED, Cause.USAGE_LIMIT, retry_after=3600)

    chat.script = script
    await chat.say("@dev @ops do it")
    await called(chat, "dev", "ops")


async def test_the_first_can_give_the_second_a_task(chat):
    async def script(host):
        return await chat.call(host, "ask_agent", agent="ops", text="help") if len(chat.calls) == 1 else "done"

    chat.script = script
    await chat.say("@dev @ops do it")
    await called(chat, "dev", "ops", "ops")
    assert [text for _, text in chat.calls] == ["do it", "help", "do it"]


async def test_two_messages_in_opposite_order_both_end(chat):
    await chat.say("@dev @ops one", "@ops @dev two")
    await called(chat, "dev", "ops", "ops", "dev")


async def test_the_second_waits_for_a_terminals_turn(chat):
    terminal = await Terminal(chat).open()
    chat.raw["agents"]["ops"]["cwd"] = str(terminal.directory)
    await chat.say("@admin @ops go")
    await chat.until(lambda: terminal.entered)
    await called(chat)
    await terminal.turn("go", "done")
    await called(chat, "ops")
