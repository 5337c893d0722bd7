"""Looks at the user's chats without taking any of them, and without loading a whole one."""

from contextlib import suppress
from typing import NamedTuple

from exf_weixin.agents.base import LISTED_CHATS, TITLE_CHARS, Surroundings
from exf_weixin.agents.codex.connection import Connection, own_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.codex.shared import shared_server
from exf_weixin.agents.codex.transcript import reply_in
from exf_weixin.base.errors import AgentError
from exf_weixin.base.text import excerpt
from exf_weixin.model import Chat, Json

_PAGE_TURNS = 100


class ChatStatus(NamedTuple):
    title: str
    turn_count: int
    latest_turn_id: str | None = None
    latest_turn_status: str | None = None
    reply: str = ""


async def list_chats(spec: CodexSpec, around: Surroundings) -> list[Chat]:
    async with own_server(spec, around) as own:
        return await latest_chats(own)


async def latest_chats(own: Connection) -> list[Chat]:
    """Newest first."""
    # Codex's defaults hide the chats of `codex exec` and those of other model providers.
    page = await own.call(
        "thread/list",
        limit=LISTED_CHATS,
        sortKey="updated_at",
        sourceKinds=["cli", "vscode", "exec", "appServer"],
        modelProviders=[],
    )
    chats = [_chat(thread) for thread in page["data"]]
    live = await _open_in_terminal(own, {chat.id for chat in chats})
    return [live.get(chat.id, chat) for chat in chats]


async def latest_turn(server: Connection, chat_id: str) -> Json | None:
    return next(iter(await latest_turns(server, chat_id, 1, "summary")), None)


async def latest_turns(server: Connection, chat_id: str, limit: int, view: str) -> list[Json]:
    """Newest first."""
    return list((await server.call("thread/turns/list", threadId=chat_id, limit=limit, itemsView=view))["data"])


async def find_chat(spec: CodexSpec, around: Surroundings, chat_id: str) -> Chat:
    async with own_server(spec, around) as own:
        return await read_chat(own, chat_id)


async def chat_status(spec: CodexSpec, around: Surroundings, chat_id: str) -> ChatStatus:
    async with own_server(spec, around) as own, shared_server(own.codex_home) as shared:
        server = shared if shared and chat_id in await loaded_chats(shared) else own
        chat = await read_chat(server, chat_id)
        if not (turn := await latest_turn(server, chat_id)):
            return ChatStatus(chat.title, 0)
        count = await _count_turns(server, chat_id)
    return ChatStatus(chat.title, count, turn["id"], _turn_status(turn), reply_in(turn["items"]))


async def read_chat(server: Connection, chat_id: str) -> Chat:
    return _chat(await read_thread(server, chat_id))


async def read_thread(server: Connection, chat_id: str) -> Json:
    """The chat as Codex describes it."""
    return dict((await server.call("thread/read", threadId=chat_id))["thread"])


async def loaded_chats(server: Connection) -> set[str]:
    return set((await server.call("thread/loaded/list"))["data"])


async def _open_in_terminal(own: Connection, chat_ids: set[str]) -> dict[str, Chat]:
    """Only the server that has a chat open knows its status."""
    async with shared_server(own.codex_home) as shared:
        if shared:
            with suppress(AgentError):
                return {id: await read_chat(shared, id) for id in chat_ids & await loaded_chats(shared)}
    return {}


async def _count_turns(server: Connection, chat_id: str) -> int:
    count, cursor = 0, None
    while True:
        page = await server.call(
            "thread/turns/list", threadId=chat_id, limit=_PAGE_TURNS, itemsView="notLoaded", cursor=cursor
        )
        count += len(page["data"])
        if not (cursor := page.get("nextCursor")):
            return count


def _turn_status(turn: Json) -> str:
    # A server calls a turn that runs in another process "interrupted" too, but then it has no end time.
    return "unfinished" if turn["status"] == "interrupted" and not turn.get("completedAt") else str(turn["status"])


def _chat(thread: Json) -> Chat:
    title = excerpt(thread.get("name") or thread["preview"], TITLE_CHARS) or thread["id"]
    return Chat(thread["id"], title, thread["cwd"], thread["status"]["type"], thread.get("updatedAt"))
