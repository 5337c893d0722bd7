"""Our requests, field by field as Tencent's protocol page gives them, and every kind of answer."""

import base64
import hashlib
import io
import os
import time
from email.utils import formatdate

import httpx
import pytest

from exf_weixin import __version__
from exf_weixin.channels.weixin import media
from exf_weixin.channels.weixin.client import Failure, ILink, Receipt, WeChatError
from exf_weixin.channels.weixin.messages import parse_message, text_item
from exf_weixin.channels.weixin.transfer import Problem, TransferError
from exf_weixin.config import Config
from tests.support.fakes.ilink import OWNER
from tests.support.fakes.server import DROP, Response

pytestmark = pytest.mark.anyio
BASE_INFO = {
    "base_info": {"channel_version": f"2.4.10/exf-weixin-{__version__}", "bot_agent": f"exf-weixin/{__version__}"}
}


@pytest.fixture
async def client(wechat, monkeypatch):
    monkeypatch.setenv("EXF_WEIXIN_CDN_URL", f"{wechat.url}/c2c")
    wechat.requests, route = [], wechat.route
    wechat.route = lambda request: wechat.requests.append(request) or route(request)
    wechat.say("opens the window")
    client = ILink(wechat.url, wechat.token, Config())
    yield client
    await client.close()


async def test_the_authenticated_calls(client, wechat):
    await client.updates("")
    await client.send(OWNER, "ctx", "id", text_item("hi"))
    await client.typing(OWNER, await client.typing_ticket(OWNER, "ctx"), on=True)
    await client.announce(running=False, seconds=5)
    message = {"from_user_id": "", "to_user_id": OWNER, "client_id": "id", "message_type": 2, "message_state": 2}
    message |= {"context_token": "ctx", "item_list": [{"type": 1, "text_item": {"text": "hi"}}]}
    assert {request.path.removeprefix("/ilink/bot/"): request.json for request in wechat.requests} == {
        "getupdates": {"get_updates_buf": ""} | BASE_INFO,
        "sendmessage": {"msg": message} | BASE_INFO,
        "getconfig": {"ilink_user_id": OWNER, "context_token": "ctx"} | BASE_INFO,
        "sendtyping": {"ilink_user_id": OWNER, "typing_ticket": "dGlja2V0", "status": 1} | BASE_INFO,
        "msg/notifystop": BASE_INFO,
    }
    assert wechat.requests[0].headers["iLink-App-ClientVersion"] == str(0x0002040A)


async def test_the_login_calls_carry_no_authorization(client, wechat):
    anonymous = ILink(wechat.url, None, Config())
    await anonymous.qr_code(["old"])
    await anonymous.qr_status("a&b", "12", 5)
    await anonymous.close()
    code, status = wechat.requests
    assert (code.method, code.query, code.json) == ("POST", {"bot_type": "3"}, {"local_token_list": ["old"]})
    assert (status.method, status.query) == ("GET", {"qrcode": "a&b", "verify_code": "12"})
    assert "Authorization" not in code.headers and code.headers["AuthorizationType"] == "ilink_bot_token"
    assert status.headers["iLink-App-Id"] == "bot" and not {"AuthorizationType", "X-WECHAT-UIN"} & set(status.headers)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (Response({}), Receipt(None, bare=False)),
        (Response({"ret": 0, "message_id": 2**64 - 1}), Receipt("18446744073709551615", bare=False)),
        (Response({"ret": 0}), Receipt(None, bare=True)),
        (Response({"ret": -2}), Failure.REFUSED),
        (Response({"ret": -2, "errcode": -14}), Failure.STALE),
        (Response({"ret": -1}), Failure.ERROR),
        (Response(b""), Receipt(None, bare=False)),
        (Response(b"", 524), Failure.TIMED_OUT),
        (Response(b"", 503), Failure.NO_ANSWER),
        (Response(b"[]"), Failure.NO_ANSWER),
        (DROP, Failure.NO_ANSWER),
    ],
)
async def test_what_an_answer_to_a_send_means(client, wechat, answer, verdict):
    wechat.faults["sendmessage"].append(answer)
    try:
        found = await client.send(OWNER, "ctx", "id", text_item("hi"))
    except WeChatError as error:
        found = error.failure
    assert found == verdict


