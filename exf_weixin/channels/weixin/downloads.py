"""Fetches incoming files into the inbox. Each is a row until it is saved, so a crash or an outage only delays it."""

import asyncio
import errno
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from exf_weixin.base.files import image_type, make_folder, md5_of, move, replacing, safe_name
from exf_weixin.base.language import N_
from exf_weixin.base.tasks import Workers
from exf_weixin.channels.weixin.account import Account
from exf_weixin.channels.weixin.transfer import Problem, TransferError
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.core.health import Health
from exf_weixin.engine.queue.lifecycle import backoff
from exf_weixin.model import Attachment, Reply, ReplyKind
from exf_weixin.phrases import about_files

_AT_ONCE = 3
_MOST_ATTEMPTS = 10
_GATHERING_SECONDS = 0.02
_FINAL = {
    Problem.REFUSED: about_files.file_not_fetched,
    Problem.DAMAGED: about_files.file_damaged,
    Problem.TOO_LARGE: about_files.file_too_large,
}


class Downloads:
    def __init__(self, core: Core, account: Account, health: Health, settled: Callable[[], None]) -> None:
        self._core, self._account, self._health, self._settled = core, account, health, settled
        self._wake_due = False
        self._digests: dict[int, str] = {}  # of the files that are saved and not yet recorded
        self._told_of_no_room: set[str] = set()  # contacts, until a file of theirs is saved
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.workers: Workers[int] = Workers(self._work)

    def wake_all(self) -> None:
        for id in self._core.store.attachments.unsettled():
            self.workers.wake(id)

    async def _work(self, id: int, woken: asyncio.Event) -> None:
        while not (attachment := self._core.store.attachments.get(id)).settled:
            attachment, excuse = await self._attempt(attachment)
            await self._core.commit(partial(self._record, attachment, excuse))
            if not attachment.settled:
                await asyncio.sleep(backoff(attachment.attempts or _MOST_ATTEMPTS))
        self._health.report("inbox", None)
        self._told_of_no_room.discard(attachment.contact)
        # Looking at the lanes after each of many files would take time in the square of their number.
        if not self._wake_due:
            self._wake_due = True
            asyncio.get_running_loop().call_later(_GATHERING_SECONDS, self._tell_settled)

    def _tell_settled(self) -> None:
        self._wake_due = False
        self._settled()

    async def _attempt(self, attachment: Attachment) -> tuple[Attachment, str]:
        """The attachment as it now stands, and what to tell its sender if it is given up."""
        if not (inbox := self._core.settings().config.inbox_dir):
            return attachment._replace(failed=True), about_files.NO_INBOX
        try:
            async with self._slots:
                return attachment._replace(path=str(await self._fetch(attachment, inbox))), ""
        except TransferError as error:
            if error.problem is Problem.DAMAGED and (copy := await self._earlier_copy(attachment)):
                return attachment._replace(path=copy), ""
            if excuse := _FINAL.get(error.problem):
                return attachment._replace(failed=True), excuse(attachment.name)
            self._health.report("inbox", N_(f"Cannot download a file from WeChat: {error}. Trying again."))
        except OSError as error:
            self._health.report("inbox", N_(f"Cannot save a file in {inbox}: {error.strerror}."))
            if error.errno == errno.ENOSPC:  # not the file's fault, so it waits for room
                await self._tell_of_no_room(attachment)
                return attachment, ""
        if attachment.attempts + 1 >= _MOST_ATTEMPTS:
            return attachment._replace(failed=True), about_files.file_not_fetched(attachment.name)
        return attachment._replace(attempts=attachment.attempts + 1), ""

    async def _tell_of_no_room(self, attachment: Attachment) -> None:
        """The words that go with the file wait for it, and so does all that follows them."""
        if (contact := attachment.contact) not in self._told_of_no_room and self._core.settings().role(contact):
            self._told_of_no_room.add(contact)
            notice = Reply(contact, ReplyKind.NOTICE, about_files.waits_for_room(attachment.name))
            await self._core.commit(lambda tx: tx.post(notice))

    async def _earlier_copy(self, attachment: Attachment) -> str | None:
        """A file that the CDN already knows comes as its old ciphertext with a new key."""
        md5 = attachment.source["md5"].lower()
        for path in self._core.store.attachments.paths_with(attachment.contact, md5):
            with suppress(OSError):
                if await asyncio.to_thread(md5_of, Path(path)) == md5:
                    return path
        return None

    def _record(self, attachment: Attachment, excuse: str, tx: Tx) -> None:
        tx.store.attachments.save(attachment)
        if md5 := self._digests.get(attachment.id):
            tx.store.attachments.set_md5(attachment.id, md5)
            tx.after_commit(lambda: self._digests.pop(attachment.id))
        if excuse:
            tx.post(Reply(attachment.contact, ReplyKind.COMMAND, excuse))

    async def _fetch(self, attachment: Attachment, inbox: Path) -> Path:
        from exf_weixin.channels.weixin.media import download

        # The same name each time, so that a download repeated after a crash leaves no second copy.
        prefix = hashlib.sha256(f"{attachment.id}{attachment.source}".encode()).hexdigest()[:12]
        path = inbox / f"{prefix}-{safe_name(attachment.name)}"
        make_folder(inbox)
        with replacing(path) as file:
            self._digests[attachment.id] = await download(self._account.client, attachment.source, file)
            file.flush()
            await asyncio.to_thread(os.fsync, file.fileno())  # the slow part of `replacing`, off the event loop
        if not path.suffix and (kind := image_type(path)):
            move(path, path := path.with_suffix(f".{kind.partition('/')[2]}"))
        return path
