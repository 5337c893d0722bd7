"""Agents that do what their message's `acts` say, and call the host as the real kinds do."""

import asyncio
import itertools
from collections import Counter

from exf_weixin.agents.base import Session, Steerable
from exf_weixin.base.errors import AgentError, Cause, Outcome, UserError
from exf_weixin.model import Answer, Choice, Question, Topic
from exf_weixin.phrases import for_agents
from tests.simulation.record import Entry, GivenReason, Message, NewSession, OurTurn, Run, Takeover, Turn
from tests.simulation.steps import BANNED, LIMIT_SECONDS, OWNER, STEERED_AGENT, Act, Say

SMALL_TALK = "noted;"  # the answer to 同意 or 重试, when nothing has made it a command
FILLER = "字"
TRIP_SECONDS = 0.01
_LAUNCH_SECONDS = 0.3
_BEFORE_A_REASON = for_agents.refusal("|").partition("|")[0]
_BACKGROUND_SECONDS = 2
_QUESTIONS = {
    Act.ASK: [Topic.PERMISSION],
    Act.ASK_THRICE: [Topic.PERMISSION] * 3,
    Act.ASK_NOW_AND_THEN: [Topic.PERMISSION] * 3,
    Act.ASK_AND_GO_ON: [Topic.PERMISSION],
    Act.OFFER_CHOICES: [Topic.CHOICE] * 2,
    Act.ASK_ALL_NIGHT: [Topic.PERMISSION] * 15,
    Act.ASK_FOR_A_PLAN: [Topic.PLAN],
}
CHOICES = {Topic.PERMISSION: (Choice("A", "always"),), Topic.CHOICE: (Choice("A", "left"), Choice("B", "right"))}


class Agents:
    """What outlives a daemon."""

    def __init__(self, record, settings):
        self.record, self.settings = record, settings
        self.prompts = {}  # by their words
        self.runs = []
        self.latest = {}  # the latest turn that each session has seen, by its conversation
        self._new_sessions = []
        self._attempts = Counter()
        self._tasks = {}  # the latest, by the key of its asker's job
        self._remarks = itertools.count()

    def prompt_of(self, text):
        return self.prompts.get(text.rpartition(" ")[2])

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
        kinds = {"steered": joined, "for teammates": message.asked_by, "on schedule": message.scheduled}
        kind = next((kind for kind, applies in kinds.items() if applies), "in chats")
        record.note(f"agent runs {kind}", (agent, turn.text, run.answer))
        return run

    def task_from(self, run):
        prompt, words = run.message.prompt, f"task-{len(self.record.tasks)};"
        if run.key in self._tasks:
            self.record.note(f"retried askers with {'other' if prompt.rewords else 'the same'} words")
            if not prompt.rewords:
                return self._tasks[run.key]
        theirs = Say(prompt.contact, prompt.hands_to[:1], prompt.their_acts, prompt.seconds)
        theirs = theirs._replace(hands_to=prompt.hands_to[1:], rewords=prompt.rewords, rounds=prompt.rounds)
        self.prompts[words] = task = Message(words, prompt.contact, words, self.record.moment(), theirs, asked_by=run)
        self.record.tasks.append(task)
        self._tasks[run.key] = task
        return task

    def take_reason(self, agent, text, answer, key):
        self.record.reasons.append(GivenReason(agent, text, self.record.moment(), answer, key))
        self.record.note("reasons for a no", (agent, text))

    def session_of(self, conversation):
        """For a conversation that began in a terminal."""
        record = self.record
        if conversation.session_id:
            return next(each for each in (*record.terminals, *self._new_sessions) if each.id == conversation.session_id)
        if not any((each.contact, each.text) == (OWNER, "/new") for each in record.messages):
            record.faults.append(f"{conversation.name} has lost its session without /new")
        closed = (each for each in record.terminals if each.name and not each.is_open)
        name = next(each.name for each in closed if conversation.cwd.endswith(each.folder))
        self._new_sessions.append(session := NewSession(f"new-{len(self._new_sessions)}", name))
        record.note("new sessions in a terminal's place", session.name)
        return session

    def next_remark(self):
        return f"remark {next(self._remarks)};"

    async def put(self, request, asking, process):
        try:
            decision = await asking
            with process.call("a decision"):
                request.decision = decision
                self.record.note(f"decisions, {decision.verdict}", request.command)
            return decision
        finally:
            request.ended = self.record.moment()

    def failure(self, outcome, cause):
        self.record.note(f"agent faults, {outcome}")
        return AgentError(outcome, cause)


