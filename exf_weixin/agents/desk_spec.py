"""A session in one of the owner's terminals, as an agent with a lane of its own. No config has it: its id says all."""

from dataclasses import dataclass
from pathlib import PurePath

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.text import excerpt


@dataclass(frozen=True)
class DeskSpec(AgentSpec):
    kind = "desk"
    local = True

    program: str = ""  # also the name of the preset that continues the session once its terminal is closed
    session_id: str = ""

    @classmethod
    def of(cls, program: str, session_id: str, cwd: str) -> "DeskSpec":
        alias = f"{program}·{excerpt(PurePath(cwd).name or cwd)}" if cwd else program
        id = ":".join((cls.kind, program, session_id, cwd))
        return cls(id, name=alias, alias=alias, cwd=cwd, program=program, session_id=session_id)

    @classmethod
    def from_id(cls, agent_id: str) -> "DeskSpec | None":
        kind, *parts = agent_id.split(":", 3)
        return cls.of(*parts) if kind == cls.kind and len(parts) == 3 else None
