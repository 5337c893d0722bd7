"""What the workspace needs."""

_BRIEFINGS = """
CREATE TABLE briefings (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation_id INTEGER NOT NULL, text TEXT NOT NULL);
"""

STATEMENTS = _BRIEFINGS
