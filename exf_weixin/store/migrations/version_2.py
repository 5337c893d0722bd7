"""From the tables of release 1.0.0 to those of 2.0.0."""

_QUESTIONS = """
ALTER TABLE replies ADD COLUMN question INTEGER;
UPDATE replies SET question = (SELECT number FROM approvals WHERE reply_id = replies.id) WHERE kind = 'request';
CREATE INDEX replies_of_question ON replies (question) WHERE question IS NOT NULL;

-- What each person's chat has shown, in order. The order holds even if the clock is moved.
CREATE TABLE timeline (
    position INTEGER PRIMARY KEY,
    contact TEXT NOT NULL,
    at REAL NOT NULL,
    event TEXT NOT NULL,
    reply_id INTEGER
);
CREATE INDEX timeline_of_contact ON timeline (contact);
"""

_TURNS = """
ALTER TABLE jobs ADD COLUMN origin TEXT NOT NULL DEFAULT 'message';
ALTER TABLE jobs ADD COLUMN track TEXT NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN named TEXT NOT NULL DEFAULT '[]';
ALTER TABLE jobs ADD COLUMN later INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN written_at REAL;
ALTER TABLE jobs ADD COLUMN joined TEXT;
ALTER TABLE jobs ADD COLUMN asker TEXT;
ALTER TABLE jobs ADD COLUMN awaited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN result TEXT;
UPDATE jobs SET origin = 'injection' WHERE key LIKE 'inject-%';
UPDATE jobs SET origin = 'reply' WHERE reason = 'undeliverable';
DROP INDEX jobs_live;
CREATE INDEX jobs_live ON jobs (contact, agent_id, track) WHERE status IN ('queued', 'held');
DROP INDEX jobs_one_call_a_lane;
CREATE UNIQUE INDEX jobs_one_call_a_lane ON jobs (contact, agent_id, track)
    WHERE status = 'queued' AND invoke = 'calling';
CREATE INDEX jobs_joined ON jobs (joined) WHERE joined IS NOT NULL;
CREATE INDEX jobs_of_asker ON jobs (asker) WHERE asker IS NOT NULL;
CREATE INDEX jobs_awaited ON jobs (asker) WHERE awaited = 1;

ALTER TABLE conversations ADD COLUMN track TEXT NOT NULL DEFAULT '';
DROP INDEX conversations_of_lane;
CREATE INDEX conversations_of_lane ON conversations (contact, agent_id, track);

-- The job of the words that a file came right after.
ALTER TABLE attachments ADD COLUMN follows TEXT;

CREATE TABLE reports (contact TEXT, agent_id TEXT, report TEXT NOT NULL, PRIMARY KEY (contact, agent_id));
"""

STATEMENTS = _QUESTIONS + _TURNS
