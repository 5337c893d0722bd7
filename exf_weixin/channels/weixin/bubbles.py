"""The outbox's transactions: replies become pieces, pieces become bubbles, and WeChat's verdicts are stored."""

import logging
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from exf_weixin.base.hints import without_our_path
from exf_weixin.base.tasks import log_fault
from exf_weixin.channels.weixin import budget
from exf_weixin.channels.weixin.client import Receipt
from exf_weixin.channels.weixin.messages import text_item
from exf_weixin.channels.weixin.shaping import shape
from exf_weixin.channels.weixin.window import keeps_one_back, note_opening
from exf_weixin.config import Config
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Bubble, Event, Incoming, Json, Piece, Reply, ReplyKind
from exf_weixin.phrases import about_delivery, about_files
from exf_weixin.store import is_storage_fault

log = logging.getLogger(__name__)

_OMITS_IDS = "weixin_omits_message_ids"


class Bubbles:
    def __init__(self, tx: Tx) -> None:
        self._tx, self._store, self._delivery = tx, tx.store, tx.store.delivery

    def reopen(self, message: Incoming, token: str) -> None:
        contact, delivery = message.contact, self._delivery
        window = budget.reopened(
            delivery.window(contact), token, delivery.count_sent_since(contact, message.written_at, self._tx.now())
        )
        if window.token:
            delivery.set_window(contact, window)
            note_opening(self._tx, contact, message.written_at)
            self._clear_suspicion(contact)

    def renew_token(self, contact: str, token: str) -> None:
        if token and (window := self._delivery.window(contact)):
            self._delivery.set_window(contact, window._replace(token=token))

    def try_again(self, contact: str) -> None:
        """After a refusal within the budget, which may have been a throttle. A second one then blames no piece."""
        if (window := self._delivery.window(contact)) and window.closed:
            self._delivery.set_window(contact, window._replace(closed=False))
            self._delivery.cap_refusals(contact, 0)

    def fix_next(self, contact: str, uploaded: Mapping[int, Json]) -> Bubble | None:
        """The bubble and its place in the budget are stored together."""
        settings = self._tx.settings()
        for reply in self._store.outbox.uncut(contact):
            self._cut(reply, settings.config)
        while not settings.role(contact) and (pieces := self._delivery.waiting(contact)):
            for piece in pieces:
                self.bury(piece.id, "its reader is neither the owner nor a guest any more")
        window = self._delivery.window(contact)
        waiting = self._delivery.waiting(contact) if budget.left(window) else ()
        kept = bool(waiting) and budget.left(window) <= budget.RESERVED_SENDS and keeps_one_back(self._tx, contact)
        draft = budget.next_bubble(window, waiting, uploaded, settings.config.bubble_chars, kept=kept)
        if not window or not draft:
            return None
        self._delivery.set_window(contact, budget.spent(window))
        if draft.tests_piece and contact != settings.owner:  # it is no reply, so it has not passed through `Tx.post`
            draft = draft._replace(text=without_our_path(draft.text))
        item = text_item(draft.text) if draft.text else uploaded[draft.pieces[0].id]
        return self._delivery.fix(
            contact, f"exf-weixin:{uuid.uuid4().hex}", item, draft.pieces, draft.tests_piece, self._tx.now()
        )

    def taken(self, bubble: Bubble, receipt: Receipt, at: float, *, maybe_sent: bool) -> None:
        store, empty = self._store, not receipt.message_id and not receipt.bare
        if not maybe_sent and not receipt.bare and store.meta.get(_OMITS_IDS, False) != empty:
            store.meta.set(_OMITS_IDS, empty)
        if maybe_sent and empty and not store.meta.get(_OMITS_IDS):
            # WeChat dropped this repeat unseen and has no message to name, so the first may have been refused.
            # Under a new id it may show twice, which is better than never.
            self._may_have_shown(bubble)
            self._dissolve(bubble, refused=False)
            return
        pieces = self._delivery.pieces_in(bubble.id)
        files = [piece.file for piece in pieces if piece.file]
        confirmed = bool(receipt.message_id) or not (receipt.bare or maybe_sent)
        completed = self._delivery.mark_sent(bubble, at, receipt.message_id, confirmed=confirmed)
        since = self._delivery.fixed_at(bubble)
        for reply in store.outbox.in_bubble(bubble.id):
            if reply.id in completed:
                self._tx.shown(reply, at, since)
            else:
                store.timeline.add(reply.contact, at, Event.SHOWN, reply.id, since)
        if not pieces:  # a line of the channel's own also comes between a question and its answer
            store.timeline.add(bubble.contact, at, Event.SHOWN, None, since)
        if bubble.tests_piece:
            self.bury(bubble.tests_piece, "WeChat refuses this reply while it takes others")
        store.after_commit(lambda: self._delete(files))

    def refused(self, bubble: Bubble, serial: int, why: str, *, maybe_sent: bool) -> None:
        contact, pieces = bubble.contact, self._delivery.pieces_in(bubble.id)
        window = self._delivery.window(contact)
        if maybe_sent:  # only the repeat was refused
            self._may_have_shown(bubble)
        self._dissolve(bubble, refused=bool(window and window.serial == serial))
        if window:
            self._delivery.set_window(contact, window := budget.refused(window, serial, pieces))
            if window.closed:
                self._clear_suspicion(contact)
        self._store.after_commit(lambda: log.info("WeChat refused a bubble (%s); it waits for the next message", why))

    def give_up(self, bubble: Bubble) -> None:
        """WeChat keeps failing on it with no verdict. It may be on the phone, so only a person sends it anew."""
        pieces = [] if self._withdrawn_requests(bubble) else self._delivery.pieces_in(bubble.id)
        self._may_have_shown(bubble)
        self._dissolve(bubble, refused=True)
        self.bury_and_tell(bubble.contact, pieces, "WeChat keeps failing on this reply, which may have arrived")

    def bury_and_tell(self, contact: str, pieces: Sequence[Piece], why: str) -> None:
        for piece in pieces:
            self.bury(piece.id, why)
        if pieces:
            self._tx.post(Reply(contact, ReplyKind.NOTICE, about_delivery.undeliverable(pieces[0].kind)))

    def bury(self, piece_id: int, why: str) -> None:
        """The piece becomes a dead letter, and the rest of the outbox goes on."""
        if not (piece := self._delivery.piece(piece_id)):
            return
        if reply := self._store.outbox.get(self._delivery.remove_piece(piece_id)):
            self._fail(reply._replace(text=piece.text, file=piece.file), f"reply-{piece.id}", why)

    def _fail(self, reply: Reply, key: str, why: str) -> None:
        self._tx.failed(reply)
        if reply.kind in (ReplyKind.REQUEST, ReplyKind.PROGRESS, ReplyKind.BOARD, ReplyKind.WINDOW):
            # Not kept: a request shown again later would draw a yes that lands on another.
            self._store.outbox.withdraw(reply.id, self._tx.now())
        else:
            entrance.keep_undeliverable(self._tx, key, reply, why)
            self._store.after_commit(lambda: log.warning("job %s: dead letter undeliverable", key))

    def _cut(self, reply: Reply, config: Config) -> None:
        try:
            self._delivery.cut(reply, self._parts(reply, config))
        except Exception as error:
            if is_storage_fault(error):
                raise
            # Left as it is, one such reply would block all that this contact is ever sent.
            log_fault(f"reply {reply.id}", error)
            self._fail(reply, f"whole-reply-{reply.id}", f"it cannot be cut into bubbles ({type(error).__name__})")
            self._tx.post(Reply(reply.contact, ReplyKind.NOTICE, about_delivery.undeliverable(reply.kind)))

    def _may_have_shown(self, bubble: Bubble) -> None:
        """A bare yes may then be meant for it, and must not land on an earlier question."""
        reply_ids: list[int | None] = [reply.id for reply in self._store.outbox.in_bubble(bubble.id)]
        for id in reply_ids or [None]:
            self._store.timeline.add(bubble.contact, self._tx.now(), Event.SHOWN, id, self._delivery.fixed_at(bubble))

    def _dissolve(self, bubble: Bubble, *, refused: bool) -> None:
        """Its pieces wait again, unless they put a request that has ended meanwhile."""
        withdrawn = self._withdrawn_requests(bubble)
        self._delivery.dissolve(bubble, refused=refused)
        for reply_id in withdrawn:
            self._store.outbox.withdraw(reply_id, self._tx.now())

    def _withdrawn_requests(self, bubble: Bubble) -> list[int]:
        outbox = self._store.outbox
        asking = (ReplyKind.REQUEST, ReplyKind.WINDOW)
        requests = [reply.id for reply in outbox.in_bubble(bubble.id) if reply.kind in asking]
        return [id for id in requests if outbox.was_sent(id) is False]

    def _clear_suspicion(self, contact: str) -> None:
        # A bubble taken in another window proves nothing about a piece refused in this one.
        self._delivery.cap_refusals(contact, budget.SUSPECT_REFUSALS - 1)

    def _parts(self, reply: Reply, config: Config) -> list[tuple[str, str | None]]:
        if reply.file:
            return [("", reply.file)]
        # The command in a request is shown exactly, whatever the settings.
        strip, ours = config.strip_markdown and reply.kind is not ReplyKind.REQUEST, reply.question is not None
        texts, whole = shape(
            reply.text,
            reply.label,
            strip=strip,
            chars=config.bubble_chars,
            is_request=ours,
            last_message_at=reply.last_message_at,
        )
        parts: list[tuple[str, str | None]] = [(text or "…", None) for text in texts]
        if not whole:
            parts.append(("", outgoing.stage_text(self._tx.home, about_files.WHOLE_ANSWER_FILE, reply.text)))
        return parts

    def _delete(self, files: Iterable[str]) -> None:
        for file in files:
            with suppress(OSError):  # housekeeping gets it later
                (self._tx.home.outbox / file).unlink()
