"""Continuing sessions from the computer."""

import asyncio
import os
import shlex
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from exf_weixin.agents.base import HasStoredChats
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.computers.ssh import HostError
from exf_weixin.computers.workspace import Kind, Workspace
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import name_before_number, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import Start, command
from exf_weixin.engine.conversations import finding, names, opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.terminals import storing
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Chat, Conversation, Lane, Status
from exf_weixin.phrases import about_desk, about_jobs

_LISTED = 15
_PATIENCE_SECONDS = 30


class _Found(NamedTuple):
    agent_id: str  # that can continue it; empty for one that only its terminal knows of
    chat: Chat
    is_gone: bool = False  # its directory on a host, which cannot be asked when the session is picked


@command(
    "sessions",
    "[NAME | N]",
    words=("会话",),
    unspaced=Start.NUMBER,
    owner_only=True,
    daily=True,
    help="接着电脑上的会话聊",
    manual="List the latest sessions of every coding agent, those from a terminal too, or continue one",
)
def sessions(message: Message, argument: str, services: Services) -> None:
    named, rest = name_before_number(message, argument)
    if (position := number(rest)) is not None:
        agent_id, session_id, title, cwd, *is_gone = lists.pick(message, "sessions", position)
        _continue(message, services, _Found(agent_id, Chat(session_id, title, cwd), any(is_gone)))
    elif plain(rest):
        raise message.unknown(argument)
    else:
        spec = message.addressee(named).spec if named else None
        services.slow_commands.add(message, None, _list, spec.id if spec and spec.id in message.agents else "")


def _continue(message: Message, services: Services, found: _Found) -> None:
    agent_id, chat, spec = found.agent_id, found.chat, message.agents.get(found.agent_id)
    if found.is_gone or not ((spec and spec.host) or os.path.isdir(chat.cwd)):  # noqa: PTH112 - never raises
        raise Refused("no_directory", about_desk.directory_gone(chat.cwd))
    message.switch_to(lane := _lane_for(message, agent_id, chat))
    services.slow_commands.add(message, message.addressee(lane), _show_continued, chat.id, chat.title)


def _lane_for(message: Message, agent_id: str, chat: Chat) -> Lane:
    """An agent's chat takes a session of its own directory. Any other is a conversation with a name of its own."""
    conversations = message.store.conversations
    own, holder = conversations.of_session(message.sender, chat.id), conversations.chat_holding(message.sender, chat.id)
    for known in (own if own and (own.holds_name or not agent_id) else None, holder):
        if known and finding.can_reach(message.tx, known.lane):
            return known.lane
    agent = message.addressee(Lane(message.sender, agent_id), as_named=True)
    if _works_in(agent.conversation, chat.cwd):
        return opening.pin(message.tx, agent.conversation, chat).lane
    return opening.session(message.tx, agent.lane, chat).lane


def _works_in(conversation: Conversation, directory: str) -> bool:
    if conversation.host:
        return conversation.cwd == directory
    return os.path.normcase(os.path.realpath(conversation.cwd or "")) == os.path.normcase(os.path.realpath(directory))


def _how_to_reopen(name: str, conversation: Conversation, command: str) -> str:
    if not conversation.host:
        return about_desk.reopening(name, command)
    # Only a login shell has the user's PATH. Double quotes inside single ones stay readable.
    quoted = f'"{command}"' if set(command).isdisjoint('"$`\\!') else shlex.quote(command)
    there = f"cd {shlex.quote(conversation.cwd or '.')} && $SHELL -lic {quoted}"
    return about_desk.reopening_over_ssh(name, shlex.join(["ssh", "-t", conversation.host, there]))


@slow_work("continued")
async def _show_continued(work: Work) -> Conclusion:
    (session_id, title), cwd = work.arguments, work.conversation.cwd or ""
    at_desk = work.desk.holding(work.conversation)
    said, reopening = storing.last_answer(work.core, work.lane) if at_desk else "", ""
    if not said:
        try:
            async with work.session() as session:
                if isinstance(session, HasStoredChats):
                    try:
                        said = await session.last_answer(Chat(session_id, title, cwd))
                    finally:  # only its greeting may tell which agent it is
                        reopening = "" if at_desk else session.reopening_command(session_id)
        except AgentError as error:
            said = "" if at_desk else about_jobs.why(error.cause, host=work.conversation.host)
    text = about_desk.continued(work.name, title, cwd, said)
    return work.saying(f"{text}\n{_how_to_reopen(work.name, work.conversation, reopening)}" if reopening else text)


