"""The tools that continue one of the user's own Codex chats. Their docstrings are what the calling model reads."""

import time
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.codex.driver import TurnInterrupted, chat_status, find_chat, list_chats, open_session
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.base.errors import AgentError, Cause, UserError
from exf_weixin.base.text import checked_text
from exf_weixin.mcp.results import as_json
from exf_weixin.mcp.selection import Selection
from exf_weixin.mcp.turns import WAIT_SECONDS, Turns, WatchedTurn
from exf_weixin.model import Conversation, Json

_FAILED = (Cause.TURN_FAILED, Cause.USAGE_LIMIT, Cause.RATE_LIMITED)

Prompt = Annotated[str, Field(description="The user's own words: do not rewrite, translate or add to them.")]


class TaskTools:
    def __init__(self, codex: CodexSpec, around: Surroundings, selection: Selection, turns: Turns) -> None:
        self._codex, self._around, self._selection, self._turns = codex, around, selection, turns
        self._running: dict[str, WatchedTurn] = {}  # by chat
        self._unreported: dict[str, WatchedTurn] = {}  # turns that outlived their call

    async def list(self) -> str:
        """List the 20 latest Codex chats on this computer as [{number, title, selected, status}].

        Call this when the user says "Codex任务" or asks which Codex chats or tasks there are. Show them every number
        with its title, and let them choose. Changes no chat.
        """
        chats = await list_chats(self._codex, self._around)
        self._selection.remember_list([chat.id for chat in chats])
        selected = self._selection.selected()
        return as_json(
            [
                {
                    "number": number,
                    "title": chat.title,
                    "selected": chat.id == selected,
                    "status": "active" if chat.id in self._running else chat.status,
                }
                for number, chat in enumerate(chats, 1)
            ]
        )

    async def select(self, number: Annotated[int, Field(description="From the last codex_list_tasks.")]) -> str:
        """Select the Codex chat that codex_send_task and codex_task_status act on.

        Call this when the user answers the list with a number; never guess one. The numbers are those last listed, even
        if the order has changed since. The choice is kept across restarts. Sends nothing to Codex.
        """
        chat = await find_chat(self._codex, self._around, self._selection.numbered(number))
        self._selection.select(chat.id)
        return as_json({"selected": True, "title": chat.title})

    async def status(self) -> str:
        """Report on the selected Codex chat: {title, turnCount, latestTurnStatus, latestTurnId}, and reply if any.

        Call this when the user says "查状态" or asks how the task is going, and to fetch the reply after
        codex_send_task returned still_running. latestTurnStatus is completed, failed, interrupted, inProgress, or
        unfinished (running in another Codex program, or that program died). Changes nothing.
        """
        chat_id = self._selected()
        running = self._running.get(chat_id)
        status = await chat_status(self._codex, self._around, chat_id)
        ours = running and status.latest_turn_status == "unfinished"
        result = {
            "title": status.title,
            "turnCount": status.turn_count,
            "latestTurnStatus": "inProgress" if ours else status.latest_turn_status,
            "latestTurnId": status.latest_turn_id,
        }
        watched = running or self._unreported.pop(chat_id, None)
        return as_json(result | ({"reply": status.reply} if status.reply else {}) | _remarks(watched))

    async def send(self, message: Prompt, call: Context) -> str:
        """Send the user's message, unchanged, into the selected Codex chat and wait up to 50 seconds: {state, reply}.

        Codex may edit files and run commands there, within the user's own Codex settings. What it asks permission for
        is denied and listed in `denied`. Relay the reply as it is. state is completed, failed, interrupted,
        still_running (do not send it again: call codex_task_status later) or writer_busy (nothing was sent: the chat
        is working, or open in another Codex program).
        """
        deadline = time.monotonic() + WAIT_SECONDS
        text, chat_id = checked_text(message), self._selected()
        chat = await find_chat(self._codex, self._around, chat_id)
        if chat_id in self._running:
            return as_json({"state": "writer_busy", "reply": "", "error": "The previous message is still running."})
        conversation = Conversation(cwd=chat.cwd, session_id=chat_id, pinned=True)
        turn = self._turns.start(open_session(self._codex, self._around), Turn(text, conversation))
        self._note_running(chat_id, turn)
        self._unreported.pop(chat_id, None)
        if await turn.wait(call, enough=lambda: time.monotonic() >= deadline):
            return as_json(_outcome(turn) | _remarks(turn))
        self._unreported[chat_id] = turn
        return as_json({"state": "still_running", "reply": ""} | _remarks(turn))

    def go_on_with(self, chat_id: str, turn: WatchedTurn) -> None:
        """Select a new chat whose first turn has outlived its call, so that `status` reports on it."""
        self._selection.select(chat_id)
        self._note_running(chat_id, turn)
        self._unreported[chat_id] = turn

    def _note_running(self, chat_id: str, turn: WatchedTurn) -> None:
        self._running[chat_id] = turn
        turn.task.add_done_callback(lambda _: self._running.pop(chat_id))

    def _selected(self) -> str:
        if (chat_id := self._selection.selected()) is None:
            raise UserError("not_selected", "No chat is selected. Call codex_list_tasks, then codex_select_task.")
        return chat_id


def _outcome(turn: WatchedTurn) -> Json:
    try:
        return {"state": "completed", "reply": turn.task.result().text}
    except TurnInterrupted:
        return {"state": "interrupted", "reply": ""}
    except AgentError as error:
        if state := {Cause.WRITER_BUSY: "writer_busy", **dict.fromkeys(_FAILED, "failed")}.get(error.cause):
            return {"state": state, "reply": ""}
        raise


def _remarks(turn: WatchedTurn | None) -> Json:
    remarks: Json = {}
    if turn and turn.denied:
        remarks["denied"] = turn.denied
    if turn and turn.trouble and not turn.task.done():
        remarks["warning"] = str(turn.trouble)
    if (
        turn
        and turn.task.done()
        and not turn.task.cancelled()
        and isinstance(error := turn.task.exception(), AgentError)
    ):
        remarks["error"] = str(error)
    return remarks
