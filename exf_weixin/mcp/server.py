"""Puts the tools together and serves them on stdio."""

import asyncio
import functools
import inspect
import os
from collections.abc import Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from exf_weixin import __version__
from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.base.errors import AgentError, Outcome, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.tasks import on_signals
from exf_weixin.config import Config, load_config
from exf_weixin.mcp.chat_tools import ChatTools
from exf_weixin.mcp.selection import Selection
from exf_weixin.mcp.task_tools import TaskTools
from exf_weixin.mcp.turns import Turns
from exf_weixin.mcp.weixin_tools import WeixinTools

_INSTRUCTIONS = (
    "Reaches the Codex chats on this computer and the user's own WeChat. To continue a chat: codex_list_tasks, let the"
    " user choose, codex_select_task, codex_send_task. Pass the user's words on unchanged. No tool approves anything:"
    " what Codex asks permission for is denied."
)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_REMEMBERS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False)
_SENDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=True)
_RUNS_CODEX = ToolAnnotations(read_only_hint=False, destructive_hint=True, idempotent_hint=False, open_world_hint=True)

_Tool = Callable[..., Awaitable[str]]


def serve(home: Home) -> None:
    """Returns when the client closes stdin or on a signal, with every turn stopped and every chat given back."""
    asyncio.run(_serve(home))


async def _serve(home: Home) -> None:
    async with aclosing(Turns()) as turns:
        serving = asyncio.create_task(build_server(home, CodexSpec("codex"), turns).run_stdio_async())
        over = asyncio.Event()
        on_signals(over.set)
        serving.add_done_callback(lambda _: over.set())
        await over.wait()
    if not serving.done():
        os._exit(0)  # the SDK reads stdin in a thread that nothing can interrupt
    serving.result()


def build_server(home: Home, codex: CodexSpec, turns: Turns) -> MCPServer:
    around = Surroundings(f"mcp/{os.getpid()}", withheld=_config(home).withheld)
    tasks = TaskTools(codex, around, Selection(home), turns)
    chats = ChatTools(codex, around, turns, tasks)
    weixin = WeixinTools(home)
    tools: list[tuple[str, str, _Tool, ToolAnnotations]] = [
        ("codex_list_tasks", "List Codex chats", tasks.list, _READS),
        ("codex_select_task", "Select a Codex chat", tasks.select, _REMEMBERS),
        ("codex_task_status", "Status of the selected Codex chat", tasks.status, _READS),
        ("codex_send_task", "Continue the selected Codex chat", tasks.send, _RUNS_CODEX),
        ("chat", "Ask Codex in a new chat", chats.chat, _RUNS_CODEX),
        ("analyzeFile", "Ask Codex about a file", chats.analyze_file, _RUNS_CODEX),
        ("weixin_send", "Send to the user's WeChat", weixin.send, _SENDS),
        ("weixin_ask", "Ask the user on WeChat", weixin.ask, _SENDS),
        ("weixin_status", "Status of the WeChat connector", weixin.status, _READS),
    ]
    # Below WARNING, the SDK and httpx log the text of errors and the URLs of requests.
    server: MCPServer = MCPServer("exf-weixin", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    for name, title, tool, annotations in tools:
        server.add_tool(_explained(tool), name, title, inspect.getdoc(tool), annotations, structured_output=False)
    return server


def _config(home: Home) -> Config:
    with suppress(UserError):  # the Codex tools need none
        return load_config(home)
    return Config()


def _explained(tool: _Tool) -> _Tool:
    """The SDK shows the client the message of a ToolError and of nothing else."""

    @functools.wraps(tool)
    async def call(**arguments: Any) -> str:
        try:
            return await tool(**arguments)
        except UserError as error:
            raise ToolError(f"{error.code}: {error}") from None
        except AgentError as error:
            caution = ". The message may have run: check before sending it again."
            raise ToolError(f"{error}{caution if error.outcome is Outcome.UNCERTAIN else ''}") from None
        except OSError as error:
            raise ToolError(f"file_error: {error}") from None

    return call
