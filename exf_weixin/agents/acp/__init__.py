"""Agents that speak the Agent Client Protocol, through its official SDK."""

from pydantic import BaseModel

from exf_weixin.agents.base import Session
from exf_weixin.config import AgentSpec

# The SDK defines hundreds of models and we use a few. Building each on first use saves about 20 MiB.
BaseModel.model_config["defer_build"] = True
try:
    from exf_weixin.agents.acp.session import AcpSession
finally:
    del BaseModel.model_config["defer_build"]


def open_session(spec: AgentSpec, mark: str) -> Session:
    return AcpSession(spec, mark)
