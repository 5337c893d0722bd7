"""A model with our tools, and the loop around it. Only the toolbox remembers what an earlier attempt has called."""

import asyncio
import json

from exf_weixin.base.errors import Cause, Outcome
from exf_weixin.model import Answer
from tests.simulation.agents import TRIP_SECONDS, Scripted
from tests.simulation.record import Turn
from tests.simulation.steps import Act, Use

_FAILURES = {
    Act.BE_DOWN: (Outcome.NOT_STARTED, Cause.UNREACHABLE),
    Act.TURN_AWAY: (Outcome.NOT_STARTED, Cause.RATE_LIMITED),
    Act.REJECT: (Outcome.REJECTED, Cause.REFUSED),
    Act.LOSE_RECEIPT: (Outcome.UNCERTAIN, Cause.CONNECTION_LOST),
    Act.GARBLE_RESULT: (Outcome.UNREADABLE, Cause.BAD_RESPONSE),
}
_FAR_AHEAD = "200 小时后"  # after any schedule's end, and another time whenever it is read


class Model(Scripted):
    """An act that fails lets one more round through first, unless the model is down."""

    async def _act(self, message, act, turn, host):
        record, toolbox, prompt = self._agents.record, host.toolbox, message.prompt
        run = self._run_of(message, turn, host)
        record.read_by_models.append((message.contact, toolbox.notes()))
        if rounds := toolbox.rounds():
            record.note("models that went on from stored rounds", message.text)
        made = []
        for each in rounds:
            await self._make(each["calls"], made, run, host)
        if act is not Act.BE_DOWN:
            for uses in prompt.rounds[len(rounds) :][: 1 if act in _FAILURES else None]:
                await self._complete(prompt)
                await toolbox.keep_round({"calls": (calls := self._calls_for(uses, made, run))})
                await self._make(calls, made, run, host)
        await self._complete(prompt)
        if act in _FAILURES:
            await self._fail(*_FAILURES[act])
        return Answer(run.answer)

    def _run_of(self, message, turn, host):
        """A completion is safe to repeat, so all the attempts at a job are one run."""
        earlier = (run for run in self._agents.runs if run.key == host.claim.job.key)
        return next(earlier, None) or self._begin(message, turn, host)

    async def _complete(self, prompt):
        await asyncio.sleep(max(prompt.seconds, TRIP_SECONDS))
        self._process.point("on a completion")

    def _calls_for(self, uses, made, run):
        calls = []
        for use in uses:
            match use:
                case Use.REMIND:
                    calls.append(["remind", {"text": self._mark(run, made, calls), "at": _FAR_AHEAD}])
                case Use.REMEMBER:
                    calls.append(["remember", {"text": self._mark(run, made, calls)}])
                case Use.REPEAT:
                    calls += [call for call in made + calls if call[0] in ("remind", "remember")][-1:]
                case Use.LIST:
                    calls.append(["list_schedules", {}])
                case Use.ASK_AGENT:
                    task = self._agents.task_from(run)
                    calls.append(["ask_agent", {"agent": task.prompt.mentions[0], "text": task.text}])
        return calls

    def _mark(self, run, made, calls):
        """The same for the same call of a job, however often the model comes to make it."""
        mark = f"thing {self._agents.runs.index(run)}-{len(made) + len(calls)};"
        self._agents.record.marks[mark] = run.message.contact
        return mark

    async def _make(self, calls, made, run, host):
        record = self._agents.record
        for name, arguments in calls:
            if name == "ask_agent":
                task = self._agents.prompts[arguments["text"]]
                self._mark_questions(host.scope, Turn(run.message.contact, "models' turns"), task)
            result = await host.toolbox.call(len(made), name, json.dumps(arguments))
            made.append([name, arguments])
            record.note(f"models' calls of {name}", result)
            record.read_by_models.append((run.message.contact, result))
            if name == "ask_agent":
                record.handed_over.append((result.partition(";")[0] + ";", run))
