"""Tells a 重试 or 跳过 that was only sent again, as people do on a phone, from one that is meant anew."""

from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.message import Message
from exf_weixin.model import Job, ReplyKind

WORDS_FOR_ALL = ("全部重试", "都重试", "全都重试")
_REPEAT_SECONDS = 15


def is_repeated(message: Message, name: str) -> bool:
    """Written before the last one was answered, as while the daemon was down, or just after that."""
    times = _last_use(message, name)
    return bool(times) and min(times) <= message.incoming.written_at < max(times) + _REPEAT_SECONDS


def note_use(message: Message, name: str) -> None:
    message.store.contacts.set_menu(message.sender, f"last {name}", [message.incoming.written_at, message.tx.now()])
    _note_scope(message, name)


def note_list(message: Message, name: str) -> None:
    """A word that only draws the list counts as used, so that its second copy does not answer that list."""
    if message.word and not is_repeated(message, name):
        note_use(message, name)
    else:
        _note_scope(message, name)


def is_second_copy(message: Message, job: Job, name: str) -> bool:
    """A repeat counts only for a new failure that has been told, or for a name or an "all" that it adds."""
    if not is_repeated(message, name):
        return False
    if (job.ended_at or 0) < min(_last_use(message, name)):
        return bool(message.word) and adds_nothing(message, name)
    written_at = message.incoming.written_at
    return message.has_unread_notice or any(
        each.kind is ReplyKind.NOTICE and each.at > written_at for each in message.timeline
    )


def adds_nothing(message: Message, name: str) -> bool:
    """No name and no "all" that its last use did not have."""
    return _scope(message) in ([], lists.entries(message, f"scope of {name}"))


def _last_use(message: Message, name: str) -> list[float]:
    """When it was written, and when it was carried out."""
    return lists.entries(message, f"last {name}")


def _scope(message: Message) -> list[object]:
    """What it says beyond the bare word."""
    return [*map(list, message.singled_out), *(["all"] if message.word in WORDS_FOR_ALL else [])]


def _note_scope(message: Message, name: str) -> None:
    message.store.contacts.set_menu(message.sender, f"scope of {name}", _scope(message))
