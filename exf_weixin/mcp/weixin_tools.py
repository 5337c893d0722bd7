"""The tools that reach the user's WeChat. Their docstrings are what the calling model reads."""

import asyncio
from typing import Annotated

from pydantic import Field

from exf_weixin.admin.notes import send_note
from exf_weixin.admin.status import report
from exf_weixin.home import Home
from exf_weixin.mcp.paths import existing_file
from exf_weixin.mcp.results import as_json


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

    async def status(self) -> str:
        """Report on the WeChat connector: its login, its daemon, waiting messages and the last error.

        Call this when the user asks whether WeChat is connected, or why a message has not arrived. Changes nothing.
        """
        return as_json(await asyncio.to_thread(report, self._home))