class Scripted(Session):
    def __init__(self, id, agents, process, tools, listener):
        self._id, self._agents, self._process, self._tools, self._listener = id, agents, process, tools, listener

    async def run(self, turn, host):
        self._process.point("on reaching for an agent")
        if host.claim.job.key.startswith("handed-"):
            return await self._take_over(turn, host)
        if turn.text == for_agents.GO_ON and not turn.conversation.program:
            return await self._take_up(turn, host)
        if _BEFORE_A_REASON in turn.context:
            return await self._hear_a_reason(turn, host)
        if not (message := self._agents.prompt_of(turn.text)):
            self._agents.latest.pop(turn.conversation.id, None)
            return Answer(SMALL_TALK)
        if turn.conversation.program:
            return await self._resume_a_terminals_session(message, turn, host)
        return await self._act(message, self._agents.next_act(message, self._id), turn, host)

    async def _take_over(self, turn, host):
        record = self._agents.record
        await host.starting()
        with self._process.call("a prompt"):
            answer = f"takeover {len(record.takeovers)};"
            record.takeovers.append(Takeover(host.claim.job.key, turn.text, record.moment(), answer))
            record.note("tasks taken over at a limit", turn.text)
        return Answer(answer)

    async def _hear_a_reason(self, turn, host):
        agents = self._agents
        await host.starting(turn.conversation.session_id)
        with self._process.call("a prompt"):
            agents.latest.pop(turn.conversation.id, None)
            answer = f"{SMALL_TALK} reason {len(agents.record.reasons)};"
            agents.take_reason(self._id, turn.text, answer, host.claim.job.key)
        return Answer(answer)

    async def _resume_a_terminals_session(self, message, turn, host):
        record = self._agents.record
        terminal = self._agents.session_of(turn.conversation)
        if terminal.is_open:
            record.faults.append(f"{terminal.id} is open, and resuming its session forks it")
        await host.starting(terminal.id)
        with self._process.call("a prompt"):
            record.entries.append(Entry(message, terminal, record.moment(), turn.conversation.name))
            record.note("prompts for a closed terminal's session", turn.text)
        return Answer(SMALL_TALK)

    async def _prompt(self, message, act, turn, host):
        """Follows `host.starting` with no pause, so that a late mark is too late."""
        if act is Act.TURN_AWAY:
            await self._fail(Outcome.NOT_STARTED, Cause.RATE_LIMITED)
        if act is Act.LOSE_PROMPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        with self._process.call("a prompt"):
            return self._begin(message, turn, host)

    def _begin(self, message, turn, host):
        return self._agents.begin(message, self._id, turn, host.claim.job.key)

    def _mark_questions(self, scope, turn, task):
        """The same task can be asked about twice, so each question gets a mark of its own."""
        ask = scope.ask

        async def marked(question):
            request = self._agents.record.request(turn, Topic.DELEGATION, task=task)
            question = question._replace(detail=f"{request.command} {question.detail}")
            return await self._agents.put(request, ask(question), self._process)

        scope.ask = marked

    async def _fail(self, outcome, cause):
        await asyncio.sleep(TRIP_SECONDS)
        raise self._agents.failure(outcome, cause)


