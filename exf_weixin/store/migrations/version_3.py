"""From the tables of release 2.0.0 to those of 3.0.0."""

_CONVERSATIONS = """
ALTER TABLE conversations ADD COLUMN kind TEXT NOT NULL DEFAULT 'chat';
ALTER TABLE conversations ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN holds_name INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN program TEXT NOT NULL DEFAULT '';
ALTER TABLE conversations ADD COLUMN in_terminal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN phone_waits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN used_at REAL NOT NULL DEFAULT 0;
ALTER TABLE conversations ADD COLUMN schedule_id INTEGER;
UPDATE conversations SET schedule_id = CAST(substr(track, 10) AS INTEGER) WHERE track LIKE 'schedule:%';
UPDATE conversations SET kind = CASE WHEN track LIKE 'schedule:%' THEN 'schedule' ELSE 'task' END,
    used_at = CAST(strftime('%s') AS REAL) WHERE track != '';
CREATE INDEX conversations_named ON conversations (contact) WHERE holds_name = 1;
CREATE INDEX conversations_by_use ON conversations (contact, used_at) WHERE kind = 'session';
CREATE INDEX conversations_of_session ON conversations (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX conversations_of_schedule ON conversations (schedule_id) WHERE schedule_id IS NOT NULL;
CREATE INDEX conversations_in_terminals ON conversations (id) WHERE in_terminal = 1;

ALTER TABLE contacts ADD COLUMN track TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN track TEXT NOT NULL DEFAULT '';
ALTER TABLE slow_commands ADD COLUMN track TEXT NOT NULL DEFAULT '';
ALTER TABLE replies ADD COLUMN turn_id INTEGER;
-- The earliest that a bubble can have shown, which after a lost receipt is well before its time.
ALTER TABLE timeline ADD COLUMN since REAL;
-- Their entries named agents, and now name conversations. Each is made anew by its command.
DELETE FROM menus WHERE name IN ('get', 'model', 'mode', 'sessions', 'stopped');

ALTER TABLE schedules ADD COLUMN cwd TEXT;
ALTER TABLE schedules ADD COLUMN options TEXT NOT NULL DEFAULT '{}';
ALTER TABLE schedules ADD COLUMN program TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN quoted TEXT NOT NULL DEFAULT '';
ALTER TABLE schedules ADD COLUMN attachments TEXT NOT NULL DEFAULT '[]';
ALTER TABLE schedules ADD COLUMN is_reminder INTEGER NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN auto INTEGER NOT NULL DEFAULT 0;
UPDATE schedules SET is_reminder = 1 WHERE text LIKE '提醒我%' AND text NOT LIKE '提醒我们%';
"""

_JOBS = """
ALTER TABLE jobs ADD COLUMN cause TEXT;
UPDATE jobs SET cause = substr(last_error, 1, instr(last_error, ':') - 1) WHERE last_error GLOB '[a-z]*: *';
ALTER TABLE jobs ADD COLUMN message_key TEXT;
UPDATE jobs SET origin = 'files' WHERE origin = 'message' AND key LIKE 'files-%';
UPDATE jobs SET origin = 'command' WHERE origin = 'message' AND (key LIKE 'compact-%' OR key LIKE 'usage-%');
UPDATE jobs SET message_key = substr(key, 1, instr(key || ':', ':') - 1)
    WHERE origin = 'message' AND written_at IS NOT NULL;
CREATE INDEX jobs_of_message ON jobs (message_key) WHERE message_key IS NOT NULL;
ALTER TABLE jobs ADD COLUMN auto INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN goes_on INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN resets_at REAL;
ALTER TABLE contacts ADD COLUMN message_key TEXT;
"""

