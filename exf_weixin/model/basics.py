"""The limits, and the names that every record uses."""

from typing import Any

Json = dict[str, Any]

MAX_FILE_BYTES = 100 * 2**20
MAX_TEXT_BYTES = 1_000_000
MAX_LINE_BYTES = 64 * 2**20
MAX_FILES_PER_TURN = 20
MAX_WAITING_PER_CONTACT = 1000
HISTORY_TURNS = 12
HISTORY_CHARS = 6000

TERMINAL = "terminal"  # the contact that `chat` and `ask` speak as
