"""An agent that repeats what it is told, for trying the router with nothing set up."""

from exf_weixin.agents.base import Host, Session, Surroundings, Turn
from exf_weixin.agents.echo.kind import EchoSpec
from exf_weixin.model import Answer


class EchoSession(Session):
    async def run(self, turn: Turn, host: Host) -> Answer:
        return Answer(f"echo: {turn.content}")


def open_session(spec: EchoSpec, around: Surroundings) -> Session:
    return EchoSession()
