"""The settings and abilities of an echo agent."""

from dataclasses import dataclass

from exf_weixin.agents.spec import AgentSpec


@dataclass(frozen=True)
class EchoSpec(AgentSpec):
    kind = "echo"
    opens_paths = False
