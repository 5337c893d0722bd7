"""What the engine and the MCP tools call for Codex."""

from exf_weixin.agents.codex.chats import ChatStatus, chat_status, find_chat, list_chats
from exf_weixin.agents.codex.session import CodexSession, open_session
from exf_weixin.agents.codex.turn import TurnInterrupted

__all__ = ["ChatStatus", "CodexSession", "TurnInterrupted", "chat_status", "find_chat", "list_chats", "open_session"]
