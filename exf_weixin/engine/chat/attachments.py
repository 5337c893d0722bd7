"""Which words a file goes with. WeChat has no captions, so a file comes just before its words or just after them."""

import asyncio
from collections.abc import Sequence

from exf_weixin.base.tasks import Workers, wait_for_event
from exf_weixin.engine.core.context import Context, Core, Tx
from exf_weixin.engine.queue import entrance, lifecycle
from exf_weixin.model import MAX_FILE_BYTES, Incoming, Job, Media, Origin, Reason, Reply, ReplyKind, Status
from exf_weixin.phrases import about_files, for_agents

WAITING_SECONDS = 30 * 60
FOLLOWING_SECONDS = 15
QUIET_SECONDS = 3


class Attachments:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.workers: Workers[str] = Workers(self._after_quiet)

    def add(self, tx: Tx, incoming: Incoming, files: Sequence[Media]) -> None:
        contact = incoming.contact
        follows = _words_before(tx, incoming) if files and not incoming.text.strip() else None
        for media in files:
            if not tx.settings().config.inbox_dir:
                tx.post(Reply(contact, ReplyKind.COMMAND, about_files.NO_INBOX))
            elif (media.size or 0) > MAX_FILE_BYTES:
                tx.post(Reply(contact, ReplyKind.COMMAND, about_files.file_too_large(media.name)))
            else:
                self._announce(tx, tx.store.attachments.add(incoming, media, follows), contact)

    def _announce(self, tx: Tx, id: int, contact: str) -> None:
        tx.after_commit(lambda: tx.channel.attachment_added(id))
        tx.after_commit(lambda: self.workers.wake(contact))

    async def _after_quiet(self, contact: str, woken: asyncio.Event) -> None:
        await wait_for_event(woken, QUIET_SECONDS)
        if not woken.is_set():
            await self._core.commit(lambda tx: _settle(tx, contact))


def take(tx: Tx, contact: str) -> tuple[int, ...]:
    """The files for new words: those that wait, and those that followed earlier words and have not been used."""
    if tx.store.drafts.size(contact) is not None:  # they are a part of the draft
        return ()
    store, taken = tx.store, set(tx.store.attachments.claim(contact))
    if followers := store.attachments.release_followers(contact):
        for job in store.jobs.live_of(contact):
            if (its := followers.intersection(job.attachments)) and _has_not_begun(tx, job):
                taken |= its
                store.jobs.set_attachments(job.key, kept := [id for id in job.attachments if id not in its])
                if not kept and job.origin is Origin.FILES:
                    entrance.cancel(tx, job)
    return tuple(sorted(taken))


def _words_before(context: Context, incoming: Incoming) -> str | None:
    """The key of the sender's last message, if that was words for an agent, a moment ago."""
    store, contact = context.store, incoming.contact
    if store.drafts.size(contact) is not None or not (key := store.contacts.get(contact).message_key):
        return None
    for job in store.jobs.of_message(contact, key):
        goes_on = job.status in (Status.QUEUED, Status.HELD, Status.DONE) or job.reason is Reason.UNADDRESSED
        if goes_on and job.text and incoming.written_at - (job.written_at or 0) <= FOLLOWING_SECONDS:
            return key
    return None


def join_their_words(tx: Tx, contact: str) -> None:
    """Files go to the words that they follow: after a quiet moment, or as soon as those words' fate is decided."""
    if tx.store.drafts.size(contact) is None:
        for key, ids in tx.store.attachments.claim_followers(contact).items():
            for position, job in enumerate(tx.store.jobs.of_message(contact, key)):
                _give(tx, job, ids, f"files-{ids[0]}-{position}")


def _settle(tx: Tx, contact: str) -> None:
    """For files that follow no words, one bubble asks for some."""
    store = tx.store
    join_their_words(tx, contact)
    if (names := store.attachments.announce(contact)) and store.drafts.size(contact) is None:
        tx.post(Reply(contact, ReplyKind.COMMAND, about_files.files_waiting(names)))


def _give(tx: Tx, words: Job, ids: list[int], key: str) -> None:
    if _has_not_begun(tx, words) or words.status is Status.DEAD:
        tx.store.jobs.set_attachments(words.key, (*words.attachments, *ids))
    elif words.status is not Status.CANCELLED and words.conversation_id:
        conversation, framing = tx.store.conversations.get(words.conversation_id), for_agents.FILES_FOLLOW
        entrance.submit(
            tx, key, conversation, "", Origin.FILES, quoted=framing, attachments=ids, written_at=words.written_at
        )


def _has_not_begun(context: Context, job: Job) -> bool:
    """The head of a lane may be under way without being marked yet."""
    head = context.store.jobs.head(job.lane)
    return lifecycle.phase(job) is lifecycle.Phase.WAITING and bool(head and head.key != job.key)
