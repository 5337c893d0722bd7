"""Finds an agent's JSON-RPC messages in its output, among banners, logs and progress bars."""

import asyncio
import json
import re
from collections import deque
from collections.abc import Callable

from exf_weixin.model import MAX_LINE_BYTES, Json

CHUNK_BYTES = 2**16
# Reading a full pipe never waits, so a flood would hold up every other lane without these pauses.
_SLICE_BYTES, _PAUSE_SECONDS = 2**20, 0.001
_LINE_COST = 2**12  # a line takes about as long as this many bytes
_MOST_VALUES, _MOST_FAILURES = 100, 8  # in one line; a failure can cost as much as the whole line
_PART_OF_A_MESSAGE = re.compile(r'"(jsonrpc|sessionUpdate|threadId)"\s*:')
_DECODER = json.JSONDecoder()


class LineTooLong(Exception):
    pass


class Messages:
    def __init__(self, stream: asyncio.StreamReader, on_noise: Callable[[bytes], None]) -> None:
        self._stream, self._on_noise = stream, on_noise
        self._buffer, self._searched = bytearray(), 0
        self._found: deque[Json] = deque()
        self._cost = 0  # of what was read since the last pause
        self.garbled = 0  # lines that held a part of a message, which is lost

    def put_back(self, output: bytes) -> None:
        """What was read from the stream before the first `next`."""
        self._buffer += output

    async def next(self) -> Json | None:
        """None at the end. Raises LineTooLong."""
        while not self._found:
            if (line := await self._line()) is None:
                return None
            messages, rest = _messages_in(line.decode(errors="replace"))
            self._found += messages
            self.garbled += bool(_PART_OF_A_MESSAGE.search(rest))
            if not messages:
                self._on_noise(bytes(line))
        return self._found.popleft()

    async def _line(self) -> bytearray | None:
        """Reads from the next opening brace to the end of its line. Output without a brace is skipped in bulk."""
        buffer = self._buffer
        while True:
            if self._cost > _SLICE_BYTES:
                self._cost = 0
                await asyncio.sleep(_PAUSE_SECONDS)
            if start := brace if (brace := buffer.find(b"{")) >= 0 else len(buffer):
                self._on_noise(bytes(buffer[:start]))
                del buffer[:start]
            if (end := buffer.find(b"\n", self._searched) + 1) > 0:
                self._searched, self._cost = 0, self._cost + _LINE_COST
                return self._take(end)
            if (searched := len(buffer)) > MAX_LINE_BYTES:
                raise LineTooLong
            buffer += (chunk := await self._stream.read(CHUNK_BYTES))
            self._searched, self._cost = searched, self._cost + len(chunk)
            if not chunk:
                if not buffer:
                    return None
                buffer += b"\n"

    def _take(self, length: int) -> bytearray:
        """Copies the line or what follows it, whichever is shorter. A line can have many megabytes."""
        if 2 * length > len(self._buffer):
            line, self._buffer = self._buffer, self._buffer[length:]
            del line[length:]
        else:
            line = self._buffer[:length]
            del self._buffer[:length]
        return line


def _messages_in(text: str) -> tuple[list[Json], str]:
    """The messages in one line, and the rest of it. Noise without a line end can stand before, between or after."""
    messages, rest = list[Json](), ""
    start = taken = failures = 0
    for _ in range(_MOST_VALUES):
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError):
            value, end, failures = {}, start + 1, failures + 1
        if _is_rpc(value):
            messages.append(value)
            rest, taken = rest + text[taken:start], end
        if failures == _MOST_FAILURES or (start := text.find('{"', end)) < 0:
            break
    return messages, rest + text[taken:]


def _is_rpc(message: Json) -> bool:
    """Whether this is JSON-RPC. Neither `id` (a JSON log has it too) nor `jsonrpc` (Codex omits it) decides that."""
    return "method" in message or ("id" in message and ("result" in message or isinstance(message.get("error"), dict)))
