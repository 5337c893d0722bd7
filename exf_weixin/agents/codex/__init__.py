"""The user's own Codex and its chats, through `codex app-server`."""
