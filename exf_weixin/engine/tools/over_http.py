"""MCP's streamable HTTP, for an agent on another computer."""

import asyncio
import uuid
from collections.abc import Callable
from http import HTTPStatus

from exf_weixin.gate.http import Post
from exf_weixin.model import Json

Send = Callable[[Json], None]
Take = Callable[[Json, Send, str], asyncio.Task[None] | None]
_SILENT_SECONDS = 20  # HTTP clients give up on a silent body, also where they asked for no progress


async def serve(take: Take, post: Post, message: Json) -> None:
    """A call is answered as a stream, and ends with its connection, since nobody could get its result."""
    client = post.headers.get(b"mcp-session-id", b"").decode("latin-1")
    if message.get("method") == "tools/call" and "id" in message:
        post.begin_events()
        if call := take(message, post.send_event, client):
            await _follow(call, post)
        return
    answers: list[Json] = []
    take(message, answers.append, client)
    # An agent can have several clients, and each counts its requests from the start.
    headers = {"mcp-session-id": uuid.uuid4().hex} if message.get("method") == "initialize" else {}
    post.reply(HTTPStatus.OK if answers else HTTPStatus.ACCEPTED, next(iter(answers), None), headers)


async def _follow(call: asyncio.Task[None], post: Post) -> None:
    gone = asyncio.create_task(post.gone())
    try:
        while not (await asyncio.wait([call, gone], timeout=_SILENT_SECONDS, return_when=asyncio.FIRST_COMPLETED))[0]:
            post.keep_alive()
    finally:
        call.cancel()
        gone.cancel()
