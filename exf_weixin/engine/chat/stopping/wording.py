"""What the word of a stop says about how far it reaches."""

from exf_weixin.engine.chat import stop_words
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.table import as_a_word
from exf_weixin.engine.conversations.mentions import Address
from exf_weixin.model import Lane


def word(message: Message) -> str:
    return as_a_word(message.opening.text) if isinstance(message.opening, Address) else ""


def is_everywhere(message: Message) -> bool:
    return word(message) in stop_words.EVERYWHERE


def singled_out(message: Message) -> tuple[Lane, ...]:
    """A quote does not narrow 全部停: it only shows what has alarmed its writer."""
    return message.mentioned if is_everywhere(message) else message.singled_out


def is_firm(message: Message) -> bool:
    return word(message) in (*stop_words.FIRM, *stop_words.EVERYWHERE)
