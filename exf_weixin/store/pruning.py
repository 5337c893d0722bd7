"""Deleting what is finished. Dead letters, seen ids and the inbox are never touched."""

from exf_weixin.model import HISTORY_TURNS
from exf_weixin.store.table import Table
from exf_weixin.store.turn_index import TurnIndex

_BATCH = 500  # rows of each kind in one transaction, so that no message waits long for it
_TURN_BATCH = 25  # each is cut up again to take it out of the index


class Pruning(Table):
    """Each method deletes one batch of what ended before the time given, and returns True if more may remain."""

    def prune(self, before: float) -> bool:
        old_replies = f"""SELECT id FROM replies WHERE ended_at < ?1 AND ended_at IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM pieces WHERE reply_id = replies.id AND bubble_id IS NULL)
            ORDER BY ended_at LIMIT {_BATCH}"""
        self._run(f"DELETE FROM pieces WHERE reply_id IN ({old_replies})", before)
        return self._in_batches(
            before,
            f"DELETE FROM replies WHERE id IN ({old_replies})",
            f"DELETE FROM bubbles WHERE id IN (SELECT id FROM bubbles WHERE sent_at < ?1 LIMIT {_BATCH})",
            # A teammate's task stays for as long as its asker may be retried.
            f"""DELETE FROM jobs WHERE position IN (
                SELECT position FROM jobs WHERE status IN ('done', 'cancelled') AND ended_at < ?1 AND NOT EXISTS (
                    SELECT 1 FROM jobs AS asking WHERE asking.key = jobs.asker AND asking.status IN ('held', 'dead'))
                LIMIT {_BATCH})""",
            f"""DELETE FROM questions WHERE number IN (
                SELECT number FROM questions WHERE state IN ('answered', 'lapsed') AND asked_at < ?1 LIMIT {_BATCH})""",
            f"""DELETE FROM timeline WHERE at < ?1 AND position IN (
                SELECT position FROM timeline WHERE position > 0 ORDER BY position LIMIT {_BATCH})""",
            *(
                f"""DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE key = job_key
                    AND NOT (status IN ('cancelled', 'discarded') AND ended_at < ?1))"""
                for table in ("calls", "rounds")
            ),
            """DELETE FROM briefings WHERE ?1 AND conversation_id NOT IN (
                SELECT max(id) FROM conversations GROUP BY contact, agent_id, track)""",
            f"""DELETE FROM changesets WHERE began_at < ?1 AND id IN (
                SELECT id FROM changesets ORDER BY id LIMIT {_BATCH})""",
            """UPDATE conversations SET holds_name = 0
                WHERE holds_name = 1 AND NOT in_terminal AND kind != 'trial' AND used_at < ?1""",
        )

    def prune_extras(self, before: float) -> bool:
        """A turn's diffs and its tools' pictures are large, so they stay only with a conversation's latest turn."""
        return self._in_batches(
            before,
            f"""UPDATE turns SET pictures = '[]', diffs = '' WHERE id IN (
                SELECT id FROM turns INDEXED BY turns_with_extras
                WHERE (pictures != '[]' OR diffs != '') AND ended_at < ?1 AND EXISTS (
                    SELECT 1 FROM turns AS later WHERE (later.contact, later.agent_id, later.track)
                        = (turns.contact, turns.agent_id, turns.track) AND later.id > turns.id AND NOT later.is_command)
                LIMIT {_BATCH})""",
        )

    def prune_turns(self, before: float) -> bool:
        """A chat's present history stays, however old it is."""
        chats = "SELECT max(id) FROM conversations WHERE track = '' GROUP BY contact, agent_id"
        in_a_history = f"""coalesce(history_id, 0) IN (
                SELECT coalesce(history_id, id) FROM conversations WHERE id IN ({chats}))
            AND id IN (SELECT id FROM turns AS kept WHERE kept.history_id = turns.history_id
                       ORDER BY id DESC LIMIT {HISTORY_TURNS})"""
        same_lane = "(contact, agent_id, track) = (old.contact, old.agent_id, old.track)"
        old = f"SELECT id FROM turns INDEXED BY turns_by_end WHERE ended_at < ?1 AND NOT ({in_a_history})"
        for id in (ids := self._column(f"{old} LIMIT {_TURN_BATCH}", before)):
            TurnIndex(self._db).drop(id)
            self._run("DELETE FROM turns WHERE id = ?", id)
        return len(ids) == _TURN_BATCH or self._in_batches(
            before,
            f"""DELETE FROM conversations WHERE id IN (
                SELECT id FROM conversations AS old WHERE track != '' AND used_at < ?1 AND NOT in_terminal
                    AND NOT holds_name AND id NOT IN (SELECT source_id FROM trials)
                    AND id NOT IN (SELECT conversation_id FROM jobs WHERE conversation_id NOT NULL)
                    AND NOT EXISTS (SELECT 1 FROM turns WHERE {same_lane} AND conversation_id = old.id)
                LIMIT {_BATCH})""",
        )

    def clear_turns(self) -> int:
        """Every turn that has ended, with the words of the finished messages. Returns how many turns."""
        TurnIndex(self._db).drop_all()
        self._run("UPDATE turns SET is_indexed = 0 WHERE ended_at IS NULL")
        # A teammate's task is known by its words for as long as its asker may be retried.
        unfinished = "SELECT key FROM jobs WHERE status NOT IN ('done', 'cancelled')"
        self._run(
            f"""UPDATE jobs SET text = '', quoted = ''
                WHERE key NOT IN ({unfinished}) AND coalesce(asker, '') NOT IN ({unfinished})"""
        )
        for table in ("calls", "rounds"):
            self._run(f"DELETE FROM {table} WHERE job_key NOT IN ({unfinished})")
        return self._run("DELETE FROM turns WHERE ended_at NOT NULL").rowcount

    def files_in_use(self) -> set[str]:
        """The files in the outbox folder that are still to be sent, or that a dead letter or a turn keeps."""
        return set(
            self._column(
                """SELECT file FROM replies WHERE ended_at IS NULL
                   UNION SELECT file FROM pieces WHERE bubble_id IS NULL
                   UNION SELECT file FROM pieces WHERE bubble_id IN (SELECT id FROM bubbles WHERE sent_at IS NULL)
                   UNION SELECT file FROM jobs WHERE status IN ('dead', 'discarded')
                   UNION SELECT value FROM turns INDEXED BY turns_with_extras, json_each(pictures)
                       WHERE pictures != '[]' OR diffs != ''"""
            )
        )

    def _in_batches(self, before: float, *statements: str) -> bool:
        return max(self._run(sql, before).rowcount for sql in statements) >= _BATCH
