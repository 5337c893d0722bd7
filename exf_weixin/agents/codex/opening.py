"""Takes a chat for one turn: a new one, a stored one, or one that is open in Codex's terminal UI."""

import asyncio
from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import NamedTuple

from tenacity import AsyncRetrying, retry_if_exception, stop_after_delay, wait_exponential

from exf_weixin.agents.base import Surroundings, ToolServer
from exf_weixin.agents.codex.chats import loaded_chats
from exf_weixin.agents.codex.connection import Connection, Refusal, own_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.codex.policy import is_stricter, tightened
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.agents.process import AgentProcess
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.computers import threads
from exf_weixin.model import Conversation, Json

_TOOL_SECONDS = 7 * 86_400  # a tool of ours may wait for a person or a teammate


class OpenChat(NamedTuple):
    server: Connection
    id: str
    model: str
    cwd: str
    new: bool = False
    settings: Mapping[str, object] = {}  # to apply with the turn
    kept_stricter: bool = False


class _Defaults(NamedTuple):
    config: Json
    new_chat: Json  # what a new chat gets under that config


def busy() -> AgentError:
    return AgentError(Outcome.NOT_STARTED, Cause.WRITER_BUSY)


class Opener:
    """Lives as long as its server, and remembers what need not be asked again for each turn."""

    def __init__(self, own: Connection, spec: CodexSpec, around: Surroundings, process: AgentProcess) -> None:
        self._own, self._spec, self._around, self._process = own, spec, around, process
        self._cwd = str(process.workspace.directory)
        self._defaults: _Defaults | None = None
        self._signed_in = False
        self.taken: str | None = None  # the chat that our server holds

    async def open(self, conversation: Conversation, fresh: Json, stack: AsyncExitStack) -> OpenChat:
        """`fresh` has the settings for a new chat. `stack` takes a connection to the shared server, if need be."""
        own = self._own
        config, found = await asyncio.gather(
            _read_config(own, self._cwd), self._find(conversation, stack), return_exceptions=True
        )
        if isinstance(config, BaseException):
            raise config
        if isinstance(found, BaseException):
            raise found
        if found is None:
            await self._require_login()
            started = await _start(own, **fresh | {"config": fresh.get("config", {}) | _tools(self._process.tools)})
            self.taken = started["thread"]["id"]
            return OpenChat(own, started["thread"]["id"], started.get("model", ""), self._cwd, new=True)
        server, chat = found
        if chat["thread"]["status"]["type"] == "active":
            raise busy()
        configured = await self._for_a_new_chat(chat["cwd"], config)
        if not server.shared and chat["modelProvider"] == configured["modelProvider"]:
            await self._require_login()
        settings, stricter = tightened(chat, configured), is_stricter(chat, configured)
        return OpenChat(server, chat["thread"]["id"], chat.get("model", ""), chat["cwd"], False, settings, stricter)

    async def give_back(self) -> None:
        """This also ends the chat's MCP servers and background commands."""
        if chat_id := self.taken:
            self.taken = None
            await self._own.call("thread/unsubscribe", threadId=chat_id)

    async def _find(self, conversation: Conversation, stack: AsyncExitStack) -> tuple[Connection, Json] | None:
        """The conversation's chat, resumed, and the server that has it. None when a new one is needed."""
        if (chat_id := conversation.session_id) is None:
            return None
        try:
            chat = await self._resume_here(chat_id)
            self.taken = chat_id
            return self._own, chat
        except Refusal as refusal:
            if refusal.cause is Cause.CHAT_MISSING and not conversation.pinned:
                return None
            if refusal.cause is not Cause.WRITER_BUSY:
                raise
        shared = await stack.enter_async_context(shared_server(self._own.codex_home))
        if shared is None or not await _can_join(shared, chat_id):
            raise busy()
        return shared, await shared.call("thread/resume", threadId=chat_id, excludeTurns=True)

    async def _resume_here(self, chat_id: str) -> Json:
        config = {"config": _tools(self._process.tools)} if self._process.tools and self.taken != chat_id else {}
        async for attempt in AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, Refusal) and "is closing" in error.detail),
            wait=wait_exponential(0.005, max=0.2),
            stop=stop_after_delay(15),
            reraise=True,
        ):
            with attempt:  # the chat that the last turn gave back may still be closing
                chat = await self._own.call("thread/resume", threadId=chat_id, excludeTurns=True, **config)
        return chat

    async def _for_a_new_chat(self, cwd: str, config: Json) -> Json:
        if not await self._is_our_directory(cwd):
            async with own_server(self._spec, self._around._replace(tools=None), cwd) as there:
                return await _probe(there, await _read_config(there, cwd))
        if not self._defaults or self._defaults.config != config:
            self._defaults = _Defaults(config, await _probe(self._own, config))
        return self._defaults.new_chat

    async def _is_our_directory(self, cwd: str) -> bool:
        if cwd == self._cwd:
            return True
        try:
            ours, theirs = await threads.call(self._own.workspace.resolve, [".", cwd])
        except OSError:
            return False  # so a server is started there, which says what is wrong
        return ours == theirs

    async def _require_login(self) -> None:
        if not self._signed_in:
            account = await self._own.call("account/read")
            if account["requiresOpenaiAuth"] and not account.get("account"):
                raise AgentError(Outcome.NOT_STARTED, Cause.NEEDS_LOGIN, "codex login")
            self._signed_in = True


def _tools(tools: ToolServer | None) -> Json:
    if not tools:
        return {}
    server: Json
    if tools.port:
        server = {"url": tools.url, "http_headers": {"Authorization": f"Bearer {tools.secret}"}}
    else:
        server = {"command": tools.command[0], "args": tools.command[1:], "env": dict(tools.env)}
    return {
        f"mcp_servers.{tools.name}": server
        | {"tool_timeout_sec": _TOOL_SECONDS, "default_tools_approval_mode": "approve"}
    }


async def _can_join(shared: Connection, chat_id: str) -> bool:
    """Whether this server is the chat's writer, has the queue that joining needs, and no message waits in it."""
    try:
        if chat_id not in await loaded_chats(shared):
            return False
        return not (await shared.call("thread/queue/list", threadId=chat_id))["data"]
    except Refusal:
        return False


async def _start(server: Connection, **settings: object) -> Json:
    # The chat takes the server's directory. Given a writable `cwd`, Codex would record it as a trusted project.
    return await server.call("thread/start", approvalsReviewer="user", **settings)


async def _read_config(server: Connection, cwd: str) -> Json:
    """Codex starts even with a config file that it cannot read, and would then seem not to be signed in."""
    try:
        return dict((await server.call("config/read", cwd=cwd))["config"])
    except Refusal as refusal:
        raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, refusal.detail) from None


async def _probe(server: Connection, config: Json) -> Json:
    """What a new chat in the server's directory would get, found by opening one that is never stored.

    The config file alone does not tell: the defaults depend on the project's trust, profiles and managed requirements.
    """
    without_tools = {
        "mcp_servers": {name: {"enabled": False} for name in config.get("mcp_servers") or ()},
        "features.plugins": False,
        "features.apps": False,
    }
    opened = await _start(server, ephemeral=True, config=without_tools)
    await server.call("thread/unsubscribe", threadId=opened["thread"]["id"])
    return opened
