"""Takes in a batch of messages, inside the transaction that receives it."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from exf_weixin import phrases
from exf_weixin.engine import quotes
from exf_weixin.engine.commands import HANDLERS, talk
from exf_weixin.engine.commands.parts import Parts
from exf_weixin.engine.core import Core
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.engine.tasks import Workers, log_fault, wait_for_event
from exf_weixin.model import MAX_FILE_BYTES, Incoming, Media, Offer, Reply, ReplyKind
from exf_weixin.routing.commands import Expecting, parse_command
from exf_weixin.store import is_database_fault
from exf_weixin.text import too_long

ATTACHMENT_SECONDS = 30 * 60
QUIET_SECONDS = 3


class Intake:
    def __init__(self, core: Core, parts: Parts) -> None:
        self._core, self._parts = core, parts
        self.announcers: Workers[str] = Workers(self._announce_files)

    def receive(self, messages: Sequence[Incoming]) -> list[str]:
        """`messages` are new, and from people who are heard. Returns the codes of any refusals."""
        refusals: list[str] = []
        stale: dict[str, list[str]] = defaultdict(list)
        for message in messages:
            speaker = Speaker(self._core, message, self._parts.lanes.wake)
            if refusal := self._try(speaker):
                speaker.say(refusal.phrase)
                refusals.append(refusal.code)
            elif speaker.stale_texts:
                stale[message.contact] += speaker.stale_texts
        for contact, texts in stale.items():
            self._core.post(Reply(contact, ReplyKind.NOTICE, phrases.stale(texts)))
            self._core.store.contacts.update(contact, offer=Offer.RETRY)
        return refusals

    def _try(self, speaker: Speaker) -> Refused | None:
        """One odd message never costs its batch."""
        try:
            self._take_parts(speaker)
            if speaker.message.text.strip():
                self._core.store.contacts.update(
                    speaker.id, wrote_at=self._core.now(), offer=Offer.NOTHING, lapsed=False
                )
                with self._core.store.savepoint():
                    self._take_words(speaker)
        except Refused as refusal:
            return refusal
        except Exception as error:
            if is_database_fault(error):
                raise
            log_fault(f"message {speaker.message.key}", error)
            return Refused("internal", phrases.NOT_UNDERSTOOD)
        return None

    def _take_parts(self, speaker: Speaker) -> None:
        message, store = speaker.message, self._core.store
        if store.drafts.size(speaker.id) is None:
            store.attachments.forget_loose(speaker.id, message.written_at - ATTACHMENT_SECONDS)
        for kind in dict.fromkeys(message.unreadable):
            speaker.say(phrases.UNREADABLE[kind])
        for media in message.media:
            self._take_file(speaker, media)

    def _take_file(self, speaker: Speaker, media: Media) -> None:
        store = self._core.store
        if not speaker.settings.config.inbox_dir:
            speaker.say(phrases.NO_INBOX)
        elif (media.size or 0) > MAX_FILE_BYTES:
            speaker.say(phrases.file_too_large(media.name))
        else:
            store.attachments.add(speaker.message, media)
            store.after_commit(self._core.channel.attachment_added)
            store.after_commit(lambda: self.announcers.wake(speaker.id))

    def _take_words(self, speaker: Speaker) -> None:
        message, store, contact = speaker.message, self._core.store, speaker.contact
        if too_long(message.text):
            raise Refused("too_large", phrases.TEXT_TOO_LONG)
        speaker.quoted = quotes.resolve(store, speaker.settings, message)
        for media in speaker.quoted.media:
            self._take_file(speaker, media)
        asked = contact.lapsed or speaker.quoted.request is not None or bool(store.approvals.open_for(speaker.id))
        expecting = Expecting(contact.offer is Offer.RETRY, asked, contact.offer is Offer.CODEX)
        if command := parse_command(message.text, speaker.settings.config.command_aliases, speaker.names, expecting):
            speaker.addressed = command.agent_id
            HANDLERS[command.name](speaker, command.argument.strip(), self._parts)
            store.meta.count_processed()
        elif store.drafts.size(speaker.id) is not None:
            talk.collect(speaker, message.text)
        else:
            speaker.route(message.text, speaker.quoted.context, spoken=message.spoken)

    async def _announce_files(self, contact: str, woken: asyncio.Event) -> None:
        """WeChat has no captions, so files start no turn. When no words follow, one bubble asks for them."""
        await wait_for_event(woken, QUIET_SECONDS)
        if not woken.is_set():
            await self._core.commit(lambda: self._ask_for_words(contact))

    def _ask_for_words(self, contact: str) -> None:
        store = self._core.store
        if (names := store.attachments.announce(contact)) and store.drafts.size(contact) is None:
            self._core.post(Reply(contact, ReplyKind.COMMAND, phrases.files_waiting(names)))