class TaskAgent(Scripted):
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
        await asyncio.sleep(max(run.at.time + message.prompt.seconds - self._agents.record.clock.now, TRIP_SECONDS))
        self._process.point("on an agent's answer")
        return _answer(run, act)

    async def _submit(self, message, act, turn, host):
        run = await self._prompt(message, act, turn, host)
        if act is Act.LOSE_RECEIPT:
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        await asyncio.sleep(TRIP_SECONDS)
        return run.answer


class Resident(Scripted, Steerable):
    resident = False
    _running = _turn = _background = _own_turn = None

    @property
    def steerable(self):
        return self._id == STEERED_AGENT and bool(self._running)

    async def run(self, turn, host):
        if self._own_turn:
            self._own_turn.steered.append(self._agents.record.moment())
        return await super().run(turn, host)

    async def steer(self, turn):
        running, is_reason = self._running, _BEFORE_A_REASON in turn.context
        message = None if is_reason else self._agents.prompt_of(turn.text)
        act = self._agents.next_act(message, self._id) if message else Act.ANSWER
        if not running or act in (Act.TURN_AWAY, Act.BE_DOWN):
            return False
        self._turn.steered.append(self._agents.record.moment())
        if is_reason:
            with self._process.call("steering"):
                self._agents.take_reason(self._id, turn.text, running.answer, running.key)
        elif message and act is not Act.LOSE_PROMPT:
            with self._process.call("steering"):
                answer = None if act is Act.LOSE_RECEIPT else running.answer
                self._agents.begin(message, self._id, turn, None, running, answer)
        elif message:
            self._agents.record.lost_steers.append((message, running))
        if act in (Act.LOSE_PROMPT, Act.LOSE_RECEIPT):
            await self._fail(Outcome.UNCERTAIN, Cause.CONNECTION_LOST)
        await asyncio.sleep(TRIP_SECONDS)
        return True

    async def _act(self, message, act, turn, host):
        if not self.resident:
            await asyncio.sleep(_LAUNCH_SECONDS)
        self.resident = act is not Act.BE_DOWN
        if not self.resident:
            await self._fail(Outcome.NOT_STARTED, Cause.START_FAILED)
        await host.starting(f"session-{turn.conversation.id}")
        await self._prompt(message, act, turn, host)
        return await self._work(act, host)

    def _begin(self, message, turn, host):
        self._open_turn(run := super()._begin(message, turn, host), turn)
        return run

    def _open_turn(self, run, turn, **going_on):
        record = self._agents.record
        began = {"began": record.moment(), "calendar": record.calendar}
        self._turn = OurTurn(run.message.contact, "our turns", run=run, **began, **going_on)
        self._agents.latest[turn.conversation.id] = self._turn
        record.our_turns.append(self._turn)

    async def _take_up(self, turn, host):
        """It goes on with the last task that its session has, and can only miss what it is told to look for."""
        record, key, last = self._agents.record, host.claim.job.key, self._agents.latest.get(turn.conversation.id)
        await asyncio.sleep(_LAUNCH_SECONDS)
        await host.starting(turn.conversation.session_id)
        if not last or (last.is_finished and last.run.key != key):
            if for_agents.MAY_NOT_HAVE_ARRIVED in turn.context:
                record.missed.append((key, f"{SMALL_TALK} missed {len(record.missed)};"))
                return Answer(record.missed[-1][1])
            return Answer(SMALL_TALK)
        if for_agents.added_words(len(steered := host.claim._core.store.jobs.joined_to(key))) in turn.context:
            record.missed += [(each.key, last.run.answer) for each in steered]
        act = self._agents.next_act(last.run.message, self._id)
        if act in (Act.BE_DOWN, Act.TURN_AWAY):
            await self._fail(Outcome.NOT_STARTED, Cause.RATE_LIMITED)
        with self._process.call("a prompt"):
            self._open_turn(last.run, turn, after=last, asked_for=key)
            record.note("turns that went on", last.run.message.text)
        self.resident = True
        return await self._work(act, host)

    async def _work(self, act, host):
        record, turn = self._agents.record, self._turn
        self._running = run = turn.run
        message = run.message
        host.open_to_steering()
        try:
            await asyncio.sleep(message.prompt.seconds)
            for topic in _QUESTIONS.get(act, ()):
                await self._ask(run, self._turn, topic, host)
                if act in (Act.ASK_NOW_AND_THEN, Act.ASK_ALL_NIGHT):
                    await asyncio.sleep(message.prompt.seconds)
            if message.prompt.hands_to and not turn.after:
                await self._hand_over(run, host)
        except asyncio.CancelledError:
            await asyncio.sleep(TRIP_SECONDS)  # stopping takes a moment too
            raise
        finally:
            self._running = None
        if act is Act.REJECT:
            await self._fail(Outcome.REJECTED, Cause.TURN_FAILED)
        if act is Act.MEET_A_LIMIT:
            turn.limit, turn.limit_ends = record.moment(), record.calendar + LIMIT_SECONDS
            record.note("usage limits", message.text)
            raise AgentError(Outcome.REJECTED, Cause.USAGE_LIMIT, retry_after=LIMIT_SECONDS)
        if act in (Act.LOSE_RECEIPT, Act.GARBLE_RESULT):
            self.resident = False
            await self._fail(Outcome.UNCERTAIN if act is Act.LOSE_RECEIPT else Outcome.UNREADABLE, Cause.CRASHED)
        turn.is_finished = True
        self._process.point("on an agent's answer")
        if act is Act.ASK_AND_GO_ON and (not self._background or self._background.done()):
            self._background = asyncio.create_task(self._go_on(run))
        return _answer(run, act)

    async def close(self):
        self.resident = False
        if self._background:
            self._background.cancel()
        await asyncio.sleep(TRIP_SECONDS)

    async def _go_on(self, run):
        """Two stretches of work between turns."""
        record, contact = self._agents.record, run.message.contact
        for requests in (2, 1):
            await asyncio.sleep(_BACKGROUND_SECONDS)
            self._own_turn = Turn(contact, "work between turns")
            for _ in range(requests):
                await self._ask(run, self._own_turn, Topic.PERMISSION, self._listener)
                await asyncio.sleep(_BACKGROUND_SECONDS)
            await self._listener.deliver(Answer(remark := self._agents.next_remark()))
            record.remarks.append((contact, remark))
            record.note("remarks between turns", remark)

    async def _ask(self, run, turn, topic, listener):
        spec = self._agents.settings().config.agents[self._id]
        its_own = run.message.contact == OWNER and not run.message.asked_by
        waived = spec.permissions == "allow" and its_own and topic is Topic.PERMISSION
        request = self._agents.record.request(turn, topic, waived=waived)
        asking = listener.ask(Question(topic, request.command, choices=CHOICES.get(topic, ())))
        await self._agents.put(request, asking, self._process)

    async def _hand_over(self, run, host):
        record, task = self._agents.record, self._agents.task_from(run)
        arguments = {"agent": task.prompt.mentions[0], "text": task.text}
        self._mark_questions(scope := host.scope, self._turn, task)
        try:
            result = await scope.calls.begin(self._tools.call(scope, scope.calls.job, "ask_agent", arguments))
            self._process.point("on a teammate's answer")
            record.handed_over.append((result.partition(";")[0] + ";", run))
        except UserError as error:
            record.note(f"tasks for teammates that failed, {error.code}")
        finally:
            await asyncio.sleep(TRIP_SECONDS)


def _answer(run, act):
    if act is Act.ANSWER_AT_LENGTH:
        return Answer(f"{run.answer}{FILLER * 3000}\n\n{FILLER * 3000}{run.ending}")
    return Answer(run.answer + BANNED if act is Act.ANSWER_BANNED else run.answer)
