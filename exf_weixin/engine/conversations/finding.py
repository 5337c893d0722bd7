"""Which conversation a name, or no name, stands for."""

from exf_weixin.engine.conversations.mentions import Names, names_of
from exf_weixin.engine.core.context import Context
from exf_weixin.model import Contact, ConversationKind, Lane, NameEntry

_CLOSED_NAMES_KNOWN = 50


def reachable(context: Context, contact: str) -> list[NameEntry]:
    """Those beside the chats that can be reached by name."""
    settings, named = context.settings(), context.store.conversations.named(contact)
    agents, is_owner = settings.agents_for(contact), contact == settings.owner
    return [each for each in named if (is_owner if each.program else each.lane.agent_id in agents)]


def closed(context: Context, contact: str) -> list[NameEntry]:
    """The sessions that had a name lately, newest first, and then the trials."""
    conversations = context.store.conversations
    sessions = conversations.formerly_named(contact, _CLOSED_NAMES_KNOWN)
    return [*sessions, *conversations.removed_trials(contact, _CLOSED_NAMES_KNOWN)]


def names_for(context: Context, contact: str, *, closed_too: bool = False) -> Names[Lane]:
    """An agent that is closed to the contact is like one that does not exist. An alias wins over any other name."""
    specs = context.settings().agents_for(contact).values()
    own = (*(reversed(closed(context, contact)) if closed_too else ()), *reachable(context, contact))
    return names_of(
        (
            *((each.name, each.lane) for each in own),
            *((spec.id, Lane(contact, spec.id)) for spec in specs),
            *((name, Lane(contact, spec.id)) for spec in specs for name in spec.names),
        )
    )


def can_reach(context: Context, lane: Lane) -> bool:
    if not lane.track:
        return context.settings().agent(lane.contact, lane.agent_id) is not None
    conversation = context.store.conversations.current(lane)
    return bool(conversation and context.settings().agent_of(conversation))


def current(context: Context, contact: Contact) -> Lane | None:
    """Where a message that names nobody goes."""
    default = context.settings().config.default_agent
    choices = (contact.lane, Lane(contact.id, default) if default else None)
    return next((lane for lane in choices if lane and can_reach(context, lane)), None)


def host_of(context: Context, lane: Lane) -> Lane:
    """One session can be in two conversations. Its turns happen in its terminal while that is open, else in a chat."""
    conversations = context.store.conversations
    conversation = conversations.current(lane)
    if not conversation or not conversation.session_id or conversation.in_terminal:
        return lane
    if conversation.kind is ConversationKind.SESSION:
        chat = conversations.chat_holding(lane.contact, conversation.session_id)
        return chat.lane if chat and can_reach(context, chat.lane) and not context.store.jobs.head(lane) else lane
    own = conversations.of_session(lane.contact, conversation.session_id)
    return own.lane if own and own.in_terminal and not context.store.jobs.head(lane) else lane
