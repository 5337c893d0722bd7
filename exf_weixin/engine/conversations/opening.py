"""Opening conversations."""

import uuid

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.engine.conversations import names
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.model import Chat, Conversation, ConversationKind, Lane, Schedule


def chat(tx: Tx, contact: str, spec: AgentSpec) -> Conversation:
    """When the config has given the agent another kind or directory, that opens a new one with the same history."""
    lane, origin = Lane(contact, spec.id), _origin(spec)
    last = tx.store.conversations.current(lane)
    if last and last.origin == origin:
        return last
    return tx.store.conversations.open(
        Conversation(history_id=last.history_id if last else 0, origin=origin, cwd=spec.cwd, lane=lane, host=spec.host)
    )


def at(tx: Tx, lane: Lane) -> Conversation | None:
    """Where the lane's next message would run. None if there is nothing there that its contact may reach."""
    settings = tx.settings()
    if not lane.track:
        spec = settings.agent(lane.contact, lane.agent_id)
        return chat(tx, lane.contact, spec) if spec else None
    found = tx.store.conversations.current(lane)
    return found if found and settings.agent_of(found) else None


def outline_at(context: Context, lane: Lane) -> Conversation:
    """As `at` would find it, without opening anything."""
    last = context.store.conversations.current(lane)
    spec = None if lane.track else context.settings().agent(lane.contact, lane.agent_id)
    if last and (not spec or last.origin == _origin(spec)):
        return last
    return Conversation(cwd=spec.cwd if spec else None, lane=lane, host=spec.host if spec else "")


def start_afresh(tx: Tx, old: Conversation) -> Conversation:
    """A session stays in its lane for quotes to reach, so its name passes to a new lane."""
    like = old._replace(history_id=0, session_id=None, pinned=False)
    if old.kind is ConversationKind.CHAT:
        return tx.store.conversations.open(like)
    if old.kind is ConversationKind.TRIAL:  # its copy belongs to its lane
        return names.claim(tx, tx.store.conversations.open(like))
    names.release(tx, old)
    return names.claim(tx, tx.store.conversations.open(like._replace(lane=_new_lane(old.lane))))


def move(tx: Tx, old: Conversation, cwd: str) -> None:
    """For a chat. A session cannot change its directory, so a new one starts from the history."""
    if old.cwd != cwd:
        tx.store.conversations.open(old._replace(cwd=cwd, session_id=None, pinned=False))


def pin(tx: Tx, old: Conversation, stored: Chat) -> Conversation:
    """For a chat. Without the options chosen so far: the session has its own, and Codex would replace them."""
    chosen = Conversation(origin=old.origin, cwd=stored.cwd or old.cwd, session_id=stored.id, pinned=True)
    return tx.store.conversations.open(chosen._replace(lane=old.lane, host=old.host))


def session(tx: Tx, agent: Lane, stored: Chat, program: str = "") -> Conversation:
    """The conversation that is this session. It holds no name until it is claimed."""
    conversations = tx.store.conversations
    known = conversations.of_session(agent.contact, stored.id)
    if known and (known := conversations.current(known.lane)):
        if not tx.settings().agent_of(known):  # the agent through which it was picked has gone
            conversations.update(known.id, program=program)
        if tx.settings().agent_of(known := conversations.get(known.id)):
            return known
        conversations.update(known.id, session_id="", holds_name=False)
    like = Conversation(cwd=stored.cwd, session_id=stored.id, pinned=True, lane=_new_lane(agent), used_at=tx.now())
    spec = None if program else tx.settings().agent(agent.contact, agent.agent_id)
    like = like._replace(host=spec.host if spec else "")
    return conversations.open(like._replace(kind=ConversationKind.SESSION, program=program))


def run_of(tx: Tx, schedule: Schedule) -> Conversation | None:
    """With no history, and in a lane of its own, so that a quote reaches the very run. None if its agent has gone."""
    like = outline_of_run(schedule)
    if not (spec := tx.settings().agent_of(like)):
        return None
    like = like._replace(host=schedule.host if schedule.cwd else spec.host)
    return tx.store.conversations.open(like._replace(origin=_origin(spec), cwd=like.cwd or spec.cwd))


def outline_of_run(schedule: Schedule) -> Conversation:
    lane = _new_lane(Lane(schedule.contact, schedule.agent_id))
    like = Conversation(cwd=schedule.cwd, options=schedule.options, lane=lane, program=schedule.program)
    return like._replace(kind=ConversationKind.SCHEDULE, schedule_id=schedule.id)


def task_for(tx: Tx, contact: str, teammate: AgentSpec, beside: Conversation | None = None) -> Conversation:
    """With no history, and none of the options chosen for the chat. In the directory of `beside`, if it can be."""
    directory = beside.cwd if beside and can_work_beside(teammate, beside) else teammate.cwd
    like = Conversation(origin=_origin(teammate), cwd=directory, lane=_new_lane(Lane(contact, teammate.id)))
    return tx.store.conversations.open(like._replace(kind=ConversationKind.TASK, host=teammate.host))


def can_work_beside(teammate: AgentSpec, other: Conversation) -> bool:
    return bool(other.cwd) and teammate.local and teammate.host == other.host


def trial(tx: Tx, source: Conversation, name: str) -> Conversation:
    """With the source's options and none of its history. Until its copy is made, its directory leads nowhere."""
    lane = _new_lane(source.lane)
    like = source._replace(history_id=0, session_id=None, pinned=False, schedule_id=None, lane=lane, name=name)
    like = like._replace(kind=ConversationKind.TRIAL, cwd=f"{source.cwd}.trial-{lane.track}")
    return names.claim(tx, tx.store.conversations.open(like))


def _new_lane(beside: Lane) -> Lane:
    return beside._replace(track=uuid.uuid4().hex[:12])


def _origin(spec: AgentSpec) -> str:
    return f"{spec.kind}{spec.host and '@'}{spec.host}:{spec.cwd or ''}"
