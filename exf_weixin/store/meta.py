"""Single values, and the ids of the messages heard."""

from typing import Any

from exf_weixin.store.table import Table

NODE_IMPORTED_AT = "node_imported_at"
SCANNER = "scanner"  # known even if credentials.json is lost


class Meta(Table):
    def get(self, key: str, default: Any = None) -> Any:
        value = self._value("SELECT value FROM meta WHERE key = ?", key)
        return default if value is None else value

    def set(self, key: str, value: str | float) -> None:
        self._run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def count_processed(self, count: int = 1) -> None:
        self._run("INSERT INTO meta VALUES ('processed', ?1) ON CONFLICT DO UPDATE SET value = value + ?1", count)

    def has_seen(self, key: str) -> bool:
        return bool(self._value("SELECT 1 FROM seen WHERE key = ?", key))

    def see(self, key: str) -> bool:
        """Remember a message's id. False if it was known."""
        return self._run("INSERT OR IGNORE INTO seen VALUES (?)", key).rowcount == 1
