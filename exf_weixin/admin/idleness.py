"""What a restart would break off, and waiting until there is none of it."""

import time
from collections.abc import Callable

from exf_weixin.admin.editing import stored_settings
from exf_weixin.admin.storage import open_store
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.base.presence import daemon_runs
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Context
from exf_weixin.engine.queue.going_on import waits_for_a_limit
from exf_weixin.model import Status
from exf_weixin.store import Store

_LOOK_SECONDS = 0.25


def wait_until_idle(home: Home, tell: Callable[[str], None]) -> None:
    """`tell` hears once of each thing that is waited for."""
    told = set[str]()
    with open_store(home, create=False) as store:
        context = _context(home, store)
        while daemon_runs(home) and (causes := _under_way(context)):
            for cause in causes:
                if cause not in told:
                    told.add(cause)
                    tell(cause)
            time.sleep(_LOOK_SECONDS)


def is_idle(home: Home) -> bool:
    with open_store(home, create=False) as store:
        return not (daemon_runs(home) and _under_way(_context(home, store)))


def _context(home: Home, store: Store) -> Context:
    settings = stored_settings(home)
    return Context(home, store, lambda: settings, time.time)


def _under_way(context: Context) -> list[str]:
    """A terminal's turn outlives the daemon, and a held job or a later retry loses nothing."""
    store = context.store
    heads = list(filter(None, map(store.jobs.head, store.jobs.lanes())))
    due = [job.lane for job in heads if job.status is Status.QUEUED and not job.next_retry_at]
    due += [job.lane for job in store.jobs.live_shells()]
    in_terminals = {each.lane for each in store.conversations.in_terminals()}
    lose_nothing = in_terminals | {job.lane for job in heads if waits_for_a_limit(job)}  # it is asked again
    lanes = dict.fromkeys((*due, *(turn.lane for turn in store.turns.running())))
    working = [N_(f"Waiting for @{name_at(context, lane)} to finish.") for lane in lanes if lane not in in_terminals]
    return working + [
        N_(
            f"Question #{each.number} waits for the owner's answer in WeChat, which can take a day. "
            "Answer it, or press Ctrl-C and restart without --when-idle."
        )
        for each in store.questions.open()
        if (each.contact, each.agent_id, each.track) not in lose_nothing
    ]
