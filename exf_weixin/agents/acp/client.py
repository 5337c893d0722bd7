"""Our side of the connection: what the agent may tell and ask us. We offer it no files and no terminal."""

import asyncio
import re
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from pydantic import ValidationError

from exf_weixin.agents.acp import failures, permissions
from exf_weixin.agents.acp.calls import text_of
from exf_weixin.agents.acp.options import SessionOptions
from exf_weixin.agents.acp.sdk import RequestError, schema
from exf_weixin.agents.acp.transcript import Transcript
from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.forms import ask_choices, fill_form
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.surprises import Surprise, Surprises
from exf_weixin.base.tasks import Tasks
from exf_weixin.computers import threads
from exf_weixin.model import Answer, Decision, Json, Verdict
from exf_weixin.phrases import about_options, about_surprises, about_turns

T = TypeVar("T")

QUIET_SECONDS = 2  # then what an agent has said between turns is taken to be complete
_WORKING_SECONDS = 60  # the same while one of its tools runs
_ANSWER_SECONDS = 0.1  # for our answer to be written, and for the agent to close its request
_ARGUMENTS_SECONDS = 0.3  # OpenCode sends an MCP tool's arguments just after asking
_MODE_UPDATE = re.compile(r"\[MODE_UPDATE] (\S+)")  # how Gemini tells of a new mode
# These reach us unparsed, as extensions, so that the user hears of one that the SDK would refuse in silence.
_FORM, _PERMISSION = "elicitation/create", "session/request_permission"
_QUOTA = "quota/status_update"  # on a session's first turn, Claude tells of a limit in no other way
_SPEECH = (schema.AgentMessageChunk, schema.ToolCallStart, schema.ToolCallProgress, schema.AgentPlanUpdate)


