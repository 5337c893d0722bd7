"""The chat commands. Importing this package fills the table."""

from exf_weixin.engine.chat.commands import (  # noqa: F401
    auto,
    away,
    board,
    cancel,
    codex,
    continuing,
    diff,
    drafts,
    export,
    files,
    help,
    notes,
    options,
    personas,
    questions,
    redo,
    retries,
    roster,
    schedules,
    search,
    sessions,
    shell,
    talk,
    trials,
    undo,
    workspace,
)
from exf_weixin.engine.chat.table import COMMANDS, SLASHES, WORDS, in_order

__all__ = ["COMMANDS", "SLASHES", "WORDS", "in_order"]
