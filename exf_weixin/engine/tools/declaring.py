"""A tool is one decorated function. Its docstring and its signature are what a model reads of it."""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, get_args

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.text import too_large, too_long, well_formed
from exf_weixin.model import Json, Result

Function = Callable[..., Awaitable[Result]]
_JSON_TYPES = {str: "string", int: "integer"}


class _Parameter(NamedTuple):
    name: str
    type: type
    description: str
    is_required: bool

    def read(self, value: object) -> object:
        """Models often give a number as a string."""
        if self.type is int and isinstance(value, str) and value.strip().isdecimal():
            value = int(value.strip()[:20])
        if type(value) is not self.type or (isinstance(value, int) and abs(value) > 2**62):
            raise UserError("usage", f"`{self.name}` must be a {_JSON_TYPES[self.type]}.")
        if isinstance(value, str) and too_long(value):
            raise too_large()
        return well_formed(value) if isinstance(value, str) else value


class Tool(NamedTuple):
    function: Function
    parameters: tuple[_Parameter, ...]
    is_for: Callable[[AgentSpec], bool]

    @property
    def schema(self) -> Json:
        """In MCP's shape."""
        properties = {
            each.name: {"type": _JSON_TYPES[each.type], "description": each.description} for each in self.parameters
        }
        required = [each.name for each in self.parameters if each.is_required]
        return {
            "name": self.function.__name__,
            "description": " ".join((self.function.__doc__ or "").split()),
            "inputSchema": {"type": "object", "properties": properties, "required": required},
        }

    def read(self, arguments: object) -> dict[str, Any]:
        """Raises UserError, in words for the agent."""
        if not isinstance(arguments, dict):
            raise UserError("usage", "The arguments must be a JSON object.")
        given = {name: value for name, value in arguments.items() if value is not None and str(value).strip()}
        if missing := [each.name for each in self.parameters if each.is_required and each.name not in given]:
            raise UserError("usage", f"`{missing[0]}` is missing or empty.")
        return {each.name: each.read(given[each.name]) for each in self.parameters if each.name in given}


TOOLS: dict[str, Tool] = {}  # filled by importing `tools.toolbox`


def everyone(spec: AgentSpec) -> bool:
    return True


def models(spec: AgentSpec) -> bool:
    return spec.is_model


def coding_agents(spec: AgentSpec) -> bool:
    return spec.local


def tool(is_for: Callable[[AgentSpec], bool]) -> Callable[[Function], Function]:
    """After its `Call`, each parameter is `Annotated[str or int, "what it means"]`. It raises UserError to refuse."""

    def declare(function: Function) -> Function:
        _, *declared = inspect.signature(function).parameters.values()
        parameters = tuple(map(_parameter, declared))
        TOOLS[function.__name__] = Tool(function, parameters, is_for)
        return function

    return declare


def _parameter(declared: inspect.Parameter) -> _Parameter:
    kind, description = get_args(declared.annotation)
    return _Parameter(declared.name, kind, description, declared.default is declared.empty)