class Client:
    """Also the SDK's transport, so that the next message is not read while a picture is being written to disk."""

    def __init__(self, process: AgentProcess, around: Surroundings, surprises: Surprises) -> None:
        self._process, self._around, self._surprises = process, around, surprises
        self.send, self.close = process.send, process.close
        self.session_id = self.subagent_mark = ""
        self.options = SessionOptions()
        self.commands: set[str] = set()
        self.commands_known = asyncio.Event()
        self.usage = ""
        self.limit: Json = {}  # what Claude last said of its account's usage limit
        self.last_active = time.time()
        self.setting_options = False
        self.replays: dict[str, Transcript] = {}  # of other sessions, by their ids
        self.turn: Transcript | None = None
        self._has_told_of_options = False
        self._ending: Transcript | None = None
        self._later: Transcript | None = None
        self._listens_between_turns = False  # not before the first turn, or a replayed history would be sent
        self._quiet: asyncio.TimerHandle | None = None
        self._asking: dict[asyncio.Future[Any], Transcript] = {}
        self._updating = asyncio.Lock()
        self._tasks = Tasks()

    async def receive(self) -> Json | None:
        await asyncio.sleep(0)  # lets the handler of the last message begin
        if self._updating.locked():
            async with self._updating:
                pass
        message = await self._process.receive()
        if message and message.get("method") in (_FORM, _PERMISSION):
            message["method"] = f"_{message['method']}"
        if message and message.get("method") == _QUOTA:
            self.limit = failures.limit_in_quota(message.get("params")) or self.limit
        return message

    @property
    def is_speaking(self) -> bool:
        """Whether the agent is at work between turns, as after a background command."""
        return self._later is not None

    async def begin_turn(self, transcript: Transcript) -> None:
        await self.deliver_later_words()
        self.turn, self._listens_between_turns = transcript, False
        if not failures.seconds_until_reset(self.limit):
            self.limit = {}  # one that has not ended is kept, since Claude only tells of changes

    def stop_asking(self) -> None:
        """The turn is ending, so its questions are withdrawn and no more are put."""
        self._ending = self.turn
        for asking, transcript in self._asking.items():
            if transcript is self.turn:
                asking.cancel()

    def end_turn(self) -> None:
        self.stop_asking()
        self.turn, self._ending, self._listens_between_turns = None, None, True
        self.last_active = time.time()

    async def deliver_later_words(self) -> None:
        if self._quiet:
            self._quiet.cancel()
        later, self._later = self._later, None
        if later:
            self.last_active = time.time()
            await self._around.listener.deliver(later.answer())
            if later.used_tools or self._process.left_running:
                await self._process.look_for_commands()

    async def finish(self) -> None:
        await self._tasks.join()
        await self.deliver_later_words()

    # What the SDK calls.

    async def session_update(self, session_id: str, update: object, **extra: Any) -> None:
        if isinstance(update, schema.AgentMessageChunk) and self.subagent_mark in (update.field_meta or ()):
            return
        async with self._updating:
            if session_id in self.replays:
                await self._replay(session_id, update)
            elif self.session_id in ("", session_id) and not await self._follow_state(update):
                if transcript := self._transcript(begins=isinstance(update, _SPEECH)):
                    await transcript.add(update)
                self._deliver_when_quiet()

    async def ext_method(self, method: str, params: Json) -> Json:
        if method not in (_FORM, _PERMISSION):
            raise RequestError.method_not_found(f"_{method}")
        transcript = self._transcript(begins=True)
        if method == _PERMISSION:
            answer = None
            if transcript:
                answer = await self._while_wanted(transcript, self._read_request(transcript, params))
            return answer or {"outcome": {"outcome": "cancelled"}}
        result = None
        if transcript:
            form = fill_form(transcript.narrator, str(params.get("message") or ""), params.get("requestedSchema"))
            result = await self._while_wanted(transcript, form)
        return result.as_json() if result else {"action": "cancel"}

    async def _read_request(self, transcript: Transcript, params: Json) -> Json | None:
        """An option of a kind that we do not know is never shown or chosen."""
        options, is_whole = permissions.known_options(params.get("options"))
        try:
            call = schema.ToolCallUpdate.model_validate(params.get("toolCall"))
        except ValidationError:
            call = None
        if not (call and is_whole):
            self._surprises.note(Surprise.REQUEST_FORM)
        if not call or not (is_whole or permissions.can_allow(options)):
            await transcript.listener.tell(about_surprises.request_refused())
            return permissions.answer_for(Decision(Verdict.NO), options)
        if not is_whole and not self._has_told_of_options:
            self._has_told_of_options = True
            await transcript.listener.tell(about_surprises.options_left_out())
        return await self._permit(transcript, call, options)

    async def _permit(
        self, transcript: Transcript, request: schema.ToolCallUpdate, options: permissions.Options
    ) -> Json | None:
        extra: Json = {}
        if not (transcript.known(request).arguments or transcript.known(request).edits):
            await asyncio.sleep(_ARGUMENTS_SECONDS)
        transcript.remember(request.tool_call_id, call := transcript.known(request))
        if questions := (request.field_meta or {}).get("qwenQuestions"):
            answers = await ask_choices(transcript.narrator, questions)
            decision = Decision(Verdict.YES if answers else Verdict.NO)
            extra = {"answers": {str(index): ", ".join(answer) for index, answer in enumerate(answers or ())}}
        elif permissions.is_our_tool(call, self._around.tools):
            decision = Decision(Verdict.YES)
        else:
            question = await threads.call(
                permissions.question_for, call, text_of(request), options, self._process.workspace
            )
            decision = await transcript.narrator.ask(question)
        answer = permissions.answer_for(decision, options)
        return answer and answer | extra

    async def _while_wanted(self, transcript: Transcript, question: Coroutine[Any, Any, T]) -> T | None:
        """The result of `question`, or None if the turn ended first."""
        asking = asyncio.ensure_future(question)
        self._asking[asking] = transcript
        transcript.open_requests += 1
        if transcript is self._ending:
            asking.cancel()
        try:
            await asyncio.wait([asking])
            return None if asking.cancelled() else asking.result()
        finally:
            asking.cancel()
            del self._asking[asking]
            asyncio.get_running_loop().call_later(_ANSWER_SECONDS, transcript.close_request)
            if transcript.listener is self._around.listener and not self._later:
                # A turn began meanwhile, so nothing else would end what this question belongs to.
                self._tasks.spawn(self._around.listener.deliver(Answer("")))
            self._deliver_when_quiet()

    def _transcript(self, *, begins: bool) -> Transcript | None:
        if begins and self._listens_between_turns and not self._later:
            self._later = Transcript(self._around.listener)
        return self.turn or self._later

    def _deliver_when_quiet(self) -> None:
        if self._quiet:
            self._quiet.cancel()
        if self._later and self._later not in self._asking.values():
            seconds = _WORKING_SECONDS if self._later.open_calls else QUIET_SECONDS
            self._quiet = asyncio.get_running_loop().call_later(
                seconds, lambda: self._tasks.spawn(self._deliver_between_updates())
            )

    async def _deliver_between_updates(self) -> None:
        async with self._updating:
            await self.deliver_later_words()

    async def _follow_state(self, update: object) -> bool:
        """False for an update that is about the turn, and not about the session."""
        match update:
            case schema.AvailableCommandsUpdate(available_commands=commands):
                self.commands = {command.name for command in commands}
                self.commands_known.set()
            case schema.UsageUpdate(used=used, size=size, cost=cost, field_meta=meta):
                self.usage = about_options.context_used(used, size) + (
                    about_options.cost(cost.amount, cost.currency) if cost else ""
                )
                if isinstance(limit := (meta or {}).get("_claude/rateLimit"), dict):
                    self.limit = limit
                if "_claude/origin" in (meta or ()) and not self.turn:  # how Claude ends what it says between turns
                    await self.deliver_later_words()
            case schema.ConfigOptionUpdate() | schema.CurrentModeUpdate():
                await self._follow_options(update)
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if (
                found := _MODE_UPDATE.fullmatch(text)
            ):
                await self._follow_options(
                    schema.CurrentModeUpdate(session_update="current_mode_update", current_mode_id=found[1])
                )
            case _:
                return False
        return True

    async def _follow_options(self, update: object) -> None:
        before, mode = {option.id: option.value for option in self.options.listed()}, self.options.mode
        self.options.follow(update)
        for option in self.options.listed() if not self.setting_options else ():
            if before.get(option.id, option.value) != option.value:
                await self._around.listener.option_changed(option.id, option.value)
                if mode and option.id == mode.id and (transcript := self._transcript(begins=False)):
                    transcript.notes["mode"] = about_turns.mode_changed(about_options.name_of(option, option.value))

    async def _replay(self, session_id: str, update: object) -> None:
        """Collects a replayed history, and starts afresh at each prompt: only the last answer is wanted."""
        if isinstance(update, schema.UserMessageChunk):
            self.replays[session_id] = Transcript(self.replays[session_id].listener)
        await self.replays[session_id].add(update)
