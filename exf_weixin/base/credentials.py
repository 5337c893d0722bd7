"""The WeChat login in credentials.json, and who the owner is."""

from typing import NamedTuple

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json, write_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.model import Json

STALE_LOGIN = N_("WeChat no longer accepts the token. If this lasts, run `exf-weixin login --relogin` and scan again.")
_FIX = N_("Run `exf-weixin login --relogin` to replace it.")


class Credentials(NamedTuple):
    token: str
    bot_id: str
    scanner: str | None
    owner: str | None  # the scanner, unless `owner set` or `owner clear` said otherwise
    base_url: str | None = None
    connected_at: str | None = None

    def __repr__(self) -> str:
        return f"Credentials(bot_id={self.bot_id!r})"


def _read(home: Home) -> Json | None:
    return read_json(home.credentials, "bad_credentials", _FIX)


def load_credentials(home: Home) -> Credentials | None:
    raw = _read(home)
    if not raw or not raw.get("token"):
        return None
    scanner = raw.get("ilink_user_id") or None
    found = Credentials(
        raw["token"],
        raw.get("ilink_bot_id") or "",
        scanner,
        raw.get("owner", scanner),
        raw.get("baseUrl"),
        raw.get("connectedAt"),
    )
    if not all(isinstance(value, str | None) for value in found):
        raise UserError("bad_credentials", f"{home.credentials} holds a value that is not text. {_FIX}")
    return found


def require_credentials(home: Home) -> Credentials:
    if credentials := load_credentials(home):
        return credentials
    raise UserError("not_logged_in", "WeChat is not connected. Run `exf-weixin login` and scan the code.")


def save_credentials(home: Home, credentials: Credentials) -> None:
    raw: Json = {
        "token": credentials.token,
        "ilink_bot_id": credentials.bot_id,
        "ilink_user_id": credentials.scanner or "",
        "baseUrl": credentials.base_url,
        "connectedAt": credentials.connected_at,
    }
    if credentials.owner != credentials.scanner:
        raw["owner"] = credentials.owner
    with home.editing():
        write_json(home.credentials, raw)


def set_owner(home: Home, owner: str | None) -> None:
    with home.editing():
        require_credentials(home)
        write_json(home.credentials, (_read(home) or {}) | {"owner": owner})
