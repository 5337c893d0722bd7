"""Starting the owner's current agent while they type. Here a start lasts until the chat is released."""

import pytest

from exf_weixin.agents.acp.kind import AcpSpec
from tests.engine.chat import GUEST

pytestmark = pytest.mark.anyio


@pytest.fixture
def ready(chat):
    chat.engine.sessions.gets_ready = True
    return lambda: [session.spec.id for session in chat.sessions if not session.closed]


async def test_the_message_goes_to_the_agent_that_was_started_for_it(chat, ready):
    await chat.say("/use dev")
    assert (ready(), chat.calls) == (["dev"], [])
    assert await chat.say("hi") == "echo: hi" and len(chat.sessions) == 1


async def test_nothing_is_started_for_a_guest_or_for_an_agent_with_no_process(chat, ready):
    await chat.say("/use dev", "/new", contact=GUEST)
    await chat.say("/use 项项")
    assert ready() == []


async def test_of_a_burst_of_starts_only_the_last_stays(chat, ready):
    await chat.say("/use dev", "/new", "/new")
    for _ in range(3):
        await chat.say("/new")
    assert ready() == ["dev"]


async def test_settings_that_change_during_the_start_hold_for_the_prompt(chat, ready):
    await chat.say("/use dev")
    chat.raw["agents"]["dev"]["command"] = ["mended"]
    await chat.say("hi")
    assert [(session.spec.command, session.closed) for session in chat.sessions] == [
        (("dev",), True),
        (("mended",), False),
    ]


async def test_no_session_is_ended_to_make_room_for_it(chat, ready):
    chat.raw["maxSessions"] = 1
    await chat.say("@dev hi")
    await chat.say("/use ops")
    assert ready() == ["dev"]


@pytest.mark.parametrize(
    ("command", "downloads"),
    [
        (("npx", "-y", "agent"), True),
        (("cmd", "/c", "npx.cmd", "agent"), True),
        (("sh", "-c", "pnpm dlx agent"), True),
        (("/usr/lib/npm/bin/agent", "--acp"), False),
    ],
)
async def test_what_may_download_is_known_wherever_it_stands_in_the_command(command, downloads):
    assert AcpSpec("dev", command=command).needs_download is downloads


async def test_on_a_host_a_preset_is_started_ahead_only_as_it_is_installed():
    assert AcpSpec("dev", preset="claude", host="box").as_installed.commands_to_try == [("claude-agent-acp",)]
    assert AcpSpec("dev", command=("npx", "agent"), host="box").as_installed is None