async def test_an_empty_cursor_keeps_the_old_one(client, wechat):
    wechat.faults["getupdates"].append(Response({"get_updates_buf": ""}))
    assert await client.updates("old") == ([], "old", 0)


@pytest.mark.parametrize(("ahead", "skew"), [(0, 0), (300, 300), (-300, -300)])
async def test_a_wrong_clock_on_this_computer_is_measured(client, monkeypatch, ahead, skew):
    began = time.time()

    async def answer(*request, **parts):
        return httpx.Response(200, json={}, headers={"Date": formatdate(began - ahead, usegmt=True)})

    monkeypatch.setattr(client.http, "request", answer)
    assert (await client.updates("")).skew == pytest.approx(skew, abs=2 + time.time() - began)


@pytest.mark.parametrize(
    ("name", "data", "media_type", "item"),
    [
        ("a.dat", b"\xff\xd8\xff" + bytes(13), 1, {"type": 2, "image_item": {"mid_size": 32}}),
        ("a.bin", bytes(2**18), 3, {"type": 4, "file_item": {"file_name": "a.bin", "len": "262144"}}),
        ("a.MP4", bytes(15), 2, {"type": 5, "video_item": {"video_size": 16}}),
        ("月报.png", b"", 3, {"type": 4, "file_item": {"file_name": "月报.png", "len": "0"}}),
    ],
    ids=["picture", "a whole chunk", "video", "empty file"],
)
async def test_an_upload(client, wechat, tmp_path, name, data, media_type, item):
    (tmp_path / "file").write_bytes(data)
    await client.send(OWNER, "ctx", "id", sent := await media.upload(client, OWNER, tmp_path / "file", name))
    asked, put = wechat.requests[0].json, wechat.requests[1]
    reference = sent[next(key for key in sent if key != "type")].pop("media")
    assert sent == item and wechat.bubbles[0].data == data
    assert (reference["encrypt_type"], base64.b64decode(reference["aes_key"]).decode()) == (1, asked.pop("aeskey"))
    assert len(asked.pop("filekey")) == 32 and asked == BASE_INFO | {
        "media_type": media_type,
        "to_user_id": OWNER,
        "rawsize": len(data),
        "rawfilemd5": hashlib.md5(data).hexdigest(),
        "filesize": len(put.body),
        "no_need_thumb": True,
    }
    assert put.headers["Content-Type"] == "application/octet-stream" and "Authorization" not in put.headers


async def downloaded(client, raw, **changes):
    await media.download(client, parse_message(raw, 0).message.media[0].source | changes, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("size", [0, 16, 200_001])
async def test_a_download_with_each_form_of_key_and_address(client, wechat, size):
    data = os.urandom(size)
    assert await downloaded(client, wechat.say_file("a", data), url="", md5=hashlib.md5(data).hexdigest()) == data
    assert await downloaded(client, image := wechat.say_image(data), key="") == data
    assert await downloaded(client, image, hex_key="") == data
    wechat.faults["download"].append(Response(b"plain"))
    assert await downloaded(client, image, hex_key="", key="") == b"plain"


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"key": ""}, Problem.DAMAGED),
        ({"key": "c2hvcnQ="}, Problem.DAMAGED),
        ({"hex_key": "00" * 16}, Problem.DAMAGED),
        ({"size": 5}, Problem.DAMAGED),
        ({"md5": "0" * 32}, Problem.DAMAGED),
        ({"url": "", "query": "gone"}, Problem.REFUSED),
        ({"url": "file:///etc/hostname"}, Problem.REFUSED),
    ],
)
async def test_a_download_that_cannot_be_right(client, wechat, change, problem):
    with pytest.raises(TransferError) as caught:
        await downloaded(client, wechat.say_file("a", b"data"), **change)
    assert caught.value.problem is problem


async def test_a_download_past_the_limit_stops_whatever_size_was_declared(client, wechat, monkeypatch):
    monkeypatch.setattr(media, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TransferError, match="limit"):
        await downloaded(client, wechat.say_image(bytes(1001)))
