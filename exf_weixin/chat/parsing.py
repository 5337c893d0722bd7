"""Whether a message is a chat command."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from exf_weixin.chat.mentions import Address, Names, address
from exf_weixin.config.schema import ACP_SPELLINGS, COMMANDS
from exf_weixin.text import fold

_CLOSING = "。.!！?？~～,，;；… \t\r\n"
_SLASHED = re.compile(r"([/／][^\s@＠]*)\s*(.*)", re.DOTALL)
_SPELLINGS = {f"/{name}": name for name in COMMANDS} | {f"/{alias}": name for alias, name in ACP_SPELLINGS.items()}
_WORDS = {"查状态": "status", "新对话": "new", "codex任务": "codex"}
_RETRY_WORDS = {"重试": "retry", "跳过": "skip"}
_APPROVAL_WORDS = {"同意": "approve", "拒绝": "deny"}
_FOR_ONE_AGENT = ("new", "cancel", "config", "cwd", "get")
_LONGEST_WORD = 200


class Command(NamedTuple):
    name: str
    argument: str = ""  # as typed
    agent_id: str | None = None  # mentioned before it


class Expecting(NamedTuple):
    """Which bare words are commands just now."""

    retry: bool = False
    approval: bool = False
    chat_number: bool = False


def parse_command(text: str, aliases: Mapping[str, str], names: Names, expecting: Expecting) -> Command | None:
    text = text.strip().lstrip("\u200b\ufeff")
    if command := _slashed(text, aliases) or _whole_message(text, aliases, expecting):
        return command
    match address(text, names):
        case Address((agent_id,), rest) if (command := _slashed(rest, aliases)) and command.name in _FOR_ONE_AGENT:
            return command._replace(agent_id=agent_id)
    return None


def plain(argument: str) -> str:
    """An argument that is a keyword or a number, in one spelling."""
    return fold(argument).strip(_CLOSING)


def number(word: str) -> int | None:
    found = re.fullmatch(r"#?([0-9]{1,15})", plain(word))
    return int(found[1]) if found else None


def _slashed(text: str, aliases: Mapping[str, str]) -> Command | None:
    if not (found := _SLASHED.match(text)):
        return None
    word = plain(found[1][:_LONGEST_WORD])
    name = _SPELLINGS.get(word) or aliases.get(word)
    return Command(name, found[2]) if name else None


def _whole_message(text: str, aliases: Mapping[str, str], expecting: Expecting) -> Command | None:
    if len(text) > _LONGEST_WORD:
        return None
    word = plain(text)
    words = _WORDS | (_RETRY_WORDS if expecting.retry else {}) | (_APPROVAL_WORDS if expecting.approval else {})
    # Voice input puts spaces around Latin words.
    if name := aliases.get(fold(text)) or aliases.get(word) or words.get(word.replace(" ", "")):
        return Command(name)
    return Command("codex", word) if expecting.chat_number and number(word) is not None else None
