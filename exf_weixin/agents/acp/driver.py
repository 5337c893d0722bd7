"""A conversation with an ACP agent. The SDK is loaded while the agent's process starts, so nothing here imports it."""

import asyncio
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import (
    Examinable,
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
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.source import load
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import wait_for_event
from exf_weixin.model import Answer, Chat, Conversation, Option
from exf_weixin.phrases import about_options, about_turns

if TYPE_CHECKING:
    from exf_weixin.agents.acp.link import Link
    from exf_weixin.agents.acp.turn import RunningTurn

_COMMANDS_SECONDS = 1.5  # an agent lists its commands a moment after it has opened a session
_REOPENING = {
    "claude": "claude --resume {}",
    "opencode": "opencode --session {}",
    "qwen": "qwen --resume {}",
    "kimi": "kimi --session {}",
}
_OWN_WRITES_SECONDS = 0.2  # Claude dates the end of a turn a moment after we have heard of it


class AcpSession(Session, Steerable, HasOptions, HasCommands, HasStoredChats, WorksInBackground, Examinable):
    def __init__(self, spec: AcpSpec, around: Surroundings) -> None:
        self._spec, self._around, self._claude = spec, around, ClaudeHome(spec.env)
        self._link: Link | None = None
        self._turn: RunningTurn | None = None
        self._opening = asyncio.Lock()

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
        link = await self._ready(turn.conversation, for_a_turn=True)
        self._turn = running = link.begin(host)
        try:
            answer = await running.run(turn)
        finally:
            if running.transcript.used_tools:
                await link.process.look_for_commands()
        self._turn = None  # its words can be millions of characters
        return answer

    async def steer(self, turn: Turn) -> bool:
        return bool(self._turn and await self._turn.steer(turn))

    def unfinished(self) -> Answer:
        return self._turn.transcript.answer() if self._turn else Answer("")

    async def get_ready(self, conversation: Conversation) -> None:
        if not self._spec.needs_download:
            async with self._opening:
                await self._started(conversation)

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        return (await self._ready(conversation)).client.options.listed()

    async def commands(self, conversation: Conversation) -> Collection[str]:
        link = await self._ready(conversation)
        await wait_for_event(link.client.commands_known, _COMMANDS_SECONDS)
        # OpenCode compacts on this command without listing it.
        return link.client.commands | ({"compact"} if "opencode" in link.name else set())

    async def usage(self, conversation: Conversation) -> str:
        return self._link.client.usage if self._link else ""

    async def chats(self, conversation: Conversation) -> Sequence[Chat]:
        async with self._opening:
            link = await self._started(conversation)
        async with link.starting():
            chats = await link.chats()
        open = self._claude.open_sessions(besides=link.process.pid) if "claude" in link.name else {}
        return [
            chat._replace(status=str(open[chat.id].get("status") or "idle")) if chat.id in open else chat
            for chat in chats
        ]

    async def last_answer(self, chat: Chat) -> str:
        async with self._opening:
            link = await self._started(Conversation(cwd=self._link.cwd if self._link else chat.cwd))
        if "claude" in link.name:
            return await asyncio.to_thread(self._claude.last_answer, chat.id)
        async with link.starting():
            return await link.replayed_answer(chat)

    def reopening_command(self, session_id: str) -> str:
        name = self._link.name if self._link else self._spec.preset or ""
        return next((command.format(session_id) for program, command in _REOPENING.items() if program in name), "")

    async def versions(self, conversation: Conversation) -> str:
        link = await self._started(conversation)
        return f"{link.name} {link.version}".strip()

    async def close(self) -> None:
        if link := self._link:
            await link.process.look_for_commands()
            ended = link.process.left_running
            await link.close()
            if ended:
                await self._around.listener.tell(about_turns.background_ended(ended))

    async def _ready(self, conversation: Conversation, *, for_a_turn: bool = False) -> "Link":
        async with self._opening:
            link = await self._started(conversation)
            if (
                "claude" in link.name
                and (for_a_turn or not link.session_id)
                and await self._has_moved_on(link, conversation)
            ):
                await self.close()
                link = await self._started(conversation)
            if link.session_id and not conversation.options:
                return link
            try:
                async with link.starting():
                    if not link.session_id:
                        await link.open_session(conversation)
                    await link.apply(conversation.options)
            except BaseException:
                if not link.session_id:
                    await link.close()
                raise
            return link

    async def _has_moved_on(self, link: "Link", conversation: Conversation) -> bool:
        """Whether the session has had a turn that our process knows nothing of. Raises if it is open elsewhere."""
        if not (session_id := link.session_id or conversation.session_id):
            return False
        if session_id in await asyncio.to_thread(self._claude.open_sessions, link.process.pid):
            raise AgentError(Outcome.NOT_STARTED, Cause.OPEN_ELSEWHERE)
        since = link.client.last_active + _OWN_WRITES_SECONDS
        return (
            bool(link.session_id)
            and not link.client.is_speaking
            and await asyncio.to_thread(self._claude.has_turn_since, session_id, since)
        )

    async def _started(self, conversation: Conversation) -> "Link":
        # A message that arrived while this id meant another kind of agent has no directory of its own.
        cwd = conversation.cwd or self._spec.cwd or ""
        if self._link and self.resident and (self._link.session_id or self._link.process.fits(cwd)):
            return self._link
        await self.close()
        process = await AgentProcess.start(self._spec.argv(), cwd, self._spec.env, self._around)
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
