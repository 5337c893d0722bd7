"""`confirm` and `weixin_ask`: a question to the owner, put by the daemon."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from exf_weixin.admin.notes import recipient
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.forms import MAX_CHOICES
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.text import checked_text
from exf_weixin.config import load_config
from exf_weixin.engine.questions.scripts import SERVICE
from exf_weixin.gate.client import Connection
from exf_weixin.model import Json, Verdict

_LONGEST_CHOICE = 200


class Confirmation:
    """Asks at once. Leaving the block withdraws a question that is still open."""

    def __init__(self, home: Home, text: str, choices: Sequence[str], seconds: float | None) -> None:
        text, choices = checked_text(text), list(dict.fromkeys(choices))
        if len(choices) > MAX_CHOICES or not all(0 < len(choice.strip()) <= _LONGEST_CHOICE for choice in choices):
            raise UserError("bad_choices", f"Give at most {MAX_CHOICES} choices, of 1 to {_LONGEST_CHOICE} characters.")
        with open_store(home, create=False) as store:
            recipient(home, store, None)
        self._seconds = seconds or load_config(home).short_wait_seconds
        try:
            self._daemon = Connection(home.tickets / SERVICE)
            self._daemon.send({"text": text, "choices": choices, "seconds": self._seconds})
        except OSError:
            message = N_("The daemon cannot be reached, so nobody could answer. Run `exf-weixin start`.")
            raise UserError("not_running", message) from None

    def wait(self) -> Json:
        self._daemon.socket.settimeout(self._seconds)
        said = None
        with suppress(OSError, ValueError):
            said = self._daemon.receive()
        if said and said["verdict"] in (Verdict.YES, Verdict.CHOSEN):
            return {"answer": next(iter(said["choices"]), "yes")}
        if said and said["verdict"] == Verdict.NO:
            raise UserError("denied", N_(f"The owner said no. {said['reason']}").strip(), reason=said["reason"] or None)
        raise UserError("no_answer", "The owner gave no answer, and the question is withdrawn. Take that as a no.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        with suppress(OSError):
            self._daemon.socket.shutdown(socket.SHUT_RDWR)  # which also ends a `wait` in another thread
        self._daemon.close()
