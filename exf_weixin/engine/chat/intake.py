"""Takes in a batch of messages, inside the transaction that receives it."""

from collections import defaultdict
from collections.abc import Sequence

from exf_weixin.base.tasks import log_fault
from exf_weixin.base.text import too_long
from exf_weixin.engine.chat import choosing, dispatch, mistyped_names, morning, quotes, routing
from exf_weixin.engine.chat.answers import landing, withdrawing
from exf_weixin.engine.chat.attachments import WAITING_SECONDS, Attachments
from exf_weixin.engine.chat.commands import drafts
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.model import Incoming, Offer, Reply, ReplyKind
from exf_weixin.phrases import about_commands, about_files, about_jobs
from exf_weixin.store import is_storage_fault

_MAY_OFFER = (ReplyKind.NOTICE, ReplyKind.COMMAND)


class Intake:
    def __init__(self, core: Core, services: Services) -> None:
        self._services = services
        self.attachments = Attachments(core)

    def receive(self, tx: Tx, messages: Sequence[Incoming]) -> list[str]:
        """`messages` are new, and from people who are heard. Returns the codes of any refusals."""
        refusals = []
        stale: dict[str, list[str]] = defaultdict(list)
        last_of = {incoming.contact: incoming for incoming in messages}
        for incoming in messages:
            message = Message(tx, incoming)
            needs_board = incoming is last_of[incoming.contact] and morning.needs_board(message)
            if refusal := self._try(message):
                message.say(refusal.phrase, refusal.offer, about=refusal.about)
                refusals.append(refusal.code)
            elif message.stale_texts:
                stale[incoming.contact] += message.stale_texts
            elif message.wants_agent_ready and message.is_owner:
                tx.after_commit(self._services.sessions.get_ready)
            if needs_board:
                morning.post_board(message, self._services)
            if incoming.text.strip():  # a file only goes with words
                tx.store.timeline.add(incoming.contact, incoming.written_at, message.event)
        for contact, texts in stale.items():
            tx.post(Reply(contact, ReplyKind.NOTICE, about_jobs.stale(texts)))
            tx.store.contacts.update(contact, offer=Offer.RETRY)
        return refusals

    def _try(self, message: Message) -> Refused | None:
        """One odd message never costs its batch."""
        tx, store, incoming = message.tx, message.store, message.incoming
        try:
            for kind in dict.fromkeys(incoming.unreadable):
                message.say(about_files.UNREADABLE[kind])
            self.attachments.add(tx, incoming, incoming.media)
            if incoming.text.strip():
                if not message.in_draft:
                    store.attachments.forget_loose(message.sender, incoming.written_at - WAITING_SECONDS)
                offer = _offer_left_by(message)
                store.contacts.update(message.sender, wrote_at=tx.now(), offer=offer, message_key=incoming.key)
                store.contacts.set_open_menu(message.sender, None)
                with store.savepoint():
                    self._take_words(message)
                    choosing.settle_after_a_switch(message)
                    if told := mistyped_names.withdraw_after_an_objection(message, self._services):
                        message.say(told)
                    withdrawing.after_words(message, self._services)
        except Refused as refusal:
            if dispatch.picks_from_list(message):  # a wrong number leaves the list open
                store.contacts.set_open_menu(message.sender, message.open_list)
            if told := mistyped_names.withdraw_after_an_objection(message, self._services, refusal):
                refusal.phrase += f"\n\n{told}"
            return refusal
        except Exception as error:
            if is_storage_fault(error):
                raise
            log_fault(f"message {incoming.key}", error)
            return Refused("internal", about_commands.not_understood())
        return None

    def _take_words(self, message: Message) -> None:
        incoming, services = message.incoming, self._services
        if too_long(incoming.text):
            raise Refused("too_large", about_commands.TEXT_TOO_LONG)
        message.quoted = quotes.resolve(message.tx, incoming)
        self.attachments.add(message.tx, incoming, message.quoted.media)
        if choosing.take_never_mind(message):
            return
        if dispatch.run_command(message, services):
            landing.remind(message, services, is_a_command=True)
            return
        if not message.in_draft and choosing.take_choice(message):
            landing.remind(message, services)
        elif landing.take_words(message, services):
            return
        elif message.in_draft:
            drafts.collect(message, incoming.text)
        elif not dispatch.suggest_command(message, services):
            _keep_an_offer_unread_by(message)
            routing.route(message, incoming.text, message.quoted.context, spoken=incoming.spoken)
            landing.remind(message, services)


def _offer_left_by(message: Message) -> Offer:
    """The words that fetch a notice through a closed window were written before its offer could be read."""
    return message.contact.offer if message.contact.offer and message.has_unread_notice else Offer.NOTHING


def _keep_an_offer_unread_by(message: Message) -> None:
    """Words for an agent that were written before an offer showed, as while the daemon was down, do not decline it."""
    if not (offer := message.contact.offer):
        return
    shown = (each.at for each in message.timeline if each.kind in _MAY_OFFER)
    if message.has_unread(*_MAY_OFFER) or any(message.incoming.written_at < at <= message.tx.now() for at in shown):
        message.store.contacts.update(message.sender, offer=offer)
