"""What each tool does. A call belongs to the turn that made it, and has that contact's rights."""

import json
from datetime import datetime
from pathlib import Path

from exf_weixin.base.errors import UserError
from exf_weixin.base.text import checked_text
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.core.outgoing import NotSent
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.schedules import book, reading, timing
from exf_weixin.engine.team import delegation
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import TERMINAL, Job, Json, Question, Reply, ReplyKind, Role, Topic
from exf_weixin.phrases import about_schedules


class Tools:
    def __init__(self, core: Core, results: Results) -> None:
        self._core, self._results = core, results

    async def call(self, turn: TurnScope, job: Job, name: str, arguments: Json) -> str:
        """Raises UserError, in words for the agent."""
        match name, arguments:
            case "send_file", {"path": str(path)}:
                return await self._send_file(turn, path)
            case "list_agents", _:
                return self._list_agents(turn)
            case "ask_agent", {"agent": str(agent), "text": str(text)}:
                return await delegation.ask_agent(self._core, self._results, turn, job, agent, checked_text(text))
            case "schedule", {"text": str(text)} if bool(arguments.get("cron")) != bool(arguments.get("at")):
                return await self._schedule(turn, checked_text(text), arguments.get("cron"), arguments.get("at"))
        raise UserError("usage", "There is no such tool, or its arguments do not fit its description.")

    async def _send_file(self, turn: TurnScope, path: str) -> str:
        try:
            await turn.files.send(Path(path))
        except NotSent as refusal:
            raise UserError("not_sent", str(refusal)) from None
        return "It is on its way to the user's phone. Do not send it again."

    def _list_agents(self, turn: TurnScope) -> str:
        settings, contact = self._core.settings(), turn.conversation.lane.contact
        owners = settings.role(contact) is Role.OWNER
        listed = [
            {"name": spec.alias} | ({"kind": spec.title, "directory": spec.cwd} if owners else {})
            for spec in settings.agents_for(contact).values()
            if turn.conversation.program or spec.id != turn.conversation.lane.agent_id
        ]
        return json.dumps(listed, ensure_ascii=False)

    async def _schedule(self, turn: TurnScope, text: str, cron: object, at: object) -> str:
        core, contact = self._core, turn.conversation.lane.contact
        if core.settings().role(contact) is not Role.OWNER or contact == TERMINAL:
            raise UserError("owner_only", "Only the owner can have schedules, in WeChat.")
        book.require_room(core)
        when = timing.by_cron(str(cron), core.now()) if cron else reading.exactly(str(at), core.now())
        wanted = book.draft(core.store.conversations.get(turn.conversation.id), text, when)
        if known := book.same(core, wanted):
            return f"That is scheduled already. It next runs at {_local(known.next_at)}."
        await delegation.require_yes(
            turn, Question(Topic.SCHEDULE, about_schedules.timing(*when), text, wanted.cwd or "")
        )
        if when.cron:  # the answer may have taken a while
            when = timing.by_cron(when.cron, core.now())

        def add(tx: Tx) -> None:
            added = book.add(tx, wanted._replace(next_at=when.next_at))
            tx.post(Reply.of(turn.conversation.lane, ReplyKind.NOTICE, book.confirmation(tx, added)))

        await core.commit(add)
        return f"Scheduled, and the user has been told. It next runs at {_local(when.next_at)}."


def _local(at: float) -> str:
    """The agent repeats it to the user, who would be misled by UTC."""
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M}, local time"
