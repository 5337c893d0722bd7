"""What the stand-ins for language models share: the server, and how directives are written."""

import json
import re
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from .server import Json

DIRECTIVE = re.compile(r"\[\[(\w+) (.*?)\]\]", re.DOTALL)
# Agents add context of their own to user messages, wrapped in XML-like tags.
INJECTED = re.compile(r"\s*</?[a-z][\w-]*[ >]")


@dataclass(frozen=True)
class Request:
    """One recorded request. Headers are left out so that no key is ever kept."""

    path: str
    body: Json


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


class ModelServer(ThreadingHTTPServer):
    """As a context manager it runs on a background thread."""

    def __init__(self, handler: type[BaseHTTPRequestHandler], base_path: str = "") -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}{base_path}"
        self.requests: list[Request] = []
        self.stopping = threading.Event()
        self.limited_until = 0  # while this is set, the account is at a usage limit that ends then

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.stopping.set()
        self.shutdown()
        self.server_close()


class ModelHandler(BaseHTTPRequestHandler):
    server: ModelServer
    extra_headers: tuple[tuple[str, str], ...] = ()

    def _read_json(self) -> Json:
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))

    def _send_json(self, status: int, payload: object) -> None:
        self._send(status, "application/json", json.dumps(payload))

    def _send(self, status: int, content_type: str, text: str) -> None:
        with suppress(ConnectionError):  # An interrupted agent hangs up mid-request.
            self.send_response(status)
            for name, value in (("Content-Type", content_type), *self.extra_headers):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: requests are recorded instead."""
