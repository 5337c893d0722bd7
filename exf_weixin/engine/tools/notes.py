"""Notes, which all of a contact's models get in every turn."""

from typing import Annotated

from exf_weixin.base.errors import UserError
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import models, tool
from exf_weixin.model import Result
from exf_weixin.phrases import about_tools

MOST_NOTES, MOST_CHARS = 100, 4000


@tool(models)
async def remember(call: Call, text: Annotated[str, "One fact, short and complete in itself."]) -> Result:
    """Keep a note about the user for all later conversations. Call this when they ask you to remember something
    (记住…). Without it you forget after 12 turns. To change a note, forget the old one too."""
    text = " ".join(text.split())
    if refusal := _refusal(call.core, call.contact, text):
        return refusal
    await call.require_yes_if_in_doubt(about_tools.TO_REMEMBER, text)

    def keep(tx: Tx) -> Result:
        if refusal := _refusal(tx, call.contact, text):  # another turn may have written meanwhile
            return refusal
        number = tx.store.notes.add(call.contact, text)
        return Result(f"Kept as note {number}.", about_tools.remembered(number, text))

    return await call.commit(keep)


@tool(models)
async def forget(call: Call, id: Annotated[int, "The note's number."]) -> Result:
    """Remove one of the user's notes."""
    if (text := call.core.store.notes.of(call.contact).get(id)) is None:
        raise UserError("no_note", f"There is no note {id}.")
    call.keep_if_just_asked_for(_known(id))
    await call.require_yes_if_in_doubt(about_tools.TO_FORGET, text)

    def remove(tx: Tx) -> Result:
        if tx.store.notes.of(call.contact).get(id) != text:
            raise UserError("no_note", f"Note {id} has been removed already.")
        tx.store.notes.remove(call.contact, id)
        return Result("Removed.", about_tools.forgotten(text))

    return await call.commit(remove)


def _known(number: int) -> str:
    return f"That is note {number} already."


def _refusal(context: Context, contact: str, text: str) -> Result | None:
    notes = context.store.notes.of(contact)
    if known := next((number for number, each in notes.items() if each == text), None):
        return Result(_known(known), about_tools.remembered(known, text))
    if len(notes) >= MOST_NOTES or sum(map(len, notes.values())) + len(text) > MOST_CHARS:
        limits = f"the limit is {MOST_NOTES} notes and {MOST_CHARS} characters"
        return Result(f"Not kept: {limits}.", about_tools.notes_full(text, MOST_NOTES, MOST_CHARS))
    return None
