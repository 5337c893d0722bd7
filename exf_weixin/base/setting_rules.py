"""What a setting in config.json may hold, and the ways of writing it that have one meaning.

Not pydantic: every command reads the config, and importing that would about double the time of `status`.
"""

import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from exf_weixin.base.text import fold
from exf_weixin.model import Json


class SettingError(ValueError):
    """One wrong setting, in words that name it."""


class Rule(NamedTuple):
    holds: Callable[[Any], object]
    wanted: str
    read: Callable[[Any], Any] = lambda value: value  # from a way of writing it that has one meaning


def is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and not re.search(r"[\0\ud800-\udfff]", value)


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1e9


def _is_url(value: Any) -> bool:
    url = is_text(value) and re.fullmatch(r"https?://([^\s/@]+@)?([\w.-]+|\[[\da-fA-F:]+])(:(\d{1,5}))?(/\S*)?", value)
    return bool(url and int(url[4] or 0) < 2**16)


def _number(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,10}(\.[0-9]+)?\s*", value):
        value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def one_of(*choices: str) -> Rule:
    def word(value: Any) -> Any:
        return fold(value).strip() if isinstance(value, str) else value

    return Rule(lambda value: value in choices, f"one of {', '.join(choices)}", word)


TEXT = Rule(is_text, "text in quotes")
TEXTS = Rule(is_texts, 'a list of texts, such as ["a", "b"]')
FLAG = Rule(lambda value: isinstance(value, bool), "true or false, without quotes")
URL = Rule(_is_url, "a URL that starts with http:// or https://")
COUNT = Rule(lambda value: _is_number(value) and isinstance(value, int) and value, "a whole number from 1", _number)
POSITIVE = Rule(lambda value: _is_number(value) and value > 0, "a number above 0", _number)
LIMIT = Rule(_is_number, "a number, or 0 for never", _number)
OBJECT = Rule(lambda value: isinstance(value, dict), "an object, in braces")


def public_url(url: str) -> str:
    return re.sub(r"(?<=//)[^/@]*@|\?.*", "", url)


def plain_alias(alias: str) -> str:
    """An alias as it is matched, for those who write it with its @."""
    return " ".join(alias.strip().lstrip("@＠").split())


def split_command(line: str) -> tuple[str, ...]:
    """A command line as its words. No shell ever runs it."""
    import shlex

    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return tuple(words)
    except ValueError:
        raise SettingError("the command has an unclosed quote") from None


def checked(raw: Json, rules: Mapping[str, Rule], where: str = "") -> Json:
    """The known settings that have a value, under their Python names."""
    given = {key: rules[key].read(value) for key, value in raw.items() if key in rules and value not in (None, "")}
    for key, value in given.items():
        if not rules[key].holds(value):
            raise SettingError(f"{where + key} must be {rules[key].wanted}")
    return {re.sub("([A-Z])", r"_\1", key).lower(): value for key, value in given.items()}
