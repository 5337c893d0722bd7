"""Both ends of what a shell command prints."""

import ctypes
import re
import sys
from contextlib import suppress

from exf_weixin.base.text import decode

_KEPT_BYTES = 2**15  # of each end: far more than is shown, so that a key is masked whole
_FLOOD_BYTES = 16 * 2**20
_CHINESE_CODE_PAGE = 936
_MISREAD = re.compile("[\u0100-\u07ff]")  # 目录 in that code page is also valid UTF-8, for Ŀ¼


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
        is_utf8 = text.count("\ufffd") <= (0 if is_whole else 6)
        if _is_chinese_windows() and b"\0" not in data and (is_whole or not is_utf8):
            return "".join(map(_chinese_line, data.splitlines(keepends=True)))
        return text if is_utf8 else decode(data)


def _is_chinese_windows() -> bool:
    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.GetOEMCP() == _CHINESE_CODE_PAGE)
    return False


def _chinese_line(line: bytes) -> str:
    """In one output, cmd's own commands write the code page, and programs such as git write UTF-8."""
    try:
        text = line.decode()
    except UnicodeDecodeError:
        return line.decode("gb18030", "replace")
    if _MISREAD.search(text) and max(text) <= "\u07ff":
        with suppress(UnicodeDecodeError):
            return line.decode("gb2312")
    return text
