"""From a tool call in Claude Code or OpenCode to a line on the board."""

from collections.abc import Iterable

from exf_weixin.agents.base import Listener
from exf_weixin.agents.step_list import Step, report_current_step
from exf_weixin.model import Json


def report_step(listener: Listener, tool: str, subject: str) -> None:
    """`subject` is the command, path or query of the call."""
    is_command = tool.lower() in ("bash", "shell") and subject
    listener.step(subject if is_command else f"{tool} {subject}".strip())


def report_todos(listener: Listener, todos: Iterable[Json]) -> None:
    steps = [Step(todo.get("content") or todo["subject"], todo["status"]) for todo in todos]
    report_current_step(listener, [step for step in steps if step.status not in ("cancelled", "deleted")])
