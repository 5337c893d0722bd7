"""What the last turn of each contact with each agent reported."""

import json

from exf_weixin.model import Json, Report
from exf_weixin.store.table import Table, as_json


class Reports(Table):
    def last(self, contact: str, agent_id: str) -> Report | None:
        stored = self._value("SELECT report FROM reports WHERE contact = ? AND agent_id = ?", contact, agent_id)
        if stored is None:
            return None
        fields: Json = json.loads(stored)
        fields |= {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
        return Report(**fields)

    def keep(self, contact: str, agent_id: str, report: Report) -> None:
        sql = "INSERT INTO reports VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET report = ?3"
        self._run(sql, contact, agent_id, as_json(report._asdict()))
