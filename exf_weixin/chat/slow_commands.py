"""The chat commands that must ask an agent or copy a file. They run beside the lane's turn, and are safe to repeat."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.core import outgoing
from exf_weixin.core.context import Core
from exf_weixin.errors import AgentError
from exf_weixin.model import Conversation, Lane, Offer, Option, Reason, Reply, ReplyKind, SlowCommand
from exf_weixin.phrases import about_commands, about_jobs, about_workspace
from exf_weixin.queue import outcomes
from exf_weixin.queue.sessions import AgentSource, Sessions
from exf_weixin.tasks import Workers, log_fault
from exf_weixin.text import fold

CHAT_MENU = "chats"

Conclusion = Callable[[], object]  # runs in the transaction that removes the command


class SlowCommands:
    def __init__(self, core: Core, sessions: Sessions, agents: AgentSource, done: Callable[[Lane], None]) -> None:
        self._core, self._sessions, self._agents, self._done = core, sessions, agents, done
        self.workers: Workers[Lane] = Workers(self._work)

    def add(self, lane: Lane, conversation: Conversation, name: str, *arguments: str) -> None:
        self._core.store.slow_commands.add(lane, conversation.id, name, arguments)
        self._core.store.after_commit(lambda: self.workers.wake(lane))

    async def _work(self, lane: Lane, woken: asyncio.Event) -> None:
        while command := self._core.store.slow_commands.first(lane):
            await self._finish(command, await self._attempt(command))
            self._done(lane)

    async def _finish(self, command: SlowCommand, conclusion: Conclusion) -> None:
        def conclude() -> None:
            conclusion()
            self._core.store.slow_commands.remove(command.id)

        await self._core.commit(conclude)

    async def _attempt(self, command: SlowCommand) -> Conclusion:
        core, (contact, agent_id) = self._core, command.lane
        spec = core.settings().agents_for(contact).get(agent_id)
        if not spec:
            return self._saying(command, about_jobs.warning(agent_id, about_jobs.gave_up(Reason.AGENT_REMOVED)))
        run = {"options": self._options, "set": self._set_option, "chats": self._chats, "get": self._get}[command.name]
        try:
            return await run(command, spec, core.store.conversations.get(command.conversation_id))
        except AgentError as error:
            reason = outcomes.reason_for(core, contact, error.cause, error.detail)
            return self._saying(command, about_jobs.warning(spec.alias, reason))
        except Exception as error:
            log_fault(f"/{command.name}", error)
            return self._saying(command, about_commands.NOT_UNDERSTOOD)

    def _saying(self, command: SlowCommand, text: str = "", file: str | None = None) -> Conclusion:
        return lambda: self._core.post(
            Reply(command.lane.contact, ReplyKind.COMMAND, text, command.lane.agent_id, file=file)
        )

    async def _ask_options(self, command: SlowCommand, spec: AgentSpec, conversation: Conversation) -> Sequence[Option]:
        async with self._sessions.use(command.lane, spec, conversation.id) as session:
            return await session.options(conversation)

    async def _options(self, command: SlowCommand, spec: AgentSpec, conversation: Conversation) -> Conclusion:
        return self._saying(
            command, about_workspace.options(spec.alias, await self._ask_options(command, spec, conversation))
        )

    async def _set_option(self, command: SlowCommand, spec: AgentSpec, conversation: Conversation) -> Conclusion:
        name, typed = command.arguments
        options = await self._ask_options(command, spec, conversation)
        option = next((option for option in options if fold(name) in (fold(option.id), fold(option.name))), None)
        if not option:
            return self._saying(command, about_workspace.no_such_option(name, spec.alias, options))
        value = next((choice for choice in option.choices or [typed] if fold(choice) == fold(typed)), None)
        if value is None:
            return self._saying(command, about_workspace.no_such_value(option, typed))
        chosen = {**conversation.options, option.id: value}
        applied = await self._ask_options(command, spec, conversation._replace(options=chosen))
        if not any((now.id, now.value) == (option.id, value) for now in applied):
            return self._saying(command, about_workspace.no_such_value(option, typed))

        def keep() -> None:
            self._core.store.conversations.set_options(command.lane, conversation.id, chosen)
            self._saying(command, about_workspace.option_set(spec.alias, option.id, value))()

        return keep

    async def _chats(self, command: SlowCommand, spec: AgentSpec, conversation: Conversation) -> Conclusion:
        chats = await self._agents.chats(spec, Surroundings())

        def show() -> None:
            contacts, contact = self._core.store.contacts, command.lane.contact
            contacts.set_menu(contact, CHAT_MENU, [(spec.id, *chat) for chat in chats])
            contacts.update(contact, offer=Offer.CODEX if chats else Offer.NOTHING)
            self._saying(command, about_workspace.chat_menu(chats) if chats else about_workspace.NO_CHATS)()

        return show

    async def _get(self, command: SlowCommand, spec: AgentSpec, conversation: Conversation) -> Conclusion:
        path = Path(command.arguments[0])
        try:
            file = await self._core.write_file(
                lambda: outgoing.stage_from_directory(self._core.home, conversation.cwd, path)
            )
        except outgoing.NotSent as refusal:
            return self._saying(command, str(refusal))
        return self._saying(command, file=file)
