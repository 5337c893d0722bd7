"""One attempt at one job: from the stored message to its agent and back."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from exf_weixin.agents.base import Host, Turn
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.core import outgoing
from exf_weixin.core.context import Core
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import (
    Answer,
    Decision,
    Grant,
    Image,
    Job,
    Permission,
    Question,
    Reply,
    ReplyKind,
    Status,
    Verdict,
)
from exf_weixin.phrases import about_jobs, for_agents
from exf_weixin.questions.approvals import Approvals
from exf_weixin.queue import lifecycle, outcomes
from exf_weixin.queue.sessions import Sessions
from exf_weixin.tasks import log_fault


class Attempt(Host):
    """Also the `Host` that the agent sees."""

    def __init__(self, core: Core, approvals: Approvals, job: Job) -> None:
        self._core, self._approvals = core, approvals
        self._warned: set[Cause] = set()
        self._task_id = job.task_id
        self.job = job
        self.named = set(job.named)
        self.started_at = asyncio.get_running_loop().time()
        self.last_step = ""
        self.stalled: tuple[float, AgentError] | None = None  # since when, and why, the agent has no model
        self.calling = False
        self.may_start = True

    async def run(self, spec: AgentSpec, sessions: Sessions, on_failure: outcomes.OnFailure) -> None:
        core = self._core
        try:
            turn = self._turn()
            async with sessions.use(self.job.lane, spec, turn.conversation.id) as session:
                answer = await session.run(turn, self)
            extras = await self._files(answer, turn.conversation.cwd or spec.cwd)
            await self._change(lambda job: outcomes.answered(core, job, turn.context, answer, extras))
            return
        except AgentError as error:
            failure = error
        except Exception as error:
            log_fault(f"job {self.job.key}", error)
            failure = AgentError(Outcome.UNCERTAIN, Cause.INTERNAL, type(error).__name__)
        await self._change(lambda job: on_failure(core, job, failure))

    def still_wanted(self) -> Job | None:
        """The job as stored now, unless a person has taken it away or given it another task."""
        job = self._core.store.jobs.get(self.job.key)
        return job if job and job.status is Status.QUEUED and job.task_id == self._task_id else None

    async def starting(self, session_id: str | None = None) -> None:
        def mark(job: Job) -> None:
            self._core.store.jobs.save(lifecycle.start(job))
            if session_id and job.conversation_id:
                self._core.store.conversations.set_session(job.conversation_id, session_id)

        if not self.may_start:
            raise asyncio.CancelledError
        await self._change(mark)
        self.calling = True

    async def accepted(self, task_id: str) -> None:
        await self._change(lambda job: self._core.store.jobs.save(lifecycle.accept(job, task_id)))
        self._task_id, self.calling = task_id, False

    def step(self, description: str) -> None:
        self.last_step, self.stalled = description[:200], None

    async def warn(self, cause: Cause, detail: str = "") -> None:
        if cause is Cause.MODEL_UNREACHABLE and not self.stalled:
            self.step(about_jobs.CAUSES[cause])
            self.stalled = asyncio.get_running_loop().time(), AgentError(Outcome.REJECTED, cause, detail)
        if cause not in self._warned:
            self._warned.add(cause)
            core, job = self._core, self.job
            alias, reason = core.settings().alias(job.agent_id), outcomes.reason_for(core, job.contact, cause, detail)
            await core.commit(lambda: outcomes.tell(core, job, about_jobs.warning(alias, reason)))

    async def ask(self, question: Question) -> Decision:
        grant = await self.permit(Permission(question.title, question.detail))
        if grant is Grant.ALWAYS and len(question.choices) == 1:
            return Decision(Verdict.CHOSEN, (question.choices[0].id,))
        return Decision(Verdict.NO if grant is Grant.DENY else Verdict.YES)

    async def keep(self, data: bytes, mime_type: str) -> str | None:
        return await self._core.write_file(lambda: outgoing.stage_image(self._core.home, Image(data, mime_type)))

    async def permit(self, request: Permission) -> Grant:
        return await self._approvals.ask(self.job, request)

    async def _change(self, change: Callable[[Job], None]) -> None:
        """Apply `change` to the job, or end the attempt here if it is no longer wanted."""

        def if_still_wanted() -> bool:
            if job := self.still_wanted():
                change(job)
            return bool(job)

        if not await self._core.commit(if_still_wanted):
            raise asyncio.CancelledError

    def _turn(self) -> Turn:
        store, job = self._core.store, self.job
        assert job.conversation_id
        conversation = store.conversations.get(job.conversation_id)
        attachments = [store.attachments.get(id) for id in job.attachments]
        lines = [
            for_agents.attached(file.path) if file.path else for_agents.not_attached(file.name) for file in attachments
        ]
        return Turn(
            job.text,
            conversation,
            store.conversations.history(job.lane, conversation.history_id),
            "\n".join(filter(None, (job.quoted, *lines))),
            [Path(file.path) for file in attachments if file.path],
            job.task_id,
            job.may_steer,
        )

    async def _files(self, answer: Answer, cwd: str | None) -> list[Reply]:
        home, reply = self._core.home, Reply(self.job.contact, ReplyKind.ASIDE, agent_id=self.job.agent_id)
        stagings = [partial(outgoing.stage_image, home, image) for image in answer.images]
        stagings += [partial(outgoing.stage_from_directory, home, cwd, link) for link in dict.fromkeys(answer.links)]
        replies = [reply._replace(file=file) for file in answer.media]
        for stage in stagings:
            try:
                replies.append(reply._replace(file=await self._core.write_file(stage)))
            except outgoing.NotSent as refusal:
                replies.append(reply._replace(text=str(refusal)))
        return replies
