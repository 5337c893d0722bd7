"""Deleting what is finished. Dead letters, seen ids and the inbox are never touched."""

from exf_weixin.store.table import Table

_BATCH = 500  # rows of each kind in one transaction, so that no message waits long for it


class Pruning(Table):
    def prune(self, before: float) -> bool:
        """Delete one batch of rows that ended before this time. True if more may remain."""
        old_replies = f"""SELECT id FROM replies WHERE ended_at < ?1 AND ended_at IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM pieces WHERE reply_id = replies.id AND bubble_id IS NULL)
            ORDER BY ended_at LIMIT {_BATCH}"""
        self._run(f"DELETE FROM pieces WHERE reply_id IN ({old_replies})", before)
        self._run(
            """DELETE FROM conversations WHERE track != ''
               AND id NOT IN (SELECT conversation_id FROM jobs WHERE track != '' AND conversation_id NOT NULL)"""
        )
        batches = (
            f"DELETE FROM replies WHERE id IN ({old_replies})",
            f"DELETE FROM bubbles WHERE id IN (SELECT id FROM bubbles WHERE sent_at < ?1 LIMIT {_BATCH})",
            f"""DELETE FROM jobs WHERE position IN (
                SELECT position FROM jobs WHERE status IN ('done', 'cancelled') AND ended_at < ?1 LIMIT {_BATCH})""",
            f"""DELETE FROM questions WHERE number IN (
                SELECT number FROM questions WHERE state IN ('answered', 'lapsed') AND asked_at < ?1 LIMIT {_BATCH})""",
            f"""DELETE FROM timeline WHERE at < ?1 AND position IN (
                SELECT position FROM timeline WHERE position > 0 ORDER BY position LIMIT {_BATCH})""",
        )
        return max(self._run(sql, before).rowcount for sql in batches) == _BATCH

    def files_in_use(self) -> set[str]:
        """The files in the outbox folder that are still to be sent, or that a dead letter or a report keeps."""
        return set(
            self._column(
                """SELECT file FROM replies WHERE ended_at IS NULL
                   UNION SELECT file FROM pieces WHERE bubble_id IS NULL
                   UNION SELECT file FROM pieces WHERE bubble_id IN (SELECT id FROM bubbles WHERE sent_at IS NULL)
                   UNION SELECT file FROM jobs WHERE status IN ('dead', 'discarded')
                   UNION SELECT value FROM reports, json_each(report, '$.tool_pictures')"""
            )
        )
