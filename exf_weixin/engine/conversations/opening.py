"""Which conversation a lane's next message belongs to."""

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Chat, Conversation, Lane
from exf_weixin.store import Store


def current(store: Store, contact: str, spec: AgentSpec) -> Conversation:
    """When the config has given the agent another kind or directory, that opens a new one with the same history."""
    lane, origin = Lane(contact, spec.id), _origin(spec)
    last = store.conversations.current(lane)
    if last and last.origin == origin:
        return last
    return store.conversations.open(
        lane, Conversation(history_id=last.history_id if last else 0, origin=origin, cwd=spec.cwd)
    )


def start_afresh(store: Store, contact: str, spec: AgentSpec) -> None:
    like = current(store, contact, spec)._replace(history_id=0, session_id=None, pinned=False)
    store.conversations.open(Lane(contact, spec.id), like)


def move(store: Store, contact: str, spec: AgentSpec, cwd: str) -> None:
    """A session cannot change its directory, so a new one starts from the history."""
    if (like := current(store, contact, spec)).cwd != cwd:
        store.conversations.open(Lane(contact, spec.id), like._replace(cwd=cwd, session_id=None, pinned=False))


def pin(store: Store, contact: str, spec: AgentSpec, chat: Chat) -> None:
    """Without the options chosen so far: the chat has its own, and Codex would keep ours in their place."""
    like = current(store, contact, spec)
    chosen = Conversation(origin=like.origin, cwd=chat.cwd or like.cwd, session_id=chat.id, pinned=True)
    store.conversations.open(Lane(contact, spec.id), chosen)


def apart(store: Store, lane: Lane, spec: AgentSpec) -> Conversation:
    """For one job in a lane with a track. It has no history, and none of the options chosen for the chat."""
    return store.conversations.open(lane, Conversation(origin=_origin(spec), cwd=spec.cwd))


def _origin(spec: AgentSpec) -> str:
    return f"{spec.kind}:{spec.cwd or ''}"
