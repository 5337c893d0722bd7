"""The seam between the engine and every kind of agent."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from exf_weixin.agents.surprises import Surprise
from exf_weixin.base.errors import Cause
from exf_weixin.base.home import Home
from exf_weixin.model import Answer, Chat, Conversation, Decision, Exchange, Json, Option, Question, Verdict
from exf_weixin.model.usage import Usage

CANCEL_SECONDS = 3.0
TOOLS_PATH = "/mcp"
TOOLS_SECRET = "EXF_WEIXIN_TOOLS_SECRET"  # holds `ToolServer.secret` for an agent on another computer
MODEL, MODE = "model", "mode"  # the options that /model and /mode show
LISTED_CHATS, TITLE_CHARS = 20, 80  # the most that `HasStoredChats.chats` gives, and of each title


class Turn(NamedTuple):
    text: str  # the user's words, unchanged; they come last in a prompt
    conversation: Conversation = Conversation()
    history: Sequence[Exchange] = ()
    context: str = ""  # a quoted answer and the paths of `files`, already worded for the agent
    files: Sequence[Path] = ()
    task_id: str | None = None  # already accepted: only its answer is wanted
    lost_files: Sequence[str] = ()  # the names of those that could not be downloaded
    aged_out: Sequence[Path] = ()  # the files of the turn that has just left the history, if the agent opens no paths
    copies: Mapping[Path, PurePath] = {}  # of `files`, on the host of an agent that runs on another computer

    def path_for_the_agent(self, file: Path) -> PurePath:
        return self.copies.get(file) or file.absolute()

    @property
    def content(self) -> str:
        """The prompt as one text."""
        return "\n\n".join(filter(None, (self.context, self.text)))


class Listener:
    """Receives an agent's questions, files and progress. This base class grants nothing and keeps nothing."""

    async def ask(self, question: Question) -> Decision:
        """Wait for the owner's word. Cancelling the wait withdraws the question."""
        return Decision(Verdict.UNANSWERED)

    async def tell(self, line: str) -> None:
        """Show the user one line of ours about this agent, now."""

    async def keep(self, data: bytes, mime_type: str, *, from_tool: bool = False) -> None:
        """A picture or sound, to go with the answer. One that a tool returned is only counted, until /get."""

    async def option_changed(self, id: str, value: str) -> None:
        """The agent has changed one of its own options, so the user's earlier choice must not be set again."""

    def step(self, description: str) -> None:
        """The agent has begun another step: for /status, /log and progress."""

    def planned(self, position: int, total: int, title: str) -> None:
        """The agent keeps a list of steps, and this one is under way. `position` counts from 1."""

    def edited(self, path: str) -> None:
        """A file has just been changed. The same path may come again."""


class Toolbox:
    """Our tools, for a model whose loop we run. This base class offers nothing."""

    def tools(self) -> Sequence[Json]:
        """In MCP's shape, and always in the same order."""
        return ()

    def notes(self) -> str:
        """The user's notes, worded for the model."""
        return ""

    def rounds(self) -> Sequence[Json]:
        """The model's messages with tool calls that earlier attempts at this job have stored."""
        return ()

    async def keep_round(self, message: Json) -> None:
        """Call before making that message's calls."""

    async def call(self, position: int, name: str, arguments: str) -> str:
        """`position` counts the job's calls from 0. One that was made before gives its stored result.

        Whatever is wrong with a call comes back as text for the model.
        """
        return "Error: there are no tools."


class Host(Listener):
    """The listener of one of our turns."""

    toolbox = Toolbox()

    async def starting(self, session_id: str | None = None) -> None:
        """Call just before a prompt with side effects can reach the agent. From here on, a crash holds the job."""

    async def accepted(self, task_id: str) -> None:
        """The agent took the task, and its answer can be read later by this id."""

    async def warn(self, cause: Cause, detail: str = "") -> None:
        """Tell the user of trouble that does not end the turn. Each cause is told once."""

    async def used(self, usage: Usage) -> None:
        """One call of a model has ended, and has taken these tokens."""

    def open_to_steering(self) -> None:
        """From now on `Steerable.steer` can enter this turn."""


