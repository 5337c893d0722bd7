"""The tools that ask Codex one thing in a new chat. Their docstrings are what the calling model reads."""

import time
from pathlib import Path
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.agents.codex.driver import CodexSession
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.text import checked_text
from exf_weixin.mcp.paths import existing_file
from exf_weixin.mcp.task_tools import Prompt, TaskTools
from exf_weixin.mcp.turns import WAIT_SECONDS, Turns
from exf_weixin.model import Conversation, Json

# Codex itself never gives up on a model that it cannot reach.
UNREACHABLE_SECONDS = 30.0
_STILL_RUNNING = (
    "still_running: Codex is still working, and its new chat is now the selected one. Do not ask again: "
    "call codex_task_status later for the reply."
)
Model = Annotated[str | None, Field(description="Leave out for Codex's own default.", max_length=200)]
Sandbox = Annotated[bool, Field(description="true: Codex may write in the working directory. false: read-only.")]
Yolo = Annotated[bool, Field(description="Codex never asks for permission. It stays in the same sandbox.")]
Effort = Annotated[
    str, Field(description="Such as low, medium, high or xhigh; depends on the model.", pattern=r"^[a-z]{1,20}$")
]
Summary = Annotated[
    Literal["none", "auto", "concise", "detailed"], Field(description="How much reasoning Codex records in the chat.")
]


class ChatTools:
    def __init__(self, codex: CodexSpec, around: Surroundings, turns: Turns, tasks: TaskTools) -> None:
        self._codex, self._around, self._turns, self._tasks = codex, around, turns, tasks

    async def chat(
        self,
        call: Context,
        prompt: Prompt,
        model: Model = None,
        sandbox: Sandbox = True,
        yolo: Yolo = False,
        reasoningEffort: Effort = "medium",
        reasoningSummary: Summary = "none",
    ) -> str:
        """Ask Codex one thing in a new chat, in this server's working directory, and return its answer.

        Call this when the user wants Codex to do or judge something; to go on in an existing chat, use
        codex_send_task. Unless sandbox is false, Codex may edit files in that directory. What it asks permission for is
        denied.
        """
        settings = _settings(model, sandbox, yolo, reasoningEffort, reasoningSummary)
        return await self._ask(call, Turn(checked_text(prompt)), settings)

    async def analyze_file(
        self,
        call: Context,
        filePath: Annotated[str, Field(description="Absolute, or relative to this server's working directory.")],
        prompt: Prompt = "Please analyze this file",
        model: Model = None,
        sandbox: Sandbox = True,
        yolo: Yolo = False,
        reasoningEffort: Effort = "medium",
        reasoningSummary: Summary = "none",
    ) -> str:
        """Ask Codex about one existing file or picture in a new chat, and return its answer.

        Call this when the user wants Codex to review or explain a file. Unless sandbox is false, Codex may edit files
        in this server's working directory. What it asks permission for is denied.
        """
        path = existing_file(filePath)
        settings = _settings(model, sandbox, yolo, reasoningEffort, reasoningSummary)
        return await self._ask(call, Turn(checked_text(prompt), context=f"File: {path}", files=[path]), settings)

    async def _ask(self, call: Context, question: Turn, settings: Json) -> str:
        session = CodexSession(self._codex, self._around, settings)
        turn = self._turns.start(session, question._replace(conversation=Conversation(cwd=str(Path.cwd()))))
        deadline = time.monotonic() + WAIT_SECONDS

        def enough() -> bool:
            return turn.seconds_in_trouble >= UNREACHABLE_SECONDS or bool(turn.chat_id and time.monotonic() >= deadline)

        if await turn.wait(call, enough=enough):
            return turn.task.result().text
        if turn.chat_id and turn.seconds_in_trouble < UNREACHABLE_SECONDS:
            self._tasks.go_on_with(turn.chat_id, turn)
            return _STILL_RUNNING
        turn.stop()
        detail = turn.trouble.detail if turn.trouble else ""
        raise UserError(
            "model_unreachable", f"Codex cannot reach its model ({detail}), so the turn was stopped. Check the network."
        )


def _settings(model: str | None, sandbox: bool, yolo: bool, effort: str, summary: str) -> Json:
    return {
        "model": model or None,
        "sandbox": "workspace-write" if sandbox else "read-only",
        "approvalPolicy": "never" if yolo else None,
        "config": {"model_reasoning_effort": effort, "model_reasoning_summary": summary},
    }
