"""Takes in a batch of messages, inside the transaction that receives it."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from exf_weixin.chat import dispatch, quotes
from exf_weixin.chat.commands import drafts
from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services
from exf_weixin.core.context import Core
from exf_weixin.model import MAX_FILE_BYTES, Incoming, Media, Offer, Reply, ReplyKind
from exf_weixin.phrases import about_commands, about_files, about_jobs
from exf_weixin.store import is_database_fault
from exf_weixin.tasks import Workers, log_fault, wait_for_event
from exf_weixin.text import too_long

ATTACHMENT_SECONDS = 30 * 60
QUIET_SECONDS = 3


class Intake:
    def __init__(self, core: Core, services: Services) -> None:
        self._core, self._services = core, services
        self.announcers: Workers[str] = Workers(self._announce_files)

    def receive(self, messages: Sequence[Incoming]) -> list[str]:
        """`messages` are new, and from people who are heard. Returns the codes of any refusals."""
        refusals: list[str] = []
        stale: dict[str, list[str]] = defaultdict(list)
        for incoming in messages:
            message = Message(self._core, incoming, self._services.lanes.wake)
            if refusal := self._try(message):
                message.say(refusal.phrase)
                refusals.append(refusal.code)
            elif message.stale_texts:
                stale[incoming.contact] += message.stale_texts
        for contact, texts in stale.items():
            self._core.post(Reply(contact, ReplyKind.NOTICE, about_jobs.stale(texts)))
            self._core.store.contacts.update(contact, offer=Offer.RETRY)
        return refusals

    def _try(self, message: Message) -> Refused | None:
        """One odd message never costs its batch."""
        try:
            self._take_parts(message)
            if message.incoming.text.strip():
                self._core.store.contacts.update(
                    message.sender, wrote_at=self._core.now(), offer=Offer.NOTHING, lapsed=False
                )
                self._core.store.contacts.set_open_menu(message.sender, None)
                with self._core.store.savepoint():
                    self._take_words(message)
        except Refused as refusal:
            if dispatch.picks_from_list(message):  # a wrong number leaves the list open
                self._core.store.contacts.set_open_menu(message.sender, message.open_list)
            return refusal
        except Exception as error:
            if is_database_fault(error):
                raise
            log_fault(f"message {message.incoming.key}", error)
            return Refused("internal", about_commands.NOT_UNDERSTOOD)
        return None

    def _take_parts(self, message: Message) -> None:
        incoming, store = message.incoming, self._core.store
        if store.drafts.size(message.sender) is None:
            store.attachments.forget_loose(message.sender, incoming.written_at - ATTACHMENT_SECONDS)
        for kind in dict.fromkeys(incoming.unreadable):
            message.say(about_files.UNREADABLE[kind])
        for media in incoming.media:
            self._take_file(message, media)

    def _take_file(self, message: Message, media: Media) -> None:
        store = self._core.store
        if not message.settings.config.inbox_dir:
            message.say(about_files.NO_INBOX)
        elif (media.size or 0) > MAX_FILE_BYTES:
            message.say(about_files.file_too_large(media.name))
        else:
            store.attachments.add(message.incoming, media)
            store.after_commit(self._core.channel.attachment_added)
            store.after_commit(lambda: self.announcers.wake(message.sender))

    def _take_words(self, message: Message) -> None:
        incoming, store = message.incoming, self._core.store
        if too_long(incoming.text):
            raise Refused("too_large", about_commands.TEXT_TOO_LONG)
        message.quoted = quotes.resolve(store, message.settings, incoming)
        for media in message.quoted.media:
            self._take_file(message, media)
        if dispatch.run_command(message, self._services):
            return
        if store.drafts.size(message.sender) is not None:
            drafts.collect(message, incoming.text)
        else:
            message.route(incoming.text, message.quoted.context, spoken=incoming.spoken)

    async def _announce_files(self, contact: str, woken: asyncio.Event) -> None:
        """WeChat has no captions, so files start no turn. When no words follow, one bubble asks for them."""
        await wait_for_event(woken, QUIET_SECONDS)
        if not woken.is_set():
            await self._core.commit(lambda: self._ask_for_words(contact))

    def _ask_for_words(self, contact: str) -> None:
        store = self._core.store
        if (names := store.attachments.announce(contact)) and store.drafts.size(contact) is None:
            self._core.post(Reply(contact, ReplyKind.COMMAND, about_files.files_waiting(names)))
