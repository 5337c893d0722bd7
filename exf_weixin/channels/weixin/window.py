"""Keeps WeChat's window open for what is still to come: one send is kept back, to ask for a word before it closes."""

from exf_weixin.channels.weixin import budget
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.model import Lane, Reply, ReplyKind
from exf_weixin.phrases import about_delivery

ASK_AFTER_SECONDS = 22 * 3600
_OUTAGE_SECONDS = 600  # a bubble with no verdict for this long counts as not taken
_UNWANTED = (*budget.UNASKED, ReplyKind.WINDOW)


def note_opening(tx: Tx, contact: str, written_at: float) -> None:
    """Any message opens the window, also one without words. An ask that has not left is then needless."""
    if _has_asked(tx, contact):
        tx.store.outbox.withdraw_waiting(ReplyKind.WINDOW, tx.now(), Lane(contact, ""))
        tx.store.meta.set(f"window_asked:{contact}", False)
    tx.store.meta.set(f"window_opened:{contact}", min(written_at, tx.now()))


def keeps_one_back(context: Context, contact: str) -> bool:
    return (
        _expects_results(context, contact)
        and not _has_asked(context, contact)
        and _silence(context, contact) < budget.WINDOW_SECONDS
    )


def sends_for_replies(context: Context, contact: str) -> int:
    return max(budget.left(context.store.delivery.window(contact)) - keeps_one_back(context, contact), 0)


def is_time_to_ask(context: Context, contact: str) -> bool:
    return (
        _silence(context, contact) >= ASK_AFTER_SECONDS
        and bool(context.settings().role(contact))
        and keeps_one_back(context, contact)
        and (window := context.store.delivery.window(contact)) is not None
        and window.used < budget.SENDS_PER_WINDOW
    )


def ask_for_a_word(tx: Tx, contact: str) -> None:
    """The ask and the mark that it was made are stored together, so that a crash neither loses nor repeats it."""
    if is_time_to_ask(tx, contact):
        tx.store.meta.set(f"window_asked:{contact}", True)
        tx.post(Reply(contact, ReplyKind.WINDOW, about_delivery.WRITE_A_WORD))


def has_freed_its_last_send(context: Context, contact: str) -> bool:
    """Whether something waits for a send that need not be kept back any more."""
    return (
        budget.left(context.store.delivery.window(contact)) == 1
        and not keeps_one_back(context, contact)
        and not context.store.delivery.in_flight(contact)
        and bool(context.store.outbox.count_waiting_except(contact, budget.UNASKED))
    )


def has_backlog(context: Context, contact: str) -> bool:
    """Whether more waits than the sends that are left can carry."""
    waiting, chars = context.store.delivery.waiting(contact), context.settings().config.bubble_chars
    return bool(waiting) and not budget.fits(waiting, sends_for_replies(context, contact), chars)


def count_stuck(context: Context, contact: str, *, is_cut_off: bool) -> int:
    """The replies that someone waits for, and that WeChat will not take. If `is_cut_off`, it takes none."""
    store = context.store
    if not (count := store.outbox.count_waiting_except(contact, _UNWANTED)) or is_cut_off:
        return count
    if bubble := store.delivery.in_flight(contact):
        return count if context.now() - (store.delivery.fixed_at(bubble) or 0) > _OUTAGE_SECONDS else 0
    left = budget.left(store.delivery.window(contact))
    if left == 1 and keeps_one_back(context, contact):
        return store.outbox.count_waiting_except(contact, (*_UNWANTED, ReplyKind.REQUEST))
    return 0 if left else count


def is_only_trying_again(context: Context, contact: str, *, since: float) -> bool:
    """Replies are not counted as stuck during another try at them, though no message has opened the window."""
    has_written = _silence(context, contact) < context.now() - since
    return not has_written and bool(context.store.outbox.count_waiting_except(contact, _UNWANTED))


def _expects_results(context: Context, contact: str) -> bool:
    store = context.store
    return (
        store.schedules.any_due(contact, context.now() + budget.WINDOW_SECONDS)
        or bool(store.turns.running(contact))
        or store.jobs.any_goes_on_later(contact)
    )


def _has_asked(context: Context, contact: str) -> bool:
    return bool(context.store.meta.get(f"window_asked:{contact}"))


def _silence(context: Context, contact: str) -> float:
    store = context.store
    opened_at: float = store.meta.get(f"window_opened:{contact}") or store.contacts.get(contact).wrote_at or 0
    return context.now() - opened_at
