"""Both ends of what a shell command prints."""

from exf_weixin.base.text import decode

_KEPT_BYTES = 2**15  # of each end: far more than is shown, so that a key is masked whole
_FLOOD_BYTES = 16 * 2**20


class Output:
    def __init__(self) -> None:
        self.size, self._head, self._tail = 0, b"", b""

    def add(self, chunk: bytes) -> None:
        room = _KEPT_BYTES - len(self._head)
        self._head, self._tail = self._head + chunk[:room], (self._tail + chunk[room:])[-_KEPT_BYTES:]
        self.size += len(chunk)

    @property
    def floods(self) -> bool:
        return self.size > _FLOOD_BYTES

    @property
    def text(self) -> str | None:
        is_whole = self.size <= 2 * _KEPT_BYTES
        data = self._head + (b"" if is_whole else b"\n") + self._tail
        text = data.decode(errors="replace")
        # The cut may have split a character on each side.
        return text if text.count("\ufffd") <= (0 if is_whole else 6) else decode(data)
