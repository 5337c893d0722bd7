"""Reaches a conversation's directory, wherever that is."""

from functools import partial

from exf_weixin.computers import places
from exf_weixin.computers.threads import call
from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.core.context import Context, Core
from exf_weixin.model import Conversation
from exf_weixin.model.snapshots import KEEPING, REDOING, UNDOING

__all__ = ["at", "call", "is_being_rewritten", "is_unresolved", "of", "overlap", "reach"]


def of(context: Context, conversation: Conversation) -> Workspace:
    """Use it through `call`, and after `reach` if it `is_unresolved`."""
    return at(context, conversation.host, conversation.cwd or "")


def at(context: Context, host: str, directory: str) -> Workspace:
    return places.workspace_at(context.home.root, host, directory)


def is_unresolved(conversation: Conversation) -> bool:
    """Its directory is given from the user's home on a host, which only that host knows."""
    return bool(conversation.host and conversation.cwd and not conversation.cwd.startswith("/"))


async def reach(core: Core, conversation: Conversation) -> None:
    """Connects to its host, if it has one, and stores its directory in full. Raises HostError."""
    if conversation.host and conversation.cwd:
        directory = await call(places.absolute, core.home.root, conversation.host, conversation.cwd)
        if is_unresolved(conversation):
            await core.commit(lambda tx: tx.store.conversations.update(conversation.id, cwd=directory))


def overlap(context: Context, one: Conversation, other: Conversation) -> bool:
    """Whether their directories are the same, or one holds the other. The home directory is no project of its own."""
    if not (one.cwd and other.cwd) or one.host != other.host:
        return False
    real = partial(places.known_path, context.home.root, one.host)
    home = real(str(places.known_home(context.home.root, one.host)))
    paths = (real(each.cwd or "") for each in (one, other))
    outer, inner = sorted(paths, key=lambda path: len(path.parts))
    return outer == inner or (outer in inner.parents and outer != home)


def is_being_rewritten(context: Context, conversation: Conversation) -> bool:
    """An /undo, /redo or /keep has yet to finish in its directory, perhaps since before a crash."""
    store = context.store
    ids = store.slow_commands.conversations_of(UNDOING, REDOING)
    trials = (
        store.trials.get(store.conversations.get(id).lane) for id in store.slow_commands.conversations_of(KEEPING)
    )
    ids += (trial.source_id for trial in trials if trial)
    return any(overlap(context, conversation, store.conversations.get(id)) for id in ids)
