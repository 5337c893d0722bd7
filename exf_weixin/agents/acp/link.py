"""A started ACP agent, and the one session that we run in it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import datetime
from typing import Any, ParamSpec, TypeVar, cast

from pydantic import ValidationError

from exf_weixin import __version__
from exf_weixin.agents.acp import failures, sdk
from exf_weixin.agents.acp.client import Client
from exf_weixin.agents.acp.dialect import Dialect
from exf_weixin.agents.acp.dialects import dialect_of
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.acp.options import SessionOptions
from exf_weixin.agents.acp.sdk import RequestError, schema
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.agents.base import LISTED_CHATS, TITLE_CHARS, Listener, Surroundings, ToolServer
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.surprises import Surprise, Surprises
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.text import excerpt, well_formed
from exf_weixin.computers import ssh, threads
from exf_weixin.model import Chat, Conversation, Json
from exf_weixin.phrases import about_surprises, about_turns

P = ParamSpec("P")
T = TypeVar("T")

START_SECONDS = 180  # npx may have to download the agent first
_MOST_PAGES = 50
_NO_SESSION = "ses_00000000000000000000000000"
_REGISTERING_SECONDS = (0, 0.2, 0.8)  # Claude may be writing its file just then


class Link:
    def __init__(self, process: AgentProcess, spec: AcpSpec, around: Surroundings, cwd: str) -> None:
        self.process, self._spec = process, spec
        self.cwd = str(process.workspace.directory) if spec.host else cwd  # only the host knows what ~ is
        self.surprises = Surprises(around.home, spec.id)
        self.client = Client(process, around, self.surprises)
        self.agent = sdk.ClientSideConnection(cast(sdk.Client, self.client), self.client)
        self.abilities = schema.AgentCapabilities()
        self.dialect = Dialect(spec, process)
        self.program = self.session_id = ""
        self.has_steering_method = False
        self.knows_history = False
        self.notes: dict[str, str] = {}  # by subject, for below the next answer
        self.may_fork = False  # it has resumed a session that could be open elsewhere, unseen
        self.settings_when_opened_ahead: object = None  # until its session is first used
        self.doubts_mode = False  # a model could be deciding on requests

    @property
    def speaks_http(self) -> bool:
        return bool(self.abilities.mcp_capabilities and self.abilities.mcp_capabilities.http)

    @property
    def _tools(self) -> ToolServer | None:
        return self.process.tools if self.speaks_http or not self._spec.host else None

    async def look(self, method: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls one of the dialect's. While its host does not answer, nothing can be known, and so nothing starts."""
        try:
            return await threads.call(method, *args, **kwargs)
        except OSError as error:
            if not self._spec.host:
                raise
            raise (error if isinstance(error, ssh.HostError) else ssh.lost(self._spec.host)).as_failure() from None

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
            self.program = f"{info.name.lower()} {info.version}".strip()
            self.dialect = dialect_of(info.name, info.version)(self._spec, self.process)
        self.client.subagent_mark = self.dialect.subagent_mark
        self.surprises.met(self.program)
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
            session_id = opened.session_id
            if stored:
                self.notes["session"] = about_turns.SESSION_LOST
        client.options = SessionOptions(opened.config_options, opened.modes)
        client.session_id = session_id
        await self._enter_asking_mode()
        if self._tools:
            await asyncio.sleep(self.dialect.tools_delay_seconds)
        self.may_fork = session_id == stored and not await self.sees_open_sessions()
        self.session_id, client.last_active = session_id, time.time()

    async def load_without_a_session(self) -> None:
        with suppress(RequestError):
            await self.agent.resume_session(session_id=_NO_SESSION, cwd=self.cwd, mcp_servers=[])
        self.process.forget_its_words()  # or that refusal would be given as the cause of a later crash

    async def apply(self, wanted: Mapping[str, str]) -> None:
        self.client.setting_options = True
        try:
            await self.client.options.apply(self.agent, self.client.session_id, wanted)
        finally:
            self.client.setting_options = False
        if (mode := self.client.options.mode) and wanted.get(mode.id) == mode.value:
            self.doubts_mode = False

    async def sees_open_sessions(self) -> bool:
        """Call once our own session is open."""
        if not self.dialect.forks_sessions:
            return True
        for pause in _REGISTERING_SECONDS:
            await asyncio.sleep(pause)
            if sees := await self.look(self.dialect.sees_open_sessions, self.client.session_id):
                break
        self.surprises.note(Surprise.OPEN_SESSIONS, found=not sees)
        return sees

    async def chats(self) -> tuple[list[Chat], bool]:
        """The latest ones, and whether all could be looked at."""
        if stored := await self.look(self.dialect.stored_chats, LISTED_CHATS):
            return list(stored), True
        if not (self.abilities.session_capabilities and self.abilities.session_capabilities.list):
            return [], True
        sessions, is_whole = await self._every_page()
        self.surprises.note(Surprise.SESSION_PAGES, found=not is_whole)
        chats = {session.session_id: _chat(session) for session in sessions}.values()
        return sorted(chats, key=lambda chat: -(chat.updated_at or 0))[:LISTED_CHATS], is_whole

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
            return {"cwd": self.cwd, "mcp_servers": []} | self.dialect.session_meta(None)
        return {"cwd": self.cwd, "mcp_servers": [self._server_for(tools)]} | self.dialect.session_meta(tools)

    def _server_for(self, tools: ToolServer) -> schema.McpServerStdio | schema.HttpMcpServer:
        if tools.port:
            header = schema.HttpHeader(name="Authorization", value=f"Bearer {self.dialect.tools_secret(tools)}")
            return schema.HttpMcpServer(type="http", name=tools.name, url=tools.url, headers=[header])
        env = [schema.EnvVariable(name=name, value=value) for name, value in tools.env.items()]
        return schema.McpServerStdio(name=tools.name, command=tools.command[0], args=list(tools.command[1:]), env=env)

    async def _enter_asking_mode(self) -> None:
        mode, dialect = self.client.options.mode, self.dialect
        self.doubts_mode = await self.look(dialect.doubts_mode, mode, self.cwd)
        is_unknown = self.doubts_mode and not (mode and mode.value == dialect.deciding_mode)
        await self.apply(await self.look(dialect.mode_that_asks, mode, self.cwd))
        self.surprises.note(Surprise.MODE_NAME, found=is_unknown or self.doubts_mode)
        if mode and is_unknown and not self.doubts_mode:
            self.notes["mode"] = about_surprises.unknown_mode_left(mode.value)

    async def _every_page(self) -> tuple[list[schema.SessionInfo], bool]:
        """ACP promises no order, so the newest session can be on any page."""
        page = await self.agent.list_sessions()
        sessions, cursors = list(page.sessions), set[str]()
        while page.next_cursor:
            if page.next_cursor in cursors or len(cursors) >= _MOST_PAGES:
                return sessions, False
            cursors.add(page.next_cursor)
            try:
                page = await self.agent.list_sessions(cursor=page.next_cursor)
            except (RequestError, ValidationError):
                return sessions, False
            sessions += page.sessions
        return sessions, True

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
    return Chat(
        session.session_id, well_formed(excerpt(session.title or "", TITLE_CHARS)), session.cwd, updated_at=updated_at
    )
