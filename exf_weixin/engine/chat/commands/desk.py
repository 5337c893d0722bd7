"""Continuing sessions from the computer, and being away from it."""

import asyncio
import os
from pathlib import PurePath

from exf_weixin.agents.base import HasStoredChats
from exf_weixin.agents.desk_spec import DeskSpec
from exf_weixin.agents.spec import AgentSpec, ProgramSpec
from exf_weixin.base.errors import AgentError, Cause
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import name_before_number, number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.terminals import relay
from exf_weixin.model import Chat, Lane
from exf_weixin.phrases import about_commands, about_desk, about_jobs

_LISTED = 15
_PATIENCE_SECONDS = 30


@command(
    "sessions",
    "[ALIAS | N]",
    words=("会话",),
    owner_only=True,
    daily=True,
    help="接着电脑上的会话聊",
    manual="List the latest sessions of every coding agent, those from a terminal too, or continue one",
)
def sessions(message: Message, argument: str, services: Services) -> None:
    agent_id, rest = name_before_number(message, argument)
    if (position := number(rest)) is not None:
        _continue(message, services, *lists.pick(message, "sessions", position))
    elif plain(rest):
        raise message.unknown(argument)
    else:
        services.slow_commands.add(message, None, _list, agent_id or "")


@command(
    "away",
    words=("我走了",),
    owner_only=True,
    daily=True,
    help="离开电脑，说「我走了」也行",
    manual="Forward everything from the desk at once",
)
def away(message: Message, argument: str, services: Services) -> None:
    if message.is_stale:
        raise Refused("stale", about_commands.stale_command("away"))
    relay.set_away(message.store, message.core.now())
    message.store.after_commit(services.desk.look)
    message.say(about_desk.AWAY + about_desk.NOT_INSTALLED * (not message.core.home.desk_receipt.exists()))


@command(
    "back", words=("我回来了",), owner_only=True, help="回到电脑前", manual="Forward only what has waited at the desk"
)
def back(message: Message, argument: str, services: Services) -> None:
    relay.set_away(message.store, None)
    message.store.after_commit(services.desk.look)
    message.say(about_desk.BACK)


def _continue(message: Message, services: Services, agent_id: str, session_id: str, title: str, cwd: str) -> None:
    spec, chat = message.agent(agent_id), Chat(session_id, title, cwd)
    if not os.path.isdir(chat.cwd):  # noqa: PTH112 - never raises
        raise Refused("no_directory", about_desk.directory_gone(chat.cwd))
    if opening.current(message.store, message.sender, spec).session_id != chat.id:
        opening.pin(message.store, message.sender, spec, chat)
    message.switch_to(spec)
    services.slow_commands.add(message, spec, _show_continued, chat.id, chat.title)


@slow_work("continued")
async def _show_continued(work: Work) -> Conclusion:
    (session_id, title), cwd, alias = work.arguments, work.conversation.cwd or "", work.spec.alias
    at_desk = work.desk.reachable().get(session_id)
    said, reopening = at_desk.last_answer if at_desk else "", ""
    if not (at_desk and (said or isinstance(work.spec, DeskSpec))):
        async with work.sessions.use(work.lane, work.spec, work.conversation_id) as session:
            if isinstance(session, HasStoredChats):
                try:
                    said = await session.last_answer(Chat(session_id, title, cwd))
                except AgentError as error:
                    said = about_jobs.why(error.cause)
                reopening = "" if at_desk else session.reopening_command(session_id)
    text = about_desk.continued(alias, title, cwd, said)
    return lambda: work.say(f"{text}\n{about_desk.reopening(alias, reopening)}" if reopening else text)


@slow_work("sessions")
async def _list(work: Work) -> Conclusion:
    contact, (only,), now = work.lane.contact, work.arguments, work.core.now()
    programs: dict[str, list[AgentSpec]] = {}
    for spec in work.core.settings().agents_for(contact).values():
        if isinstance(spec, ProgramSpec) and only in ("", spec.id):
            programs.setdefault(repr(spec.program_entry), []).append(spec)
    notes: list[str] = []
    listings = await asyncio.gather(*(_sessions_of(work, specs, notes) for specs in programs.values()))
    found = {chat.id: (spec, chat) for listing in listings for spec, chat in listing}
    for id, at_desk in work.desk.reachable().items():
        unlisted = at_desk.spec, Chat(id, at_desk.last_answer, at_desk.spec.cwd or "")
        if id in found or not only:
            spec, chat = found.get(id, unlisted)
            found[id] = (
                spec,
                chat._replace(status=at_desk.state, updated_at=max(chat.updated_at or 0, at_desk.active_at)),
            )
    latest = sorted(found.values(), key=lambda each: -(each[1].updated_at or 0))[:_LISTED]
    lines = [
        about_desk.entry(
            spec.program if isinstance(spec, DeskSpec) else spec.alias,
            PurePath(chat.cwd).name,
            chat.title,
            chat.updated_at and now - chat.updated_at,
            _state(work, spec, chat),
        )
        for spec, chat in latest
    ]
    entries = [(spec.id, *chat[:3]) for spec, chat in latest]
    return lambda: lists.show(work.core, contact, "sessions", about_desk.listing(lines, notes), entries)


async def _sessions_of(work: Work, specs: list[AgentSpec], notes: list[str]) -> list[tuple[AgentSpec, Chat]]:
    """`specs` run the same program, so one is asked. A session goes to the agent that works in its directory."""
    core, contact = work.core, work.lane.contact
    current = core.store.contacts.get(contact).agent_id or core.settings().config.default_agent
    asked = max(specs, key=lambda spec: (spec.id == current, bool(work.sessions.of(Lane(contact, spec.id)))))
    conversation = await core.commit(lambda: opening.current(core.store, contact, asked))
    try:
        async with (
            asyncio.timeout(_PATIENCE_SECONDS),
            work.sessions.use(Lane(contact, asked.id), asked, conversation.id) as session,
        ):
            if not isinstance(session, HasStoredChats):
                return []
            chats = await session.chats(conversation)
            if (
                asked.id == current
                and conversation.session_id
                and (reopening := session.reopening_command(conversation.session_id))
            ):
                notes.append(about_desk.reopening(asked.alias, reopening))
    except (AgentError, TimeoutError) as error:
        cause = error.cause if isinstance(error, AgentError) else Cause.START_FAILED
        notes.append(about_jobs.warning(asked.alias, about_jobs.why(cause)))
        return []
    holders = {
        held.session_id: spec for spec in specs if (held := core.store.conversations.current(Lane(contact, spec.id)))
    }
    return [
        (holders.get(chat.id) or next((spec for spec in specs if spec.cwd == chat.cwd), asked), chat) for chat in chats
    ]


def _state(work: Work, spec: AgentSpec, chat: Chat) -> str:
    lane = Lane(work.lane.contact, spec.id)
    held = work.core.store.conversations.current(lane)
    if held and held.session_id == chat.id and chat.status != "waiting" and work.core.store.jobs.head(lane):
        return about_desk.WORKING
    return about_desk.STATES.get(chat.status, "")