# The long texts come last, so that reading the other columns does not go through them.
_TURNS = """
ALTER TABLE turns RENAME TO old_turns;
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    track TEXT NOT NULL DEFAULT '',
    conversation_id INTEGER NOT NULL,
    history_id INTEGER,  -- NULL: it is no part of a history
    began_at REAL NOT NULL,
    ended_at REAL,
    ending TEXT,
    is_command INTEGER NOT NULL DEFAULT 0,
    posted INTEGER,  -- counts the answers that its contact was sent
    untold INTEGER NOT NULL DEFAULT 0,
    forward_at REAL,
    job_key TEXT,
    took_in_text INTEGER NOT NULL DEFAULT 0,
    sources TEXT NOT NULL DEFAULT '[]',
    cwd TEXT NOT NULL DEFAULT '',
    task TEXT NOT NULL,
    pictures TEXT NOT NULL DEFAULT '[]',
    report TEXT NOT NULL DEFAULT '{}',
    files TEXT NOT NULL DEFAULT '[]',
    steps TEXT NOT NULL DEFAULT '[]',
    thinking TEXT NOT NULL DEFAULT '',
    user TEXT NOT NULL DEFAULT '',
    assistant TEXT NOT NULL DEFAULT '',
    diffs TEXT NOT NULL DEFAULT ''
);
-- They had no times, so they count from their contact's last message.
INSERT INTO turns (id, contact, agent_id, conversation_id, history_id, began_at, posted, task,
        files, steps, thinking, user, assistant)
    SELECT old_turns.id, contact, old_turns.agent_id, coalesce(newest, history_id), history_id, 0, old_turns.id,
        substr(user, 1, 2000), files, steps, thinking, user, assistant
    FROM old_turns LEFT JOIN (SELECT history_id, max(id) AS newest FROM conversations GROUP BY history_id)
        USING (history_id);
DROP TABLE old_turns;
INSERT INTO turns (contact, agent_id, conversation_id, began_at, task)
    SELECT contact, agent_id, coalesce((SELECT max(id) FROM conversations
            WHERE contact = reports.contact AND agent_id = reports.agent_id AND track = ''), 0), 0, ''
    FROM reports WHERE NOT EXISTS (SELECT 1 FROM turns WHERE contact = reports.contact AND agent_id = reports.agent_id);
UPDATE turns SET (task, cwd, diffs, pictures, report) = (
    SELECT json_extract(report, '$.asked'), json_extract(report, '$.cwd'), json_extract(report, '$.diffs'),
        json_extract(report, '$.tool_pictures'), json_remove(report, '$.asked', '$.cwd', '$.diffs', '$.tool_pictures')
    FROM reports WHERE contact = turns.contact AND agent_id = turns.agent_id)
    WHERE id IN (SELECT max(id) FROM turns JOIN reports USING (contact, agent_id) GROUP BY contact, agent_id);
DROP TABLE reports;
UPDATE turns SET began_at = coalesce((SELECT wrote_at FROM contacts WHERE id = contact), CAST(strftime('%s') AS REAL));
UPDATE turns SET ended_at = began_at, ending = 'finished';
CREATE INDEX turns_of_lane ON turns (contact, agent_id, track);
CREATE INDEX turns_of_history ON turns (history_id) WHERE history_id IS NOT NULL;
CREATE INDEX turns_running ON turns (id) WHERE ended_at IS NULL;
CREATE INDEX turns_by_end ON turns (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX turns_posted ON turns (contact, posted) WHERE posted IS NOT NULL;
CREATE INDEX turns_untold ON turns (contact, agent_id) WHERE untold = 1;
CREATE INDEX turns_to_forward ON turns (forward_at) WHERE forward_at IS NOT NULL;
CREATE INDEX turns_with_extras ON turns (ended_at) WHERE pictures != '[]' OR diffs != '';
"""

