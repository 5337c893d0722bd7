"""Agents that do what their message's `acts` say, and call the host as the real kinds do."""

import asyncio
from collections import Counter

from exf_weixin.agents.base import Session, Steerable
from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.model import Answer, Choice, Question, Topic
from tests.simulation.record import Message, Request, Run
from tests.simulation.steps import BANNED, OWNER, STEERED_AGENT, Act, Say

SMALL_TALK = "noted;"  # the answer to 同意 or 重试, when nothing has made it a command
FILLER = "字"
_TRIP_SECONDS = 0.01
_LAUNCH_SECONDS = 0.3
_QUESTIONS = {
    Act.ASK: [Topic.PERMISSION],
    Act.ASK_THRICE: [Topic.PERMISSION] * 3,
    Act.OFFER_CHOICES: [Topic.CHOICE] * 2,
}
_CHOICES = {Topic.PERMISSION: (Choice("A", "always"),), Topic.CHOICE: (Choice("A", "left"), Choice("B", "right"))}


class Agents:
    """What outlives a daemon."""

    def __init__(self, record, settings):
        self.record, self.settings = record, settings
        self.prompts = {}  # by their words
        self.runs = []
        self._attempts = Counter()

    def prompt_of(self, turn):
        return self.prompts.get(turn.text.rpartition(" ")[2])

    def next_act(self, message, agent):
        attempt = self._attempts[message.key, agent]
        self._attempts[message.key, agent] += 1
        return message.prompt.acts[attempt] if attempt < len(message.prompt.acts) else Act.ANSWER

    def begin(self, message, agent, turn, key, joined=None, answer=None):
        record = self.record
        history = tuple(exchange.assistant.partition(";")[0] + ";" for exchange in turn.history)
        run = Run(message, agent, record.moment(), history, answer or f"answer {len(self.runs)};", key, joined)
        self.runs.append(run)
        (record.side_runs if message.asked_by or message.scheduled else record.runs).append(run)
        kind = "steered" if joined else "for teammates" if message.asked_by else "on schedule" * message.scheduled
        record.note(f"agent runs {kind}".strip(), (agent, turn.text, run.answer))
        return run

    def task_from(self, run):
        prompt, words = run.message.prompt, f"task-{len(self.record.tasks)};"
        theirs = Say(
            prompt.contact, prompt.hands_to[:1], prompt.their_acts, prompt.seconds, hands_to=prompt.hands_to[1:]
        )
        self.prompts[words] = task = Message(words, prompt.contact, words, self.record.moment(), theirs, asked_by=run)
        self.record.tasks.append(task)
        return task

    def failure(self, outcome, cause):
        self.record.note(f"agent faults, {outcome}")
        return AgentError(outcome, cause)


class Source:
    """One daemon's `AgentSource`."""

    tools = None

    def __init__(self, agents, process):
        self._agents, self._process = agents, process

    async def open(self, spec, around):
        return (_Resident if spec.local else _Tasks)(spec.id, self._agents, self._process, self.tools)


class _Scripted(Session):
    def __init__(self, id, agents, process, tools):
        self._id, self._agents, self._process, self._tools = id, agents, process, tools

    async def run(self, turn, host):
        self._process.point("on reaching for an agent")
        if not (message := self._agents.prompt_of(turn)):
            return Answer(SMALL_TALK)
        return await self._act(message, self._agents.next_act(message, self._id), turn, host)

    async def _prompt(self, message, act, turn, host):
        """Follows `host.starting` with no pause, so that a late mark is too late."""
        if act is Act.TURN_AWAY:
            await self._fail(Outcome.NOT_STARTED, Cause.RATE_LIMITED)
        if act is Act.LOSE_PROMPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        with self._process.call("a prompt"):
            return self._agents.begin(message, self._id, turn, host.claim.job.key)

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
            await host.accepted(task_id := await self._submit(message, act, turn, host))
        elif act in (Act.BE_DOWN, Act.TURN_AWAY):
            act = Act.GARBLE_RESULT
        if act is Act.GARBLE_RESULT:
            await self._fail(Outcome.UNREADABLE, Cause.BAD_RESPONSE)
        run = next(run for run in self._agents.runs if run.answer == task_id)
        await asyncio.sleep(max(run.at.time + message.prompt.seconds - self._agents.record.clock.now, _TRIP_SECONDS))
        self._process.point("on an agent's answer")
        return _answer(run, act)

    async def _submit(self, message, act, turn, host):
        run = await self._prompt(message, act, turn, host)
        if act is Act.LOSE_RECEIPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        await asyncio.sleep(_TRIP_SECONDS)
        return run.answer


