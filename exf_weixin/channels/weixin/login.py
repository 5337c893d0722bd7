"""The QR login. Its state is a file, so that one command can start it and others can follow it."""

import io
import re
import time
from collections.abc import Callable
from contextlib import suppress

import segno

from exf_weixin.base.credentials import Credentials, load_credentials, save_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json, replacing, write_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.text import fold, iso_time
from exf_weixin.channels.weixin.client import HOLD_SECONDS, Failure, ILink, WeChatError, login_url
from exf_weixin.config import editing_config, load_config
from exf_weixin.model import Json

ANOTHER_PERSON = "another_person"
ENDED = (ANOTHER_PERSON, "confirmed", "expired", "verify_code_blocked", "binded_redirect", "not_started")
_AGAIN = N_("Run `exf-weixin login` again.")


class Login:
    def __init__(self, home: Home, last_scanner: str | None, may_replace_owner: Callable[[], bool]) -> None:
        """`last_scanner` is whom the database remembers. `may_replace_owner` is asked when another person scans."""
        self._home, self._config = home, load_config(home)
        self._last_scanner, self._may_replace_owner = last_scanner, may_replace_owner

    async def begin(self, *, new_owner: bool) -> segno.QRCode:
        previous = self._previous()
        client = ILink(login_url(), None, self._config)
        try:
            answer = await client.qr_code([previous.token] if previous else [])
        except WeChatError as error:
            raise _unreachable(error) from None
        finally:
            await client.close()
        secret, content = answer.get("qrcode"), answer.get("qrcode_img_content")
        if not all(isinstance(value, str) and 0 < len(value) < 2000 for value in (secret, content)):
            raise UserError("wechat_error", "WeChat answered without a QR code. Try again in a minute.")
        code = segno.make_qr(str(content))
        self._home.create()
        with replacing(self._home.qr_png) as file:
            code.save(file, kind="png", scale=10)
        with replacing(self._home.qr_text) as file:
            file.write(drawing(code).encode())
        write_json(self._home.login, {"qrcode": secret, "baseUrl": login_url(), "newOwner": new_owner})
        return code

    async def poll(self, verify_code: str | None = None, seconds: float = HOLD_SECONDS) -> Json:
        state = read_json(self._home.login, "bad_login", _AGAIN)
        if not state or not state.get("qrcode"):
            return {"status": "not_started", "needsCode": False}
        if verify_code is not None:
            # Kept until WeChat has judged it: this poll may time out first.
            write_json(self._home.login, state := state | {"verifyCode": _digits(verify_code)})
        client = ILink(state.get("baseUrl"), None, self._config)
        try:
            answer = await client.qr_status(state["qrcode"], state.get("verifyCode"), seconds)
        except WeChatError as error:
            if error.failure is not Failure.TIMED_OUT:
                raise _unreachable(error) from None
            answer = {"status": "wait"}
        finally:
            await client.close()
        result = self._follow(state, answer)
        if result["status"] == "binded_redirect" and (previous := self._previous()):
            return result | {"alreadyConnected": await self._still_works(previous)}
        return result

    async def _still_works(self, login: Credentials) -> bool:
        client = ILink(login.base_url, login.token, self._config)
        try:
            await client.call("msg/notifystart", {})
        except WeChatError:
            return False
        finally:
            await client.close()
        return True

    def _follow(self, state: Json, answer: Json) -> Json:
        status = answer.get("status")
        if not isinstance(status, str):
            raise UserError("wechat_error", "WeChat answered without a login status. Try again.")
        result: Json = {"status": status, "needsCode": "need_verifycode" in status}
        if status == "confirmed":
            result |= self._confirm(answer, state)
        if status in ENDED:
            for path in (self._home.login, self._home.qr_png, self._home.qr_text):
                path.unlink(missing_ok=True)
            return result | {"alreadyConnected": False}
        if status == "scaned_but_redirect" and (host := answer.get("redirect_host")):
            state["baseUrl"] = f"{login_url().partition(':')[0]}://{host}"
        if status == "scaned" or result["needsCode"]:
            state.pop("verifyCode", None)
        write_json(self._home.login, state)
        return result

    def _confirm(self, answer: Json, state: Json) -> Json:
        token, bot, scanner, base_url = (
            value if isinstance(value := answer.get(name), str) and value else None
            for name in ("bot_token", "ilink_bot_id", "ilink_user_id", "baseurl")
        )
        if not token or not bot:
            raise UserError("wechat_error", f"WeChat confirmed the login but sent no token. {_AGAIN}")
        previous = self._previous()
        known = {previous.scanner, previous.owner} - {None} if previous else {self._last_scanner} - {None}
        if known and scanner not in known and not (state.get("newOwner") or self._may_replace_owner()):
            return {"status": ANOTHER_PERSON}
        if scanner not in known and (known or self._home.credentials.exists()):
            self._forget_guests()
        owner = previous.owner if previous and previous.scanner == scanner else scanner
        save_credentials(
            self._home, Credentials(token, bot, scanner, owner, base_url or state.get("baseUrl"), iso_time(time.time()))
        )
        return {"account": bot, "owner": owner}

    def _forget_guests(self) -> None:
        """Removes the previous owner's guests from the config file that the next start reads."""
        for home in (self._home, Home(self._home.root)):
            if home.config.exists():
                with editing_config(home) as config:
                    config["allowFrom"] = []

    def _previous(self) -> Credentials | None:
        with suppress(UserError):  # a new login is the cure for a damaged file
            return load_credentials(self._home)
        return None


def drawing(code: segno.QRCode) -> str:
    code.terminal(out := io.StringIO(), compact=True, border=2)
    return out.getvalue()


def _digits(code: str) -> str:
    if not re.fullmatch("[0-9]+", digits := "".join(fold(code).split())):
        raise UserError("bad_code", "The verify code is the digits that the phone shows. Give only those.")
    return digits


def _unreachable(error: WeChatError) -> UserError:
    return UserError("wechat_unreachable", f"WeChat's login service failed: {error}. Check the network and try again.")
