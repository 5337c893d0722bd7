"""A conversation with Codex. Its process stays up, but holds the chat only for a turn or a background command."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.base import (
    MODEL,
    TITLE_CHARS,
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
from exf_weixin.agents.codex.between_turns import IdleChat
from exf_weixin.agents.codex.chats import latest_chats, latest_turn
from exf_weixin.agents.codex.connection import Connection, Refusal, start_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.codex.limits import end_of_spent, windows_in
from exf_weixin.agents.codex.opening import OpenChat, Opener
from exf_weixin.agents.codex.options import read_options, turn_settings
from exf_weixin.agents.codex.transcript import reply_in
from exf_weixin.agents.codex.turn import RunningTurn
from exf_weixin.agents.missing_tools import notes_on_missing_tools
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.prompt import recap
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.files import image_type
from exf_weixin.base.text import excerpt
from exf_weixin.model import Answer, Chat, Conversation, Json, Option
from exf_weixin.phrases import about_codex, about_options, about_turns


class _OwnServer(NamedTuple):
    connection: Connection
    process: AgentProcess
    opener: Opener


class CodexSession(Session, Steerable, HasOptions, HasCommands, HasStoredChats, WorksInBackground, Examinable):
    """`new_chat` holds parameters for Codex's `thread/start`. Without them, the user's configuration decides."""

    def __init__(self, spec: CodexSpec, around: Surroundings, new_chat: Mapping[str, object] = {}) -> None:
        self._spec, self._around, self._new_chat = spec, around, new_chat
        self._own: _OwnServer | None = None
        self._starting = asyncio.Lock()
        self._turn: RunningTurn | None = None
        self._after_turn: asyncio.Task[None] | None = None
        self._idle: IdleChat | None = None
        self._background: dict[str, str] = {}  # the commands that still run, by their items' ids
        self._standing: set[str] = set()
        self._told: set[str] = set()
        self._usage: Json = {}

    @property
    def resident(self) -> bool:
        return bool(self._own and self._own.connection.alive)

    @property
    def left_running(self) -> Sequence[str]:
        return list(self._background.values())

    @property
    def steerable(self) -> bool:
        return bool(self._turn and self._turn.steerable)

    @property
    def known_commands(self) -> Collection[str]:
        return ("compact",)

    async def run(self, turn: Turn, host: Host) -> Answer:
        self._turn = None
        await self._end_the_wait()
        server, process, opener = await self._server(turn.conversation)
        # Codex picks a chat's instructions by the model that it starts with.
        model = turn.conversation.options.get(MODEL) or self._spec.model
        fresh, garbled = {**self._new_chat, **({MODEL: model} if model else {})}, process.garbled
        try:
            async with AsyncExitStack() as stack:
                chat = await opener.open(turn.conversation, fresh, stack)
                answer = await self._run_in(chat, turn, host)
        except BaseException as error:
            await self._after_failure(error, server)
            raise
        finally:
            self._leave(server, opener)
        notes = (
            about_turns.SESSION_LOST if chat.new and turn.conversation.session_id else "",
            about_turns.OUTPUT_LOST if process.garbled > garbled else "",
            self._once(about_codex.KEPT_STRICTER) if chat.kept_stricter else "",
            self._once(about_codex.kept_for(list(self._background.values()))) if self._background else "",
            *notes_on_missing_tools(self._spec, self._around, process),
        )
        self._turn = None  # its words can be millions of characters
        return answer._replace(notes=tuple(filter(None, notes)))

    async def steer(self, turn: Turn) -> bool:
        return bool(self._turn and await self._turn.steer(prompt_of(turn)))

    def unfinished(self) -> Answer:
        return self._turn.transcript.answer(finished=False) if self._turn else Answer("")

    async def get_ready(self, conversation: Conversation) -> None:
        if installed := self._spec.as_installed:
            await self._server(conversation, installed)

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        if self._spec.model and not conversation.session_id:
            conversation = conversation._replace(options={MODEL: self._spec.model, **conversation.options})
        return await read_options(
            (await self._server(conversation)).connection, conversation, conversation.cwd or self._spec.cwd
        )

    async def usage(self, conversation: Conversation) -> str:
        usage = (self._turn and self._turn.usage) or self._usage
        parts = (
            [about_options.context_used(usage["last"]["totalTokens"], usage.get("modelContextWindow"))] if usage else []
        )
        parts += (
            about_options.limit_used(each["usedPercent"], each.get("resetsAt"))
            for each in await self._limits((await self._server(conversation)).connection)
        )
        return "".join(parts) or about_options.NO_USAGE_YET

    async def chats(self, conversation: Conversation) -> Sequence[Chat]:
        return await latest_chats((await self._server(conversation)).connection)

    async def last_answer(self, chat: Chat) -> str:
        server = (
            self._own.connection if self._own and self.resident else (await self._server(Conversation())).connection
        )
        return reply_in(turn["items"]) if (turn := await latest_turn(server, chat.id)) else ""

    def reopening_command(self, session_id: str) -> str:
        return f"codex resume {session_id}"

    async def examine(self) -> Findings:
        return Findings(f"Codex {(await self._server(Conversation())).connection.version}".strip())

    async def close(self) -> None:
        ended, self._background = list(self._background.values()), {}
        if self._after_turn:
            self._after_turn.cancel()
            await asyncio.wait([self._after_turn])
        if self._own:
            await self._own.connection.aclose()
        if ended:
            await self._around.listener.tell(about_turns.background_ended(ended))

    async def _server(self, conversation: Conversation, program: CodexSpec | None = None) -> _OwnServer:
        cwd = conversation.cwd or self._spec.cwd or ("~" if self._spec.host else str(Path.home()))
        async with self._starting:
            if not (self._own and self.resident and (self._own.opener.taken or await self._own.process.fits(cwd))):
                await self.close()
                server, process = await start_server(program or self._spec, self._around, cwd)
                self._own = _OwnServer(server, process, Opener(server, self._spec, self._around, process))
            return self._own

    async def _run_in(self, chat: OpenChat, turn: Turn, host: Host) -> Answer:
        if chat.new and (turn.history or turn.context):
            # Left alone, Codex would list the chat under the text that comes before the user's words.
            with suppress(Refusal):
                await chat.server.call(
                    "thread/name/set", threadId=chat.id, name=excerpt(turn.text or turn.context, TITLE_CHARS)
                )
        compacts = turn.text.split()[:1] == ["/compact"] and not turn.context
        prompt = None if compacts else prompt_of(turn, recap(turn.history) if chat.new else "")
        self._turn = RunningTurn(chat, host, self._standing)
        answer = await self._turn.run(prompt, {**chat.settings, **turn_settings(turn.conversation.options, chat.model)})
        return answer._replace(text=about_turns.COMPACTED) if compacts else answer

    async def _after_failure(self, error: BaseException, server: Connection) -> None:
        if isinstance(error, AgentError) and error.cause is Cause.USAGE_LIMIT and not error.retry_after:
            error.retry_after = max(end_of_spent(await self._limits(server)) - time.time(), 0)
        # A turn that would not stop ends with its process, and a new process reads a new login or config.
        unstoppable = self._turn and not self._turn.has_ended and server.listening
        if unstoppable or (isinstance(error, AgentError) and error.cause in (Cause.NEEDS_LOGIN, Cause.START_FAILED)):
            await self.close()

    def _leave(self, server: Connection, opener: Opener) -> None:
        server.outcome_if_lost = Outcome.NOT_STARTED
        self._usage = (self._turn and self._turn.usage) or self._usage
        if (turn := self._turn) and server.alive and opener.taken:
            running = {id: command for id, command in self._background.items() if id not in turn.finished_items}
            self._background = running | (turn.requests.running_commands if turn.completed else {})
        if server.alive:
            self._after_turn = asyncio.create_task(self._give_back_when_idle(server, opener))

    async def _give_back_when_idle(self, server: Connection, opener: Opener) -> None:
        self._idle = IdleChat(server, opener.taken, self._around.listener, self._standing)
        async with aclosing(self._idle) as idle:
            with suppress(AgentError):
                await idle.follow(self._background)
                server.stop_listening()
                await opener.give_back()

    async def _end_the_wait(self) -> None:
        if self._after_turn and not self._after_turn.done():
            if self._background or (self._idle and self._idle.is_speaking):
                self._after_turn.cancel()
            await asyncio.wait([self._after_turn])

    async def _limits(self, server: Connection) -> list[Json]:
        """The account's usage limits. Only a ChatGPT login has any."""
        with suppress(AgentError, TimeoutError):
            async with asyncio.timeout(5):
                return windows_in((await server.call("account/rateLimits/read"))["rateLimits"])
        return []

    def _once(self, note: str) -> str:
        is_new = note not in self._told
        self._told.add(note)
        return note if is_new else ""


def open_session(spec: CodexSpec, around: Surroundings) -> Session:
    return CodexSession(spec, around)


def prompt_of(turn: Turn, earlier: str = "") -> list[Json]:
    return [
        *({"type": "text", "text": text} for text in (earlier, turn.context) if text),
        *(
            {"type": "localImage", "path": str(turn.path_for_the_agent(path))}
            for path in turn.files
            if image_type(path)
        ),
        *([{"type": "text", "text": turn.text}] if turn.text else []),
    ]
