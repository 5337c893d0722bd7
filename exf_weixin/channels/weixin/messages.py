"""From iLink's messages to ours. Any field may be missing or of the wrong type."""

import hashlib
import json
from typing import Any, NamedTuple

from exf_weixin.base.text import well_formed
from exf_weixin.model import TERMINAL, Incoming, Json, Media, Quote, Unreadable
from exf_weixin.model.people import Selection
from exf_weixin.phrases import about_files

TEXT, IMAGE, VOICE, FILE, VIDEO = 1, 2, 3, 4, 5
_FROM_BOT = 2
_MEDIA = {
    IMAGE: ("image_item", about_files.PICTURE),
    FILE: ("file_item", about_files.FILE),
    VIDEO: ("video_item", f"{about_files.VIDEO}.mp4"),
}


class Received(NamedTuple):
    message: Incoming
    context_token: str
    twin_key: str | None = None  # the same for a copy that comes under another id


def text_item(text: str) -> Json:
    return {"type": TEXT, "text_item": {"text": text}}


def parse_message(raw: object, now: float, skew: float = 0) -> Received | None:
    """None for what is not one person's message to the bot."""
    raw = _object(raw)
    sender = _text(raw.get("from_user_id"))
    if sender in ("", TERMINAL) or raw.get("group_id") or raw.get("message_type") == _FROM_BOT:
        return None
    items = [_object(item) for item in raw["item_list"]] if isinstance(raw.get("item_list"), list) else []
    milliseconds = _number(raw.get("create_time_ms"))
    message = Incoming(
        key=_id(raw.get("message_id")) or _id(raw.get("client_id")) or _digest(raw, "seq"),
        contact=sender,
        written_at=min(milliseconds / 1000 + skew, now) if milliseconds else now,
        text="\n".join(filter(None, map(_words, items))),
        spoken=any(item.get("type") == VOICE for item in items),
        quote=next((_quote(item["ref_msg"]) for item in items if _object(item.get("ref_msg"))), None),
        media=tuple(filter(None, map(_media, items))),
        unreadable=tuple(filter(None, map(_unreadable, items))) if items else (Unreadable.UNKNOWN_KIND,),
    )
    twin_key = f"twin:{_digest(raw, 'client_id')}" if raw.get("client_id") and milliseconds else None
    return Received(message, _text(raw.get("context_token")), twin_key)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return well_formed(value) if isinstance(value, str) else ""


def _number(value: Any) -> int | None:
    digits = str(value) if type(value) in (int, str) else ""
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) <= 20 else None


def _id(value: Any) -> str | None:
    """As text: the ids are unsigned 64-bit numbers, which SQLite cannot hold."""
    return (str(value) if type(value) is int and value else _text(value).strip()) or None


def _digest(raw: Json, telling: str) -> str:
    parts = [raw.get(name) for name in ("from_user_id", "create_time_ms", telling, "item_list")]
    if telling == "client_id":  # a copy's items may have new ids and addresses
        items = map(_object, raw["item_list"]) if isinstance(raw.get("item_list"), list) else ()
        parts[-1] = [(item.get("type"), _words(item)) for item in items]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _words(item: Json) -> str:
    field = "voice_item" if item.get("type") == VOICE else "text_item"
    return _text(_object(item.get(field)).get("text")) if item.get("type") in (TEXT, VOICE) else ""


def _media(item: Json) -> Media | None:
    kind = item.get("type")
    if type(kind) is not int or kind not in _MEDIA:
        return None
    field, default_name = _MEDIA[kind]
    content = _object(item.get(field))
    reference = _object(content.get("media"))
    size = _number(content.get("len"))
    source = {
        "kind": kind,
        "url": _text(reference.get("full_url")),
        "query": _text(reference.get("encrypt_query_param")),
        "hex_key": _text(content.get("aeskey")),
        "key": _text(reference.get("aes_key")),
        "size": size,
        "md5": _text(content.get("md5")),
    }
    if not source["url"] and not source["query"]:
        return None
    return Media(_text(content.get("file_name")) or default_name, source, size)


def _unreadable(item: Json) -> Unreadable | None:
    if item.get("type") == VOICE:
        return None if _words(item).strip() else Unreadable.NO_TRANSCRIPT
    return None if _words(item) or _media(item) else Unreadable.UNKNOWN_KIND


def _quote(reference: Json) -> Quote:
    item = _object(reference.get("message_item"))
    message_id = _id(reference.get("svr_id")) or _id(item.get("msg_id"))
    media = _media(item)
    return Quote(
        message_id,
        _words(item) or _text(reference.get("title")),
        (media,) if media else (),
        part=_text(reference.get("partial_text")),
        selection=_selection(_object(reference.get("partial_text"))),
    )


def _selection(given: Json) -> Selection | None:
    start, end, md5 = (_text(given.get(name)) for name in ("start", "end", "quotemd5"))
    start_index, end_index = (_number(given.get(name)) or 0 for name in ("startindex", "endindex"))
    return Selection(start, end, start_index, end_index, md5.lower()) if start or end else None
