"""OpenCode's terminals. Its plugin passes events on, and makes our calls of OpenCode's own API."""
