"""An ACP session's own settings: its config options, or the modes of agents that predate those."""

from collections.abc import Mapping, Sequence
from typing import Any

from acp import RequestError, schema
from acp.client.connection import ClientSideConnection

from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import Option

_MODE = "mode"


class SessionOptions:
    def __init__(self, config: Sequence[Any] | None = None, modes: schema.SessionModeState | None = None) -> None:
        self._config = list(config or ())
        self._modes = modes

    def follow(self, update: object) -> None:
        match update:
            case schema.ConfigOptionUpdate(config_options=config):
                self._config = list(config)
            case schema.CurrentModeUpdate(current_mode_id=mode) if self._modes:
                self._modes.current_mode_id = mode

    def listed(self) -> list[Option]:
        options = [_option(option) for option in self._config]
        if self._modes and all(option.id != _MODE for option in options):
            choices = tuple(mode.id for mode in self._modes.available_modes)
            options.append(Option(_MODE, _MODE, self._modes.current_mode_id, choices))
        return options

    async def apply(self, agent: ClientSideConnection, session_id: str, wanted: Mapping[str, str]) -> None:
        """A choice that the agent no longer offers is passed over."""
        for id, value in wanted.items():
            if any(option.id == id and option.value != value and value in option.choices for option in self.listed()):
                await self._set(agent, session_id, id, value)

    async def _set(self, agent: ClientSideConnection, session_id: str, id: str, value: str) -> None:
        option = next((option for option in self._config if option.id == id), None)
        try:
            if option:
                typed = value == "true" if isinstance(option, schema.SessionConfigOptionBoolean) else value
                answer = await agent.set_config_option(config_id=id, session_id=session_id, value=typed)
                self._config = list(answer.config_options)
            elif self._modes:
                await agent.set_session_mode(session_id=session_id, mode_id=value)
                self._modes.current_mode_id = value
        except RequestError as error:
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, f"{id} = {value}: {error}") from None


def _option(option: Any) -> Option:
    if isinstance(option, schema.SessionConfigOptionBoolean):
        return Option(option.id, option.name, str(option.current_value).lower(), ("true", "false"))
    entries = [choice for entry in option.options for choice in getattr(entry, "options", [entry])]
    return Option(option.id, option.name, option.current_value, tuple(choice.value for choice in entries))
