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
from functools import cache
from pathlib import Path

from exf_weixin.base.hints import runnable

CATALOGUE = Path(__file__).with_name("zh_CN.po")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
_WINDOWS_CHINESE = 0x04  # the primary language, in the low ten bits of a language id
_JOINT = re.compile(r"((?<=\.) |[:;] |\s*\n\s*)")
_MOST_PARTS = 40  # beyond that, a text is some program's output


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
def _catalogue() -> dict[str, str]:
    import polib

    return {entry.msgid: entry.msgstr for entry in polib.pofile(str(CATALOGUE), encoding="utf-8") if entry.msgstr}


@cache
def _templates() -> list[list[str]]:
    """Each sentence that has placeholders, as words and names in turn. The wordiest, and so surest, come first."""
    split = [PLACEHOLDER.split(english) for english in _catalogue()]
    return sorted((parts for parts in split if len(parts) > 1), key=lambda parts: -len("".join(parts[::2])))


def _in_chinese(text: str) -> str:
    """Sentences are often put together, so this takes the longest known run of them, again and again."""
    parts = _JOINT.split(text)
    if len(parts) > _MOST_PARTS:
        parts[_MOST_PARTS:] = ["".join(parts[_MOST_PARTS:])]
    for end in range(len(parts), 0, -2):
        if known := _known("".join(parts[:end])):
            break
    if end == len(parts):
        return known or text
    joint = {" ": "", ": ": "：", "; ": "；"}.get(parts[end], parts[end]) if known else parts[end]
    return (known or parts[0]) + joint + _in_chinese("".join(parts[end + 1 :]))


def _known(text: str) -> str | None:
    if text in _catalogue():
        return _catalogue()[text]
    for parts in _templates():
        words, names = parts[::2], parts[1::2]
        if all(word in text for word in words) and (
            found := re.fullmatch("(.*?)".join(map(re.escape, words)), text, re.S)
        ):
            english = "".join(f"{{{part}}}" if index % 2 else part for index, part in enumerate(parts))
            # A value of one word is a name or a path. A longer one may be a sentence of ours.
            values = [_in_chinese(value) if " " in value else value for value in found.groups()]
            return _filled(_catalogue()[english], dict(zip(names, values, strict=True)))
    if text.endswith(".") and (clause := _known(text[:-1])):
        return f"{clause}。"
    return None
