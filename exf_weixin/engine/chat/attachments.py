"""Which words a file goes with. WeChat has no captions, so a file comes just before its words or just after them."""

import asyncio
from collections.abc import Sequence

from exf_weixin.base.tasks import Workers, wait_for_event
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.queue import entrance, lifecycle
from exf_weixin.model import MAX_FILE_BYTES, Incoming, Job, Media, Origin, Reply, ReplyKind, Status
from exf_weixin.phrases import about_files, for_agents

WAITING_SECONDS = 30 * 60
FOLLOWING_SECONDS = 15
QUIET_SECONDS = 3


class Attachments:
    def __init__(self, core: Core) -> None:
        self._core = core
        self.workers: Workers[str] = Workers(self._after_quiet)

    def add(self, incoming: Incoming, files: Sequence[Media]) -> None:
        """Inside the transaction that receives them."""
        core, contact = self._core, incoming.contact
        follows = self._words_before(incoming) if files and not incoming.text.strip() else None
        for media in files:
            if not core.settings().config.inbox_dir:
                core.post(Reply(contact, ReplyKind.COMMAND, about_files.NO_INBOX))
            elif (media.size or 0) > MAX_FILE_BYTES:
                core.post(Reply(contact, ReplyKind.COMMAND, about_files.file_too_large(media.name)))
            else:
                self._announce(core.store.attachments.add(incoming, media, follows), contact)

    def _announce(self, id: int, contact: str) -> None:
        self._core.store.after_commit(lambda: self._core.channel.attachment_added(id))
        self._core.store.after_commit(lambda: self.workers.wake(contact))

    def _words_before(self, incoming: Incoming) -> str | None:
        """The key of the sender's last words, if their turn runs or waits and they have written nothing since."""
        store = self._core.store
        if store.drafts.size(incoming.contact) is not None or not (job := store.jobs.latest_message(incoming.contact)):
            return None
        are_the_last = job.queued_at >= (store.contacts.get(incoming.contact).wrote_at or 0)
        recent = incoming.written_at - (job.written_at or 0) <= FOLLOWING_SECONDS
        return job.key.partition(":")[0] if are_the_last and recent else None

    async def _after_quiet(self, contact: str, woken: asyncio.Event) -> None:
        await wait_for_event(woken, QUIET_SECONDS)
        if not woken.is_set():
            await self._core.commit(lambda: self._settle(contact))

    def _settle(self, contact: str) -> None:
        """Files go to the words that they follow. For the others, one bubble asks for words."""
        store = self._core.store
        if store.drafts.size(contact) is None:
            for key, ids in store.attachments.claim_followers(contact).items():
                for job in store.jobs.of_message(key):
                    self._give(job, ids)
        if (names := store.attachments.announce(contact)) and store.drafts.size(contact) is None:
            self._core.post(Reply(contact, ReplyKind.COMMAND, about_files.files_waiting(names)))

    def _give(self, words: Job, ids: list[int]) -> None:
        core = self._core
        if _has_not_begun(core, words) or words.status is Status.DEAD:
            core.store.jobs.set_attachments(words.key, (*words.attachments, *ids))
        elif words.status is not Status.CANCELLED:
            key, place = f"files-{ids[0]}:{words.agent_id}", words.conversation_id
            entrance.submit(
                core,
                key,
                words.lane,
                "",
                Origin.MESSAGE,
                quoted=for_agents.FILES_FOLLOW,
                attachments=ids,
                conversation_id=place,
                written_at=words.written_at,
            )


def take(core: Core, contact: str) -> tuple[int, ...]:
    """The files for new words: those that wait, and those that followed earlier words and have not been used."""
    store, taken = core.store, set(core.store.attachments.claim(contact))
    if followers := store.attachments.release_followers(contact):
        for job in store.jobs.live_of(contact):
            if (its := followers.intersection(job.attachments)) and _has_not_begun(core, job):
                taken |= its
                store.jobs.set_attachments(job.key, kept := [id for id in job.attachments if id not in its])
                if not kept and job.key.startswith("files-"):
                    entrance.cancel(core, job)
    return tuple(sorted(taken))


def _has_not_begun(core: Core, job: Job) -> bool:
    """The head of a lane may be under way without being marked yet."""
    head = core.store.jobs.head(job.lane)
    return lifecycle.phase(job) is lifecycle.Phase.WAITING and bool(head and head.key != job.key)
