"""One turn in an ACP session: its prompt, the words steered into it, and its end."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from exf_weixin.agents.acp import failures
from exf_weixin.agents.acp.link import Link
from exf_weixin.agents.acp.sdk import RequestError, schema
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.agents.base import CANCEL_SECONDS, Host, Turn
from exf_weixin.agents.prompt import Embedded, embeddable, recap
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.computers import threads
from exf_weixin.model import Answer, Ending
from exf_weixin.phrases import about_turns

_SETTLING_SECONDS = 0.5  # words sent sooner could overtake the prompt inside the agent
_CLAIM_PAUSES = tuple(0.02 * 1.3**n for n in range(25))  # about 45 s in all
_ENDINGS = {
    "max_tokens": Ending.CUT_SHORT,
    "max_turn_requests": Ending.CUT_SHORT,
    "cancelled": Ending.BROKEN_OFF,
    "refusal": Ending.BROKEN_OFF,
}


class _AddedPrompt(NamedTuple):
    blocks: list[Any]
    utterances: int  # how much the agent had said when this was sent


class RunningTurn:
    def __init__(self, link: Link, host: Host) -> None:
        self._link, self._host = link, host
        self.transcript = Transcript(host)
        self.transcript.on_request_closed = host.open_to_steering
        self._prompts: list[asyncio.Future[Any]] = []
        self._added: list[_AddedPrompt] = []
        self._is_open = False
        self._forbidding: asyncio.Task[None] | None = None

    @property
    def steerable(self) -> bool:
        """While a request is open, Claude puts steered words off, and later ones would overtake them."""
        would_be_put_off = self._link.has_steering_method and self.transcript.open_requests
        return self._is_open and not would_be_put_off and not all(prompt.done() for prompt in self._prompts)

    async def run(self, turn: Turn) -> Answer:
        link, notes = self._link, self.transcript.notes
        is_command = turn.text.startswith("/") and turn.text.split()[0][1:] in link.client.commands and not turn.files
        # An agent knows its own command only at the very start of a prompt.
        blocks = [_text(turn.text)] if is_command else await self._blocks(turn)
        await self._host.starting(link.session_id)
        await link.process.note_first_prompt()
        await link.client.begin_turn(self.transcript)
        notes.update(link.notes)
        link.notes.clear()
        link.knows_history |= not is_command
        garbled, opening = link.process.garbled, None
        if link.has_steering_method or link.dialect.steers_by_prompt:
            opening = asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._open)
        try:
            self._send(blocks)
            stop_reason = await self._until_ended()
            while stop_reason == "end_turn" and (unread := self._take_unread()):
                self._send(unread)
                stop_reason = await self._until_ended()
        finally:
            if opening:
                opening.cancel()
            if self._forbidding:
                self._forbidding.cancel()
            self._is_open = False
            link.client.end_turn()
            if link.process.garbled > garbled:
                notes["lost"] = about_turns.OUTPUT_LOST
        if stop_reason == "cancelled" and link.dialect.cancels_after_a_no and self.transcript.narrator.was_refused:
            stop_reason = "end_turn"
        answer = self.transcript.answer(_ENDINGS.get(stop_reason, Ending.FINISHED))
        if stop_reason == "refusal" and not answer.text.strip():
            raise AgentError(Outcome.REJECTED, Cause.REFUSED)
        compacted = turn.text.split()[:1] == ["/compact"] and answer.ending is Ending.FINISHED
        says_nothing = not answer.text.strip() or link.dialect.recites_summary
        return answer._replace(text=about_turns.COMPACTED) if compacted and says_nothing else answer

    async def steer(self, turn: Turn) -> bool:
        link, blocks = self._link, await self._blocks(turn)
        if not self.steerable:
            return False
        if not link.has_steering_method:
            self._send(blocks)
            self._added.append(_AddedPrompt(blocks, self.transcript.utterances))
            return True
        request = {
            "sessionId": link.session_id,
            "prompt": [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in blocks],
            "_meta": {"steering": {"idleBehavior": "promptRequired"}},
        }
        try:
            result = await link.agent.ext_method("session/steering", request)
        except RequestError:
            return False
        except ConnectionError:
            raise AgentError(Outcome.UNCERTAIN, Cause.CRASHED) from None
        return (result or {}).get("outcome") not in ("promptRequired", "failed")

    def _take_unread(self) -> list[Any]:
        """After a no, OpenCode 1 ends the turn without showing its model the prompts that were added."""
        added, self._added = self._added, []
        unread = (prompt for prompt in added if prompt.utterances == self.transcript.utterances)
        return [block for prompt in unread for block in prompt.blocks]

    def _open(self) -> None:
        self._is_open = True
        self._host.open_to_steering()

    def _send(self, blocks: list[Any]) -> None:
        link = self._link
        self._prompts.append(asyncio.ensure_future(link.agent.prompt(session_id=link.session_id, prompt=blocks)))
        if link.dialect.restarts_broken_turns:
            self._forbidding = asyncio.create_task(self._forbid_restart())

    async def _forbid_restart(self) -> None:
        """At the turn's start, since after a crash nothing of ours may be left to do it."""
        for pause in _CLAIM_PAUSES:
            await asyncio.sleep(pause)
            if await threads.call(self._link.dialect.forbid_restart, self._link.session_id):
                return

    async def _until_ended(self) -> str:
        link = self._link
        try:
            while unfinished := [prompt for prompt in self._prompts if not prompt.done()]:
                await asyncio.wait(unfinished)
            errors = [error for prompt in self._prompts if (error := prompt.exception())]
            if errors:
                raise errors[0]
            return str(self._prompts[-1].result().stop_reason)
        except asyncio.CancelledError:
            await self._interrupt()
            raise
        except ConnectionError:
            raise await link.process.failure(Outcome.UNCERTAIN) from None
        except RequestError as error:
            # The turn may have done things before it failed, so even a lost login is not retried unasked.
            failure = failures.failure(
                error, Outcome.REJECTED, Cause.TURN_FAILED, link.process.redact, link.client.limit
            )
            if failure.cause is Cause.NEEDS_LOGIN:
                await link.close()  # a new process will read the new login
            raise failure from None
        except ValidationError:
            return "end_turn"  # a stop reason newer than the SDK

    async def _interrupt(self) -> None:
        link, self._is_open = self._link, False
        link.client.stop_asking()
        with suppress(TimeoutError, ConnectionError):
            async with asyncio.timeout(CANCEL_SECONDS):
                await link.agent.cancel(session_id=link.session_id)
                await asyncio.wait(self._prompts)
        if not all(prompt.done() for prompt in self._prompts):
            await link.close()
        await asyncio.gather(*self._prompts, return_exceptions=True)

    async def _blocks(self, turn: Turn) -> list[Any]:
        link = self._link
        files = await asyncio.to_thread(embeddable, turn.files) if turn.files else []
        framing = ("" if link.knows_history else recap(turn.history), turn.context)
        blocks = [_text(f"{text}\n\n") for text in framing if text]
        return [*blocks, *_embedded(turn, files, link.abilities), *([_text(turn.text)] if turn.text else [])]


def _embedded(turn: Turn, files: Sequence[Embedded], abilities: schema.AgentCapabilities) -> list[Any]:
    takes, blocks = abilities.prompt_capabilities or schema.PromptCapabilities(), list[Any]()
    for file in files:
        if file.image_type and takes.image:
            blocks.append(schema.ImageContentBlock(type="image", data=file.content, mime_type=file.image_type))
        elif not file.image_type and takes.embedded_context:
            resource = schema.TextResourceContents(uri=turn.path_for_the_agent(file.path).as_uri(), text=file.content)
            blocks.append(schema.EmbeddedResourceContentBlock(type="resource", resource=resource))
    return blocks


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)
