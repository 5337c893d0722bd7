"""Agents that speak the Agent Client Protocol, through its official SDK."""

from exf_weixin.agents.acp.session import AcpSession
from exf_weixin.agents.base import Session
from exf_weixin.config import AgentSpec


def open_session(spec: AgentSpec, owner: str) -> Session:
    return AcpSession(spec, owner)
