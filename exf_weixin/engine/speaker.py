"""One message as the engine sees it: who wrote it, what they may reach, and how to answer or queue it."""

from collections.abc import Callable, Sequence

from exf_weixin import phrases
from exf_weixin.config import AgentSpec
from exf_weixin.engine import conversations, lifecycle
from exf_weixin.engine.core import Core
from exf_weixin.engine.quotes import Quoted
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Incoming, Job, Lane, Offer, Reason, Reply, ReplyKind, Role
from exf_weixin.routing.mentions import Address, Unknown, address
from exf_weixin.text import excerpt


class Refused(Exception):
    """Undoes whatever the message has done so far. `phrase` tells the sender why."""

    def __init__(self, code: str, phrase: str) -> None:
        super().__init__(code)
        self.code, self.phrase = code, phrase


class Speaker:
    def __init__(self, core: Core, message: Incoming, wake: Callable[[Lane], None]) -> None:
        self.core, self.store, self.message, self._wake = core, core.store, message, wake
        self.id = message.contact
        self.settings = core.settings()
        self.contact = core.store.contacts.get(self.id)  # as before this message
        self.agents = self.settings.agents_for(self.id)
        self.names = self.settings.names()
        self.quoted = Quoted()
        self.addressed: str | None = None  # the agent mentioned before a command
        self.stale_texts: list[str] = []

    @property
    def is_owner(self) -> bool:
        return self.settings.role(self.id) is Role.OWNER

    @property
    def is_stale(self) -> bool:
        limit = self.settings.config.stale_after_minutes * 60
        return bool(limit) and self.core.now() - self.message.written_at > limit

    @property
    def aliases(self) -> list[str]:
        return [spec.alias for spec in self.agents.values()]

    @property
    def current(self) -> AgentSpec | None:
        return self.agents.get(self.contact.agent_id or "") or self.agents.get(self.settings.config.default_agent or "")

    def say(self, text: str, offer: Offer = Offer.NOTHING) -> None:
        self.core.post(Reply(self.id, ReplyKind.COMMAND, text))
        if offer:
            self.store.contacts.update(self.id, offer=offer)

    def require_owner(self) -> None:
        if not self.is_owner:
            raise Refused("owner_only", phrases.OWNER_ONLY)

    def require_quote(self) -> None:
        """For a message that means nothing certain without the one that it quotes."""
        if self.quoted.missing:
            raise Refused("quote_unresolved", phrases.QUOTE_NEEDED)

    def unknown(self, name: str) -> Refused:
        return Refused("unknown_agent", phrases.unknown_agent(excerpt(name), self.aliases))

    def agent(self, agent_id: str | None) -> AgentSpec:
        """The named agent, else the one whose bubble is quoted, else the current one."""
        if agent_id := agent_id or self.quoted.agent_id:
            if agent_id not in self.agents:
                raise self.unknown(self.settings.alias(agent_id))
            return self.agents[agent_id]
        if not (current := self.current):
            raise Refused("no_agent", phrases.choose_agent(self.aliases))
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
        self.store.contacts.update(self.id, agent_id=spec.id, bound_at=self.core.now())

    def wake(self, lane: Lane) -> None:
        self.store.after_commit(lambda: self._wake(lane))

    def recipients(self, mentioned: Sequence[str]) -> list[AgentSpec]:
        return [self.agent(id) for id in mentioned] or [self.agent(None)]

    def turn_to(self, mentioned: Sequence[str]) -> list[AgentSpec]:
        """The recipients. One that a mention or a quote chose becomes the current agent."""
        specs = self.recipients(mentioned)
        if mentioned or self.quoted.agent_id:
            self.switch_to(specs[0])
        return specs

    def route(self, text: str, quoted: str = "", *, spoken: bool = False) -> None:
        """Queue `text` for the agents that it mentions, or for the one that it goes to without a mention."""
        mentioned, words = self.address(text, spoken=spoken)
        specs = self.turn_to(mentioned)
        if not words:
            self.require_quote()
        if not words and not quoted:
            self.say(phrases.switched(specs[0].alias))
        elif self.quoted.missing and not mentioned and len(self.agents) > 1:
            # The quote alone would have said who this is for, and a guess could run it in the wrong place.
            self.submit(specs, words, "", Reason.QUOTE_UNRESOLVED)
            self.say(phrases.QUOTE_UNRESOLVED, Offer.RETRY)
        else:
            self.submit(specs, words, quoted)
            if self.quoted.missing:
                self.say(phrases.QUOTE_LEFT_OUT)

    def submit(self, specs: Sequence[AgentSpec], text: str, quoted: str, set_aside: Reason | None = None) -> None:
        files = self.store.attachments.claim(self.id)
        if self.is_stale and not set_aside:
            set_aside = Reason.STALE
            self.stale_texts.append(text)
        for job in self.new_jobs(specs, text, quoted, files):
            self.store.jobs.add(lifecycle.bury(job, set_aside, self.core.now()) if set_aside else job)
            if not set_aside:
                self.wake(job.lane)
                if self.store.jobs.is_held(job.lane):
                    self.say(phrases.behind_held(self.settings.alias(job.agent_id)), Offer.RETRY)

    def new_jobs(
        self, specs: Sequence[AgentSpec], text: str, quoted: str = "", files: tuple[int, ...] = ()
    ) -> list[Job]:
        """One for each agent, so that one failing never repeats another."""
        if self.store.jobs.count_live(self.id) + len(specs) > MAX_WAITING_PER_CONTACT:
            raise Refused("queue_full", phrases.QUEUE_FULL)
        jobs: list[Job] = []
        for spec in specs:
            key = f"{self.message.key}:{spec.id}" if jobs else self.message.key
            conversation = conversations.current(self.store, self.id, spec)
            jobs.append(Job(key, self.id, spec.id, text, self.core.now(), conversation.id, quoted, files))
        return jobs
