"""Who is heard, and which agents each of them may reach."""

from typing import NamedTuple

from exf_weixin import phrases
from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.config import Config
from exf_weixin.model import TERMINAL, Origin, Role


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
        """One that this contact may reach: a configured agent, or for the owner a session in a terminal."""
        return self.agents_for(contact).get(agent_id) or (DeskSpec.from_id(agent_id) if contact == self.owner else None)

    def alias(self, agent_id: str) -> str:
        spec = self.config.agents.get(agent_id) or DeskSpec.from_id(agent_id)
        return spec.alias if spec else agent_id

    def label(self, agent_id: str, track: str = "") -> str:
        """The name on an answer. For the only agent, it goes without saying in the chat."""
        if track:
            return phrases.apart(self.alias(agent_id), scheduled=track.startswith(Origin.SCHEDULE))
        return self.alias(agent_id) if len(self.config.agents) > 1 or DeskSpec.from_id(agent_id) else ""
