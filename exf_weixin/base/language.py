"""What a person reads at the computer, in the language of their locale. The translations are in `zh_CN.po`.

To print now, in `cli`: `_("Added {id}.", id=id)`. What is also stored, logged or in `--json`: `N_(f"Lost {id}.")`,
which stays English until `translate(text)` shows it. A literal message in `UserError(…)` needs no mark.
Then run `python -m tests.catalogue`, and fill in the empty entries.
"""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from exf_weixin.base.hints import runnable

CATALOGUE = Path(__file__).with_name("zh_CN.po")
WORDED_EARLIER = "worded-earlier"  # the flag of the entries that are for `translate`
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_WINDOWS_CHINESE = 0x04  # the primary language, in the low ten bits of a language id
_JOINT = re.compile(r"((?<=[.?]) | (?=\()|[:;] |\s*\n\s*)")
_LONGEST, _DEEPEST = 3000, 30  # beyond these, a text is some program's output


@dataclass
class _Reader:
    """Nobody, until the command line says that a person reads: `--json` and the daemon get the words as written."""

    is_person: bool = False
    instance: str | None = None


_reader = _Reader()


def set_reader(*, is_person: bool, instance: str | None = None) -> None:
    _reader.is_person, _reader.instance = is_person, instance


def speaks_chinese() -> bool:
    return _reader.is_person and locale_is_chinese(os.environ)


def _(english: str, /, **values: object) -> str:
    """The sentence as its reader needs it: translated, with commands that work here, and with `values` filled in."""
    template = _catalogue().get(english, english) if speaks_chinese() else english
    return _filled(_with_commands(template), values)


def N_(english: str) -> str:
    """Marks a sentence, which may be an f-string, for `translate` to find."""
    return english


def translate(english: str) -> str:
    """Shows what was worded earlier, perhaps by another process. What the catalogue lacks stays as it is."""
    return _with_commands(_in_chinese(english) if speaks_chinese() else english)


def command_line(arguments: str) -> str:
    """What to type to run this installation, on this instance, with `arguments`."""
    return runnable(f"`exf-weixin {arguments}", _reader.instance).removeprefix("`")


def locale_is_chinese(environment: Mapping[str, str]) -> bool:
    """By gettext's rules: LANGUAGE comes first, unless the locale is C. With no variable set, the system decides."""
    named = next(filter(None, map(environment.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if named in ("C", "POSIX"):
        return False
    wishes = [*environment.get("LANGUAGE", "").lower().split(":"), named.lower()]
    known = next((wish for wish in wishes if wish.startswith(("zh", "chinese", "en"))), named)
    return known.startswith(("zh", "chinese")) if known else _system_is_chinese()


@cache
def _system_is_chinese() -> bool:
    if sys.platform == "win32":
        import ctypes

        return bool(ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == _WINDOWS_CHINESE)
    elif sys.platform == "darwin":  # noqa: RET505 - mypy reads the platforms from this shape
        return mac_prefers_chinese(Path.home() / "Library/Preferences/.GlobalPreferences.plist")
    else:
        return False


def mac_prefers_chinese(preferences: Path) -> bool:
    import plistlib

    try:
        return str(plistlib.loads(preferences.read_bytes())["AppleLanguages"][0]).startswith("zh")
    except (OSError, ValueError, LookupError):
        return False


def _with_commands(text: str) -> str:
    return runnable(text, _reader.instance) if _reader.is_person else text


def _filled(template: str, values: Mapping[str, object]) -> str:
    # Not str.format, since a sentence may show JSON, and a path may hold braces.
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


@cache
def _entries() -> list[Any]:
    import polib

    return [entry for entry in polib.pofile(str(CATALOGUE), encoding="utf-8") if entry.msgstr]


@cache
def _catalogue() -> dict[str, str]:
    return {entry.msgid: entry.msgstr for entry in _entries()}


@cache
def _worded_earlier() -> dict[str, str]:
    """Only these are looked for in a finished text, where "{program} in {place}." would fit another program's words."""
    return {entry.msgid: entry.msgstr for entry in _entries() if WORDED_EARLIER in entry.flags}


@cache
def _templates() -> dict[str, list[str]]:
    """The sentences that have placeholders, each as its words and their names in turn. The wordiest come first."""
    ordered = sorted(_worded_earlier(), key=lambda english: -len(PLACEHOLDER.sub("", english)))
    return {english: PLACEHOLDER.split(english) for english in ordered if PLACEHOLDER.search(english)}


@lru_cache(maxsize=1000)
def _in_chinese(text: str, depth: int = 0) -> str:
    """Sentences are often put together, so this takes the longest known run of them, again and again."""
    if len(text) > _LONGEST or depth > _DEEPEST:
        return text
    parts = _JOINT.split(text)
    for end in range(len(parts), 0, -2):
        if known := _known("".join(parts[:end]), depth):
            break
    if end == len(parts):
        return known or text
    joint, rest = parts[end], "".join(parts[end + 1 :])
    if known and not rest.startswith("("):
        joint = {" ": "", ": ": "：", "; ": "；"}.get(joint, joint)
    return (known or parts[0]) + joint + _in_chinese(rest, depth + 1)


def _known(text: str, depth: int) -> str | None:
    if text in _worded_earlier():
        return _worded_earlier()[text]
    if text.endswith(".") and text[:-1] in _worded_earlier():
        return f"{_worded_earlier()[text[:-1]]}。"
    readings = []
    for english, parts in _templates().items():
        if all(words in text for words in parts[::2]) and (found := _pattern(english).fullmatch(text)):
            values = (_in_chinese(value, depth + 1) for value in found.groups())
            readings.append(_filled(_worded_earlier()[english], dict(zip(parts[1::2], values, strict=True))))
    # Where several fit, the right one leaves the least English.
    return min(readings, key=lambda reading: len(re.findall("[A-Za-z]", reading)), default=None)


@cache
def _pattern(english: str) -> re.Pattern[str]:
    """A value stays within its sentence, unless it stands where whole sentences do, or in brackets."""
    words = PLACEHOLDER.split(english)[::2]
    pattern = re.escape(words[0])
    for before, after in pairwise(words):
        is_sentence = re.search(r"(^|\.|[.:] )$", before) and re.match(r"$| [A-Z]", after)
        is_last_sentence = before.endswith(". ") and after == "."
        is_free = is_sentence or is_last_sentence or (before.endswith("(") and after.startswith(")"))
        pattern += ("(.*?)" if is_free else r"((?:(?!\. ).)*?)") + re.escape(after)
    return re.compile(pattern, re.S)
