"""What only a running terminal shows, kept in small files for `desk status`."""

from contextlib import suppress
from enum import Enum
from pathlib import Path

from exf_weixin.base.home import Home


class Finding(Enum):
    CLAUDE_WITHOUT_MODULE = "claude-without-module"
    CLAUDE_WITHOUT_RECORD = "claude-without-record"
    OPENCODE_LOADED = "opencode-loaded"  # written by the plugin, with OpenCode's version in it

    def path(self, home: Home) -> Path:
        return home.desk / self.value

    def note(self, home: Home, holds: bool) -> None:
        with suppress(OSError):
            if holds:
                self.path(home).touch(0o600)
            else:
                self.path(home).unlink(missing_ok=True)

    def read(self, home: Home) -> str | None:
        """None unless it holds."""
        with suppress(OSError):
            return self.path(home).read_text(encoding="utf-8", errors="replace")
        return None
