"""The seam between the engine and every kind of agent."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from exf_weixin.errors import Cause
from exf_weixin.model import Answer, Conversation, Decision, Exchange, Option, Permission


class Turn(NamedTuple):
    text: str  # the user's words, unchanged; they come last in a prompt
    conversation: Conversation = Conversation()
    history: Sequence[Exchange] = ()
    context: str = ""  # a quoted answer and the paths of `files`, already worded for the agent
    files: Sequence[Path] = ()
    task_id: str | None = None  # already accepted: only its answer is wanted
    wants_diffs: bool = False  # if not, an agent need not work them out

    @property
    def content(self) -> str:
        """The prompt as one text."""
        return "\n\n".join(filter(None, (self.context, self.text)))


class Host(Protocol):
    """What an agent may ask of whoever runs its turn."""

    async def starting(self, session_id: str | None = None) -> None:
        """Call just before a prompt with side effects can reach the agent. From here on, a crash holds the job."""

    async def accepted(self, task_id: str) -> None:
        """The agent took the task, and its answer can be read later by this id."""

    def step(self, description: str) -> None:
        """What the agent is doing now, for /status."""

    async def warn(self, cause: Cause, detail: str = "") -> None:
        """Tell the user of trouble that does not end the turn. Each cause is told once."""

    async def permit(self, request: Permission) -> Decision:
        """Wait for the owner's word. Cancelling the wait withdraws the request."""


class Session(Protocol):
    """One conversation with one agent. It runs one turn at a time; `options` may be called during a turn."""

    async def run(self, turn: Turn, host: Host) -> Answer:
        """Raises AgentError. When cancelled, it stops the agent's work, by force after CANCEL_SECONDS."""

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        """The agent's own settings, with `conversation.options` applied. Raises AgentError."""
        return ()

    @property
    def resident(self) -> bool:
        """Whether a process, or anything worth keeping, stays behind between turns."""
        return False

    async def close(self) -> None:
        """End every process and connection of this session."""
        return


CANCEL_SECONDS = 3.0
