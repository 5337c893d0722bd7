"""Takes in a batch of messages, inside the transaction that receives it."""

from collections import defaultdict
from collections.abc import Sequence

from exf_weixin.base.tasks import log_fault
from exf_weixin.base.text import too_long
from exf_weixin.engine.chat import dispatch, quotes
from exf_weixin.engine.chat.answers import landing
from exf_weixin.engine.chat.attachments import WAITING_SECONDS, Attachments
from exf_weixin.engine.chat.commands import drafts
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.core.context import Core
from exf_weixin.model import Incoming, Offer, Reply, ReplyKind
from exf_weixin.phrases import about_commands, about_files, about_jobs
from exf_weixin.store import is_storage_fault


class Intake:
    def __init__(self, core: Core, services: Services) -> None:
        self._core, self._services = core, services
        self.attachments = Attachments(core)

    def receive(self, messages: Sequence[Incoming]) -> list[str]:
        """`messages` are new, and from people who are heard. Returns the codes of any refusals."""
        store, refusals = self._core.store, []
        stale: dict[str, list[str]] = defaultdict(list)
        for incoming in messages:
            message = Message(self._core, incoming)
            if refusal := self._try(message):
                message.say(refusal.phrase)
                refusals.append(refusal.code)
            elif message.stale_texts:
                stale[incoming.contact] += message.stale_texts
            elif message.wants_agent_ready and message.is_owner:
                store.after_commit(self._services.sessions.get_ready)
            store.timeline.add(incoming.contact, incoming.written_at, message.event)
        for contact, texts in stale.items():
            self._core.post(Reply(contact, ReplyKind.NOTICE, about_jobs.stale(texts)))
            store.contacts.update(contact, offer=Offer.RETRY)
        return refusals

    def _try(self, message: Message) -> Refused | None:
        """One odd message never costs its batch."""
        store, incoming = self._core.store, message.incoming
        try:
            for kind in dict.fromkeys(incoming.unreadable):
                message.say(about_files.UNREADABLE[kind])
            self.attachments.add(incoming, incoming.media)
            if incoming.text.strip():
                if not message.in_draft:
                    store.attachments.forget_loose(message.sender, incoming.written_at - WAITING_SECONDS)
                store.contacts.update(message.sender, wrote_at=self._core.now(), offer=Offer.NOTHING)
                store.contacts.set_open_menu(message.sender, None)
                with store.savepoint():
                    self._take_words(message)
        except Refused as refusal:
            if dispatch.picks_from_list(message):  # a wrong number leaves the list open
                store.contacts.set_open_menu(message.sender, message.open_list)
            return refusal
        except Exception as error:
            if is_storage_fault(error):
                raise
            log_fault(f"message {incoming.key}", error)
            return Refused("internal", about_commands.NOT_UNDERSTOOD)
        return None

    def _take_words(self, message: Message) -> None:
        incoming, store, services = message.incoming, self._core.store, self._services
        if too_long(incoming.text):
            raise Refused("too_large", about_commands.TEXT_TOO_LONG)
        message.quoted = quotes.resolve(store, message.settings, incoming)
        self.attachments.add(incoming, message.quoted.media)
        if dispatch.run_command(message, services) or landing.take_words(message, services):
            return
        if message.in_draft:
            drafts.collect(message, incoming.text)
        elif not dispatch.suggest_command(message, services):
            message.route(incoming.text, message.quoted.context, spoken=incoming.spoken)
            landing.remind(message, services)
