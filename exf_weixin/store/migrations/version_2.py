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

STATEMENTS = _QUESTIONS
