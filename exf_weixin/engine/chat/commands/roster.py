"""Seeing the team, and adding to it."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from exf_weixin.agents import probing
from exf_weixin.agents.base import MODE, HasOptions
from exf_weixin.agents.kinds import read_agent
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec, ProgramSpec, is_host
from exf_weixin.base.errors import AgentError, UserError
from exf_weixin.base.files import user_path
from exf_weixin.computers import places
from exf_weixin.config import load_config, roster
from exf_weixin.engine.chat.arguments import plain, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.conversations import finding, opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import outcomes
from exf_weixin.model import Json, Lane, Reason, Reply, ReplyKind, Status, place_of
from exf_weixin.phrases import about_agents, about_jobs

_LONGEST_ALIAS = 30
_ON_A_HOST = re.compile(r"([^/\\:：]+?)\s*[:：](.*)", re.DOTALL)
_DRIVE_OR_URL = re.compile(r"[A-Za-z][:：][/\\]|\w+://")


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
    details += [about_agents.session_details(each.place, in_terminal=each.in_terminal) for each in sessions]
    current = message.current and message.name_at(message.current)
    message.say(about_agents.agent_list([*message.aliases, *(each.name for each in sessions)], current, details))


def _details(message: Message, spec: AgentSpec, services: Services) -> str:
    lane = Lane(message.sender, spec.id)
    conversation, session = opening.chat(message.tx, message.sender, spec), services.sessions.of(lane)
    head, trouble = message.store.jobs.head(lane), ""
    try:
        spec.check(message.tx.home)
    except AgentError as error:
        trouble = about_jobs.trouble(error.cause)
    if head and not trouble and (head.status is Status.HELD or head.attempts):
        trouble = about_agents.STUCK
    mode = (isinstance(session, HasOptions) and session.mode) or conversation.options.get(MODE, "")
    return about_agents.details(spec.title, conversation.place, mode, busy=bool(head), trouble=trouble)


@command(
    "add",
    "[HOST:]DIR [PRESET] [as ALIAS]",
    owner_only=True,
    help="把电脑上的一个项目目录加为助手",
    manual="A new project, here or on [another computer](remote.md). With no preset, it runs like the current agent",
)
def add(message: Message, argument: str, services: Services) -> None:
    typed, alias = (*re.split(r"(?i)\s+as\s+", argument.rstrip("。"), maxsplit=1), None)[:2]
    *first, last = (typed or "").rsplit(maxsplit=1) or [""]
    preset = plain(last) if first and plain(last) in PRESETS else None
    if not (typed := unquoted(first[0] if preset else typed or "")):
        raise misuse("add")
    host, directory = _place(message, typed)
    entry = ({"preset": preset} if preset else _usual_program(message, host)) | ({"host": host} if host else {})
    try:
        read_agent("new", entry | {"cwd": directory}, {}, Path()).check(message.tx.home)
    except AgentError as error:
        raise Refused("missing_program", about_agents.no_program(error.detail)) from None
    before = message.current or Lane(message.sender, "")
    spec = added(message, alias, lambda: roster.add_for_directory(message.tx.home, entry, directory, alias))
    chat, real = opening.chat(message.tx, message.sender, spec), partial(places.known_path, message.tx.home.root, host)
    if real(chat.cwd or "") != real(directory):
        opening.move(message.tx, chat, spec.cwd or directory)
    is_new = spec.id not in message.agents
    if host and is_new:
        services.slow_commands.store(message.tx, chat.lane, chat.id, _check_its_host, before.agent_id, before.track)
        return
    message.wants_agent_ready = True
    message.say((about_agents.added if is_new else about_agents.already_there)(spec.alias, place_of(host, directory)))


@slow_work("add", needs_host=False)
async def _check_its_host(work: Work) -> Conclusion:
    """It is added already, so that the next message waits for it and does not run in the last agent's directory."""
    core, spec = work.core, load_config(work.core.home).agents.get(work.lane.agent_id)
    if not isinstance(spec, ProgramSpec):
        return work.saying(about_agents.not_added(about_jobs.gave_up(Reason.AGENT_REMOVED)))
    try:
        await workspaces.call(probing.command, core.home, spec)
    except AgentError as error:
        why = about_agents.lacking(error.cause, error.detail)
        return partial(_take_back, work, why or outcomes.reason_for(core, work.lane, error.cause, error.detail))
    return work.saying(about_agents.added(spec.alias, place_of(spec.host, spec.cwd)) + about_agents.NO_TERMINALS)


def _take_back(work: Work, why: str, tx: Tx) -> None:
    """Nobody could remove a mistyped one from the phone."""
    contact, agent_id, _ = work.lane
    try:
        if agent_id in load_config(tx.home).agents:
            roster.remove(tx.home, agent_id)
    except UserError:
        work.say(tx, about_jobs.warning(work.name, why))
        return
    if tx.store.contacts.get(contact).agent_id == agent_id:
        earlier_id, track = work.arguments
        tx.store.contacts.update(contact, agent_id=earlier_id or None, track=track)
    tx.post(Reply(contact, ReplyKind.COMMAND, about_agents.not_added(why)))


def added(message: Message, alias: str | None, add: Callable[[], AgentSpec]) -> AgentSpec:
    """The config is written here and now, so that a mention in the very next message finds the agent."""
    if len(alias or "") > _LONGEST_ALIAS:
        raise Refused("bad_alias", about_agents.alias_too_long(_LONGEST_ALIAS))
    try:
        spec = add()
    except UserError as error:
        phrases = dict.fromkeys(("agent_exists", "alias_taken"), about_agents.alias_taken(alias or ""))
        phrases |= dict.fromkeys(("bad_alias", "bad_agent"), about_agents.BAD_ALIAS)
        raise Refused(error.code, phrases.get(error.code, about_agents.config_broken())) from None
    message.switch_to(Lane(message.sender, spec.id))
    return spec


def _place(message: Message, typed: str) -> tuple[str, str]:
    """The host and the directory. A folder here wins, even if its name has a colon."""
    if folder := _folder(message, typed):
        return "", folder
    remote = None if _DRIVE_OR_URL.match(typed) else _ON_A_HOST.fullmatch(typed)
    if not (remote and remote[1].isascii()):
        raise Refused("no_directory", about_agents.no_such_folder(typed))
    if not is_host(remote[1]):
        raise Refused("bad_host", about_agents.bad_host(remote[1]))
    return remote[1], unquoted(remote[2]) or "~"


def _folder(message: Message, typed: str) -> str | None:
    """A relative path is looked for in the user's home folder, then in and beside the current project."""
    current = message.current and message.addressee(message.current).conversation
    here = Path(current.cwd) if current and current.cwd and not current.host else Path.home()
    for base in (Path.home(), here, here.parent):
        if os.path.isdir(path := base / user_path(typed)):  # noqa: PTH112 - never raises
            return str(path.resolve())
    return None


def current_spec(message: Message) -> AgentSpec | None:
    return message.addressee(message.current).spec if message.current else None


def _usual_program(message: Message, host: str) -> Json:
    """Variables and keys were given for one computer, and do not go to another."""
    specs = [spec for spec in (current_spec(message), *message.agents.values()) if isinstance(spec, ProgramSpec)]
    if neighbour := next((spec for spec in specs if spec.host == host), None):
        return neighbour.program_entry
    if specs:
        return {key: value for key, value in specs[0].program_entry.items() if key in ("kind", "preset", "command")}
    if installed := next((name for name, preset in PRESETS.items() if preset.is_installed), None):
        return {"preset": installed}
    raise Refused("missing_program", about_agents.no_preset(list(PRESETS)))
