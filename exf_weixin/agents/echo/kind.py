"""The settings and abilities of an echo agent."""

from exf_weixin.agents.spec import AgentSpec


class EchoSpec(AgentSpec):
    kind = "echo"
    opens_paths = False
