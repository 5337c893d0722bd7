"""Seeing the team, and adding to it."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from exf_weixin.agents.base import MODE, HasOptions
from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, UserError
from exf_weixin.base.files import user_path
from exf_weixin.config import roster
from exf_weixin.engine.chat.arguments import plain, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations import finding, opening
from exf_weixin.model import Json, Lane, Status
from exf_weixin.phrases import about_agents, about_jobs

_LONGEST_ALIAS = 30


@command(
    "agents",
    daily=True,
    help="看有哪些助手",
    manual="The agents; for the owner, with their kinds, directories, modes and troubles, and the open sessions",
)
def list_agents(message: Message, argument: str, services: Services) -> None:
    details = [_details(message, spec, services) for spec in message.agents.values() if message.is_owner]
    named = finding.reachable(message.tx, message.sender)
    sessions = [message.store.conversations.get(each.conversation_id) for each in named if each.is_session]
    details += [about_agents.session_details(each.cwd or "", in_terminal=each.in_terminal) for each in sessions]
    current = message.current and message.name_at(message.current)
    message.say(about_agents.agent_list([*message.aliases, *(each.name for each in sessions)], current, details))


def _details(message: Message, spec: AgentSpec, services: Services) -> str:
    lane = Lane(message.sender, spec.id)
    conversation, session = opening.chat(message.tx, message.sender, spec), services.sessions.of(lane)
    head, trouble = message.store.jobs.head(lane), ""
    try:
        spec.check(message.tx.home)
    except AgentError as error:
        trouble = about_jobs.CAUSES[error.cause]
    if head and not trouble and (head.status is Status.HELD or head.attempts):
        trouble = about_agents.STUCK
    mode = (isinstance(session, HasOptions) and session.mode) or conversation.options.get(MODE, "")
    return about_agents.details(spec.title, conversation.cwd or "", mode, busy=bool(head), trouble=trouble)


@command(
    "add",
    "DIR [PRESET] [as ALIAS]",
    owner_only=True,
    help="把电脑上的一个项目目录加为助手",
    manual="A new project, as `start --agent` makes it. Without a preset, it is run like the current agent",
)
def add(message: Message, argument: str, services: Services) -> None:
    typed, alias = (*re.split(r"(?i)\s+as\s+", argument.rstrip("。"), maxsplit=1), None)[:2]
    *first, last = (typed or "").rsplit(maxsplit=1) or [""]
    preset = plain(last) if first and plain(last) in PRESETS else None
    if not (typed := unquoted(first[0] if preset else typed or "")):
        raise misuse("add")
    directory, entry = _folder(message, typed), {"preset": preset} if preset else _usual_program(message)
    try:
        read_agent("new", entry | {"cwd": directory}, {}, Path()).check(message.tx.home)
    except AgentError as error:
        raise Refused("missing_program", about_agents.no_program(error.detail)) from None
    spec = added(message, alias, lambda: roster.add_for_directory(message.tx.home, entry, directory, alias))
    opening.move(message.tx, opening.chat(message.tx, message.sender, spec), spec.cwd or directory)
    message.wants_agent_ready = True
    message.say(
        (about_agents.already_there if spec.id in message.agents else about_agents.added)(spec.alias, directory)
    )


def added(message: Message, alias: str | None, add: Callable[[], AgentSpec]) -> AgentSpec:
    """The config is written here and now, so that a mention in the very next message finds the agent."""
    if len(alias or "") > _LONGEST_ALIAS:
        raise Refused("bad_alias", about_agents.alias_too_long(_LONGEST_ALIAS))
    try:
        spec = add()
    except UserError as error:
        phrases = dict.fromkeys(("agent_exists", "alias_taken"), about_agents.alias_taken(alias or ""))
        phrases |= dict.fromkeys(("bad_alias", "bad_agent"), about_agents.BAD_ALIAS)
        raise Refused(error.code, phrases.get(error.code, about_agents.CONFIG_BROKEN)) from None
    message.switch_to(Lane(message.sender, spec.id))
    return spec


def _folder(message: Message, typed: str) -> str:
    """A relative path is looked for in the user's home folder, then in and beside the current project."""
    here = Path((message.current and message.directory(message.addressee(message.current))) or Path.home())
    for base in (Path.home(), here, here.parent):
        if os.path.isdir(path := base / user_path(typed)):  # noqa: PTH112 - never raises
            return str(path.resolve())
    raise Refused("no_directory", about_agents.no_such_folder(typed))


def current_spec(message: Message) -> AgentSpec | None:
    return message.addressee(message.current).spec if message.current else None


def _usual_program(message: Message) -> Json:
    for spec in (current_spec(message), *message.agents.values()):
        if isinstance(spec, ProgramSpec):
            return spec.program_entry
    if installed := next((name for name, preset in PRESETS.items() if preset.is_installed), None):
        return {"preset": installed}
    raise Refused("missing_program", about_agents.no_preset(list(PRESETS)))
