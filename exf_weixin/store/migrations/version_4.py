"""What the workspace needs."""

_BRIEFINGS = """
CREATE TABLE briefings (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation_id INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX briefings_of_conversation ON briefings (conversation_id);
"""

_SNAPSHOTS = """
CREATE TABLE changesets (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    track TEXT NOT NULL,
    conversation_id INTEGER NOT NULL,
    directory TEXT NOT NULL,
    began_at REAL NOT NULL,
    turn_id INTEGER UNIQUE,
    file_count INTEGER,
    undone INTEGER,  -- counts the undos, so that /redo finds the last
    details TEXT NOT NULL
);
CREATE INDEX changesets_of_lane ON changesets (contact, agent_id, track);
CREATE INDEX changesets_uncounted ON changesets (id) WHERE file_count IS NULL;
CREATE TABLE snapshotted (
    host TEXT NOT NULL,
    directory TEXT NOT NULL,
    used_at REAL NOT NULL,
    PRIMARY KEY (host, directory)
);
"""

STATEMENTS = _SNAPSHOTS + _BRIEFINGS
