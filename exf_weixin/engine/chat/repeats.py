"""Tells a 重试 or 跳过 that was only sent again, as people do on a phone, from one that is meant anew."""

from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.message import Message
from exf_weixin.model import Job, ReplyKind

WORDS_FOR_ALL = ("全部重试", "都重试", "全都重试")
_REPEAT_SECONDS = 15
_WAS_FOR_ALL = "last word was for all"


def is_repeated(message: Message, name: str) -> bool:
    """Written before the last one was answered, as while the daemon was down, or just after that."""
    times = _last_use(message, name)
    return bool(times) and min(times) <= message.incoming.written_at < max(times) + _REPEAT_SECONDS


def note_use(message: Message, name: str) -> None:
    message.store.contacts.set_menu(message.sender, f"last {name}", [message.incoming.written_at, message.tx.now()])
    message.store.contacts.set_menu(message.sender, _WAS_FOR_ALL, [True] if message.word in WORDS_FOR_ALL else [])


def is_second_copy(message: Message, job: Job, command: str) -> bool:
    """A repeated word counts only for a name or an "all" that it adds, or for a new failure that has been told."""
    if not (message.word and is_repeated(message, command)):
        return False
    if (job.ended_at or 0) < min(_last_use(message, command)):
        adds_all = message.word in WORDS_FOR_ALL and not lists.entries(message, _WAS_FOR_ALL)
        return not (message.singled_out or adds_all)
    written_at = message.incoming.written_at
    return message.has_unread_notice or any(
        each.kind is ReplyKind.NOTICE and each.at > written_at for each in message.timeline
    )


def _last_use(message: Message, name: str) -> list[float]:
    """When it was written, and when it was carried out."""
    return message.store.contacts.menu(message.sender, f"last {name}")