class BetweenTurns(Listener):
    """The listener while none of our turns runs, as when an agent's background command ends."""

    async def deliver(self, answer: Answer) -> None:
        """Store and send what it said, which may be nothing. Every stretch of work between turns ends with this.

        Never call it for a replayed history.
        """


class ToolServer(NamedTuple):
    """An MCP server on stdio, which the agent starts. Calls of its tools need no permission and may wait long."""

    name: str
    command: tuple[str, ...]
    env: Mapping[str, str]
    tools: tuple[str, ...] = ()
    port: int = 0  # instead of `command`, for an agent on another computer, which reaches them over HTTP
    secret: str = ""  # the bearer token for `url`

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}{TOOLS_PATH}"


class Surroundings(NamedTuple):
    """What a session is given when it is opened."""

    mark: str = ""  # set on its processes, so that they can be found and ended
    home: Home | None = None
    withheld: Collection[str] = ()  # variables of ours that its processes must not inherit
    listener: BetweenTurns = BetweenTurns()
    tools: ToolServer | None = None


class Session(ABC):
    """One conversation with one agent. It runs one turn at a time; all else may be called during a turn.

    A kind that can do more also inherits from the classes below, which callers look for with `isinstance`.
    """

    @abstractmethod
    async def run(self, turn: Turn, host: Host) -> Answer:
        """Raises AgentError. When cancelled, it stops the agent's work, by force after CANCEL_SECONDS."""

    def unfinished(self) -> Answer:
        """What the last `run` had produced when it failed or was cancelled."""
        return Answer("")

    async def get_ready(self, conversation: Conversation) -> None:
        """Do ahead what would delay the first turn: no prompt, no download, no empty session left behind."""
        return

    @property
    def resident(self) -> bool:
        """Whether a process, or anything worth keeping, stays behind between turns."""
        return False

    async def close(self) -> None:
        """End every process and connection of this session."""
        return


class Steerable(ABC):
    @property
    @abstractmethod
    def steerable(self) -> bool:
        """Whether a turn is running that `steer` could enter."""

    @abstractmethod
    async def steer(self, turn: Turn) -> bool:
        """Put more words into the running turn, whose answer then covers them.

        False if they certainly did not enter, as when the turn had just ended. Raises AgentError if that is not known.
        """


class HasOptions(ABC):
    @abstractmethod
    async def options(self, conversation: Conversation) -> Sequence[Option]:
        """The agent's own settings, with `conversation.options` applied. Raises AgentError."""

    @property
    def mode(self) -> str:
        """The name of the mode that it is in, where that is known without asking."""
        return ""


class HasCommands(ABC):
    @property
    @abstractmethod
    def known_commands(self) -> Collection[str]:
        """Those of `commands` that are known without asking."""

    async def commands(self, conversation: Conversation) -> Collection[str]:
        """The slash commands, without the slash, that `run` takes as a turn's text. May start the agent."""
        return self.known_commands

    @abstractmethod
    async def usage(self, conversation: Conversation) -> str:
        """What has been used, in words for the phone. Empty if the agent has not said."""


class HasStoredChats(ABC):
    @abstractmethod
    async def chats(self, conversation: Conversation) -> Sequence[Chat]:
        """The agent's latest stored sessions, wherever they were started, newest first."""

    @abstractmethod
    async def last_answer(self, chat: Chat) -> str: ...

    @abstractmethod
    def reopening_command(self, session_id: str) -> str:
        """What opens that session in a terminal. Empty where that is not known."""


class WorksInBackground(ABC):
    @property
    @abstractmethod
    def left_running(self) -> Sequence[str]:
        """The commands that earlier turns left running, which `close` would end. Quick enough for a transaction."""


class Hit(NamedTuple):
    title: str
    url: str  # some results have none
    snippet: str
    date: str = ""


class Searches(ABC):
    @abstractmethod
    async def search(self, query: str) -> Sequence[Hit]:
        """Searches the web on the agent's own key, if its spec `can_search`. Raises AgentError."""


class Findings(NamedTuple):
    version: str
    surprises: Collection[Surprise] = ()


class Examinable(ABC):
    @abstractmethod
    async def examine(self) -> Findings:
        """For `doctor`: starts the agent, gives it no prompt, and says what it is."""
