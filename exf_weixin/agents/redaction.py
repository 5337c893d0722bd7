"""Keeps keys out of what an agent says when it fails, which goes to the phone and to `status`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from exf_weixin.base.masking import mask
from exf_weixin.base.text import printable

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD|AUTH|CREDENTIAL", re.IGNORECASE)
_SHORTEST = 6
_COLOURS = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


def secrets_of(argv: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """The values of variables and arguments whose names say that they are secret."""
    flags = [(name, value) for name, value in pairwise(argv) if name.startswith("-") and "=" not in name]
    assignments = [word.partition("=")[::2] for word in argv]
    named = (*environment.items(), *flags, *assignments)
    return [value for name, value in named if _SECRET_NAME.search(name) and len(value) >= _SHORTEST]


def redact(text: str, secrets: Iterable[str | None] = ()) -> str:
    text = printable(_COLOURS.sub("", text))  # first, since a colour can stand in the middle of a key
    return mask(text, secrets)
