"""Tells the agents of one home's daemon from all other processes."""

import hashlib
import os

from exf_weixin.base.home import Home
from exf_weixin.base.reaper import end_processes


def process_mark(home: Home) -> str:
    """Marks the agents of this home's daemon, and not those of `chat`, `ask`, the MCP server or another home."""
    return f"daemon-{hashlib.sha256(os.fsencode(home.root.resolve())).hexdigest()[:16]}"


def end_agents(home: Home) -> None:
    """Call with the daemon's lock held."""
    end_processes(process_mark(home))
