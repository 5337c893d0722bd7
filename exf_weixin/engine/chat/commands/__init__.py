"""The chat commands. Importing this package fills the table."""

from exf_weixin.engine.chat.commands import (  # noqa: F401
    away,
    board,
    cancel,
    codex,
    diff,
    drafts,
    export,
    files,
    help,
    notes,
    options,
    personas,
    questions,
    retries,
    roster,
    schedules,
    search,
    sessions,
    shell,
    talk,
    trials,
    unattended,
    undo,
    workspace,
)
from exf_weixin.engine.chat.table import COMMANDS, SLASHES, WORDS, in_order

__all__ = ["COMMANDS", "SLASHES", "WORDS", "in_order"]
