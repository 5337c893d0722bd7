"""How an ACP agent behaves where the protocol leaves it open. `dialects.py` has the agents that differ from this."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import ClassVar

from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import ToolServer
from exf_weixin.agents.process import AgentProcess
from exf_weixin.model import Chat, Json, Option

_SETTINGS_BYTES = 2**20


class Dialect:
    """The methods may read the disk of the agent's computer, so they block, and can raise OSError."""

    reopening_command: ClassVar[str] = ""  # with {} for a session's id
    unlisted_commands: ClassVar[frozenset[str]] = frozenset()
    steers_by_prompt: ClassVar[bool] = False  # a second prompt joins the running turn
    recites_summary: ClassVar[bool] = False  # as its answer to /compact
    cancels_after_a_no: ClassVar[bool] = False  # it calls such a turn cancelled, though nothing broke off
    forks_sessions: ClassVar[bool] = False  # when two processes write to one
    restarts_broken_turns: ClassVar[bool] = False  # by itself, when it is next opened in a terminal
    subagent_mark: ClassVar[str] = ""  # the key in `_meta` of what a subagent says to its parent
    tools_delay_seconds: ClassVar[float] = 0  # a prompt that follows a session's opening sooner gets no MCP tools
    opens_ahead: ClassVar[bool] = False  # it stores nothing of a session before a prompt, not even when it is killed
    loads_for_a_missing_session: ClassVar[bool] = False  # asked to resume one, it loads all that a real one needs
    deciding_mode: ClassVar[str] = "auto"  # a model decides on requests, so that none reaches the owner
    asking_mode: ClassVar[str] = "default"

    def __init__(self, spec: AcpSpec, process: AgentProcess) -> None:
        self._spec, self._process = spec, process

    def tools_secret(self, tools: ToolServer) -> str:
        """As it is to be written in the header."""
        return tools.secret

    def session_meta(self, tools: ToolServer | None) -> Json:
        return {}

    def mode_that_asks(self, mode: Option | None, cwd: str) -> dict[str, str]:
        """The option to set. Empty if requests already reach us, or if the user chose that mode in the agent itself."""
        if not mode or self.asking_mode not in mode.choices:
            return {}
        is_deciding = mode.value == self.deciding_mode and mode.value not in self._chosen_modes(cwd)
        return {mode.id: self.asking_mode} if is_deciding or self.doubts_mode(mode, cwd) else {}

    def doubts_mode(self, mode: Option | None, cwd: str) -> bool:
        """Whether a model might be deciding, in a mode that the user has not chosen."""
        return False

    def stored_chats(self, count: int) -> Sequence[Chat]:
        """Where its own files tell more than `session/list`. Newest first."""
        return ()

    def stored_answer(self, session_id: str) -> str | None:
        """None where only a replay tells."""
        return None

    def open_elsewhere(self) -> Mapping[str, str]:
        """The status of each session that another process has open, by its id."""
        return {}

    def sees_open_sessions(self, our_session: str) -> bool:
        """Whether `open_elsewhere` can be believed."""
        return True

    def has_turn_since(self, session_id: str, time: float) -> bool:
        return False

    def forbid_restart(self, session_id: str) -> bool:
        """Keep it from restarting the running turn. False if it has not yet noted that turn."""
        return True

    def state_of_settings(self, cwd: str) -> object:
        """Differs once a file has changed that it reads as it opens a session."""
        workspace = self._process.workspace
        paths = workspace.resolve([str(path) for path in self._read_at_opening(cwd)])
        return [entry and entry.stamp for entry in workspace.look([str(path) for path in paths])]

    def _read_at_opening(self, cwd: str) -> Iterable[PurePath]:
        return self._settings_files(cwd)

    def _settings_files(self, cwd: str) -> Iterable[PurePath]:
        return ()

    def _chosen_modes(self, cwd: str) -> set[str]:
        chosen = set(re.findall(r"--(?:approval|permission)-mode[= ]([\w-]+)", " ".join(self._spec.command)))
        for settings in self._process.workspace.heads(list(map(str, self._settings_files(cwd))), _SETTINGS_BYTES):
            chosen.update(
                re.findall(r'"(?:defaultMode|approvalMode)"\s*:\s*"([^"]+)"', settings.decode(errors="replace"))
            )
        return chosen
