"""Who is heard, and which agents each of them may reach."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.config import Config
from exf_weixin.model import TERMINAL, Conversation, ConversationKind, Role


class Settings(NamedTuple):
    config: Config
    owner: str | None

    def role(self, contact: str) -> Role | None:
        if contact == self.owner:
            return Role.OWNER
        if contact == TERMINAL:
            return Role.SCRIPT
        return Role.GUEST if contact in self.config.allow_from else None

    def agents_for(self, contact: str) -> dict[str, AgentSpec]:
        role = self.role(contact)
        return {id: spec for id, spec in self.config.agents.items() if role and (spec.guests or role is not Role.GUEST)}

    def agent(self, contact: str, agent_id: str) -> AgentSpec | None:
        return self.agents_for(contact).get(agent_id)

    def agent_of(self, conversation: Conversation) -> AgentSpec | None:
        """What runs its turns. None if its contact may not reach that any more."""
        contact, agent_id, _ = conversation.lane
        if conversation.kind is ConversationKind.TRIAL and not conversation.cwd:
            return None
        if not conversation.program:
            spec = self.agent(contact, agent_id)
            # A message that waits keeps its directory when the config changes, and so its computer.
            has_moved = spec and spec.local and conversation.id and spec.host != conversation.host
            if has_moved and conversation.host and isinstance(spec, ProgramSpec) and (spec.env or spec.key_name):
                return None  # those were given for the new computer, and without them it is another agent
            return replace(spec, host=conversation.host) if spec and has_moved else spec
        return self._program(conversation.program, conversation.cwd) if contact == self.owner else None

    def alias(self, agent_id: str) -> str:
        spec = self.config.agents.get(agent_id)
        return spec.alias if spec else agent_id

    def _program(self, program: str, cwd: str | None) -> AgentSpec:
        """What continues a terminal's session once it is closed: a configured agent's program, or else the preset.

        What that agent may do unasked was granted for its own directory, so it does not carry over. One on
        another provider's key is passed over: the session has never been sent there.
        """
        for spec in self.config.agents.values():
            if isinstance(spec, ProgramSpec) and spec.runs(program) and not (spec.key_name or spec.host):
                return replace(spec, cwd=cwd, permissions="ask")
        return read_agent(program, {"preset": program, "cwd": cwd or "~"}, {}, Path())