class _Resident(_Scripted, Steerable):
    resident = False
    _running = None

    @property
    def steerable(self):
        return self._id == STEERED_AGENT and bool(self._running)

    async def steer(self, turn):
        running, message = self._running, self._agents.prompt_of(turn)
        act = self._agents.next_act(message, self._id) if message else Act.ANSWER
        if not running or act in (Act.TURN_AWAY, Act.BE_DOWN):
            return False
        if message and act is not Act.LOSE_PROMPT:
            with self._process.call("steering"):
                answer = None if act is Act.LOSE_RECEIPT else running.answer
                self._agents.begin(message, self._id, turn, None, running, answer)
        elif message:
            self._agents.record.lost_steers.append((message, running))
        if act in (Act.LOSE_PROMPT, Act.LOSE_RECEIPT):
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        await asyncio.sleep(_TRIP_SECONDS)
        return True

    async def _act(self, message, act, turn, host):
        if not self.resident:
            await asyncio.sleep(_LAUNCH_SECONDS)
        self.resident = act is not Act.BE_DOWN
        if not self.resident:
            await self._fail(Outcome.NOT_STARTED, Cause.START_FAILED)
        await host.starting(f"session-{turn.conversation.id}")
        self._running = run = await self._prompt(message, act, turn, host)
        host.open_to_steering()
        try:
            await asyncio.sleep(message.prompt.seconds)
            for topic in _QUESTIONS.get(act, ()):
                await self._ask(run, topic, host)
            if message.prompt.hands_to:
                await self._hand_over(run, host)
        except asyncio.CancelledError:
            await asyncio.sleep(_TRIP_SECONDS)  # stopping takes a moment too
            raise
        finally:
            self._running = None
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

    async def _ask(self, run, topic, host):
        record, spec = self._agents.record, self._agents.settings().config.agents[self._id]
        its_own = run.message.contact == OWNER and not run.message.asked_by
        waived = spec.permissions == "allow" and its_own and topic is Topic.PERMISSION
        request = Request(run, f"command {len(record.requests)};", topic, waived, record.moment())
        record.requests.append(request)
        record.note(f"questions, {topic}", request.command)
        try:
            decision = await host.ask(Question(topic, request.command, choices=_CHOICES[topic]))
            with self._process.call("a decision"):
                request.decision = decision
                record.note(f"decisions, {decision.verdict}", request.command)
        finally:
            request.ended = record.moment()

    async def _hand_over(self, run, host):
        record, task = self._agents.record, self._agents.task_from(run)
        arguments = {"agent": task.prompt.mentions[0], "text": task.text}
        record.requests.append(request := Request(run, task.text, Topic.DELEGATION, False, record.moment()))
        scope, ask = host.scope, host.scope.ask

        async def watched(question):
            try:
                request.decision = await ask(question)
                return request.decision
            finally:
                request.ended = record.moment()

        scope.ask = watched
        try:
            result = await scope.calls.begin(self._tools.call(scope, scope.calls.job, "ask_agent", arguments))
            self._process.point("on a teammate's answer")
            record.handed_over.add(result.partition(";")[0] + ";")
        except UserError as error:
            record.note(f"tasks for teammates that failed, {error.code}")
        finally:
            request.ended = request.ended or record.moment()
            await asyncio.sleep(_TRIP_SECONDS)


def _answer(run, act):
    if act is Act.ANSWER_AT_LENGTH:
        return Answer(f"{run.answer}{FILLER * 3000}\n\n{FILLER * 3000}{run.ending}")
    return Answer(run.answer + BANNED * (act is Act.ANSWER_BANNED))
