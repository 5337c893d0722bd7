"""Files to and from WeChat's CDN: streamed, and encrypted with AES-128-ECB as WeChat requires."""

import asyncio
import base64
import hashlib
import os
import re
import secrets
from collections.abc import AsyncIterator
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlencode

import httpx
from Cryptodome.Cipher import AES
from Cryptodome.Util.Padding import pad, unpad
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from exf_weixin.base.files import image_type, md5_of
from exf_weixin.base.net import describe
from exf_weixin.channels.weixin.client import ILink
from exf_weixin.channels.weixin.messages import FILE, IMAGE, VIDEO
from exf_weixin.channels.weixin.transfer import Problem, TransferError
from exf_weixin.model import MAX_FILE_BYTES, Json

_BLOCK = 16
_CHUNK = 2**18
_UPLOAD_TYPES = {IMAGE: 1, VIDEO: 2, FILE: 3}
_TRANSFER_SECONDS = 60  # without progress

_retry_passing_faults = retry(
    retry=retry_if_exception(lambda error: isinstance(error, TransferError) and error.problem is Problem.PASSING),
    stop=stop_after_attempt(3),
    wait=wait_exponential(0.25),
    reraise=True,
)


def _cdn(path: str, **query: str) -> str:
    base = os.environ.get("EXF_WEIXIN_CDN_URL") or "https://novac2c.cdn.weixin.qq.com/c2c"
    return f"{base.rstrip('/')}/{path}?{urlencode(query)}"


async def download(client: ILink, source: Json, file: BinaryIO) -> str:
    """Fetch, decrypt and check one incoming file. Returns its MD5. Raises TransferError."""
    url = source["url"] or _cdn("download", encrypted_query_param=source["query"])
    digest = hashlib.md5(usedforsecurity=False)
    try:
        key = _key(source)
        async with client.http.stream("GET", url, timeout=_TRANSFER_SECONDS, follow_redirects=True) as response:
            _check_status(response)
            if int(response.headers.get("content-length", 0)) > MAX_FILE_BYTES + _BLOCK:
                raise TransferError(Problem.TOO_LARGE)
            chunks = response.aiter_bytes()
            async for chunk in _decrypted(chunks, key) if key else chunks:
                if file.tell() + len(chunk) > MAX_FILE_BYTES:
                    raise TransferError(Problem.TOO_LARGE)
                digest.update(chunk)
                file.write(chunk)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol):
        raise TransferError(Problem.REFUSED) from None
    except httpx.HTTPError as error:
        raise TransferError(Problem.PASSING, describe(error)) from None
    except ValueError:
        raise TransferError(Problem.DAMAGED) from None
    wrong_digest = re.fullmatch("[0-9a-fA-F]{32}", source["md5"]) and source["md5"].lower() != digest.hexdigest()
    if wrong_digest or (source["size"] and source["size"] != file.tell()):
        raise TransferError(Problem.DAMAGED)
    return digest.hexdigest()


def _key(source: Json) -> bytes | None:
    """Raises ValueError. Only a picture may come without a key."""
    key = bytes.fromhex(source["hex_key"]) or base64.b64decode(source["key"])
    if len(key) == 2 * _BLOCK:
        key = bytes.fromhex(key.decode())
    if len(key) == _BLOCK or (not key and source["kind"] == IMAGE):
        return key or None
    raise ValueError


async def _decrypted(chunks: AsyncIterator[bytes], key: bytes) -> AsyncIterator[bytes]:
    cipher, held = AES.new(key, AES.MODE_ECB), b""
    async for chunk in chunks:
        held += chunk
        before_last_block = max(len(held) - 1, 0) // _BLOCK * _BLOCK  # the last one holds the padding
        yield cipher.decrypt(held[:before_last_block])
        held = held[before_last_block:]
    yield unpad(cipher.decrypt(held), _BLOCK)


async def _encrypted(path: Path, key: bytes) -> AsyncIterator[bytes]:
    cipher = AES.new(key, AES.MODE_ECB)
    with path.open("rb") as file:
        while len(chunk := file.read(_CHUNK)) == _CHUNK:
            yield cipher.encrypt(chunk)
    yield cipher.encrypt(pad(chunk, _BLOCK))


@_retry_passing_faults
async def upload(client: ILink, to: str, path: Path, name: str) -> Json:
    """Put a file on the CDN and return the item that shows it. Raises TransferError, WeChatError or OSError."""
    kind = IMAGE if image_type(path) else VIDEO if name.lower().endswith((".mp4", ".mov")) else FILE
    key, file_key, size = secrets.token_bytes(_BLOCK), secrets.token_hex(16), path.stat().st_size
    padded_size = (size // _BLOCK + 1) * _BLOCK
    request = {
        "filekey": file_key,
        "media_type": _UPLOAD_TYPES[kind],
        "to_user_id": to,
        "rawsize": size,
        "rawfilemd5": await asyncio.to_thread(md5_of, path),
        "filesize": padded_size,
        "no_need_thumb": True,
        "aeskey": key.hex(),
    }
    place = await client.call("getuploadurl", request)
    if not (place.get("upload_full_url") or place.get("upload_param")):
        raise TransferError(Problem.PASSING, "no upload address")
    url = place.get("upload_full_url") or _cdn("upload", encrypted_query_param=place["upload_param"], filekey=file_key)
    media = {
        "encrypt_query_param": await _put(client, str(url).strip(), _encrypted(path, key), padded_size),
        "aes_key": base64.b64encode(key.hex().encode()).decode(),
        "encrypt_type": 1,
    }
    return {
        IMAGE: {"type": IMAGE, "image_item": {"media": media, "mid_size": padded_size}},
        VIDEO: {"type": VIDEO, "video_item": {"media": media, "video_size": padded_size}},
        FILE: {"type": FILE, "file_item": {"media": media, "file_name": name, "len": str(size)}},
    }[kind]


async def _put(client: ILink, url: str, content: AsyncIterator[bytes], size: int) -> str:
    headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
    try:
        response = await client.http.post(url, content=content, headers=headers, timeout=_TRANSFER_SECONDS)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise TransferError(Problem.PASSING, describe(error)) from None
    _check_status(response)
    if reference := response.headers.get("x-encrypted-param"):
        return str(reference)
    raise TransferError(Problem.PASSING, "no download reference")


def _check_status(response: httpx.Response) -> None:
    if (status := response.status_code) != 200:
        final = response.is_client_error and status not in (408, 429)
        raise TransferError(Problem.REFUSED if final else Problem.PASSING, f"HTTP {status}")
