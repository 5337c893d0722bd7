"""The MCP server: the user's Codex chats and their WeChat, as tools for another agent."""

from exf_weixin.mcp.server import serve

__all__ = ["serve"]
