"""The tables of release 1.0.0."""

STATEMENTS = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Never pruned: an id costs a few bytes, and forgetting one could run a message twice.
CREATE TABLE seen (key TEXT PRIMARY KEY) WITHOUT ROWID;

CREATE TABLE contacts (
    id TEXT PRIMARY KEY,
    agent_id TEXT,
    bound_at REAL,
    wrote_at REAL,
    offer TEXT NOT NULL,
    lapsed INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE menus (contact TEXT, name TEXT, entries TEXT NOT NULL, PRIMARY KEY (contact, name));

CREATE TABLE drafts (id INTEGER PRIMARY KEY, contact TEXT NOT NULL, text TEXT NOT NULL, quoted TEXT NOT NULL);
CREATE INDEX drafts_of_contact ON drafts (contact);

CREATE TABLE conversations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    history_id INTEGER,  -- NULL: its own
    origin TEXT NOT NULL,
    cwd TEXT,
    session_id TEXT,
    pinned INTEGER NOT NULL,
    options TEXT NOT NULL
);
CREATE INDEX conversations_of_lane ON conversations (contact, agent_id);

CREATE TABLE turns (
    id INTEGER PRIMARY KEY,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    history_id INTEGER NOT NULL,
    user TEXT NOT NULL,
    assistant TEXT NOT NULL,
    steps TEXT NOT NULL,
    thinking TEXT NOT NULL
);
CREATE INDEX turns_of_history ON turns (contact, agent_id, history_id);

CREATE TABLE jobs (
    position INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    queued_at REAL NOT NULL,
    conversation_id INTEGER,
    attachments TEXT NOT NULL,
    file TEXT,
    status TEXT NOT NULL,
    invoke TEXT NOT NULL,
    task_id TEXT,
    attempts INTEGER NOT NULL,
    last_error TEXT,
    next_retry_at REAL,
    reason TEXT,
    ended_at REAL,
    text TEXT NOT NULL,
    quoted TEXT NOT NULL
);
CREATE INDEX jobs_live ON jobs (contact, agent_id) WHERE status IN ('queued', 'held');
CREATE INDEX jobs_dead ON jobs (ended_at) WHERE status IN ('dead', 'discarded');
CREATE INDEX jobs_retriable ON jobs (contact) WHERE status IN ('held', 'dead');
CREATE INDEX jobs_finished ON jobs (ended_at) WHERE status IN ('done', 'cancelled');
CREATE UNIQUE INDEX jobs_one_call_a_lane ON jobs (contact, agent_id) WHERE status = 'queued' AND invoke = 'calling';

CREATE TABLE errands (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    conversation_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    arguments TEXT NOT NULL
);

CREATE TABLE attachments (
    id INTEGER PRIMARY KEY,
    contact TEXT NOT NULL,
    message_key TEXT NOT NULL,
    written_at REAL NOT NULL,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    path TEXT,
    failed INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    announced INTEGER NOT NULL DEFAULT 0,
    claimed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX attachments_of_message ON attachments (message_key);
CREATE INDEX attachments_unclaimed ON attachments (contact) WHERE claimed = 0;
CREATE INDEX attachments_unsettled ON attachments (id) WHERE path IS NULL AND failed = 0;

CREATE TABLE approvals (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    job_key TEXT NOT NULL,
    reply_id INTEGER,
    summary TEXT NOT NULL,
    decision TEXT,
    asked_at REAL NOT NULL
);
CREATE INDEX approvals_open ON approvals (contact) WHERE decision IS NULL;
CREATE INDEX approvals_of_reply ON approvals (reply_id);

CREATE TABLE replies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    kind TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    label TEXT NOT NULL,
    file TEXT,
    state TEXT NOT NULL DEFAULT 'whole',  -- then 'cut' into pieces, then 'sent' or 'failed'
    ended_at REAL,
    text TEXT NOT NULL
);
CREATE INDEX replies_waiting ON replies (contact, state) WHERE ended_at IS NULL;
CREATE INDEX replies_answers ON replies (contact) WHERE kind = 'answer';
CREATE INDEX replies_ended ON replies (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE pieces (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    reply_id INTEGER NOT NULL,
    contact TEXT NOT NULL,
    priority INTEGER NOT NULL,
    file TEXT,
    refusals INTEGER NOT NULL DEFAULT 0,
    bubble_id INTEGER,
    text TEXT NOT NULL
);
CREATE INDEX pieces_waiting ON pieces (contact, priority) WHERE bubble_id IS NULL;
CREATE INDEX pieces_of_bubble ON pieces (bubble_id) WHERE bubble_id IS NOT NULL;
CREATE INDEX pieces_of_reply ON pieces (reply_id);

CREATE TABLE bubbles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    contact TEXT NOT NULL,
    client_id TEXT NOT NULL,
    buries INTEGER,
    sent_at REAL,
    confirmed INTEGER,
    message_id TEXT,
    item TEXT NOT NULL
);
CREATE UNIQUE INDEX bubbles_one_in_flight ON bubbles (contact) WHERE sent_at IS NULL;
CREATE INDEX bubbles_by_time ON bubbles (contact, sent_at);
CREATE INDEX bubbles_by_message ON bubbles (message_id);
CREATE INDEX bubbles_unconfirmed ON bubbles (id) WHERE confirmed = 0;

CREATE TABLE windows (
    contact TEXT PRIMARY KEY,
    token TEXT NOT NULL,
    serial INTEGER NOT NULL,
    used INTEGER NOT NULL,
    closed INTEGER NOT NULL
) WITHOUT ROWID;
"""
