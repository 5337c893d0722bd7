"""Commands about whom one talks to, and how."""

from exf_weixin import phrases
from exf_weixin.engine import conversations
from exf_weixin.engine.commands.parts import Parts, misuse
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.model import MAX_TEXT_BYTES
from exf_weixin.routing.commands import plain
from exf_weixin.routing.mentions import Address


def show_help(speaker: Speaker, argument: str, parts: Parts) -> None:
    speaker.say(phrases.help_text(next(iter(speaker.aliases), None), owner=speaker.is_owner))


def list_agents(speaker: Speaker, argument: str, parts: Parts) -> None:
    speaker.say(phrases.agent_list(speaker.aliases, speaker.current.alias if speaker.current else None))


def use(speaker: Speaker, argument: str, parts: Parts) -> None:
    if not argument:
        raise misuse("use")
    (agent_id, *others), rest = _named(speaker, argument)
    if others or plain(rest):
        raise speaker.unknown(argument)
    speaker.switch_to(spec := speaker.agent(agent_id))
    speaker.say(phrases.switched(spec.alias))


def new(speaker: Speaker, argument: str, parts: Parts) -> None:
    spec, rest = speaker.agent_and_rest(argument)
    if plain(rest):
        raise speaker.unknown(argument)
    conversations.start_afresh(speaker.store, speaker.id, spec)
    speaker.store.after_commit(parts.sessions.drop_outdated)
    speaker.say(phrases.cleared(spec.alias))


def more(speaker: Speaker, argument: str, parts: Parts) -> None:
    # Any message reopens the budget; this one only has no other effect. It may be what fetches a notice.
    speaker.store.contacts.update(speaker.id, offer=speaker.contact.offer, lapsed=speaker.contact.lapsed)
    if not speaker.store.outbox.count_waiting(speaker.id):
        speaker.say(phrases.NOTHING_MORE)


def pass_on(speaker: Speaker, argument: str, parts: Parts) -> None:
    if not argument:
        raise misuse("pass")
    agent_ids, text = _named(speaker, argument)
    specs, store = speaker.turn_to(agent_ids), speaker.store
    speaker.require_quote()
    if not (context := speaker.quoted.context):
        # The terminal's outbox lasts for one command only, but its history stays.
        latest = store.outbox.latest_answer(speaker.id) or store.conversations.latest_answer(speaker.id)
        if not latest:
            raise Refused("nothing_to_pass", phrases.NOTHING_TO_PASS)
        context = phrases.quoted(speaker.settings.alias(latest[0]), latest[1])
    speaker.submit(specs, text, context)


def begin(speaker: Speaker, argument: str, parts: Parts) -> None:
    size = speaker.store.drafts.size(speaker.id)
    if size is None:
        speaker.store.drafts.add(speaker.id)
    if argument:
        collect(speaker, argument)
    else:
        speaker.say(phrases.collected(size) if size else phrases.BEGUN)


def collect(speaker: Speaker, text: str) -> None:
    drafts = speaker.store.drafts
    if drafts.bytes(speaker.id) + len(text.encode()) > MAX_TEXT_BYTES:
        raise Refused("too_large", phrases.TEXT_TOO_LONG)
    if not drafts.size(speaker.id):
        # The first part says whom the whole is for. An unknown name is refused now, while it is easy to mend.
        speaker.turn_to(speaker.address(text, spoken=speaker.message.spoken).agent_ids)
    drafts.add(speaker.id, text, speaker.quoted.context)
    speaker.say(phrases.collected(drafts.size(speaker.id) or 0))
    if speaker.quoted.missing:
        speaker.say(phrases.QUOTE_LEFT_OUT)


def done(speaker: Speaker, argument: str, parts: Parts) -> None:
    if speaker.store.drafts.size(speaker.id) is None:
        raise Refused("not_collecting", phrases.NOT_BEGUN)
    collected = speaker.store.drafts.take(speaker.id)
    if not collected:
        speaker.say(phrases.EMPTY_DRAFT)
        return
    texts, quotes = zip(*collected, strict=True)
    speaker.route("\n\n".join(filter(None, (*texts, argument))), "\n".join(filter(None, quotes)))


def _named(speaker: Speaker, argument: str) -> Address:
    """The agents at the start of `argument`, with or without an @."""
    return speaker.address("@" + argument.lstrip("@＠"))
