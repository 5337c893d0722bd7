"""A terminal's turn that ended at a usage limit. Whether it goes on is the user's own setting, so we only tell."""

import asyncio
import time

from exf_weixin.agents.acp.claude import USAGE_LIMIT
from exf_weixin.desk.claude.process import Process
from exf_weixin.phrases import about_desk

_WRITING_SECONDS = (0, 0.2, 0.5)  # the transcript is written a moment after the turn has ended


async def explained(failure: str, process: Process, session_id: str) -> str:
    """Claude's words for why a turn failed, and after a limit what happens next."""
    if not USAGE_LIMIT.search(failure):
        return failure
    ends_at = None
    for pause in _WRITING_SECONDS:
        await asyncio.sleep(pause)
        if ends_at := await asyncio.to_thread(process.home.limit_ends_at, session_id):
            break
    continues = await asyncio.to_thread(process.home.continues_after_a_limit, process.directory({}))
    said = about_desk.at_a_limit(ends_at if ends_at and ends_at > time.time() else None, continues=continues)
    return f"{failure}\n\n{said}"
