"""The chat commands. Importing this package fills the table, in the order of /help and the manual."""

from importlib import import_module

from exf_weixin.engine.chat.table import COMMANDS, SLASHES, WORDS

__all__ = ["COMMANDS", "SLASHES", "WORDS"]

for _module in (
    "talk",
    "jobs",
    "retries",
    "questions",
    "drafts",
    "workspace",
    "files",
    "roster",
    "options",
    "schedules",
    "desk",
    "codex",
    "help",
):
    import_module(f"{__name__}.{_module}")
