"""Continuing sessions from the computer."""

import asyncio
import os
from pathlib import PurePath
from typing import NamedTuple

from exf_weixin.agents.base import HasStoredChats
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import name_before_number, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import Start, command
from exf_weixin.engine.conversations import finding, names, opening
from exf_weixin.engine.terminals import storing
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Chat, Lane
from exf_weixin.phrases import about_desk, about_jobs

_LISTED = 15
_PATIENCE_SECONDS = 30


class _Found(NamedTuple):
    agent_id: str  # that can continue it; empty for one that only its terminal knows of
    chat: Chat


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
        agent_id, *chat = lists.pick(message, "sessions", position)
        _continue(message, services, agent_id, Chat(*chat))
    elif plain(rest):
        raise message.unknown(argument)
    else:
        spec = message.addressee(named).spec if named else None
        services.slow_commands.add(message, None, _list, spec.id if spec and spec.id in message.agents else "")


def _continue(message: Message, services: Services, agent_id: str, chat: Chat) -> None:
    if not os.path.isdir(chat.cwd):  # noqa: PTH112 - never raises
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
    if _is_same_folder(agent.conversation.cwd or "", chat.cwd):
        return opening.pin(message.tx, agent.conversation, chat).lane
    return opening.session(message.tx, agent.lane, chat).lane


def _is_same_folder(one: str, other: str) -> bool:
    return os.path.normcase(os.path.realpath(one)) == os.path.normcase(os.path.realpath(other))


@slow_work("continued")
async def _show_continued(work: Work) -> Conclusion:
    (session_id, title), cwd = work.arguments, work.conversation.cwd or ""
    at_desk = work.desk.holding(work.conversation)
    said, reopening = storing.last_answer(work.core, work.lane) if at_desk else "", ""
    if not said:
        try:
            async with work.session() as session:
                if isinstance(session, HasStoredChats):
                    reopening = "" if at_desk else session.reopening_command(session_id)
                    said = await session.last_answer(Chat(session_id, title, cwd))
        except AgentError as error:
            said = "" if at_desk else about_jobs.why(error.cause)
    text = about_desk.continued(work.name, title, cwd, said)
    return work.saying(f"{text}\n{about_desk.reopening(work.name, reopening)}" if reopening else text)


@slow_work("sessions")
async def _list(work: Work) -> Conclusion:
    contact, (only,) = work.lane.contact, work.arguments
    programs: dict[str, list[AgentSpec]] = {}
    # Of those that list a session, the last gets it: one on the user's own login, rather than on a provider's key.
    for spec in sorted(work.core.settings().agents_for(contact).values(), key=lambda spec: not spec.key_name):
        if isinstance(spec, ProgramSpec) and only in ("", spec.id):
            programs.setdefault(repr(spec.program_entry), []).append(spec)
    notes: list[str] = []
    listings = await asyncio.gather(*(_sessions_of(work, specs, notes) for specs in programs.values()))
    found = {each.chat.id: each for listing in listings for each in listing}
    for terminal in work.desk.open_sessions():
        if terminal.session_id in found or not only:
            found[terminal.session_id] = _at_the_desk(work, terminal, found.get(terminal.session_id))
    latest = sorted(found.values(), key=lambda each: -(each.chat.updated_at or 0))[:_LISTED]
    text = about_desk.listing([_line(work, each) for each in latest], notes)
    entries = [(agent_id, chat.id, chat.title, chat.cwd) for agent_id, chat in latest]
    return lambda tx: lists.show(tx, contact, "sessions", text, entries)


async def _sessions_of(work: Work, specs: list[AgentSpec], notes: list[str]) -> list[_Found]:
    """`specs` run the same program, so one is asked. A session goes to the agent that works in its directory."""
    core, contact = work.core, work.lane.contact
    current = finding.current(core, core.store.contacts.get(contact))
    lanes = {spec.id: Lane(contact, spec.id) for spec in specs}
    asked = max(specs, key=lambda spec: (lanes[spec.id] == current, bool(work.sessions.of(lanes[spec.id]))))
    conversation = await core.commit(lambda tx: opening.chat(tx, contact, asked))
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS), work.sessions.use(conversation, asked) as session:
            if not isinstance(session, HasStoredChats):
                return []
            chats = await session.chats(conversation)
            is_current = conversation.lane == current and conversation.session_id
            if is_current and (reopening := session.reopening_command(conversation.session_id or "")):
                notes.append(about_desk.reopening(asked.alias, reopening))
    except (AgentError, TimeoutError) as error:
        cause = error.cause if isinstance(error, AgentError) else Cause.START_FAILED
        notes.append(about_jobs.warning(asked.alias, about_jobs.why(cause)))
        return []
    return [_Found(next((spec for spec in specs if spec.cwd == chat.cwd), asked).id, chat) for chat in chats]


def _at_the_desk(work: Work, terminal: TerminalSession, listed: _Found | None) -> _Found:
    turn = work.core.store.turns.latest(terminal.conversation.lane)
    agent_id, chat = listed or ("", Chat(terminal.session_id, turn.task if turn else "", terminal.cwd))
    status = "waiting" if terminal.open_requests else "busy" if terminal.is_working else "idle"
    return _Found(agent_id, chat._replace(status=status, updated_at=max(chat.updated_at or 0, terminal.active_at)))


def _line(work: Work, found: _Found) -> str:
    core, chat, contact = work.core, found.chat, work.lane.contact
    own = core.store.conversations.of_session(contact, chat.id)
    holder = own if own and own.holds_name else core.store.conversations.chat_holding(contact, chat.id)
    name = names.name_of(core, holder) if holder else core.settings().alias(found.agent_id)
    is_working = holder and chat.status != "waiting" and core.store.jobs.head(holder.lane)
    state = about_desk.WORKING if is_working else about_desk.STATES.get(chat.status, "")
    return about_desk.entry(
        name, PurePath(chat.cwd).name, chat.title, chat.updated_at and core.now() - chat.updated_at, state
    )
