"""Agents that do what their message's `acts` say, and call the host as the real kinds do."""

import asyncio
from collections import Counter

from exf_weixin.agents.base import Session
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Answer, Permission
from tests.simulation.record import Request, Run
from tests.simulation.steps import BANNED, OWNER, Act

SMALL_TALK = "noted;"  # the answer to 同意 or 重试, when nothing has made it a command
FILLER = "字"
_TRIP_SECONDS = 0.01
_LAUNCH_SECONDS = 0.3


class Agents:
    """What outlives a daemon."""

    def __init__(self, record, settings):
        self.record, self.settings = record, settings
        self.prompts = {}  # by their words
        self._attempts = Counter()

    def next_act(self, message, agent):
        attempt = self._attempts[message.key, agent]
        self._attempts[message.key, agent] += 1
        return message.prompt.acts[attempt] if attempt < len(message.prompt.acts) else Act.ANSWER

    def begin(self, message, agent, turn):
        record = self.record
        history = tuple(exchange.assistant.partition(";")[0] + ";" for exchange in turn.history)
        record.runs.append(run := Run(message, agent, record.moment(), history, f"answer {len(record.runs)};"))
        record.note("agent runs", (agent, turn.text, run.answer))
        return run

    def failure(self, outcome, cause):
        self.record.note(f"agent faults, {outcome}")
        return AgentError(outcome, cause)


class Source:
    """One daemon's `AgentSource`."""

    def __init__(self, agents, process):
        self._agents, self._process = agents, process

    async def open(self, spec, around):
        return (_Resident if spec.local else _Tasks)(spec.id, self._agents, self._process)


class _Scripted(Session):
    def __init__(self, id, agents, process):
        self._id, self._agents, self._process = id, agents, process

    async def run(self, turn, host):
        self._process.point("on reaching for an agent")
        if not (message := self._agents.prompts.get(turn.text.rpartition(" ")[2])):
            return Answer(SMALL_TALK)
        return await self._act(message, self._agents.next_act(message, self._id), turn, host)

    async def _prompt(self, message, act, turn):
        """Follows `host.starting` with no pause, so that a late mark is too late."""
        if act is Act.TURN_AWAY:
            await self._fail(Outcome.NOT_STARTED, Cause.RATE_LIMITED)
        if act is Act.LOSE_PROMPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        with self._process.call("a prompt"):
            return self._agents.begin(message, self._id, turn)

    async def _fail(self, outcome, cause):
        await asyncio.sleep(_TRIP_SECONDS)
        raise self._agents.failure(outcome, cause)


class _Tasks(_Scripted):
    async def _act(self, message, act, turn, host):
        if not (task_id := turn.task_id):
            if act is Act.BE_DOWN:
                await self._fail(Outcome.NOT_STARTED, Cause.UNREACHABLE)
            await host.starting()
            if act is Act.REJECT:
                await self._fail(Outcome.REJECTED, Cause.REFUSED)
            await host.accepted(task_id := await self._submit(message, act, turn))
        elif act in (Act.BE_DOWN, Act.TURN_AWAY):
            act = Act.GARBLE_RESULT
        if act is Act.GARBLE_RESULT:
            await self._fail(Outcome.UNREADABLE, Cause.BAD_RESPONSE)
        run = next(run for run in self._agents.record.runs if run.answer == task_id)
        await asyncio.sleep(max(run.at.time + message.prompt.seconds - self._process.loop.time(), _TRIP_SECONDS))
        self._process.point("on an agent's answer")
        return _answer(run, act)

    async def _submit(self, message, act, turn):
        run = await self._prompt(message, act, turn)
        if act is Act.LOSE_RECEIPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        await asyncio.sleep(_TRIP_SECONDS)
        return run.answer


class _Resident(_Scripted):
    resident = False

    async def _act(self, message, act, turn, host):
        if not self.resident:
            await asyncio.sleep(_LAUNCH_SECONDS)
        self.resident = act is not Act.BE_DOWN
        if not self.resident:
            await self._fail(Outcome.NOT_STARTED, Cause.START_FAILED)
        await host.starting(f"session-{turn.conversation.id}")
        run = await self._prompt(message, act, turn)
        try:
            await asyncio.sleep(message.prompt.seconds)
            if act is Act.ASK:
                await self._ask(run, host)
        except asyncio.CancelledError:
            await asyncio.sleep(_TRIP_SECONDS)  # stopping takes a moment too
            raise
        if act is Act.REJECT:
            await self._fail(Outcome.REJECTED, Cause.TURN_FAILED)
        if act in (Act.LOSE_RECEIPT, Act.GARBLE_RESULT):
            self.resident = False
            await self._fail(Outcome.UNCERTAIN if act is Act.LOSE_RECEIPT else Outcome.UNREADABLE, Cause.CRASHED)
        self._process.point("on an agent's answer")
        return _answer(run, act)

    async def close(self):
        self.resident = False
        await asyncio.sleep(_TRIP_SECONDS)

    async def _ask(self, run, host):
        record, spec = self._agents.record, self._agents.settings().config.agents[self._id]
        waived = spec.permissions == "allow" and run.message.contact == OWNER
        record.requests.append(request := Request(run, f"command {len(record.requests)};", waived))
        record.note("permission requests", request.command)
        try:
            decision = await host.permit(Permission(request.command, request.command))
            with self._process.call("a decision"):
                request.decision = decision
                record.note(f"permissions, {decision}", request.command)
        finally:
            request.ended = record.moment()


def _answer(run, act):
    if act is Act.ANSWER_AT_LENGTH:
        return Answer(f"{run.answer}{FILLER * 3000}\n\n{FILLER * 3000}{run.ending}")
    return Answer(run.answer + BANNED * (act is Act.ANSWER_BANNED))
