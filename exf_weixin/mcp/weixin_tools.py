"""The tools that reach the user's WeChat. Their docstrings are what the calling model reads."""

import asyncio
import time
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from exf_weixin.admin.confirm import Confirmation
from exf_weixin.admin.notes import send_note
from exf_weixin.admin.status import report
from exf_weixin.base.home import Home
from exf_weixin.mcp.paths import existing_file
from exf_weixin.mcp.results import as_json
from exf_weixin.mcp.turns import PROGRESS_SECONDS


class WeixinTools:
    def __init__(self, home: Home) -> None:
        self._home = home

    async def send(
        self,
        text: Annotated[str | None, Field(description="Sent as it is; at most 1 MB.")] = None,
        file: Annotated[str | None, Field(description="The path of a file or picture; at most 100 MiB.")] = None,
    ) -> str:
        """Send a text, a file or both to the user's own WeChat. It reaches nobody else and cannot be taken back.

        Call this when the user asks to be notified, or to get something on their phone. {accepted: true} means that
        WeChat took it. {accepted: false, queued: true} means that it goes out later: do not send it again.
        """
        return as_json(await send_note(self._home, text=text, file=existing_file(file) if file else None))

    async def ask(
        self,
        call: Context,
        text: Annotated[str, Field(description="The question, complete in itself: the user is on a phone.")],
        choices: Annotated[list[str] | None, Field(description="Leave out for a yes or no.")] = None,
    ) -> str:
        """Ask the user on WeChat and wait for their answer: {answer}, which is "yes" or the choice.

        Call this before a step that the user must decide while they are away. A no fails with `denied`, and silence
        with `no_answer`: do not go on then. Cancelling the call withdraws the question.
        """
        with Confirmation(self._home, text, choices or (), None) as confirmation:
            waiting, began = asyncio.ensure_future(asyncio.to_thread(confirmation.wait)), time.monotonic()
            # After a cancelled call nobody reads how the wait ended; asyncio need not log it.
            waiting.add_done_callback(lambda done: done.cancelled() or done.exception())
            while not (await asyncio.wait([waiting], timeout=PROGRESS_SECONDS))[0]:
                await call.report_progress(time.monotonic() - began, message="waiting for the user")
            return as_json(waiting.result())

    async def status(self) -> str:
        """Report on the WeChat connector: its login, its daemon, waiting messages and the last error.

        Call this when the user asks whether WeChat is connected, or why a message has not arrived. Changes nothing.
        """
        return as_json(await asyncio.to_thread(report, self._home))
