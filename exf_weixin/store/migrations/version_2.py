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

-- AUTOINCREMENT keeps a number from ever being used again.
CREATE TABLE questions (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    state TEXT NOT NULL,
    asked_at REAL NOT NULL
);
CREATE INDEX questions_open ON questions (contact) WHERE state IN ('unsent', 'shown');
INSERT INTO sqlite_sequence SELECT 'questions', seq FROM sqlite_sequence WHERE name = 'approvals';
INSERT INTO questions
    SELECT number, approvals.contact, coalesce(agent_id, ''),
        CASE WHEN decision IS NULL THEN 'unsent' ELSE 'answered' END, asked_at
    FROM approvals LEFT JOIN jobs ON jobs.key = job_key;
DROP TABLE approvals;

INSERT INTO timeline (contact, at, event) SELECT id, coalesce(wrote_at, 0), 'lapsed' FROM contacts WHERE lapsed;
CREATE TABLE people (id TEXT PRIMARY KEY, agent_id TEXT, bound_at REAL, wrote_at REAL, offer TEXT NOT NULL)
    WITHOUT ROWID;
INSERT INTO people SELECT id, agent_id, bound_at, wrote_at, replace(offer, 'codex', '') FROM contacts;
DROP TABLE contacts;
ALTER TABLE people RENAME TO contacts;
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
ALTER TABLE jobs ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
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

-- The key of the words that a file came right after, until it is used.
ALTER TABLE attachments ADD COLUMN follows TEXT;
CREATE INDEX attachments_following ON attachments (contact) WHERE follows IS NOT NULL;
CREATE TABLE reports (contact TEXT, agent_id TEXT, report TEXT NOT NULL, PRIMARY KEY (contact, agent_id));
"""

_SCHEDULES = """
CREATE TABLE schedules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    text TEXT NOT NULL,
    next_at REAL NOT NULL,
    cron TEXT,
    interval INTEGER,
    told INTEGER NOT NULL
);
CREATE INDEX schedules_by_time ON schedules (next_at);
ALTER TABLE replies ADD COLUMN track TEXT NOT NULL DEFAULT '';
"""

_WEIXIN = """
ALTER TABLE bubbles ADD COLUMN fixed_at REAL;
ALTER TABLE attachments ADD COLUMN md5 TEXT;
CREATE INDEX attachments_by_md5 ON attachments (md5) WHERE md5 IS NOT NULL;
"""

_PLAINER_NAMES = """
ALTER TABLE errands RENAME TO slow_commands;
ALTER TABLE bubbles RENAME COLUMN buries TO tests_piece;
"""

STATEMENTS = _QUESTIONS + _TURNS + _SCHEDULES + _WEIXIN + _PLAINER_NAMES
