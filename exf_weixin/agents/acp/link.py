"""A started ACP agent, and the one session that we run in it."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Any, cast

from pydantic import ValidationError

from exf_weixin import __version__
from exf_weixin.agents.acp import failures, sdk
from exf_weixin.agents.acp.asking_mode import mode_that_asks
from exf_weixin.agents.acp.client import Client
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.acp.opencode import stored_chats
from exf_weixin.agents.acp.options import SessionOptions
from exf_weixin.agents.acp.sdk import RequestError, schema
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.agents.acp.turn import RunningTurn
from exf_weixin.agents.base import Host, Listener, Surroundings
from exf_weixin.agents.process import AgentProcess
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import excerpt, well_formed
from exf_weixin.model import Chat, Conversation, Json

START_SECONDS = 180  # npx may have to download the agent first
_LISTED = 20


class Link:
    def __init__(self, process: AgentProcess, spec: AcpSpec, around: Surroundings, cwd: str) -> None:
        self.process, self.cwd, self._spec, self._tools = process, cwd, spec, around.tools
        self.client = Client(process, around)
        self.agent = sdk.ClientSideConnection(cast(sdk.Client, self.client), self.client)
        self.abilities = schema.AgentCapabilities()
        self.name = self.version = self.session_id = ""
        self.has_steering_method = False
        self.knows_history = False
        self.lost_session = False

    @asynccontextmanager
    async def starting(self) -> AsyncIterator[None]:
        """Whatever fails in here has certainly started no turn."""
        try:
            async with asyncio.timeout(START_SECONDS):
                yield
        except ConnectionError:
            raise await self.process.failure(Outcome.NOT_STARTED) from None
        except RequestError as error:
            raise failures.failure(error, Outcome.NOT_STARTED, Cause.START_FAILED, self.process.redact) from None
        except (TimeoutError, ValidationError):
            detail = f"no valid ACP answer. {self.process.last_words()}".strip()
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, detail) from None

    async def greet(self) -> None:
        greeting = await self.agent.initialize(
            protocol_version=sdk.PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities.model_validate({"elicitation": {"form": {}}}),
            client_info=schema.Implementation(name="exf-weixin", version=__version__),
        )
        if (theirs := greeting.protocol_version) != sdk.PROTOCOL_VERSION:
            cause = Cause.TOO_OLD if theirs < sdk.PROTOCOL_VERSION else Cause.START_FAILED
            raise AgentError(Outcome.NOT_STARTED, cause, f"it speaks ACP version {theirs}, not {sdk.PROTOCOL_VERSION}")
        self.abilities = greeting.agent_capabilities or self.abilities
        if info := greeting.agent_info:
            self.name, self.version = info.name.lower(), info.version
        match greeting.field_meta:
            case {"steering": {"supported": True}}:
                self.has_steering_method = True

    async def open_session(self, conversation: Conversation) -> None:
        client, stored = self.client, conversation.session_id
        if stored and (opened := await self._resume(stored)):
            session_id, self.knows_history = stored, True
        elif conversation.pinned:
            raise AgentError(Outcome.REJECTED, Cause.CHAT_MISSING)
        else:
            opened = await self.agent.new_session(**self._opening())
            session_id, self.lost_session = opened.session_id, bool(stored)
        client.options = SessionOptions(opened.config_options, opened.modes)
        client.session_id, client.cwd = session_id, self.cwd
        await self.apply(mode_that_asks(client.options.mode, self.name, self._spec, self.cwd))
        self.session_id, client.last_active = session_id, time.time()

    async def apply(self, wanted: Mapping[str, str]) -> None:
        self.client.setting_options = True
        try:
            await self.client.options.apply(self.agent, self.client.session_id, wanted)
        finally:
            self.client.setting_options = False

    def begin(self, host: Host) -> RunningTurn:
        return RunningTurn(self, host)

    async def chats(self) -> list[Chat]:
        if not (self.abilities.session_capabilities and self.abilities.session_capabilities.list):
            return []
        chats = [_chat(session) for session in (await self.agent.list_sessions()).sessions]
        if "opencode" in self.name:
            chats = await asyncio.to_thread(stored_chats, self._spec.env, _LISTED) or chats
        return sorted(chats, key=lambda chat: -(chat.updated_at or 0))[:_LISTED]

    async def replayed_answer(self, chat: Chat) -> str:
        if not self.abilities.load_session or chat.id == self.session_id:
            return ""
        self.client.replays[chat.id] = Transcript(Listener())
        try:
            with suppress(RequestError):
                await self.agent.load_session(session_id=chat.id, cwd=chat.cwd, mcp_servers=[])
            return self.client.replays[chat.id].answer().text
        finally:
            del self.client.replays[chat.id]

    async def close(self) -> None:
        await self.process.close()
        await self.agent.close()
        await self.client.finish()

    def _opening(self) -> Json:
        if not (tools := self._tools):
            return {"cwd": self.cwd, "mcp_servers": []}
        env = [schema.EnvVariable(name=name, value=value) for name, value in tools.env.items()]
        server = schema.McpServerStdio(name=tools.name, command=tools.command[0], args=list(tools.command[1:]), env=env)
        allowed = {"options": {"allowedTools": [f"mcp__{tools.name}__{tool}" for tool in tools.tools]}}
        return {"cwd": self.cwd, "mcp_servers": [server]} | ({"claudeCode": allowed} if "claude" in self.name else {})

    async def _resume(self, session_id: str) -> Any:
        sessions = self.abilities.session_capabilities
        ways = (
            (sessions and sessions.resume, self.agent.resume_session),
            (self.abilities.load_session, self.agent.load_session),
        )
        for offered, resume in ways:
            try:
                if offered:
                    return await resume(session_id=session_id, **self._opening())
            except RequestError as error:
                if failures.needs_login(error):
                    raise
        return None


def _chat(session: schema.SessionInfo) -> Chat:
    updated_at = None
    with suppress(ValueError):
        updated_at = datetime.fromisoformat(session.updated_at or "").timestamp()
    return Chat(session.session_id, well_formed(excerpt(session.title or "", 80)), session.cwd, updated_at=updated_at)
