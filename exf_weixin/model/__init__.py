"""The records and limits that every layer shares. Times are seconds since the epoch."""

from exf_weixin.model.basics import (
    HISTORY_CHARS,
    HISTORY_TURNS,
    MAX_FILE_BYTES,
    MAX_FILES_PER_TURN,
    MAX_LINE_BYTES,
    MAX_TEXT_BYTES,
    MAX_WAITING_PER_CONTACT,
    TERMINAL,
    Json,
)
from exf_weixin.model.conversations import Chat, Conversation, ConversationKind, Lane, NameEntry, Option, place_of
from exf_weixin.model.jobs import Invoke, Job, Origin, Reason, Schedule, SlowCommand, Status
from exf_weixin.model.people import Attachment, Contact, Incoming, Media, Offer, Quote, Role, Unreadable
from exf_weixin.model.questions import Choice, Decision, Question, Topic, Verdict
from exf_weixin.model.replies import Bubble, Event, Moment, Piece, Reply, ReplyKind, Window
from exf_weixin.model.shell import ShellEnding, ShellOrder, ShellRun
from exf_weixin.model.tools import MOST_TOOL_CALLS, Result, ToolCall
from exf_weixin.model.turns import Answer, Ending, Exchange, Plan, Report, TurnOutput, TurnRecord

__all__ = [
    "HISTORY_CHARS", "HISTORY_TURNS", "MAX_FILES_PER_TURN", "MAX_FILE_BYTES", "MAX_LINE_BYTES", "MAX_TEXT_BYTES",
    "MAX_WAITING_PER_CONTACT", "MOST_TOOL_CALLS", "TERMINAL", "Answer", "Attachment", "Bubble", "Chat", "Choice",
    "Contact", "Conversation", "ConversationKind", "Decision", "Ending", "Event", "Exchange", "Incoming", "Invoke",
    "Job", "Json", "Lane", "Media", "Moment", "NameEntry", "Offer", "Option", "Origin", "Piece", "Plan", "Question",
    "Quote", "Reason", "Reply", "ReplyKind", "Report", "Result", "Role", "Schedule", "ShellEnding", "ShellOrder",
    "ShellRun", "SlowCommand", "Status", "ToolCall", "Topic", "TurnOutput", "TurnRecord", "Unreadable", "Verdict",
    "Window", "place_of",
]  # fmt: skip
