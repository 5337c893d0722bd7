"""/redo."""

from itertools import takewhile

from exf_weixin.engine.chat import addressees
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.chat.undoing import in_a_row, reversing, subject
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import Conversation
from exf_weixin.model.snapshots import REDOING, Changeset
from exf_weixin.phrases import about_undo

_BARE = "bare"  # a /redo with no name and no quote
_CONFIRMED = "confirmed"


@command(
    "redo",
    "[NAME]",
    for_each=True,
    owner_only=True,
    help="把刚撤销的改动改回来",
    manual="Take the last `/undo` back, in whichever conversation that was",
)
def redo(message: Message, argument: str, services: Services) -> None:
    services.slow_commands.confirmations.note_command(message)
    is_bare = subject.is_bare(message, argument)
    addressee = (subject.of_the_last_undo(message) if is_bare else None) or subject.find(message, argument)[0]
    subject.require_ready(message, addressee, "redo")
    in_a_row.note_command(message, addressee.conversation)
    services.slow_commands.add(message, addressee, _redo, *([_BARE] if is_bare else []))


def _to_redo(work: Work) -> Changeset | None:
    return work.core.store.changes.to_redo(work.lane, work.conversation.host, work.conversation.cwd or "")


def _redo_left_unfinished(work: Work) -> str:
    changeset = _to_redo(work)
    return about_undo.cut_off(work.name, is_redo=True) if changeset and changeset.reversing else ""


@slow_work(REDOING, may_ask=True, left_unfinished=_redo_left_unfinished)
async def _redo(work: Work) -> Conclusion:
    """It needs no yes for the undo that was just made. An earlier one may have been meant to stay, so it asks."""
    changeset = _to_redo(work)
    if _CONFIRMED in work.arguments:
        changeset = changeset if changeset and str(changeset.id) in work.arguments else None
    elif not (changeset and changeset.reversing):
        if work.commands.confirmations.waits_in(work.lane, "undo"):
            return work.pointing_back(about_undo.NOT_UNDONE_YET)
        if _BARE in work.arguments and (later := _undone_after(work, changeset)):
            return _offer_to_redo(work, *later)
        if changeset and (changeset.is_settled or work.commands.confirmations.waits_in(work.lane, "redo")):
            return _offer_to_redo(work, changeset, work.conversation)
    if not changeset:
        raise Refused("nothing_to_redo", about_undo.nothing_to_redo(work.name))
    return await reversing.reverse(work, changeset)


def _undone_after(work: Work, own: Changeset | None) -> tuple[Changeset, Conversation] | None:
    """The last one, in any conversation that is still there. A trial that was kept or dropped has no directory."""
    for changeset in takewhile(lambda each: each != own, work.core.store.changes.undone_by(work.lane.contact)):
        its = addressees.of(work.core, work.core.store.conversations.find(changeset.conversation_id))
        if its and its.conversation.cwd == changeset.directory:
            return changeset, its.conversation
    return None


def _offer_to_redo(work: Work, changeset: Changeset, conversation: Conversation) -> Conclusion:
    confirmations, lane = work.commands.confirmations, conversation.lane
    title, detail = about_undo.title_of_redo(reversing.task_of(work, changeset)), about_undo.MAY_BE_ANOTHER
    is_open = confirmations.is_open(lane, title, detail)

    def on_yes(tx: Tx) -> None:
        work.commands.store(tx, lane, conversation.id, _redo, _CONFIRMED, str(changeset.id))

    def conclude(tx: Tx) -> None:
        in_a_row.note(tx, conversation)
        if is_open:
            work._replace(lane=lane).pointing_back(about_undo.REDO_ASKED_ALREADY)(tx)
        else:
            confirmations.ask(tx, "redo", conversation, title, detail, on_yes)

    return conclude
