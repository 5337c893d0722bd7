"""What `doctor` checks of the connector itself, and the order of its report."""

import asyncio
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches

from exf_weixin.admin import agent_checks, control, node, service
from exf_weixin.admin.check import Check
from exf_weixin.admin.status import blocked, daemon_state, problems, weixin_state
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.exflower.client import server_url
from exf_weixin.base.credentials import STALE_LOGIN
from exf_weixin.base.errors import Cause, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import _, translate
from exf_weixin.base.release import version_warning
from exf_weixin.base.setting_rules import public_url
from exf_weixin.channels.doorbell import ringing
from exf_weixin.config import Config, load_config, read_raw_config
from exf_weixin.config.schema import unknown_keys
from exf_weixin.desk import status as desk_status
from exf_weixin.model import Json
from exf_weixin.store import StoreError
from exf_weixin.store.faults import explain

_LEAST_FREE_BYTES = 20 * 2**20


def examine(home: Home) -> tuple[list[Check], Json]:
    """The checks, and the other keys of the result."""
    checks = [_guarded("config", home, _config)]
    config = load_config(home) if checks[0].ok else Config()
    exflower_error = asyncio.run(agent_checks.exflower_error(config))
    checks += (_guarded("storage", home, _storage), login := _guarded("weixin", home, _login))
    checks += (
        _guarded("daemon", home, _daemon),
        agent_checks.exflower(config, exflower_error),
        *asyncio.run(agent_checks.agents(home, config)),
    )
    if not (installed_service := _guarded("service", home, _service)).ok:
        checks.append(installed_service)
    checks.append(_guarded("desk", home, _desk))
    if config.notify_url:
        checks.append(_doorbell(config.notify_url))
    return checks, {
        "exflowerUrl": public_url(server_url(config.exflower_url)),
        "exflowerReachable": exflower_error is None,
        "weixin": weixin_state(home) if login.ok else {"connected": False},
        "daemon": daemon_state(home),
    }


def _guarded(name: str, home: Home, check: Callable[[Home], Check]) -> Check:
    try:
        return check(home)
    except StoreError as error:
        return Check(name, False, explain(error, home.database))
    except (UserError, OSError) as error:
        return Check(name, False, str(error))


def _config(home: Home) -> Check:
    control.require_own_config(home)
    count, ignored = len(load_config(home).agents), []
    for key, valid in unknown_keys(read_raw_config(home)):
        close = get_close_matches(key.rpartition(".")[2], valid, 1)
        ignored.append(key + (_(" (did you mean {key}?)", key=close[0]) if close else ""))
    detail = _("{count} agents in {config}.", count=count, config=home.config) + (
        _(" Keys with no effect: {ignored}.", ignored=", ".join(ignored)) if ignored else ""
    )
    return Check("config", True, detail, None if count else _("Add one with `exf-weixin agents add` or `agents sync`."))


def _storage(home: Home) -> Check:
    written = (home.root, home.outbox, *home.root.glob(f"{home.database.name}*"))
    if denied := [str(path) for path in written if path.exists() and not os.access(path, os.W_OK)]:
        # SQLite would open the database all the same, and give its journals the same mode.
        fix = _("Correct the owner and permissions, also those of any {name}-wal and -shm.", name=home.database.name)
        return Check("storage", False, _("Cannot write to {denied}.", denied=", ".join(denied)), fix)
    with open_store(home, create=False) as store:
        store.check_integrity()
        store.check_writable()
    free = shutil.disk_usage(next(folder for folder in (home.root, *home.root.parents) if folder.exists())).free
    enough = free >= _LEAST_FREE_BYTES
    return Check(
        "storage",
        enough,
        _("{free} MiB free for {root}.", free=free // 2**20, root=home.root),
        None if enough else _("Free some space."),
    )


def _login(home: Home) -> Check:
    state = weixin_state(home)
    if state["account"] is None:
        return Check("weixin", True, _("Not logged in yet."), _("Run `exf-weixin login`."))
    if not state["connected"]:
        return Check("weixin", False, STALE_LOGIN)
    with suppress(StoreError), open_store(home, create=False) as store:  # the check of the storage says what is wrong
        if faults := blocked(store, state["owner"]):
            return Check("weixin", False, faults[0]["message"])
    fix = None if state["owner"] else _("Run `exf-weixin owner set ID`, or start with --allow-first.")
    return Check(
        "weixin",
        True,
        _(
            "Logged in as {account}; the owner is {owner}.",
            account=state["account"],
            owner=state["owner"] or _("nobody"),
        ),
        fix,
    )


def _daemon(home: Home) -> Check:
    node.refuse_if_running(home)
    troubles = [translate(problem["message"]) for problem in problems(home)]
    if not (state := daemon_state(home)):
        return Check("daemon", not troubles, " ".join((_("Not running."), *troubles)), _("Run `exf-weixin start`."))
    if warning := version_warning(home):
        return Check("daemon", False, " ".join((translate(warning), *troubles)))
    with open_store(home, create=False) as store:
        # This shell may well have the variable that the daemon was started without.
        keyless = {
            job.agent_id for job in store.jobs.live() if (job.last_error or "").startswith(Cause.MISSING_KEY.code)
        }
    troubles += [_("It has no key for {id}: run `exf-weixin agents key {id}`.", id=id) for id in sorted(keyless)]
    return Check("daemon", not troubles, " ".join((_("Running, pid {pid}.", pid=state["pid"]), *troubles)))


def _service(home: Home) -> Check:
    if missing := service.missing_part(home):
        detail = _("The installed service starts {missing}, which is gone.", missing=missing)
        return Check("service", False, detail, _("Run `exf-weixin service install` again."))
    return Check("service", True, "")


def _desk(home: Home) -> Check:
    if not home.desk_receipt.exists():
        return Check(
            "desk",
            True,
            _("No terminal is connected to the phone."),
            _("To connect them, run `exf-weixin desk install`."),
        )
    return Check(
        "desk", True, " ".join(f"{each['name']}: {translate(each['detail'])}" for each in desk_status.agents(home))
    )


def _doorbell(url: str) -> Check:
    try:
        asyncio.run(ringing.ring(url, None))
    except UserError as error:
        return Check("doorbell", False, str(error))
    return Check("doorbell", True, _("Apprise knows the URL. `exf-weixin notify test` rings it."))
