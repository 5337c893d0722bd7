"""A conversation with an ACP agent. The SDK is loaded while the agent's process starts, so nothing here imports it."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from exf_weixin.agents.acp.dialects import dialect_of
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import (
    Examinable,
    Findings,
    HasCommands,
    HasOptions,
    HasStoredChats,
    Host,
    Session,
    Steerable,
    Surroundings,
    Turn,
    WorksInBackground,
)
from exf_weixin.agents.launching import launch
from exf_weixin.agents.missing_tools import notes_on_missing_tools
from exf_weixin.agents.source import load
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import wait_for_event
from exf_weixin.model import Answer, Chat, Conversation, Option, Question, Topic, Verdict
from exf_weixin.phrases import about_options, about_surprises, about_turns

if TYPE_CHECKING:
    from exf_weixin.agents.acp.link import Link
    from exf_weixin.agents.acp.turn import RunningTurn

_COMMANDS_SECONDS = 1.5  # an agent lists its commands a moment after it has opened a session
_OWN_WRITES_SECONDS = 0.2  # Claude dates the end of a turn a moment after we have heard of it


class AcpSession(Session, Steerable, HasOptions, HasCommands, HasStoredChats, WorksInBackground, Examinable):
    def __init__(self, spec: AcpSpec, around: Surroundings) -> None:
        self._spec, self._around = spec, around
        self._link: Link | None = None
        self._turn: RunningTurn | None = None
        self._opening = asyncio.Lock()
        self._environment: dict[str, str] = {}  # that its process was started with

    @property
    def resident(self) -> bool:
        return bool(self._link and self._link.process.alive)

    @property
    def steerable(self) -> bool:
        return bool(self._turn and self._turn.steerable)

    @property
    def left_running(self) -> Sequence[str]:
        return self._link.process.left_running if self._link else ()

    @property
    def known_commands(self) -> Collection[str]:
        return self._link.client.commands if self._link else ()

    @property
    def mode(self) -> str:
        mode = self._link and self._link.client.options.mode
        return about_options.name_of(mode, mode.value) if mode else ""

    async def run(self, turn: Turn, host: Host) -> Answer:
        self._turn = None
        link = await self._safe_to_prompt(turn.conversation, host)
        running: RunningTurn = (await load("exf_weixin.agents.acp.turn")).RunningTurn(link, host)
        self._turn = running
        try:
            answer = await running.run(turn)
        except AgentError as error:
            if error.cause is Cause.NEEDS_LOGIN and self._spec.provider:
                raise AgentError(error.outcome, Cause.UNAUTHORIZED, error.detail) from None
            raise
        finally:
            if running.transcript.used_tools or link.process.left_running:
                await link.process.look_for_commands()
        self._turn = None  # its words can be millions of characters
        missing = notes_on_missing_tools(self._spec, self._around, link.process, speaks_http=link.speaks_http)
        return answer._replace(notes=(*answer.notes, *missing))

    async def steer(self, turn: Turn) -> bool:
        return bool(self._turn and await self._turn.steer(turn))

    def unfinished(self) -> Answer:
        return self._turn.transcript.answer() if self._turn else Answer("")

    async def get_ready(self, conversation: Conversation) -> None:
        if not (installed := self._spec.as_installed):
            return
        async with self._opening:
            link = await self._started(conversation, installed)
            if link.session_id:
                return
            if link.dialect.opens_ahead:
                await self._refuse_if_open_elsewhere(link, conversation.session_id)
                link.settings_when_opened_ahead = await link.look(link.dialect.state_of_settings, link.cwd)
                await self._open(link, conversation)
            elif link.dialect.loads_for_a_missing_session:
                async with link.starting():
                    await link.load_without_a_session()

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        return (await self._ready(conversation)).client.options.listed()

    async def commands(self, conversation: Conversation) -> Collection[str]:
        link = await self._ready(conversation)
        await wait_for_event(link.client.commands_known, _COMMANDS_SECONDS)
        return link.client.commands | link.dialect.unlisted_commands

    async def usage(self, conversation: Conversation) -> str:
        return self._link.client.usage if self._link else ""

    async def chats(self, conversation: Conversation) -> Sequence[Chat]:
        async with self._opening:
            link = await self._started(conversation)
        async with link.starting():
            chats, is_whole = await link.chats()
        if not is_whole:
            await self._around.listener.tell(about_surprises.sessions_left_out())
        statuses = await link.look(link.dialect.open_elsewhere)
        return [chat._replace(status=statuses.get(chat.id, chat.status)) for chat in chats]

    async def last_answer(self, chat: Chat) -> str:
        async with self._opening:
            link = await self._started(Conversation(cwd=self._link.cwd if self._link else chat.cwd))
        if (answer := await link.look(link.dialect.stored_answer, chat.id)) is not None:
            return answer
        async with link.starting():
            return await link.replayed_answer(chat)

    def reopening_command(self, session_id: str) -> str:
        dialect = self._link.dialect if self._link else dialect_of(self._spec.preset or "")
        return dialect.reopening_command.format(session_id)

    async def examine(self) -> Findings:
        link = await self._started(Conversation())
        with suppress(AgentError):  # an agent that is not signed in says so at the first message
            async with link.starting():
                if link.dialect.forks_sessions:  # Claude, which stores no session that has had no prompt
                    await link.open_session(Conversation())
                    await link.sees_open_sessions()
                await link.chats()
        return Findings(link.program, link.surprises.found)

    async def close(self) -> None:
        if link := self._link:
            await link.process.look_for_commands()
            ended = link.process.left_running
            await link.close()
            if ended:
                await self._around.listener.tell(about_turns.background_ended(ended))

    async def _safe_to_prompt(self, conversation: Conversation, host: Host) -> "Link":
        """Raises where the agent has changed so that a turn could grant or lose something unasked."""
        link = await self._ready(conversation, for_a_turn=True)
        if link.may_fork and conversation.pinned:  # picked from the list, so it may well be open in a terminal
            if (await host.ask(Question(Topic.CONFIRM, about_surprises.MAY_FORK))).verdict is not Verdict.YES:
                raise AgentError(Outcome.REJECTED, Cause.OPEN_ELSEWHERE)
            link = await self._ready(conversation, for_a_turn=True)  # it may have had a turn there meanwhile
        elif link.may_fork:
            link.notes["fork"] = about_surprises.may_have_forked()
        link.may_fork = False
        if link.doubts_mode:
            raise AgentError(Outcome.NOT_STARTED, Cause.UNKNOWN_MODE)
        return link

    async def _ready(self, conversation: Conversation, *, for_a_turn: bool = False) -> "Link":
        async with self._opening:
            if for_a_turn and self.resident and self._environment != self._spec.environment(self._around.home):
                await self.close()  # it has a new key
            if self._link and self.resident and await self._was_opened_too_early(self._link):
                await self.close()
            link = await self._started(conversation)
            if for_a_turn:
                link.settings_when_opened_ahead = None
            if (
                link.dialect.forks_sessions
                and (for_a_turn or not link.session_id)
                and await self._has_moved_on(link, conversation)
            ):
                await self.close()
                link = await self._started(conversation)
            if not link.session_id or conversation.options:
                await self._open(link, conversation)
            return link

    async def _open(self, link: "Link", conversation: Conversation) -> None:
        """Its session, unless that is open, with the conversation's options."""
        try:
            async with link.starting():
                if not link.session_id:
                    await link.open_session(conversation)
                await link.apply(conversation.options)
        except BaseException:
            if not link.session_id:
                await link.close()
            raise

    async def _was_opened_too_early(self, link: "Link") -> bool:
        """Whether its session was opened ahead, and would be another if it were opened now."""
        if (before := link.settings_when_opened_ahead) is None:
            return False
        if not await link.process.fits(link.cwd):
            return True
        return before != await link.look(link.dialect.state_of_settings, link.cwd)

    async def _refuse_if_open_elsewhere(self, link: "Link", session_id: str | None) -> None:
        if session_id and session_id in await link.look(link.dialect.open_elsewhere):
            raise AgentError(Outcome.NOT_STARTED, Cause.OPEN_ELSEWHERE)

    async def _has_moved_on(self, link: "Link", conversation: Conversation) -> bool:
        """Whether the session has had a turn that our process knows nothing of. Raises if it is open elsewhere."""
        if not (session_id := link.session_id or conversation.session_id):
            return False
        await self._refuse_if_open_elsewhere(link, session_id)
        since = link.client.last_active + _OWN_WRITES_SECONDS
        return (
            bool(link.session_id)
            and not link.client.is_speaking
            and await link.look(link.dialect.has_turn_since, session_id, since)
        )

    async def _started(self, conversation: Conversation, program: AcpSpec | None = None) -> "Link":
        # A message that arrived while this id meant another kind of agent has no directory of its own.
        cwd = conversation.cwd or self._spec.cwd or ""
        if self._link and self.resident and (self._link.session_id or await self._link.process.fits(cwd)):
            return self._link
        await self.close()
        self._environment = self._spec.environment(self._around.home)
        process = await launch(program or self._spec, cwd, self._environment, self._around)
        try:
            link: Link = (await load("exf_weixin.agents.acp.link")).Link(process, self._spec, self._around, cwd)
            self._link = link
            async with link.starting():
                await link.greet()
        except BaseException:
            await process.close()
            raise
        return link


def open_session(spec: AcpSpec, around: Surroundings) -> Session:
    return AcpSession(spec, around)
