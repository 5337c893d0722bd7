"""The caller's side of the gate. It needs only the standard library, so that a hook starts at once."""

import _socket  # importing `socket` would add a tenth to each Codex turn
import os

TYPE_CHECKING = False  # importing `typing` would take as long as all the rest
if TYPE_CHECKING:
    from typing import Any

GREETING_SECONDS = 5.0
GREETING_BYTES = 256
_CHUNK_BYTES = 2**16


def proof(secret: str, side: str, port: int, nonces: bytes) -> bytes:
    """Proves that we hold the secret. It covers the port, so that a listener on another cannot relay it."""
    import hmac

    return hmac.digest(secret.encode(), f"{side} {port} ".encode() + nonces, "sha256").hex().encode()


def bare_python(script: str) -> "tuple[str, ...]":
    """Runs a script that needs only the standard library. On Windows, a virtual environment's Python is a launcher."""
    import sys

    return getattr(sys, "_base_executable", "") or sys.executable, "-I", "-S", script


class Connection:
    """Blocking. Raises OSError when the daemon is down or stuck, or whoever answers is not the daemon."""

    def __init__(self, ticket_file: "str | os.PathLike[str]", seconds: float = GREETING_SECONDS) -> None:
        with open(ticket_file, "rb") as file:
            ticket = file.read().decode("latin-1")
        self.socket = _socket.socket()
        self._unread = bytearray()
        try:
            self.socket.settimeout(seconds)
            self._greet(ticket)
            self.socket.settimeout(None)
        except BaseException:
            self.close()
            raise

    def send(self, message: "dict[str, Any]") -> None:
        import json

        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> "dict[str, Any] | None":
        """The next message, or None when the daemon has hung up."""
        import json

        return dict(json.loads(line)) if (line := self.receive_line()) else None

    def receive_line(self, longest: float = float("inf")) -> bytes:
        """Empty when the daemon has hung up, or has sent more than `longest` bytes with no end of a line."""
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            if (searched := len(self._unread)) > longest or not (chunk := self.socket.recv(_CHUNK_BYTES)):
                return b""
            self._unread += chunk
        line = bytes(self._unread[: end + 1])
        del self._unread[: end + 1]
        return line

    def close(self) -> None:
        self.socket.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _greet(self, ticket: str) -> None:
        try:
            digits, service, secret = ticket.split()
            port = int(digits)
            self.socket.connect((b"127.0.0.1", port))  # as bytes, or Python would load the IDNA codec
        except (ValueError, OverflowError):
            raise ConnectionError("the ticket is damaged") from None
        import hmac

        ours = os.urandom(16).hex().encode()
        self.socket.sendall(b"%s %s\n" % (service.encode(), ours))
        theirs, _, shown = self.receive_line(GREETING_BYTES).strip().partition(b" ")
        if not hmac.compare_digest(shown, proof(secret, "daemon", port, ours + theirs)):
            raise ConnectionError("the daemon that gave this ticket no longer honours it")
        self.socket.sendall(proof(secret, "caller", port, ours + theirs) + b"\n")
