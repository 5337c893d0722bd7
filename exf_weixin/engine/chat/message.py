"""One message as the engine sees it: who wrote it, which conversations it means, and how to answer it."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from exf_weixin.base.text import excerpt, fold
from exf_weixin.engine.chat import addressees, stop_words
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.quotes import Quoted
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations import finding, names
from exf_weixin.engine.conversations.mentions import Address, Names, Unknown, address, starts_with_at
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.turns import foreign_text
from exf_weixin.model import ConversationKind, Event, Incoming, Lane, Moment, Offer, Reply, ReplyKind, Role
from exf_weixin.phrases import about_agents, about_commands, about_conversations, about_files, about_trials

_READING_SECONDS = 3
_START_CHARS = 200
_AROUND_A_NAME = re.compile(r"^[^\w/／]+")  # such as the brackets and the comma in 【blog】，
ANSWERS = (ReplyKind.ANSWER, ReplyKind.DESK)
_TURNS_IN_A_TALK = (*ANSWERS, ReplyKind.REQUEST, ReplyKind.NOTICE, ReplyKind.COMMAND, ReplyKind.BOARD)


class Message:
    def __init__(self, tx: Tx, incoming: Incoming) -> None:
        self.tx, self.store, self.incoming = tx, tx.store, incoming
        self.sender = incoming.contact
        self.settings = tx.settings()
        self.contact = tx.store.contacts.get(self.sender)  # as before this message
        self.agents = self.settings.agents_for(self.sender)
        self.quoted = Quoted()
        self.takes_over_foreign_text = False  # in the quotes of a draft, or of words that were kept
        self.last_list = shown = tx.store.contacts.open_menu(self.sender)
        is_superseded = shown and tx.store.timeline.is_superseded(self.sender, shown.reply_id)
        self.open_list = None if is_superseded else shown  # a bare number picks from it
        self.in_draft = tx.store.drafts.size(self.sender) is not None  # as before this message
        self.mentioned: tuple[Lane, ...] = ()  # before a command
        self.word = ""  # of a command that was given by one of its own words
        self.stale_texts: list[str] = []
        self.sent_to: list[Addressee] = []
        self.writes_into: list[Lane] = []  # where its words are for the running turn, if there is one
        self.withdrawn_from: set[Lane] = set()  # whose yes for the turn it has ended
        self.wants_agent_ready = False  # the next message would otherwise wait for a cold start
        self.event = Event.WROTE  # how the timeline records it

    @cached_property
    def names(self) -> Names[Lane]:
        names.yield_to_agents(self.tx, self.sender)
        return finding.names_for(self.tx, self.sender)

    @cached_property
    def _has_closed_sessions(self) -> bool:
        return self.is_owner and bool(finding.closed(self.tx, self.sender))

    @cached_property
    def _names_with_the_closed(self) -> Names[Lane]:
        return finding.names_for(self.tx, self.sender, closed_too=True)

    @cached_property
    def opening(self) -> Address[Lane] | Unknown:
        """The mentions that it starts with, and the words after them."""
        return self.stop_by_bare_name or self.read_mentions(self.incoming.text, spoken=self.incoming.spoken)

    @cached_property
    def stop_by_bare_name(self) -> Address[Lane] | None:
        """Not in a draft or under a quote of somebody else, where api停止 is more likely about a service."""
        quoted = self.quoted.lane
        found = stop_words.after_a_bare_name(self.incoming.text, self.names, quoted or self.current)
        if not found or self.in_draft or self.quoted.missing:
            return None
        return found if not quoted or quoted in found.mentioned or quoted.chat in found.mentioned else None

    @cached_property
    def timeline(self) -> list[Moment]:
        """The chat before this message."""
        return self.store.timeline.recent(self.sender)

    @cached_property
    def bubble_above(self) -> Moment | None:
        """The one that a bare 重试, 跳过 or 继续 would be a reply to."""
        written_at = self.incoming.written_at
        for each in reversed(self.timeline):
            is_only_ours = each.kind is ReplyKind.COMMAND and not (each.lane or each.question)
            if is_only_ours and (not self.contact.offer or each.at > written_at - _READING_SECONDS):
                continue  # it offered no such word, or was not read yet: so a word sent twice means the same twice
            if each.kind in _TURNS_IN_A_TALK and each.may_have_shown_by(written_at):
                return each
        return None

    @property
    def may_answer(self) -> Lane | None:
        """The conversation whose answer stands right above a command's bare word. It may have asked 要继续吗？"""
        above = self.bubble_above if self.word and not self.singled_out else None
        return above.lane if above and above.kind in ANSWERS else None

    @cached_property
    def current(self) -> Lane | None:
        """As before this message."""
        return finding.current(self.tx, self.contact)

    @property
    def addressed(self) -> Lane | None:
        return next(iter(self.mentioned), None)

    def for_each(self, lanes: tuple[Lane, ...], run: Callable[[], None]) -> None:
        """Runs a command as if each were mentioned alone. A refusal for one takes nothing back from the others."""
        alone: list[tuple[Lane, ...]] = [(lane,) for lane in lanes] or [()]
        refusals = []
        for mentioned in alone:
            self.mentioned = mentioned
            try:
                with self.store.savepoint():
                    run()
            except Refused as refusal:
                refusals.append(refusal)
        if len(refusals) == len(alone):
            refusals[0].phrase = "\n".join(dict.fromkeys(each.phrase for each in refusals))
            raise refusals[0]
        for each in refusals:
            self.say(each.phrase, each.offer, about=each.about)

    @property
    def singled_out(self) -> tuple[Lane, ...]:
        """The conversations that a command mentions, or else the one whose bubble it quotes."""
        return self.mentioned or tuple(filter(None, [self.quoted.lane]))

    @property
    def meant(self) -> tuple[Lane, ...]:
        """Those that are singled out, or else the current one."""
        return self.singled_out or tuple(filter(None, [self.current]))

    @property
    def is_owner(self) -> bool:
        return self.settings.role(self.sender) is Role.OWNER

    @property
    def is_stale(self) -> bool:
        limit = self.settings.config.stale_after_minutes * 60
        return bool(limit) and self.tx.now() - self.incoming.written_at > limit

    @property
    def aliases(self) -> list[str]:
        return [spec.alias for spec in self.agents.values()]

    def say(
        self, text: str, offer: Offer = Offer.NOTHING, *, about: Lane | None = None, question: int | None = None
    ) -> None:
        """A quote of a reply that is `about` a conversation leads there."""
        reply = Reply.of(about or Lane(self.sender, ""), ReplyKind.COMMAND, text)
        self.tx.post(reply._replace(question=question))
        if offer:
            self.store.contacts.update(self.sender, offer=offer)

    def say_after_notices(self, text: str, *, about: Lane | None = None) -> None:
        """For what settles a failure. Its notice may still wait, and would ask for a word that has just been said."""
        kind = ReplyKind.NOTICE if self.has_unread_notice else ReplyKind.COMMAND
        self.tx.post(Reply.of(about or Lane(self.sender, ""), kind, text))

    @property
    def has_unread_notice(self) -> bool:
        return self.has_unread(ReplyKind.NOTICE)

    def has_unread(self, *kinds: ReplyKind) -> bool:
        other_kinds = [kind for kind in ReplyKind if kind not in kinds]
        return bool(self.store.outbox.count_waiting_except(self.sender, other_kinds))

    def require_owner(self) -> None:
        if not self.is_owner:
            raise Refused("owner_only", about_commands.OWNER_ONLY)

    def require_fresh(self, command: str) -> None:
        if self.is_stale:
            raise Refused("stale", about_commands.stale_command(command))

    @property
    def quotes_foreign_text(self) -> bool:
        turn_id = self.quoted.turn_id
        return self.takes_over_foreign_text or bool(turn_id and foreign_text.was_held(self.tx, turn_id))

    def require_quote(self) -> None:
        """For a message that means nothing certain without the one that it quotes."""
        if self.quoted.missing:
            raise Refused("quote_unresolved", about_files.QUOTE_NEEDED)

    # Names.

    def name_at(self, lane: Lane) -> str:
        return names.name_at(self.tx, lane)

    def host_of(self, lane: Lane) -> Lane:
        return finding.host_of(self.tx, lane)

    def read_mentions(self, text: str, *, spoken: bool = False) -> Address[Lane] | Unknown:
        """The name of a session that has closed is unknown as a whole, even if it begins with a name that is open."""
        found = address(text, self.names, spoken=spoken)
        if not (starts_with_at(text) and self._has_closed_sessions):
            return found
        wider = address(text, self._names_with_the_closed)
        if isinstance(wider, Address) and (closed := next(filter(self._is_closed, wider.mentioned), None)):
            return Unknown(self.name_at(closed), wider.text)
        return found

    def after_any_names(self, text: str) -> tuple[tuple[Lane, ...], str]:
        """As routing reads them, so that no form of address slips past a check of the words. One name needs no @."""
        found = self.read_mentions(text)
        if isinstance(found, Unknown):
            return (), found.text
        if found.mentioned:
            return found.mentioned, found.text
        bare = _AROUND_A_NAME.sub("", text)
        if not (named := self.names.match(bare)):
            return (), text
        return (named[0],), _AROUND_A_NAME.sub("", bare[named[1] :])

    def names_at_the_start(self, text: str) -> tuple[tuple[Lane, ...], str]:
        """With only the first words after them, so that a check of those costs no more in a long message."""
        return self.after_any_names(text[:_START_CHARS])

    def address(self, text: str, *, spoken: bool = False) -> Address[Lane]:
        if isinstance(found := self.read_mentions(text, spoken=spoken), Unknown):
            raise self.unknown(found.name)
        return found

    def closed_session(self, name: str) -> Lane | None:
        sessions = finding.closed(self.tx, self.sender) if self.is_owner else ()
        return next((each.lane for each in sessions if fold(each.name) == fold(name).strip("@ 。")), None)

    def unknown(self, name: str) -> Refused:
        if closed := self.closed_session(name):
            if self.is_removed_trial(closed):
                return Refused("closed", about_trials.is_gone(self.name_at(closed)))
            return Refused("closed", about_conversations.has_closed(self.name_at(closed)), about=closed)
        others = [each.name for each in finding.reachable(self.tx, self.sender)]
        return Refused("unknown_agent", about_agents.unknown_agent(excerpt(name), self.aliases, others))

    def is_removed_trial(self, lane: Lane) -> bool:
        conversation = self.store.conversations.current(lane)
        return bool(conversation and conversation.kind is ConversationKind.TRIAL and not conversation.cwd)

    def _is_closed(self, lane: Lane) -> bool:
        conversation = self.store.conversations.current(lane) if lane.track else None
        return bool(conversation and not conversation.holds_name)

    # Conversations.

    def addressee(self, lane: Lane | None = None, *, as_named: bool = False) -> Addressee:
        """The one at `lane`, else the one whose bubble is quoted, else the current one.

        Where its session lives in another conversation, that one is meant, unless it is wanted `as_named`.
        """
        if not (lane := lane or self.quoted.lane or self.current):
            raise Refused("no_agent", about_agents.choose_agent(self.aliases))
        if not (found := addressees.at(self.tx, lane)):
            raise self.unknown(self.name_at(lane))
        if as_named or (host := self.host_of(lane)) == lane:
            return found
        return addressees.at(self.tx, host) or found

    def leading(self, argument: str) -> tuple[Lane | None, str]:
        """The conversation that is named before the command or at the start of its argument, and the rest."""
        if self.addressed:
            return self.addressed, argument
        if isinstance(found := self.read_mentions(argument), Unknown) and self.closed_session(found.name):
            raise self.unknown(found.name)
        return self.names.leading(argument)

    def addressee_and_rest(self, argument: str, *, as_named: bool = False) -> tuple[Addressee, str]:
        """For a command that takes an optional name before its own argument."""
        lane, rest = self.leading(argument)
        if not lane:
            self.require_quote()
        return self.addressee(lane, as_named=as_named), rest

    def recipients(self, mentioned: Sequence[Lane]) -> list[Addressee]:
        found = [self.addressee(lane) for lane in mentioned] or [self.addressee()]
        return list({each.lane: each for each in found}.values())

    def turn_to(self, mentioned: Sequence[Lane]) -> list[Addressee]:
        """The recipients. One that a mention or a quote chose becomes the current conversation."""
        recipients = self.recipients(mentioned)
        if chosen := next(iter(mentioned), self.quoted.lane):
            self.switch_to(chosen)
        return recipients

    def switch_to(self, lane: Lane) -> None:
        self.store.contacts.update(self.sender, agent_id=lane.agent_id, track=lane.track, bound_at=self.tx.now())
        if lane.track and self.host_of(lane) == lane and (conversation := self.store.conversations.current(lane)):
            names.claim(self.tx, conversation)

    def say_switched(self, lane: Lane) -> None:
        chosen = self.addressee(lane)
        self.say(about_agents.switched(chosen.name, self.directory(chosen)), about=lane if lane.track else None)
        self.wants_agent_ready = True

    def directory(self, addressee: Addressee) -> str:
        """Where its next turn runs. Guests are not told."""
        return addressee.conversation.place if self.is_owner else ""
