"""What the workspace needs."""

_BRIEFINGS = """
CREATE TABLE briefings (id INTEGER PRIMARY KEY AUTOINCREMENT, conversation_id INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX briefings_of_conversation ON briefings (conversation_id);
"""

_CONFIRMATIONS = """
ALTER TABLE questions ADD COLUMN command TEXT NOT NULL DEFAULT '';
"""

_SHELL = """
ALTER TABLE replies ADD COLUMN briefing_id INTEGER;
CREATE INDEX replies_briefed ON replies (briefing_id) WHERE briefing_id NOT NULL;
DROP INDEX jobs_one_call_a_lane;
CREATE UNIQUE INDEX jobs_one_call_a_lane ON jobs (contact, agent_id, track)
    WHERE status = 'queued' AND invoke = 'calling' AND origin != 'shell';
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

_TRIALS = """
CREATE TABLE trials (
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    track TEXT NOT NULL,
    batch TEXT NOT NULL,
    source_id INTEGER NOT NULL,
    task TEXT NOT NULL,
    is_compared INTEGER NOT NULL,
    base TEXT NOT NULL,
    top TEXT NOT NULL,
    top_base TEXT NOT NULL,
    refs TEXT NOT NULL,
    keeping INTEGER NOT NULL,
    keeping_up_to TEXT NOT NULL,
    PRIMARY KEY (contact, agent_id, track)
);
CREATE INDEX trials_uncompared ON trials (batch) WHERE NOT is_compared;
CREATE INDEX conversations_of_trials ON conversations (contact) WHERE kind = 'trial';
"""

_HOSTS = """
ALTER TABLE conversations ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN host TEXT NOT NULL DEFAULT '';
"""

# The index now holds single letters and signs too. The housekeeping fills it again.
_SEARCH = """
INSERT INTO turn_words (turn_words) VALUES ('delete-all');
UPDATE turns SET is_indexed = 0;
"""

STATEMENTS = _SNAPSHOTS + _BRIEFINGS + _CONFIRMATIONS + _SHELL + _TRIALS + _HOSTS + _SEARCH
