"""One ACP process with one session in it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, cast

import acp
from acp import RequestError, schema
from acp.client.connection import ClientSideConnection
from pydantic import ValidationError

from exf_weixin import __version__
from exf_weixin.agents.acp.client import Listener
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.acp.options import SessionOptions
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.agents.base import CANCEL_SECONDS, Host, Session, Surroundings, Turn
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.programs import command_of
from exf_weixin.agents.prompt import Embedded, embeddable, recap
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Answer, Conversation, Option
from exf_weixin.text import excerpt

START_SECONDS = 180  # npx may have to download the agent first
_AUTH_REQUIRED = -32000


class _Link:
    """A started agent."""

    def __init__(self, process: AgentProcess) -> None:
        self.process = process
        self.listener = Listener()
        self.agent = ClientSideConnection(cast(acp.Client, self.listener), process)
        self.abilities = schema.AgentCapabilities()
        self.session_id = ""
        self.knows_history = False

    async def open(self, conversation: Conversation, cwd: str) -> None:
        us = schema.Implementation(name="exf-weixin", version=__version__)
        greeting = await self.agent.initialize(protocol_version=acp.PROTOCOL_VERSION, client_info=us)
        self.abilities = greeting.agent_capabilities or self.abilities
        if conversation.session_id and (opened := await self._resume(conversation.session_id, cwd)):
            self.session_id, self.knows_history = conversation.session_id, True
        else:
            opened = await self.agent.new_session(cwd=cwd, mcp_servers=[])
            self.session_id = opened.session_id
        self.listener.options = SessionOptions(opened.config_options, opened.modes)

    async def _resume(self, session_id: str, cwd: str) -> Any:
        sessions = self.abilities.session_capabilities
        ways = (
            (sessions and sessions.resume, self.agent.resume_session),
            (self.abilities.load_session, self.agent.load_session),
        )
        for offered, resume in ways:
            try:
                if offered:
                    return await resume(session_id=session_id, cwd=cwd, mcp_servers=[])
            except RequestError as error:
                if _needs_login(error):
                    raise
        return None

    async def close(self) -> None:
        await self.process.close()
        await self.agent.close()


class AcpSession(Session):
    def __init__(self, spec: AcpSpec, around: Surroundings) -> None:
        self._spec, self._around = spec, around
        self._link: _Link | None = None
        self._opening = asyncio.Lock()

    @property
    def resident(self) -> bool:
        return bool(self._link and self._link.process.alive)

    async def run(self, turn: Turn, host: Host) -> Answer:
        files = await asyncio.to_thread(embeddable, turn.files) if turn.files else []
        link = await self._ready(turn.conversation)
        blocks = _blocks(turn, files, link)
        await host.starting(link.session_id)
        link.listener.transcript = transcript = Transcript(host, keep_edits=True)
        link.knows_history = True
        try:
            stop_reason = await self._prompt(link, blocks)
        finally:
            link.listener.end_turn()
        answer = await transcript.answer(cut_short=stop_reason in ("max_tokens", "max_turn_requests"))
        if stop_reason == "refusal" and not answer.text.strip():
            raise AgentError(Outcome.REJECTED, Cause.REFUSED)
        return answer

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        return (await self._ready(conversation)).listener.options.listed()

    async def close(self) -> None:
        if self._link:
            await self._link.close()

    async def _ready(self, conversation: Conversation) -> _Link:
        async with self._opening:
            if not self._link or not self.resident:
                await self.close()
                argv, cwd = command_of(self._spec), self._directory(conversation)
                self._link = _Link(await AgentProcess.start(argv, cwd, self._spec.env, self._around))
            link = self._link
            try:
                await self._prepare(link, conversation)
            except BaseException:
                if not link.session_id:
                    await link.close()
                raise
            return link

    def _directory(self, conversation: Conversation) -> str:
        """A message that arrived while this id meant another kind of agent has none of its own."""
        return conversation.cwd or self._spec.cwd or ""

    async def _prepare(self, link: _Link, conversation: Conversation) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                if not link.session_id:
                    await link.open(conversation, self._directory(conversation))
                await link.listener.options.apply(link.agent, link.session_id, conversation.options)
        except ConnectionError:
            raise await link.process.failure(Outcome.NOT_STARTED) from None
        except RequestError as error:
            cause = Cause.NEEDS_LOGIN if _needs_login(error) else Cause.START_FAILED
            raise AgentError(Outcome.NOT_STARTED, cause, _complaint(error, link)) from None
        except (TimeoutError, ValidationError):
            detail = f"no valid ACP answer. {link.process.last_words()}".strip()
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, detail) from None

    async def _prompt(self, link: _Link, blocks: list[Any]) -> str:
        prompt = asyncio.ensure_future(link.agent.prompt(session_id=link.session_id, prompt=blocks))
        try:
            return (await asyncio.shield(prompt)).stop_reason
        except asyncio.CancelledError:
            await self._interrupt(link, prompt)
            raise
        except ConnectionError:
            raise await link.process.failure(Outcome.UNCERTAIN) from None
        except RequestError as error:
            # The turn may have done things before it failed, so even a lost login is not retried unasked.
            cause = Cause.NEEDS_LOGIN if _needs_login(error) else Cause.TURN_FAILED
            failure = AgentError(Outcome.REJECTED, cause, _complaint(error, link))
            if cause is Cause.NEEDS_LOGIN:
                await link.close()  # a new process will read the new login
            raise failure from None
        except ValidationError:
            return "end_turn"  # a stop reason newer than the SDK

    async def _interrupt(self, link: _Link, prompt: asyncio.Future[Any]) -> None:
        link.listener.end_turn()
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await link.agent.cancel(session_id=link.session_id)
                await asyncio.wait([prompt])
        if not prompt.done():
            await link.close()
        await asyncio.gather(prompt, return_exceptions=True)


def _blocks(turn: Turn, files: Sequence[Embedded], link: _Link) -> list[Any]:
    takes = link.abilities.prompt_capabilities or schema.PromptCapabilities()
    framing = ("" if link.knows_history else recap(turn.history), turn.context)
    blocks: list[Any] = [_text(f"{text}\n\n") for text in framing if text]
    for file in files:
        if file.image_type and takes.image:
            blocks.append(schema.ImageContentBlock(type="image", data=file.content, mime_type=file.image_type))
        elif not file.image_type and takes.embedded_context:
            resource = schema.TextResourceContents(uri=file.path.as_uri(), text=file.content)
            blocks.append(schema.EmbeddedResourceContentBlock(type="resource", resource=resource))
    return [*blocks, _text(turn.text)] if turn.text else blocks


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)


def _needs_login(error: RequestError) -> bool:
    return error.code == _AUTH_REQUIRED


def _complaint(error: RequestError, link: _Link) -> str:
    return excerpt(link.process.redact(f"{error} {error.data or ''}"), 300)
