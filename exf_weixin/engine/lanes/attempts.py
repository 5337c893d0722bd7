"""One attempt at one job: from the stored message to its agent and back."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from functools import partial

from exf_weixin.agents.base import Host, Session, Toolbox
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.tasks import log_fault
from exf_weixin.engine.conversations.names import name_at, name_of
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.lanes import copies, finishing, prompts
from exf_weixin.engine.lanes.claim import Claim
from exf_weixin.engine.lanes.sessions import Sessions
from exf_weixin.engine.lanes.steering import Steering
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.queue import entrance, lifecycle, outcomes
from exf_weixin.engine.turns import delivery
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.engine.turns.listening import ScopeListener
from exf_weixin.engine.turns.scope import HURRIED_SECONDS, Turns, TurnScope
from exf_weixin.model import Answer, Conversation, Decision, Ending, Job, Origin, Question, TurnRecord
from exf_weixin.model.usage import Usage
from exf_weixin.phrases import about_jobs, about_turns
from exf_weixin.store import is_storage_fault

_LAST_WORDS_SECONDS = HURRIED_SECONDS + 1


class ModelTools(Toolbox):
    def remarks(self, answer: str) -> Sequence[str]:
        """Lines for below the answer, about what the model should have called and did not."""
        return ()


ModelToolSource = Callable[[TurnScope, Job, AgentSpec, Session], ModelTools]


class Attempt(ScopeListener, Host):
    """Also the `Host` that the agent sees."""

    def __init__(self, turns: Turns, claim: Claim, conversation: Conversation, spec: AgentSpec) -> None:
        self._core, self.claim, self._spec = turns.core, claim, spec
        job = claim.job
        record = TurnRecord(job.lane, conversation.id, turns.core.now(), job.text, is_command=prompts.is_command(job))
        self._scope = turns.open(_asker(turns.core, claim, conversation), record._replace(job_key=job.key))
        self._scope.consent.yes_for_turn = job.auto
        self._scope.calls.named.update(job.named)
        self.steering = Steering(turns.core, job, spec, self._scope)
        self.stalled: tuple[float, AgentError] | None = None  # since when, and why, the agent has no model
        self._warned: set[Cause] = set()
        self._session: Session | None = None
        self._answer: Answer | None = None
        self._gathered: Delivery | None = None  # of that answer
        self._gather = self._scope.gather

    @property
    def scope(self) -> TurnScope:
        return self._scope

    async def run(self, sessions: Sessions, model_tools: ModelToolSource, on_failure: outcomes.OnFailure) -> None:
        claim, scope = self.claim, self._scope
        try:
            copied = await copies.for_the_host(self._core, claim.job, scope.conversation)
            prompt = prompts.opening_of(self._core, claim.job, self._spec, scope.conversation, copied)
            if claim.job.goes_on:
                await sessions.end_what_was_left_running(scope.conversation)
            scope.follow_changes()  # while the agent starts
            async with sessions.use(scope.conversation, self._spec) as self._session:
                tools = (
                    model_tools(scope, claim.job, self._spec, self._session) if self._spec.is_model else ModelTools()
                )
                self.toolbox = tools
                try:
                    answer = await self._session.run(prompt.whole, self)
                    self._answer = answer._replace(notes=(*answer.notes, *tools.remarks(answer.text)))
                finally:
                    scope.calls.end()
                    scope.consent.end()
                    await self.steering.close()
            await self._finish(prompt, self._answer, on_failure)
            return
        except asyncio.CancelledError:
            self._gather = scope.gather_in_a_hurry
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WORDS_SECONDS):
                    # The daemon may be ending while a whole answer waits for its snapshot or for the disk.
                    if self._answer and claim.still_wanted():
                        await self._finish(prompt, self._answer, on_failure)
                    else:
                        await self._store_unfinished()
            raise
        except AgentError as error:
            failure = error
        except Exception as error:
            if is_storage_fault(error) and not isinstance(error, OSError):
                raise
            log_fault(f"job {claim.job.key}", error)
            failure = AgentError(Outcome.UNCERTAIN, Cause.INTERNAL, type(error).__name__)
        limit = failure.detail if failure.cause is Cause.USAGE_LIMIT else ""
        await self._store_unfinished(may_have_run=failure.outcome is not Outcome.NOT_STARTED, limit=limit)
        await claim.change(lambda tx, job: on_failure(tx, job, failure))

    async def starting(self, session_id: str | None = None) -> None:
        scope = self._scope

        def store_turn(tx: Tx) -> None:
            scope.save(tx)
            if session_id and session_id != scope.conversation.session_id:
                tx.store.conversations.update(scope.conversation.id, session_id=session_id)

        if scope.recording:
            await scope.recording.before_the_prompt()
        await self.claim.start(store_turn)
        scope.calls.job = self.claim.job

    async def accepted(self, task_id: str) -> None:
        await self.claim.change(lambda tx, job: tx.store.jobs.save(lifecycle.accept(job, task_id)))
        self.claim.task_id, self.claim.calling = task_id, False

    async def used(self, usage: Usage) -> None:
        await self._core.commit(lambda tx: tx.store.token_use.add(self._spec.id, date.fromtimestamp(tx.now()), usage))

    def open_to_steering(self) -> None:
        if self._session:
            self.steering.open(self._session)

    def step(self, description: str) -> None:
        self.stalled = None
        super().step(description)

    async def ask(self, question: Question) -> Decision:
        try:
            return await super().ask(question)
        finally:
            self.steering.look()

    async def warn(self, cause: Cause, detail: str = "") -> None:
        if cause is Cause.MODEL_UNREACHABLE and not self.stalled:
            self.step(about_jobs.trouble(cause))
            self.stalled = asyncio.get_running_loop().time(), AgentError(Outcome.REJECTED, cause, detail)
        if cause not in self._warned:
            self._warned.add(cause)
            await self.tell(outcomes.reason_for(self._core, self.claim.job.lane, cause, detail))

    async def _finish(self, prompt: prompts.Prompt, answer: Answer, on_failure: outcomes.OnFailure) -> None:
        gathered = self._gathered or await self._gather(answer, stays_whole=bool(self.claim.job.asker))
        self._gathered = gathered

        def store(tx: Tx, job: Job) -> None:
            self.steering.fail_the_uncertain(tx, on_failure)
            finishing.answered(tx, job, self._scope, prompt, gathered)

        await self.claim.change(store)

    async def _store_unfinished(self, *, may_have_run: bool = True, limit: str = "") -> None:
        """What the turn had produced when it failed or was cancelled."""
        scope, (session, self._session) = self._scope, (self._session, None)
        said = Answer("")
        if session and (self.claim.calling or not self._spec.local):
            said = self._answer or session.unfinished()
        if limit and said.text.strip() in limit:
            # Claude also says its limit as an answer, which would come between our question and the owner's letter.
            said = said._replace(text="")
        if self.claim.still_wanted():
            gathered = await self._gather(said._replace(ending=Ending.BROKEN_OFF))
        elif said is self._answer:
            gathered = self._gathered or await self._gather(said)
            gathered = gathered._replace(lines=(*gathered.lines, about_turns.STOPPED_TOO_LATE))
        else:
            gathered = await self._gather(said._replace(ending=Ending.STOPPED))
        # What changed in the directory before the prompt had arrived is somebody else's work.
        reported = gathered._replace(answer=gathered.answer._replace(edited=said.edited))
        did_something = reported.has_content or scope.record.report.steps

        def store(tx: Tx) -> None:
            turn = scope.save_end(tx, gathered)
            if gathered.has_content and tx.settings().agent_of(scope.conversation):
                delivery.post(tx, turn, gathered)

        if did_something or (may_have_run and self.claim.calling):
            await self._core.commit(store)
        elif scope.record.id:
            await self._core.commit(scope.discard)


def _asker(context: Context, claim: Claim, conversation: Conversation) -> Asker:
    job = claim.job
    asking = context.store.jobs.get(job.asker) if job.asker else None

    def stop(tx: Tx) -> None:
        if running := claim.still_wanted():
            outcomes.lapse(tx, running)

    return Asker(
        name_of(context, conversation),
        conversation,
        sent_by=name_at(context, asking.lane) if asking else "",
        holds_up=(job.lane, asking.lane) if asking else (job.lane,),
        task=lambda: job.text if job.origin is Origin.SCHEDULE else "",
        still_waits=claim.still_wanted,
        pass_on=partial(entrance.pass_reason_on, conversation),
        stop=stop,
    )
