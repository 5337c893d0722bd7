"""An ACP session's own settings: its config options, or the modes of agents that predate those."""

from collections.abc import Mapping, Sequence
from typing import Any

from exf_weixin.agents.acp.sdk import ClientSideConnection, RequestError, schema
from exf_weixin.agents.base import MODE
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.model import Option


class SessionOptions:
    def __init__(self, config: Sequence[Any] | None = None, modes: schema.SessionModeState | None = None) -> None:
        self._config = list(config or ())
        self._modes = modes

    def follow(self, update: object) -> None:
        match update:
            case schema.ConfigOptionUpdate(config_options=config):
                self._config = list(config)
            case schema.CurrentModeUpdate(current_mode_id=mode):
                self.note_mode(mode)

    def note_mode(self, mode: str) -> None:
        if self._modes:
            self._modes.current_mode_id = mode
        for option in self._config:
            if MODE in (option.id, option.category):
                option.current_value = mode

    def listed(self) -> list[Option]:
        options = [_option(option) for option in self._config]
        if self._modes and not any(MODE in (option.id, option.category) for option in options):
            modes = self._modes.available_modes
            ids, names = tuple(mode.id for mode in modes), tuple(mode.name for mode in modes)
            options.append(Option(MODE, MODE, self._modes.current_mode_id, ids, names))
        return options

    @property
    def mode(self) -> Option | None:
        return next((option for option in self.listed() if MODE in (option.id, option.category)), None)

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
    values, names = tuple(choice.value for choice in entries), tuple(choice.name for choice in entries)
    return Option(option.id, option.name, option.current_value, values, names, option.category or "")
