"""The API keys that `agents key` stores. They are read at each use; only an agent that runs on one is given it."""

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json, write_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.text import fold
from exf_weixin.model import Json


def stored_key(home: Home, name: str) -> str | None:
    return str(_read(home).get(name) or "") or None


def stored_keys(home: Home) -> list[str]:
    return [str(key) for key in _read(home).values() if key]


def store_key(home: Home, name: str, key: str | None) -> None:
    """None deletes it."""
    with home.editing():
        keys = {other: value for other, value in _read(home).items() if other != name}
        if key or home.keys.exists():
            write_json(home.keys, keys | ({name: key} if key else {}))


def clean_key(pasted: str) -> str:
    """As people paste one: with spaces, quotes, a byte order mark or the word Bearer around it."""
    key = pasted.strip("\ufeff\u200b\u3000 \t\r\n\"'“”‘’")
    key = key[7:].strip() if fold(key).startswith("bearer ") else key
    if not key or len(key) > 4000 or not all("!" <= char <= "~" for char in key):
        raise UserError("bad_key", "That is not an API key: it is empty, or has spaces or letters outside ASCII.")
    return key


def _read(home: Home) -> Json:
    return read_json(home.keys, "bad_keys", N_("Delete it, and run `exf-weixin agents key` again.")) or {}
