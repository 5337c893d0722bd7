"""Takes a chat for one turn: a new one, a stored one, or one that is open in Codex's terminal UI."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.codex.chats import loaded_chats
from exf_weixin.agents.codex.connection import Connection, Refusal, own_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.codex.policy import tightened
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Conversation, Json


class OpenChat(NamedTuple):
    server: Connection
    id: str
    new: bool
    settings: Json  # to apply with the turn


def busy() -> AgentError:
    return AgentError(Outcome.NOT_STARTED, Cause.WRITER_BUSY)


@asynccontextmanager
async def open_chat(
    spec: CodexSpec, around: Surroundings, conversation: Conversation, fresh: Json
) -> AsyncIterator[OpenChat]:
    """The chat is ours until the block ends. `fresh` has the settings for a new one."""
    cwd = conversation.cwd or spec.cwd or str(Path.home())
    async with AsyncExitStack() as stack:
        own = await stack.enter_async_context(own_server(spec, around, cwd))
        config = await _read_config(own)
        found = await _find(own, conversation, stack)
        if found is None:
            await _require_login(own)
            started = await _start(own, **fresh)
            yield OpenChat(own, started["thread"]["id"], new=True, settings={})
            return

        server, chat = found
        if chat["thread"]["status"]["type"] == "active":
            raise busy()
        if Path(chat["cwd"]).resolve() == Path(cwd).resolve():
            configured = await _configured(own, config)
        else:
            async with own_server(spec, around, chat["cwd"]) as there:
                configured = await _configured(there, await _read_config(there))
        if server.shared:
            await own.aclose()
        elif chat["modelProvider"] == configured["modelProvider"]:
            await _require_login(own)
        yield OpenChat(server, chat["thread"]["id"], new=False, settings=tightened(chat, configured))


async def _find(own: Connection, conversation: Conversation, stack: AsyncExitStack) -> tuple[Connection, Json] | None:
    """The conversation's chat, resumed, and the server that has it. None when a new one is needed."""
    if (chat_id := conversation.session_id) is None:
        return None
    try:
        return own, await _resume(own, chat_id)
    except Refusal as refusal:
        if refusal.cause is Cause.CHAT_MISSING and not conversation.pinned:
            return None
        if refusal.cause is not Cause.WRITER_BUSY:
            raise
    shared = await stack.enter_async_context(shared_server(own.codex_home))
    if shared is None or not await _can_join(shared, chat_id):
        raise busy()
    return shared, await _resume(shared, chat_id)


async def _can_join(shared: Connection, chat_id: str) -> bool:
    """Whether this server is the chat's writer, has the queue that joining needs, and no message waits in it."""
    try:
        if chat_id not in await loaded_chats(shared):
            return False
        return not (await shared.call("thread/queue/list", threadId=chat_id))["data"]
    except Refusal:
        return False


async def _resume(server: Connection, chat_id: str) -> Json:
    return await server.call("thread/resume", threadId=chat_id, excludeTurns=True)


async def _start(server: Connection, **settings: object) -> Json:
    # The chat takes the server's directory. Given a writable `cwd`, Codex would record it as a trusted project.
    return await server.call("thread/start", approvalsReviewer="user", **settings)


async def _read_config(server: Connection) -> Json:
    """Codex starts even with a config file that it cannot read, and would then seem not to be signed in."""
    try:
        return dict((await server.call("config/read"))["config"])
    except Refusal as refusal:
        raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, refusal.detail) from None


async def _configured(server: Connection, config: Json) -> Json:
    """What a new chat in the server's directory would get, found by opening one that is never stored.

    The config file alone does not tell: the defaults depend on the project's trust, profiles and managed requirements.
    """
    without_tools = {
        "mcp_servers": {name: {"enabled": False} for name in config.get("mcp_servers") or ()},
        "features.plugins": False,
        "features.apps": False,
    }
    return await _start(server, ephemeral=True, config=without_tools)


async def _require_login(server: Connection) -> None:
    account = await server.call("account/read")
    if account["requiresOpenaiAuth"] and not account.get("account"):
        raise AgentError(Outcome.NOT_STARTED, Cause.NEEDS_LOGIN, "codex login")
