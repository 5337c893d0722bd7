"""Each ACP agent's departures from `Dialect`, and the one place where an agent is known by its name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from exf_weixin.agents.acp import opencode
from exf_weixin.agents.acp.claude import ClaudeHome
from exf_weixin.agents.acp.dialect import Dialect
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.acp.remote_claude import RemoteClaudeHome
from exf_weixin.agents.base import TOOLS_SECRET, ToolServer
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.remote_process import RemoteProcess
from exf_weixin.model import Chat, Json, Option


class Claude(Dialect):
    reopening_command = "claude --resume {}"
    forks_sessions = True
    opens_ahead = True
    _TIMERS = ("ScheduleWakeup", "Monitor")  # `kind.py` turns its cron tools off, and stored jobs with them
    _MODES_WITHOUT_A_MODEL = ("default", "acceptEdits", "plan", "dontAsk", "bypassPermissions")

    def __init__(self, spec: AcpSpec, process: AgentProcess) -> None:
        super().__init__(spec, process)
        self._home = RemoteClaudeHome(process) if isinstance(process, RemoteProcess) else ClaudeHome(spec.env)

    def tools_secret(self, tools: ToolServer) -> str:
        """Its adapter puts the headers on a command line, which other users can read. Claude fills the variable in."""
        return f"${{{TOOLS_SECRET}}}"

    def session_meta(self, tools: ToolServer | None) -> Json:
        allowed = [f"mcp__{tools.name}__{tool}" for tool in tools.tools] if tools else []
        return {"claudeCode": {"options": {"allowedTools": allowed, "disallowedTools": list(self._TIMERS)}}}

    def doubts_mode(self, mode: Option | None, cwd: str) -> bool:
        """The name `auto` is documented nowhere, so any mode that we do not know may be the same thing."""
        chosen = self._chosen_modes(cwd)
        return mode.value not in (*self._MODES_WITHOUT_A_MODEL, *chosen) if mode else not chosen

    def stored_answer(self, session_id: str) -> str:
        return self._home.last_answer(session_id)

    def open_elsewhere(self) -> Mapping[str, str]:
        others = self._home.open_sessions(besides=self._process.pid)
        return {id: str(record.get("status") or "idle") for id, record in others.items()}

    def sees_open_sessions(self, our_session: str) -> bool:
        """Our own Claude must be found in the same way as any other."""
        return our_session in self._home.open_sessions() and not self._home.has_unreadable_session()

    def has_turn_since(self, session_id: str, time: float) -> bool:
        return self._home.has_turn_since(session_id, time)

    def _read_at_opening(self, cwd: str) -> Iterable[PurePath]:
        root, directory = self._home.root, self._process.workspace.path_of(cwd)
        yield from (*self._settings_files(cwd), root / "CLAUDE.md", root / ".credentials.json")
        for folder in (directory, *directory.parents):
            yield from (folder / name for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".mcp.json"))

    def _settings_files(self, cwd: str) -> Iterable[PurePath]:
        return self._home.settings_files(cwd)


class OpenCode(Dialect):
    """Version 2, and any later one. It refuses a second prompt, so further words wait for the turn's end."""

    reopening_command = "opencode --session {}"
    unlisted_commands = frozenset({"compact"})
    cancels_after_a_no = True
    subagent_mark = "opencode/child-session"
    tools_delay_seconds = 0.5
    restarts_broken_turns = True
    loads_for_a_missing_session = True

    def forbid_restart(self, session_id: str) -> bool:
        if self._spec.host:
            return opencode.withdraw_claim_on_its_host(self._process, session_id)
        return opencode.withdraw_claim(self._spec.env, session_id)

    def stored_chats(self, count: int) -> Sequence[Chat]:
        """`session/list` has its subagents' sessions too."""
        return () if self._spec.host else opencode.stored_chats(self._spec.env, "session_v2", count)


class OpenCode1(OpenCode):
    steers_by_prompt = True
    recites_summary = True
    cancels_after_a_no = False
    tools_delay_seconds = 0
    restarts_broken_turns = False

    def stored_chats(self, count: int) -> Sequence[Chat]:
        """`session/list` has only those of the repository that it runs in."""
        return () if self._spec.host else opencode.stored_chats(self._spec.env, "session", count)


class CodexAdapter(Dialect):
    deciding_mode, asking_mode = "agent", "workspace-write"

    def _chosen_modes(self, cwd: str) -> set[str]:
        return {self._process.variable("INITIAL_AGENT_MODE")}


class Qwen(Dialect):
    reopening_command = "qwen --resume {}"

    def _settings_files(self, cwd: str) -> Iterable[PurePath]:
        return [self._process.workspace.path_of(folder) / ".qwen" / "settings.json" for folder in ("~", cwd)]


class Kimi(Dialect):
    reopening_command = "kimi --session {}"


_BY_NAME = {"claude": Claude, "opencode": OpenCode, "codex": CodexAdapter, "qwen": Qwen, "kimi": Kimi}


def dialect_of(name: str, version: str = "") -> type[Dialect]:
    """`name` and `version` are what the agent calls itself."""
    dialect = next((dialect for word, dialect in _BY_NAME.items() if word in name.lower()), Dialect)
    return OpenCode1 if dialect is OpenCode and re.match(r"v?1\.", version) else dialect
