"""How many tokens each model has used, by the day."""

from collections.abc import Collection
from datetime import date

from exf_weixin.model.usage import Tally, Usage
from exf_weixin.store.table import Table, as_json


class TokenUse(Table):
    def add(self, agent_id: str, day: date, usage: Usage) -> None:
        sql = """INSERT INTO token_use VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6) ON CONFLICT DO UPDATE
                 SET prompt = prompt + ?3, answer = answer + ?4, cached = cached + ?5,
                 calls = calls + 1, uncounted = uncounted + ?6"""
        self._run(sql, agent_id, day.isoformat(), *usage, not any(usage))

    def since(self, agent_ids: Collection[str], day: date) -> Tally:
        sql = """SELECT total(prompt), total(answer), total(cached), total(calls), total(uncounted) FROM token_use
                 WHERE agent_id IN (SELECT value FROM json_each(?)) AND day >= ?"""
        return Tally(*map(int, self._row(sql, as_json(list(agent_ids)), day.isoformat()) or ()))
