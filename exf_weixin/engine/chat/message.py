"""One message as the engine sees it: who wrote it, what they may reach, and how to answer or queue it."""

from collections.abc import Sequence
from functools import cached_property

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.text import excerpt
from exf_weixin.engine.chat import attachments
from exf_weixin.engine.chat.mentions import Address, Unknown, address, named_in, names_in
from exf_weixin.engine.chat.quotes import Quoted
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Event, Incoming, Lane, Offer, Origin, Reason, Reply, ReplyKind, Role
from exf_weixin.phrases import about_agents, about_commands, about_files, about_jobs


class Message:
    def __init__(self, core: Core, incoming: Incoming) -> None:
        self.core, self.store, self.incoming = core, core.store, incoming
        self.sender = incoming.contact
        self.settings = core.settings()
        self.contact = core.store.contacts.get(self.sender)  # as before this message
        self.agents = self.settings.agents_for(self.sender)
        self.names = names_in(self.agents)
        self.quoted = Quoted()
        self.open_list = core.store.contacts.open_menu(self.sender)
        self.in_draft = core.store.drafts.size(self.sender) is not None  # as before this message
        self.mentioned: tuple[str, ...] = ()  # the agents mentioned before a command
        self.stale_texts: list[str] = []
        self.sent_to: list[str] = []  # the agents that it was queued for
        self.wants_agent_ready = False  # the next message would otherwise wait for a cold start
        self.event = Event.WROTE  # how the timeline records it

    @cached_property
    def opening(self) -> Address | Unknown:
        """The mentions that it starts with, and the words after them."""
        return address(self.incoming.text, self.names, spoken=self.incoming.spoken)

    @property
    def addressed(self) -> str | None:
        return next(iter(self.mentioned), None)

    @property
    def is_owner(self) -> bool:
        return self.settings.role(self.sender) is Role.OWNER

    @property
    def is_stale(self) -> bool:
        limit = self.settings.config.stale_after_minutes * 60
        return bool(limit) and self.core.now() - self.incoming.written_at > limit

    @property
    def aliases(self) -> list[str]:
        return [spec.alias for spec in self.agents.values()]

    @property
    def current(self) -> AgentSpec | None:
        chosen = self.settings.agent(self.sender, self.contact.agent_id or "")
        return chosen or self.agents.get(self.settings.config.default_agent or "")

    def say(self, text: str, offer: Offer = Offer.NOTHING, *, question: int | None = None) -> None:
        self.core.post(Reply(self.sender, ReplyKind.COMMAND, text, question=question))
        if offer:
            self.store.contacts.update(self.sender, offer=offer)

    def require_owner(self) -> None:
        if not self.is_owner:
            raise Refused("owner_only", about_commands.OWNER_ONLY)

    def require_quote(self) -> None:
        """For a message that means nothing certain without the one that it quotes."""
        if self.quoted.missing:
            raise Refused("quote_unresolved", about_files.QUOTE_NEEDED)

    def unknown(self, name: str) -> Refused:
        return Refused("unknown_agent", about_agents.unknown_agent(excerpt(name), self.aliases))

    def agent(self, agent_id: str | None) -> AgentSpec:
        """The named agent, else the one whose bubble is quoted, else the current one."""
        if agent_id := agent_id or self.quoted.agent_id:
            if spec := self.settings.agent(self.sender, agent_id):
                return spec
            raise self.unknown(self.settings.alias(agent_id))
        if not (current := self.current):
            raise Refused("no_agent", about_agents.choose_agent(self.aliases))
        return current

    def agent_and_rest(self, argument: str) -> tuple[AgentSpec, str]:
        """For a command that takes an optional alias before its own argument."""
        agent_id, rest = (self.addressed, argument) if self.addressed else self.names.leading(argument)
        if not agent_id:
            self.require_quote()
        return self.agent(agent_id), rest

    def address(self, text: str, *, spoken: bool = False) -> Address:
        found = address(text, self.names, spoken=spoken)
        if isinstance(found, Unknown):
            raise self.unknown(found.name)
        return found

    def switch_to(self, spec: AgentSpec) -> None:
        self.store.contacts.update(self.sender, agent_id=spec.id, bound_at=self.core.now())

    def say_switched(self, spec: AgentSpec) -> None:
        self.say(about_agents.switched(spec.alias, self.directory(spec)))
        self.wants_agent_ready = True

    def directory(self, spec: AgentSpec) -> str:
        """Where the agent's next turn runs. Guests are not told."""
        return (self.is_owner and opening.current(self.store, self.sender, spec).cwd) or ""

    def recipients(self, mentioned: Sequence[str]) -> list[AgentSpec]:
        return [self.agent(id) for id in mentioned] or [self.agent(None)]

    def turn_to(self, mentioned: Sequence[str]) -> list[AgentSpec]:
        """The recipients. One that a mention or a quote chose becomes the current agent."""
        specs = self.recipients(mentioned)
        if mentioned or self.quoted.agent_id:
            self.switch_to(specs[0])
        return specs

    def route(
        self, text: str, quoted: str = "", *, spoken: bool = False, later: bool = False, addressed: tuple[str, ...] = ()
    ) -> None:
        """Queue the person's own `text` for the agents that it mentions, or else for the current one."""
        mentioned, words = self.address(text, spoken=spoken)
        specs = self.turn_to(mentioned := mentioned or addressed)
        if not words:
            self.require_quote()
        if self.quoted.from_desk and [spec.id for spec in specs] == [self.quoted.agent_id]:
            quoted = ""
        if not words and not quoted:
            self.say_switched(specs[0])
        elif self.quoted.missing and not mentioned and len(self.agents) > 1:
            # The quote alone would have said who this is for, and a guess could run it in the wrong place.
            self.submit(specs, words, "", Reason.QUOTE_UNRESOLVED, own_words=text, later=later)
            self.say(about_files.QUOTE_UNRESOLVED, Offer.RETRY)
        else:
            self.submit(specs, words, quoted, own_words=text, later=later)
            if self.quoted.missing:
                self.say(about_files.QUOTE_LEFT_OUT)

    def submit(
        self,
        specs: Sequence[AgentSpec],
        text: str,
        quoted: str,
        set_aside: Reason | None = None,
        *,
        own_words: str = "",
        later: bool = False,
    ) -> None:
        """One job for each agent, so that one failing never repeats another.

        `own_words` are what the person typed or spoke, where that is more than this message, as for a draft.
        """
        incoming = self.incoming
        files = () if set_aside is Reason.SET_ASIDE else attachments.take(self.core, self.sender)
        named = named_in(own_words or incoming.text, self.names, spoken=incoming.spoken)
        if self.is_stale and not set_aside:
            set_aside = Reason.STALE
            self.stale_texts.append(text)
        for position, spec in enumerate(specs):
            lane = Lane(self.sender, spec.id)
            try:
                entrance.submit(
                    self.core,
                    f"{incoming.key}:{spec.id}" if position else incoming.key,
                    lane,
                    text,
                    Origin.MESSAGE,
                    quoted=quoted,
                    attachments=files,
                    named=named,
                    later=later,
                    written_at=incoming.written_at,
                    set_aside=set_aside,
                )
            except entrance.QueueFull:
                raise Refused("queue_full", about_commands.QUEUE_FULL) from None
            self.sent_to += [spec.id] * (not set_aside)
            if not set_aside and self.store.jobs.is_held(lane):
                self.say(about_jobs.behind_held(spec.alias), Offer.RETRY)
