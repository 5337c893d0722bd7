"""What a test of one kind of agent needs in place of the engine."""

import asyncio

import pytest

from exf_weixin.agents.base import BetweenTurns, Host
from exf_weixin.base.errors import AgentError
from exf_weixin.model import Decision, Verdict

YES, NO = Decision(Verdict.YES), Decision(Verdict.NO)


class RecordingHost(Host, BetweenTurns):
    """Answers every request with `decision`; with None, never."""

    def __init__(self, decision=NO):
        self.decision = decision
        self.started, self.steps, self.warnings, self.asked, self.withdrawn = [], [], [], [], []
        self.task_ids, self.kept, self.told = [], [], []
        self.plans, self.edits, self.delivered, self.usages = [], [], [], []

    async def starting(self, session_id=None):
        self.started.append(session_id)

    async def accepted(self, task_id):
        self.task_ids.append(task_id)

    async def used(self, usage):
        self.usages.append(usage)

    def step(self, description):
        self.steps.append(description)

    def planned(self, position, total, title):
        self.plans.append((position, total, title))

    def edited(self, path):
        self.edits.append(path)

    async def deliver(self, answer):
        self.delivered.append(answer.text)

    async def warn(self, cause, detail=""):
        self.warnings.append((cause, detail))

    async def keep(self, data, mime_type, *, from_tool=False):
        self.kept.append((data, mime_type))

    async def tell(self, line):
        self.told.append(line)

    async def ask(self, request):
        self.asked.append(request)
        if self.decision is None:
            try:
                await asyncio.Event().wait()
            finally:
                self.withdrawn.append(request)
        return self.decision


async def failure(awaitable):
    with pytest.raises(AgentError) as caught:
        await awaitable
    return caught.value