# A terminal's session was an agent whose id said all of it: desk:PROGRAM:SESSION:DIRECTORY.
_TERMINALS = """
CREATE TEMP TABLE desks AS
    WITH ids AS (
        SELECT contact, agent_id FROM conversations UNION SELECT contact, agent_id FROM replies
        UNION SELECT contact, agent_id FROM schedules UNION SELECT id, agent_id FROM contacts),
    programs AS (
        SELECT contact, agent_id AS old, substr(agent_id, 6, instr(substr(agent_id, 6), ':') - 1) AS program
        FROM ids WHERE agent_id GLOB 'desk:*:*:*'),
    rests AS (SELECT *, substr(old, 7 + length(program)) AS rest FROM programs)
    SELECT contact AS owner, old, program, substr(rest, 1, instr(rest, ':') - 1) AS session,
        substr(rest, instr(rest, ':') + 1) AS directory FROM rests;
INSERT INTO conversations (contact, agent_id, origin, pinned, options)
    SELECT owner, old, '', 1, '{}' FROM desks
    WHERE NOT EXISTS (SELECT 1 FROM conversations WHERE contact = owner AND agent_id = old AND track = '');
UPDATE conversations SET kind = 'session', pinned = 1, used_at = CAST(strftime('%s') AS REAL),
    session_id = (SELECT session FROM desks WHERE old = agent_id)
    WHERE agent_id IN (SELECT old FROM desks) AND track = '';
UPDATE conversations SET (program, cwd) = (SELECT program, directory FROM desks WHERE old = agent_id)
    WHERE agent_id IN (SELECT old FROM desks);
UPDATE schedules SET (agent_id, program, cwd) = (SELECT program, program, directory FROM desks WHERE old = agent_id)
    WHERE agent_id IN (SELECT old FROM desks);
"""
_TERMINALS += "".join(
    f"""UPDATE {table} SET (agent_id, track) = (
            SELECT program, CASE track WHEN '' THEN 'session:' || session ELSE track END
            FROM desks WHERE old = agent_id)
        WHERE agent_id IN (SELECT old FROM desks);
    """
    for table in ("conversations", "contacts", "jobs", "replies", "questions", "slow_commands", "turns")
)
_TERMINALS += "DROP TABLE desks;\n"

_LAST_MESSAGES = "ALTER TABLE replies ADD COLUMN last_message_at INTEGER NOT NULL DEFAULT 0;\n"

_TOOLS = """
ALTER TABLE jobs ADD COLUMN quotes_foreign_text INTEGER NOT NULL DEFAULT 0;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    job_key TEXT NOT NULL,
    name TEXT NOT NULL,
    position INTEGER,
    had_effect INTEGER NOT NULL,
    is_untrusted INTEGER NOT NULL,
    line TEXT NOT NULL,  -- empty once the phone has been told
    sources TEXT NOT NULL,
    arguments TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX calls_of_job ON calls (job_key);
CREATE TABLE rounds (id INTEGER PRIMARY KEY, job_key TEXT NOT NULL, message TEXT NOT NULL);
CREATE INDEX rounds_of_job ON rounds (job_key);
CREATE TABLE notes (contact TEXT NOT NULL, number INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (contact, number));
UPDATE turns SET took_in_text = 1 WHERE files != '[]';
"""

_SEARCH = """
ALTER TABLE turns ADD COLUMN is_indexed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX turns_to_index ON turns (id) WHERE is_indexed = 0;
CREATE VIRTUAL TABLE turn_words USING fts5(words, content = '', detail = none, columnsize = 0, tokenize = ascii);
"""

_TOKEN_USE = """
CREATE TABLE token_use (
    agent_id TEXT NOT NULL,
    day TEXT NOT NULL,
    prompt INTEGER NOT NULL,
    answer INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    uncounted INTEGER NOT NULL,
    PRIMARY KEY (agent_id, day)
);
"""

_KEPT_QUOTES = """
ALTER TABLE drafts ADD COLUMN quotes_foreign_text INTEGER NOT NULL DEFAULT 0;
ALTER TABLE schedules ADD COLUMN quotes_foreign_text INTEGER NOT NULL DEFAULT 0;
"""

STATEMENTS = _CONVERSATIONS + _JOBS + _TURNS + _TERMINALS + _LAST_MESSAGES + _TOOLS + _SEARCH + _TOKEN_USE
STATEMENTS += _KEPT_QUOTES
