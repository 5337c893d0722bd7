"""The Node connector that this one replaces: whether it runs, and its state.json."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import psutil

from exf_weixin.agents.exflower.kind import ExFlowerSpec
from exf_weixin.base.credentials import load_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.reaper import is_author_of
from exf_weixin.base.text import well_formed
from exf_weixin.channels.weixin.messages import parse_message
from exf_weixin.config import load_config
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.conversations.mentions import Address, Names, address
from exf_weixin.engine.conversations.names import label_at
from exf_weixin.engine.core.context import Channel, Core, Tx
from exf_weixin.engine.core.settings import Settings
from exf_weixin.engine.queue import lifecycle
from exf_weixin.engine.turns.scope import TASK_CHARS
from exf_weixin.model import (
    Conversation,
    Ending,
    Exchange,
    Invoke,
    Job,
    Json,
    Lane,
    Origin,
    Reason,
    Reply,
    ReplyKind,
    TurnOutput,
    TurnRecord,
    Window,
)
from exf_weixin.store import Store
from exf_weixin.store.meta import NODE_IMPORTED_AT

_CHUNK_UNITS = 3000  # it sent a reply in chunks of this many UTF-16 units
_FIX = N_("Restore it from a backup, or move it away to start without it. Nothing was imported.")
_DAMAGE = (AttributeError, KeyError, TypeError, ValueError, OverflowError)


def running_pid(home: Home) -> int | None:
    with suppress(UserError, OSError, psutil.Error, *_DAMAGE):
        process = psutil.Process((read_json(home.node_pid, "", "") or {})["pid"] or -1)
        if is_author_of(process, home.node_pid):
            return process.pid
    return None


def refuse_if_running(home: Home) -> None:
    if pid := running_pid(home):
        raise UserError(
            "node_daemon_running",
            f"The Node connector's daemon (pid {pid}) uses this home. Stop it with its own `stop`, then start again.",
        )


def import_state(home: Home, store: Store) -> None:
    """Not while that connector runs: the file would go on changing."""
    if running_pid(home):
        return
    state = read_json(home.node_state, "bad_node_state", _FIX) or {}
    config, credentials = load_config(home), load_credentials(home)
    try:
        with Core(home, store, lambda: Settings(config, None), Channel()).transaction() as tx:
            if not store.meta.get(NODE_IMPORTED_AT):
                _Import(tx, state, credentials.bot_id if credentials else "").run()
    except _DAMAGE as error:
        what = N_(f"{error} is missing") if isinstance(error, KeyError) else N_("a value has the wrong form")
        raise UserError("bad_node_state", f"{home.node_state} is damaged: {what}. {_FIX}") from None


class _Import:
    def __init__(self, tx: Tx, state: Json, bot: str) -> None:
        self._tx, self._store, self._state, self._bot = tx, tx.store, state, bot
        self._config = tx.settings().config
        self._now = time.time()

    def run(self) -> None:
        store, processed = self._store, set(map(_text, self._section("processed", list)))
        if self._bot and not store.meta.get("bot"):
            store.meta.set("bot", self._bot)
            store.meta.set("cursor", _text(self._state.get("syncBuf")))
        for bot, contact, token in self._by_contact("contexts"):
            if bot == self._bot and not store.delivery.window(contact):
                store.delivery.set_window(contact, Window(_text(token)))
        for _, contact, binding in self._by_contact("bindings"):
            at = self._time(binding.get("updatedAt"))
            store.contacts.update(contact, agent_id=_text(binding["agentId"]), bound_at=at, wrote_at=at)
        for _, lane, entries in self._by_contact("histories"):
            for turn in _turns(entries):
                self._remember(Lane(*lane.split(":", 1)), turn)
        tasks, pending, dead = (self._section(name, dict) for name in ("tasks", "pending", "deadLetters"))
        records = {key: tasks.get(key, {}) | pending.get(key, {}) | dead.get(key, {}) for key in tasks | pending | dead}
        for key, record in sorted(records.items(), key=lambda entry: entry[1].get("seq") or 0):
            if key not in processed or key in dead:
                self._take_over(key, record, is_dead=key in dead)
        for key in processed | set(records):
            store.meta.see(f"node:{key}")
        store.meta.count_processed(len(processed))
        store.meta.set(NODE_IMPORTED_AT, self._now)

    def _section(self, name: str, kind: type) -> Any:
        if not isinstance(section := self._state.get(name) or kind(), kind):
            raise TypeError
        return section

    def _by_contact(self, name: str) -> list[tuple[str, str, Any]]:
        """Its keys start with the bot's id. The present bot's come last, so that they count."""
        entries = [(key.split(":", 1), value) for key, value in self._section(name, dict).items()]
        return sorted(((bot, rest, value) for (bot, rest), value in entries), key=lambda entry: entry[0] == self._bot)

    def _time(self, iso: str | None) -> float:
        return datetime.fromisoformat(iso).timestamp() if iso else self._now

    def _conversation(self, lane: Lane) -> Conversation:
        return opening.chat(self._tx, lane.contact, ExFlowerSpec(lane.agent_id))

    def _remember(self, lane: Lane, turn: Exchange) -> None:
        conversation, turns = self._conversation(lane), self._store.turns
        at = self._store.contacts.get(lane.contact).wrote_at or self._now  # it kept no times
        id = turns.save(
            TurnRecord(lane, conversation.id, at, turn.user[:TASK_CHARS], ended_at=at, ending=Ending.FINISHED)
        )
        turns.keep_output(id, TurnOutput(turn.assistant))
        turns.remember(id, conversation.history_id, turn)
        turns.mark_posted(id)

    def _take_over(self, key: str, record: Json, *, is_dead: bool) -> None:
        job = self._job(key, record)
        if record.get("reply") is None:
            self._store.jobs.add(self._dead(job, record) if is_dead else self._waiting(job))
            return
        # Answered, so the agent must never run again: only the chunks that were not sent are left to do.
        reply = _text(record["reply"])
        if job.agent_id and not record.get("historyCommitted"):
            steps, thinking = tuple(record.get("resultSteps") or ()), _text(record.get("resultThinking"))
            self._remember(job.lane, Exchange(job.text, reply, steps, thinking))
        rest = _unsent(reply, len(record.get("sentClientIds") or ()))
        if rest and is_dead:
            self._store.jobs.add(self._dead(job._replace(text=rest, origin=Origin.REPLY), record))
        elif rest:
            label = label_at(self._tx, job.lane)
            kind = ReplyKind.ANSWER if job.agent_id else ReplyKind.COMMAND
            self._store.outbox.post(Reply(job.contact, kind, rest, job.agent_id, label))

    def _job(self, key: str, record: Json) -> Job:
        received = parse_message(record.get("message"), self._now)
        _, lane_contact, lane_agent = (record.get("lane") or "::").split(":", 2)
        contact, text = (received.message.contact, received.message.text) if received else (lane_contact, "")
        agent_id = _text(record.get("agentId")) or ("" if lane_agent == "local" else lane_agent)
        names = Names((name, id) for id, spec in self._config.agents.items() for name in (id, *spec.names))
        if isinstance(mention := address(text, names), Address) and mention.mentioned:
            agent_id, text = agent_id or mention.mentioned[0], mention.text
        job = Job(
            key,
            contact,
            agent_id,
            _text(record.get("text")) or text,
            self._time(record.get("queuedAt")),
            self._conversation(Lane(contact, agent_id)).id,
        )
        # Its `blocked` flag is not read: it sets that even where a task id says that only the answer is missing.
        if record.get("taskId"):
            job = lifecycle.accept(lifecycle.start(job), str(record["taskId"]))
        elif (invoke := Invoke(record.get("invokeState") or Invoke.NEW)) in (Invoke.FAILED, Invoke.REJECTED):
            job = job._replace(invoke=invoke)
        elif invoke is not Invoke.NEW:
            job = lifecycle.lose_track(lifecycle.start(job), job.queued_at)
        error = _text(record.get("lastError") or record.get("invokeError"))
        return job._replace(attempts=int(record.get("attempts") or 0), last_error=error or None)

    def _waiting(self, job: Job) -> Job:
        if lifecycle.phase(job) is lifecycle.Phase.HELD:
            return job
        if job.invoke is Invoke.REJECTED or not job.text:
            return lifecycle.bury(job, Reason.REJECTED, self._now)
        if job.task_id:
            return lifecycle.retry(job, self._now)
        too_old = self._now - job.queued_at >= self._config.pending_max_age_hours * 3600
        return lifecycle.bury(job, Reason.MAX_AGE, self._now) if too_old else job

    def _dead(self, job: Job, record: Json) -> Job:
        reasons = {"max_attempts": Reason.MAX_ATTEMPTS, "max_age": Reason.MAX_AGE, "manual_discard": Reason.DISCARDED}
        reason = reasons.get(record.get("reason") or "", Reason.REJECTED)
        at = self._time(record.get("deadAt"))
        job = lifecycle.bury(job, Reason.UNDELIVERABLE if job.origin is Origin.REPLY else reason, at)
        return lifecycle.discard(job, at) if record.get("discarded") else job


def _text(value: Any) -> str:
    return well_formed(value or "")


def _turns(entries: list[Json]) -> Iterator[Exchange]:
    """It left out a side that was empty."""
    asked = None
    for entry in entries:
        if entry["role"] != "user":
            steps = tuple(entry.get("steps") or ())
            yield Exchange(asked or "", _text(entry["content"]), steps, _text(entry.get("thinking")))
        elif asked:
            yield Exchange(asked, "")
        asked = _text(entry["content"]) if entry["role"] == "user" else None
    if asked:
        yield Exchange(asked, "")


def _unsent(reply: str, chunks_sent: int) -> str:
    rest = reply.strip()
    for _ in range(chunks_sent):
        chunk = rest.encode("utf-16-le")[: 2 * _CHUNK_UNITS].decode("utf-16-le", errors="ignore")
        rest = rest[len(chunk) :]
    return rest
