"""Makes an agent's calls. Each of a model's is stored with its result, so that a retry goes on from there."""

import json
from collections.abc import Sequence

from exf_weixin.agents.base import Session
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.text import excerpt, well_formed
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.lanes.attempts import ModelTools
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.tools import files, history, notes, reminders, teammates, web  # noqa: F401 - they register
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import TOOLS
from exf_weixin.engine.tools.promises import not_kept
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import MOST_TOOL_CALLS, Job, Json, Result, ToolCall
from exf_weixin.phrases import about_tools, for_agents


def schemas_for(spec: AgentSpec) -> list[Json]:
    return [TOOLS[name].schema for name in sorted(TOOLS) if TOOLS[name].is_for(spec)]


class Tools:
    def __init__(self, core: Core, results: Results) -> None:
        self.core, self._results = core, results

    def for_a_model(self, turn: TurnScope, job: Job, spec: AgentSpec, session: Session) -> ModelTools:
        return _ModelTools(self, turn, job, spec, session)

    async def call(self, turn: TurnScope, job: Job, name: str, arguments: object) -> str:
        """A coding agent's. Raises UserError, in words for the agent."""
        result, _ = await self.make(turn, job, ToolCall(job.key, name), arguments, None)
        return result.text

    async def make(
        self, turn: TurnScope, job: Job, record: ToolCall, arguments: object, session: Session | None
    ) -> tuple[Result, bool]:
        """The result, and whether this call has stored it. Raises UserError."""
        spec, tool = self.core.settings().agent_of(turn.conversation), TOOLS.get(record.name)
        if not spec or not tool or not tool.is_for(spec):
            raise UserError("usage", f"There is no tool {excerpt(record.name)}.")
        values = tool.read(arguments)
        record = record._replace(arguments=json.dumps(values, sort_keys=True))
        for earlier in self.core.store.calls.of(job.key):
            if earlier.had_effect and (earlier.name, earlier.arguments) == (record.name, record.arguments):
                return Result(f"That was done already, and has not been repeated. {earlier.result.text}"), False
        call = Call(self.core, self._results, turn, job, spec, session, record)
        return await tool.function(call, **values), call.is_stored


class _ModelTools(ModelTools):
    def __init__(self, tools: Tools, turn: TurnScope, job: Job, spec: AgentSpec, session: Session) -> None:
        self._tools, self._core = tools, tools.core
        self._turn, self._job, self._spec, self._session = turn, job, spec, session

    def tools(self) -> Sequence[Json]:
        return schemas_for(self._spec)

    def notes(self) -> str:
        return for_agents.notes(self._core.store.notes.of(self._job.contact))

    def rounds(self) -> Sequence[Json]:
        return self._core.store.calls.rounds(self._job.key)

    async def keep_round(self, message: Json) -> None:
        await self._core.commit(lambda tx: tx.store.calls.add_round(self._job.key, message))

    async def call(self, position: int, name: str, arguments: str) -> str:
        if made := next((each for each in self._core.store.calls.of(self._job.key) if each.position == position), None):
            return made.result.text
        record, is_stored = ToolCall(self._job.key, well_formed(name[:100]), position), False
        try:
            if position >= MOST_TOOL_CALLS:
                raise UserError("too_many", f"The limit is {MOST_TOOL_CALLS} tool calls in a turn. Answer now.")
            self._turn.step(record.name)
            result, is_stored = await self._tools.make(self._turn, self._job, record, _parsed(arguments), self._session)
        except UserError as error:
            result = Result(f"Error: {error}", about_tools.NOT_ALLOWED.get(error.code, ""))
        if not is_stored:
            await self._core.commit(lambda tx: tx.store.calls.add(record._replace(result=result)))
        return result.text

    def remarks(self, answer: str) -> Sequence[str]:
        return not_kept(self._core, self._job, answer)


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError) as error:
        raise UserError("usage", f"The arguments are not valid JSON: {error}.") from None
