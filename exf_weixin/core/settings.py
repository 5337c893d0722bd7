"""Who is heard, and which agents each of them may reach."""

from typing import NamedTuple

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.config import Config
from exf_weixin.model import TERMINAL, Role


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

    def alias(self, agent_id: str) -> str:
        spec = self.config.agents.get(agent_id)
        return spec.alias if spec else agent_id

    def label(self, agent_id: str) -> str:
        """The name on an answer. With one agent, it goes without saying."""
        return self.alias(agent_id) if len(self.config.agents) > 1 else ""