@slow_work("sessions")
async def _list(work: Work) -> Conclusion:
    contact, (only,) = work.lane.contact, work.arguments
    programs: dict[str, list[AgentSpec]] = {}
    # Of those that list a session, the last gets it: one on the user's own login, rather than on a provider's key.
    for spec in sorted(work.core.settings().agents_for(contact).values(), key=lambda spec: not spec.key_name):
        if isinstance(spec, ProgramSpec) and only in ("", spec.id):
            programs.setdefault(repr(spec.program_entry), []).append(spec)
    notes, failures = list[str](), list[str]()
    listings = await asyncio.gather(*(_sessions_of(work, specs, notes, failures) for specs in programs.values()))
    found = {each.chat.id: each for listing in listings for each in listing}
    for terminal in work.desk.open_sessions():
        if terminal.session_id in found or not only:
            found[terminal.session_id] = _at_the_desk(work, terminal, found.get(terminal.session_id))
    latest = sorted(found.values(), key=lambda each: -(each.chat.updated_at or 0))[:_LISTED]
    text = about_desk.listing([_line(work, each) for each in latest], notes, failures)
    entries = [(agent_id, chat.id, chat.title, chat.cwd, is_gone) for agent_id, chat, is_gone in latest]
    return lambda tx: lists.show(tx, contact, "sessions", text, entries)


async def _sessions_of(work: Work, specs: list[AgentSpec], notes: list[str], failures: list[str]) -> list[_Found]:
    """`specs` run the same program, so one is asked. A session goes to the agent that works in its directory."""
    core, contact = work.core, work.lane.contact
    current = finding.current(core, core.store.contacts.get(contact))
    lanes = {spec.id: Lane(contact, spec.id) for spec in specs}
    asked = max(specs, key=lambda spec: (lanes[spec.id] == current, bool(work.sessions.of(lanes[spec.id]))))
    conversation = await core.commit(lambda tx: opening.chat(tx, contact, asked))
    try:
        await workspaces.reach(core, conversation)
        conversation = core.store.conversations.get(conversation.id)
        async with asyncio.timeout(_PATIENCE_SECONDS), work.sessions.use(conversation, asked) as session:
            if not isinstance(session, HasStoredChats):
                return []
            chats = await session.chats(conversation)
            is_current = conversation.lane == current and conversation.session_id
            if is_current and (reopening := session.reopening_command(conversation.session_id or "")):
                notes.append(_how_to_reopen(asked.alias, conversation, reopening))
        if asked.host:
            return await workspaces.call(_on_a_host, workspaces.of(core, conversation), chats, specs, asked)
    except (AgentError, OSError) as error:
        cause = error.cause if isinstance(error, AgentError | HostError) else Cause.START_FAILED
        failures.append(about_jobs.warning(asked.alias, about_jobs.why(cause, host=asked.host)))
        return []
    return [_Found(next((spec for spec in specs if spec.cwd == chat.cwd), asked).id, chat) for chat in chats]


def _on_a_host(workspace: Workspace, chats: Sequence[Chat], specs: list[AgentSpec], asked: AgentSpec) -> list[_Found]:
    home = workspace.at(workspace.user_home)
    agents = {str(home.path_of(spec.cwd or "~")): spec for spec in reversed(specs)}
    folders = workspace.look([f"{chat.cwd}/." for chat in chats])  # through a link
    return [
        _Found(agents.get(chat.cwd, asked).id, chat, not folder or folder.kind is not Kind.FOLDER)
        for chat, folder in zip(chats, folders, strict=True)
    ]


def _at_the_desk(work: Work, terminal: TerminalSession, listed: _Found | None) -> _Found:
    turn = work.core.store.turns.latest(terminal.conversation.lane)
    agent_id, chat, _ = listed or _Found("", Chat(terminal.session_id, turn.task if turn else "", terminal.cwd))
    status = "waiting" if terminal.open_requests else "busy" if terminal.is_working else "idle"
    return _Found(agent_id, chat._replace(status=status, updated_at=max(chat.updated_at or 0, terminal.active_at)))


def _line(work: Work, found: _Found) -> str:
    core, chat, contact = work.core, found.chat, work.lane.contact
    own = core.store.conversations.of_session(contact, chat.id)
    holder = own if own and own.holds_name else core.store.conversations.chat_holding(contact, chat.id)
    name = names.name_of(core, holder) if holder else core.settings().alias(found.agent_id)
    state = about_desk.STATES.get(chat.status, "")
    if holder and chat.status != "waiting" and (head := core.store.jobs.head(holder.lane)):
        state = about_desk.HELD if head.status is Status.HELD else about_desk.WORKING
    return about_desk.entry(
        name, PurePath(chat.cwd).name, chat.title, chat.updated_at and core.now() - chat.updated_at, state
    )
