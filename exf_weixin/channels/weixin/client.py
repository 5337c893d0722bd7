"""The iLink Bot API on the wire."""

import base64
import json
import os
import secrets
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

import httpx

from exf_weixin import __version__
from exf_weixin.base.language import N_
from exf_weixin.base.net import NOT_CONNECTED, describe, http_client, parsed_url, timeout
from exf_weixin.base.text import excerpt, object_in
from exf_weixin.channels.weixin.clock import ServerClock
from exf_weixin.config import Config
from exf_weixin.model import Json

STALE_TOKEN, NO_MORE_SENDS = -14, -2
HOLD_SECONDS = 35
CALL_SECONDS = 15
_HOLD_MARGIN_SECONDS = 10
_GATEWAY_TIMEOUTS = (504, 524)


class Failure(Enum):
    NOT_CONNECTED = auto()  # the request certainly did not arrive
    TIMED_OUT = auto()  # it may have been carried out; for a long poll, the usual end
    NO_ANSWER = auto()  # it may have been carried out
    STALE = auto()
    REFUSED = auto()  # the budget is spent, or WeChat will not take this content
    ERROR = auto()  # any other code, which may pass


class WeChatError(Exception):
    def __init__(self, failure: Failure, detail: str) -> None:
        super().__init__(detail)
        self.failure = failure


class Updates(NamedTuple):
    messages: list[Any]
    cursor: str
    skew: float  # add to WeChat's times to get this computer's


class Receipt(NamedTuple):
    message_id: str | None
    bare: bool  # only {"ret": 0}, which has been seen for messages that never arrived


def login_url() -> str:
    return os.environ.get("EXF_WEIXIN_ILINK_URL") or "https://ilinkai.weixin.qq.com"


class ILink:
    def __init__(self, base_url: str | None, token: str | None, config: Config) -> None:
        self.http = http_client(config.weixin_proxy)
        self._clock = ServerClock()
        version = int.from_bytes(bytes(map(int, config.weixin_version.split("."))))
        self._app_headers = {"iLink-App-Id": "bot", "iLink-App-ClientVersion": str(version)}
        self._base_info = {
            "channel_version": f"{config.weixin_version}/exf-weixin-{__version__}",
            "bot_agent": f"exf-weixin/{__version__}",
        }
        self._base = f"{(base_url or login_url()).rstrip('/')}/ilink/bot/"
        self._token = token
        self._hold = float(HOLD_SECONDS)

    async def close(self) -> None:
        await self.http.aclose()

    async def qr_code(self, known_tokens: list[str]) -> Json:
        return _content(await self._post("get_bot_qrcode?bot_type=3", {"local_token_list": known_tokens}))

    async def qr_status(self, qrcode: str, verify_code: str | None, seconds: float) -> Json:
        params = {"qrcode": qrcode} | ({"verify_code": verify_code} if verify_code else {})
        return _content(
            await self._request("GET", f"get_qrcode_status?{urlencode(params)}", seconds, self._app_headers)
        )

    async def updates(self, cursor: str) -> Updates:
        response = await self._post("getupdates", {"get_updates_buf": cursor}, self._hold + _HOLD_MARGIN_SECONDS)
        content = _content(response)
        if isinstance(hold := content.get("longpolling_timeout_ms"), int) and hold > 0:
            self._hold = min(hold / 1000, 10 * HOLD_SECONDS)
        messages, next_cursor = content.get("msgs") or [], content.get("get_updates_buf") or cursor
        if not isinstance(messages, list) or not (isinstance(next_cursor, str) and next_cursor.isprintable()):
            raise WeChatError(Failure.NO_ANSWER, N_("an answer of an unknown shape"))
        return Updates(messages, next_cursor, self._clock.offset)

    async def send(self, to: str, context_token: str, client_id: str, item: Json) -> Receipt:
        message = {
            "from_user_id": "",
            "to_user_id": to,
            "client_id": client_id,
            "message_type": 2,
            "message_state": 2,
            "context_token": context_token,
            "item_list": [item],
        }
        response = await self._post("sendmessage", {"msg": message})
        content = {} if response.status_code == 200 and not response.content.strip() else _content(response)
        message_id = str(content["message_id"]) if content.get("message_id") else None
        return Receipt(message_id, bare=message_id is None and "ret" in content)

    async def typing_ticket(self, contact: str, context_token: str) -> str:
        content = await self.call("getconfig", {"ilink_user_id": contact, "context_token": context_token})
        return str(content.get("typing_ticket") or "")

    async def typing(self, contact: str, ticket: str, *, on: bool) -> None:
        await self.call("sendtyping", {"ilink_user_id": contact, "typing_ticket": ticket, "status": 1 if on else 2})

    async def announce(self, *, running: bool, seconds: float) -> None:
        """A courtesy to the service: nothing depends on it."""
        with suppress(WeChatError):
            await self._post("msg/notifystart" if running else "msg/notifystop", {}, seconds)

    async def call(self, path: str, body: Json) -> Json:
        return _content(await self._post(path, body))

    async def _post(self, path: str, body: Json, seconds: float = CALL_SECONDS) -> httpx.Response:
        headers = self._app_headers | {
            "Content-Type": "application/json",
            "AuthorizationType": "ilink_bot_token",
            "X-WECHAT-UIN": base64.b64encode(str(secrets.randbits(32)).encode()).decode(),
        }
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
            body = body | {"base_info": self._base_info}
        return await self._request(
            "POST", path, seconds, headers, json.dumps(body, ensure_ascii=False).encode(errors="replace")
        )

    async def _request(
        self, method: str, path: str, seconds: float, headers: Json, body: bytes | None = None
    ) -> httpx.Response:
        asked_at = time.time()
        try:
            response = await self.http.request(
                method, parsed_url(self._base + path), content=body, headers=headers, timeout=timeout(seconds)
            )
        except (*NOT_CONNECTED, UnicodeError) as error:
            raise WeChatError(Failure.NOT_CONNECTED, describe(error)) from None
        except httpx.HTTPError as error:
            failure = Failure.TIMED_OUT if isinstance(error, httpx.ReadTimeout) else Failure.NO_ANSWER
            raise WeChatError(failure, describe(error)) from None
        with suppress(KeyError, ValueError):
            self._clock.note(asked_at, _seconds(response.headers["date"]), time.time())
        return response


@lru_cache(maxsize=1)
def _seconds(date: str) -> float:
    return parsedate_to_datetime(date).timestamp()


def _content(response: httpx.Response) -> Json:
    """Errors come as HTTP 200 too, and JSON under any content type."""
    status = response.status_code
    if status != 200:
        failures = {401: Failure.STALE, 400: Failure.REFUSED, 413: Failure.REFUSED, 422: Failure.REFUSED}
        failure = Failure.TIMED_OUT if status in _GATEWAY_TIMEOUTS else failures.get(status, Failure.NO_ANSWER)
        raise WeChatError(failure, f"HTTP {status}")
    if (content := object_in(response.content.decode(errors="replace"))) is None:
        raise WeChatError(Failure.NO_ANSWER, N_("an answer that is not JSON"))
    if codes := [code for code in (content.get("ret"), content.get("errcode")) if code]:
        failure = (
            Failure.STALE if STALE_TOKEN in codes else Failure.REFUSED if NO_MORE_SENDS in codes else Failure.ERROR
        )
        raise WeChatError(failure, excerpt(f"code {codes[0]!a} {content.get('errmsg') or ''!a}", 100))
    return content
