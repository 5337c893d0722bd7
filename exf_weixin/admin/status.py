"""What `status` and `pending` show. It is on the path of a command that must start fast: import nothing heavy."""

import math
import time
from contextlib import suppress

from exf_weixin.admin.storage import open_store
from exf_weixin.base.credentials import STALE_LOGIN, load_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import daemon_runs, login_stamp, read_record
from exf_weixin.base.release import version_warning
from exf_weixin.base.setting_rules import public_url
from exf_weixin.base.text import iso_time
from exf_weixin.config import Config, load_config
from exf_weixin.engine.conversations.board import standings
from exf_weixin.engine.core.context import Context
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import TERMINAL, Job, Json, Lane, Status
from exf_weixin.store import Store, StoreError
from exf_weixin.store.meta import SCANNER

BLOCKED = N_(
    "WeChat took the last two bubbles without naming a message, so they have probably not arrived. It does that to an "
    "account that it has blocked, which a new scan does not cure. `exf-weixin history` has the answers."
)
SHOWN = 20  # of each list; `pending` has them all


def weixin_state(home: Home) -> Json:
    credentials, record = load_credentials(home), read_record(home)
    return {
        "connected": bool(credentials) and record.get("staleLogin") != login_stamp(home),
        "account": credentials and credentials.bot_id,
        "owner": credentials and credentials.owner,
        "connectedAt": credentials and credentials.connected_at,
        "lastPollAt": record.get("lastPollAt"),
    }


def last_scanner(home: Home) -> str | None:
    with suppress(UserError, StoreError), open_store(home, create=False) as store:
        return str(store.meta.get(SCANNER, "")) or None
    return None


def daemon_state(home: Home) -> Json | None:
    record = read_record(home)
    return {"pid": record.get("pid"), "startedAt": record.get("startedAt")} if daemon_runs(home) else None


def problems(home: Home) -> list[Json]:
    """What the running daemon finds wrong, the latest last; or why the last one ended by itself."""
    record = read_record(home)
    if not daemon_runs(home):
        return [record["endedBy"]] if "endedBy" in record else []
    current = (each for each in record.get("problems", {}).values() if each.get("until", math.inf) > time.time())
    return [{"message": each["message"], "at": each["at"]} for each in current]


def blocked(store: Store, owner: str | None) -> list[Json]:
    return [{"message": BLOCKED, "at": None}] if owner and store.delivery.seems_blocked(owner) else []


def report(home: Home) -> Json:
    weixin, daemon, troubles = weixin_state(home), daemon_state(home), problems(home)
    if weixin["account"] and not weixin["connected"] and not daemon:
        troubles.append({"message": STALE_LOGIN, "at": weixin["lastPollAt"]})
    try:
        config = load_config(home)
    except UserError as error:
        if not daemon:
            raise
        config = None
        troubles.append({"message": N_(f"{error} The last good settings stay in use."), "at": None})
    bot = weixin["account"] or ""
    with open_store(home, create=False) as store:
        live, dead = store.jobs.live(SHOWN), store.jobs.dead(SHOWN)
        troubles += blocked(store, weixin["owner"])
        return {
            "weixin": weixin,
            "daemon": daemon,
            "config": config and _public(config),
            "processed": store.meta.get("processed", 0),
            "pending": store.jobs.count_live(),
            "held": store.jobs.count_held(),
            "pendingDetails": [pending_entry(job, bot) for job in live],
            "deadLetterCount": store.jobs.count_dead(),
            "deadLetters": [dead_entry(job, bot) for job in dead],
            "questions": [
                {"number": each.number, "agentId": each.agent_id or None, "delivered": each.state == "shown"}
                for each in (store.questions.open() if daemon else ())
            ],
            "conversations": _conversations(home, store, Settings(config or Config(), weixin["owner"]), bool(daemon)),
            "retryPolicy": config and config.retry_policy,
            "bindings": {
                f"{bot}:{contact.id}": {"agentId": contact.agent_id, "updatedAt": iso_time(contact.bound_at)}
                for contact in store.contacts.all()
                if contact.agent_id and contact.id != TERMINAL
            },
            "outbox": {"queued": store.outbox.count_waiting(), "unconfirmed": store.delivery.count_unconfirmed()},
            "lastError": troubles[-1] if troubles else _job_error(live, dead),
            "log": str(home.log),
        } | ({"warning": warning} if (warning := version_warning(home)) else {})


def _conversations(home: Home, store: Store, settings: Settings, is_running: bool) -> list[Json]:
    """The owner's: each agent's chat, each named session and trial, and the runs and tasks that have not ended."""
    context, owner = Context(home, store, lambda: settings, time.time), settings.owner or ""
    sessions = (each.lane for each in store.conversations.named(owner) if each.is_session)
    trials = (each.lane for each in store.trials.of(owner))
    lanes = (*(Lane(owner, id) for id in settings.config.agents), *sessions, *trials)
    return [
        {"name": each.name, "agentId": each.lane.agent_id, "state": each.state, "directory": each.directory}
        | ({"host": each.host} if each.host else {})
        for each in standings(context, owner, lanes, is_running=is_running)
    ]


def _job_error(live: list[Job], dead: list[Job]) -> Json | None:
    failed = [job for job in (*dead, *live) if job.last_error and job.status is not Status.DISCARDED]
    return (
        {"key": failed[-1].key, "message": failed[-1].last_error, "at": iso_time(failed[-1].ended_at)}
        if failed
        else None
    )


def _public(config: Config) -> Json:
    return {
        "exflowerUrl": config.exflower_url and public_url(config.exflower_url),
        "agents": {id: spec.public() for id, spec in config.agents.items()},
        "defaultAgent": config.default_agent,
        "allowFrom": list(config.allow_from),
        "pendingMaxAttempts": config.pending_max_attempts,
        "pendingMaxAgeHours": config.pending_max_age_hours,
    }


def _entry(job: Job, bot: str) -> Json:
    return {
        "key": job.key,
        "agentId": job.agent_id or None,
        "contact": job.contact,
        "lane": f"{bot}:{job.contact}:{job.agent_id}",
        "attempts": job.attempts,
        "lastError": job.last_error,
        "invokeState": job.invoke,
        "taskId": job.task_id,
        "queuedAt": iso_time(job.queued_at),
    }


def pending_entry(job: Job, bot: str) -> Json:
    return _entry(job, bot) | {"blocked": job.status is Status.HELD, "nextRetryAt": iso_time(job.next_retry_at)}


def dead_entry(job: Job, bot: str) -> Json:
    ending = {"reason": job.reason, "deadAt": iso_time(job.ended_at), "discarded": job.status is Status.DISCARDED}
    return _entry(job, bot) | ending
