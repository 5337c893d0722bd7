"""A command that changes a directory's files does so only while no turn runs there."""

import asyncio
from contextlib import suppress

from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Conversation
from exf_weixin.phrases import about_undo

_ENDING_SECONDS = 8


async def wait_for_quiet(turns: Turns, conversation: Conversation) -> None:
    """People send 停 and /undo in one breath, so a turn that is ending gets a moment for that."""
    with suppress(TimeoutError):
        async with asyncio.timeout(_ENDING_SECONDS):
            while (running := turns.working_in(conversation)) and not running.asker.still_waits():
                await asyncio.sleep(0.01)
    require_quiet(turns, conversation)


def require_quiet(turns: Turns, conversation: Conversation) -> None:
    if running := turns.working_in(conversation):
        raise Refused("busy", about_undo.busy(running.asker.name), conversation.lane)
    if other := turns.command_in(conversation) or _terminal_at_work(turns.core, conversation):
        raise Refused("busy", about_undo.busy(name_at(turns.core, other.lane)), conversation.lane)


def _terminal_at_work(core: Core, conversation: Conversation) -> Conversation | None:
    """One that was working at a restart has no scope until it is heard from again."""
    working = {turn.conversation_id for turn in core.store.turns.running()}
    terminals = (each for each in core.store.conversations.in_terminals() if each.id in working and each.cwd)
    return next((each for each in terminals if workspaces.overlap(core, conversation, each)), None)
