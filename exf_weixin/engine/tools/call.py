"""What a tool is given: a narrow view of the turn that called it, with that contact's rights."""

from collections.abc import Callable
from dataclasses import dataclass

from exf_weixin.agents.base import Session
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.lanes.results import Results
from exf_weixin.engine.turns import foreign_text
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Job, Origin, Question, Result, Role, ToolCall, Topic, Verdict
from exf_weixin.phrases import about_tools


@dataclass
class Call:
    core: Core
    results: Results
    turn: TurnScope
    job: Job
    spec: AgentSpec
    session: Session | None  # a model's
    record: ToolCall
    is_stored: bool = False

    @property
    def contact(self) -> str:
        return self.job.contact

    @property
    def is_owners(self) -> bool:
        return self.core.settings().role(self.contact) is Role.OWNER

    @property
    def holds_foreign_text(self) -> bool:
        return foreign_text.is_held(self.core, self.job, self.turn.conversation)

    def own_words(self, *, in_messages_only: bool = False) -> list[str]:
        """What the person has written in this conversation: no quote, file or agent's text."""
        store = self.core.store
        earlier = store.turns.in_history(self.turn.conversation)
        jobs = [*filter(None, (store.jobs.get(turn.job_key or "") for turn in earlier)), self.job]
        # An agent may have worded a schedule, to which the person only said yes.
        origins = (Origin.MESSAGE,) if in_messages_only else (Origin.MESSAGE, Origin.SCHEDULE)
        return [job.text for job in jobs if job.origin in origins]

    def sources(self) -> list[str]:
        """The addresses that searches in this conversation have given."""
        return [*self.core.store.turns.sources(self.turn.conversation), *self.sources_of_this_turn()]

    def sources_of_this_turn(self) -> list[str]:
        return [source for call in self.core.store.calls.of(self.job.key) for source in call.result.sources]

    def keep_if_just_asked_for(self, answer: str) -> None:
        """A change is a new one and then the old one's removal. Where the two are the same, nothing would be left.

        `answer` is how the result of asking for it again begins.
        """
        if any(call.result.text.startswith(answer) for call in self.core.store.calls.of(self.job.key)):
            raise UserError(
                "usage", "Not removed: it is the very one that you have just asked for. Nothing is left to do."
            )

    async def commit(self, effect: Callable[[Tx], Result]) -> Result:
        """The effect and its result are stored together, so that no retry has the effect again."""

        def store(tx: Tx) -> Result:
            self.require_its_turn()
            result = effect(tx)
            tx.store.calls.add(self.record._replace(result=result, had_effect=True))
            return result

        result = await self.core.commit(store)
        self.is_stored = True
        return result

    def require_its_turn(self) -> None:
        if not self.turn.asker.still_waits():
            raise turn_has_ended()

    async def require_yes(self, question: Question) -> None:
        decision = await self.turn.ask(question._replace(takes_reason=True))
        if decision.verdict is Verdict.NO:
            raise UserError("denied", f"The user said no. {decision.text}".strip())
        if decision.verdict is not Verdict.YES:
            raise UserError("no_answer", "The user did not answer, so nothing was done.")

    async def require_yes_if_in_doubt(self, what: str, detail: str) -> None:
        """For what a page or a document must not be able to order."""
        if self.holds_foreign_text:
            self.refuse_a_guest()
            detail = f"{detail}\n\n{about_tools.WHY_ASKED}"
            await self.require_yes(Question(Topic.CONFIRM, what, detail, takes_a_nod=True))

    def refuse_a_guest(self) -> None:
        if not self.is_owners:
            raise UserError(
                "in_doubt",
                "Not done: this conversation holds a page or a file. The user can say 新对话 and ask again.",
            )


def turn_has_ended() -> UserError:
    return UserError("no_turn", "The turn has ended.")
