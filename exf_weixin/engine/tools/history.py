"""Lets an agent look up what has fallen out of its history."""

from typing import Annotated

from exf_weixin.base.errors import UserError
from exf_weixin.engine.conversations import searching
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import everyone, tool
from exf_weixin.engine.turns import foreign_text
from exf_weixin.model import Result, TurnRecord
from exf_weixin.phrases import about_history

_MOST_TURNS = 6
_PASSAGE_CHARS = 500


@tool(everyone)
async def search_history(
    call: Call, words: Annotated[str, "One to three short words, with spaces between. A turn must hold all of them."]
) -> Result:
    """Find your earlier turns with this user, newest first. Call this when they refer to something that you no
    longer see (上次, 之前说过)."""
    if not (wanted_words := searching.words_of(words)):
        raise UserError("usage", "`words` holds no word.")
    core = call.core

    def is_with_this_agent(turn: TurnRecord) -> bool:
        """A terminal's session goes by its program, which may also be the id of an unrelated agent."""
        return core.store.conversations.get(turn.conversation_id).program == call.turn.conversation.program

    found = await searching.search(
        core,
        call.contact,
        wanted_words,
        limit=_MOST_TURNS + 1,
        passage_chars=_PASSAGE_CHARS,
        agent_ids=_with_its_personas(call),
        wanted=is_with_this_agent,
    )
    if not (hits := found[:_MOST_TURNS]):
        return Result(about_history.TOOL_FOUND_NOTHING)
    turns = [about_history.turn(name_at(core, turn.lane), turn.began_at, *passages) for turn, *passages in hits]
    text = about_history.for_an_agent(turns, has_more=len(found) > len(hits))
    return Result(text, is_untrusted=any(foreign_text.was_held(core, hit.turn.id) for hit in hits))


def _with_its_personas(call: Call) -> list[str]:
    """A model and its personas share a key, so these words have been to that provider before."""
    if not call.spec.is_model:
        return [call.turn.conversation.lane.agent_id]
    agents = call.core.settings().agents_for(call.contact).values()
    return [call.spec.id, *(spec.id for spec in agents if spec.is_model and spec.key_name == call.spec.key_name)]
