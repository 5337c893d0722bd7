"""The tool calls of the jobs that have no answer yet, and each contact's notes."""

import json

from exf_weixin.base.text import well_formed
from exf_weixin.model import Json, Result, ToolCall
from exf_weixin.store.table import Table, as_json, json_list


class Calls(Table):
    def add(self, call: ToolCall) -> None:
        text, line, is_untrusted, sources = call.result
        self._run(
            """INSERT INTO calls (job_key, name, position, arguments, had_effect, text, line, is_untrusted, sources)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            *(call.job_key, call.name, call.position, call.arguments, call.had_effect),
            *(well_formed(text), well_formed(line), is_untrusted, as_json(sources)),
        )

    def of(self, job_key: str) -> list[ToolCall]:
        sql = """SELECT name, position, arguments, had_effect, text, line, is_untrusted, sources FROM calls
                 WHERE job_key = ? ORDER BY id"""
        return [
            ToolCall(
                job_key,
                name,
                position,
                arguments,
                Result(text, line, bool(untrusted), json_list(sources)),
                bool(effect),
            )
            for name, position, arguments, effect, text, line, untrusted, sources in self._run(sql, job_key)
        ]

    def take_lines(self, job_key: str) -> list[str]:
        """Each is returned once. A search's sources come last."""
        sql = "SELECT line FROM calls WHERE job_key = ? AND line != '' ORDER BY sources != '[]', id"
        lines = self._column(sql, job_key)
        if lines:
            self._run("UPDATE calls SET line = '' WHERE job_key = ?", job_key)
        return list(dict.fromkeys(lines))

    def add_round(self, job_key: str, message: Json) -> None:
        self._run("INSERT INTO rounds (job_key, message) VALUES (?, ?)", job_key, as_json(message))

    def rounds(self, job_key: str) -> list[Json]:
        return list(map(json.loads, self._column("SELECT message FROM rounds WHERE job_key = ? ORDER BY id", job_key)))

    def remove(self, job_key: str) -> None:
        for table in ("calls", "rounds"):
            self._run(f"DELETE FROM {table} WHERE job_key = ?", job_key)


class Notes(Table):
    def of(self, contact: str) -> dict[int, str]:
        """By their numbers."""
        sql = "SELECT number, text FROM notes WHERE contact = ? AND text != '' ORDER BY number"
        return dict(self._run(sql, contact).fetchall())

    def add(self, contact: str, text: str) -> int:
        number = int(self._value("SELECT coalesce(max(number), 0) + 1 FROM notes WHERE contact = ?", contact))
        self._run("INSERT INTO notes VALUES (?, ?, ?)", contact, number, text)
        return number

    def remove(self, contact: str, number: int) -> None:
        """Its row stays, so that a repeated removal cannot hit a later note with the same number."""
        self._run("UPDATE notes SET text = '' WHERE contact = ? AND number = ?", contact, number)
