"""`start --agent`: a directory becomes an agent, and the owner's current one."""

from pathlib import Path

from exf_weixin.admin.editing import editing_queue
from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.config import editing_config, roster
from exf_weixin.engine.conversations import opening


def check_project(home: Home, agent: str, cwd: str | None) -> str:
    """Returns the directory. A mistyped preset would otherwise be saved as a command."""
    directory = roster.directory(cwd)
    try:
        if agent not in PRESETS:
            read_agent("new", roster.program_entry(agent) | {"cwd": directory}, {}, Path()).check(home)
    except AgentError as error:
        message = N_(f"{error.detail!r} is neither a program nor a preset. The presets are {', '.join(PRESETS)}.")
        raise UserError("missing_program", message) from None
    return directory


def open_project(home: Home, agent: str, directory: str) -> AgentSpec:
    spec = roster.add_for_directory(home, roster.program_entry(agent), directory)
    with editing_queue(home) as tx:
        if owner := tx.settings().owner:
            opening.move(tx, opening.chat(tx, owner, spec), spec.cwd or directory)
            tx.store.contacts.update(owner, agent_id=spec.id, track="", bound_at=tx.now())
    if not owner:
        with editing_config(home) as config:
            config["defaultAgent"] = spec.id
    return spec
