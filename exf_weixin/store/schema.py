"""Brings a database up to date."""

import sqlite3
from contextlib import closing

from exf_weixin.base.errors import UserError
from exf_weixin.store.migrations import version_1, version_2, version_3, version_4

MIGRATIONS = (version_1.STATEMENTS, version_2.STATEMENTS, version_3.STATEMENTS, version_4.STATEMENTS)

_QUEUE_TABLES = (
    *("drafts", "menus", "jobs", "slow_commands", "attachments"),
    *("questions", "replies", "pieces", "timeline", "calls", "rounds"),
)


def migrate(db: sqlite3.Connection, *, upgrade: bool = True) -> None:
    """`upgrade` is False while a daemon has the database open, since it would not know the new tables."""
    if _version(db) == len(MIGRATIONS):
        return
    if not upgrade and _version(db) < len(MIGRATIONS):
        raise UserError("older_daemon", "An earlier release of the daemon still runs. Run `exf-weixin restart`.")
    db.execute("BEGIN IMMEDIATE")
    with db:
        if (version := _version(db)) > len(MIGRATIONS):
            raise UserError("newer_database", "The database was written by a later exf-weixin. Upgrade to open it.")
        for migration in MIGRATIONS[version:]:
            # Not executescript, which would commit first.
            for statement in migration.split(";\n"):
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def shadow_queue(db: sqlite3.Connection) -> None:
    """Give this connection an empty queue of its own. SQLite looks for a table among the temporary ones first."""
    db.execute("PRAGMA temp_store = MEMORY")
    for table in _QUEUE_TABLES:
        query = "SELECT sql FROM main.sqlite_master WHERE tbl_name = ? AND sql NOT NULL ORDER BY type DESC"
        for (sql,) in db.execute(query, (table,)).fetchall():
            db.execute(sql.replace("CREATE TABLE", "CREATE TEMP TABLE"))


def missing_columns(db: sqlite3.Connection) -> list[str]:
    query = """SELECT t.name || '.' || c.name FROM main.sqlite_master t, pragma_table_info(t.name) c
               WHERE t.type = 'table'"""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as whole:
        migrate(whole)
        return sorted(name for (name,) in set(whole.execute(query)) - set(db.execute(query)))


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA main.user_version").fetchone()[0])
