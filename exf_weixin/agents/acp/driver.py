"""What the engine calls for an ACP agent."""

from pydantic import BaseModel

from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import Session, Surroundings

# The SDK defines hundreds of models and we use a few. Building each on first use saves about 20 MiB.
BaseModel.model_config["defer_build"] = True
try:
    from exf_weixin.agents.acp.session import AcpSession
finally:
    del BaseModel.model_config["defer_build"]


def open_session(spec: AcpSpec, around: Surroundings) -> Session:
    return AcpSession(spec, around)
