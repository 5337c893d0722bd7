"""The settings and abilities of an ACP agent."""

from dataclasses import dataclass
from pathlib import Path

from exf_weixin.agents.acp.claude_providers import ENDPOINTS, access_to, models_for
from exf_weixin.agents.api_keys import find_key
from exf_weixin.agents.openai.providers import PROVIDERS
from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.base.home import Home
from exf_weixin.base.setting_rules import TEXT, URL, Rule, SettingError, one_of
from exf_weixin.model import Json

# These are Claude's. Every agent gets them, since only its greeting tells for certain which it is.
_SWITCHES = {
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",  # its list of steps
    "CLAUDE_CODE_DISABLE_CRON": "1",  # its timers would die with its process, or fire when a session is resumed
    "CLAUDE_CODE_RETRY_WATCHDOG": "0",  # it would wait out a usage limit in silence, and go on unasked
}


@dataclass(frozen=True)
class AcpSpec(ProgramSpec):
    """A program that speaks the Agent Client Protocol."""

    kind = "acp"

    provider: str | None = None  # Claude Code runs on this one's key
    base_url: str | None = None
    model: str | None = None
    key_of: str | None = None

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return super().rules() | {"provider": one_of(*ENDPOINTS), "baseUrl": URL, "model": TEXT, "keyOf": TEXT}

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        if not values.keys() & {"preset", "command"}:
            raise SettingError("needs a preset or a command")
        if provider := values.get("provider"):
            if values.get("preset") != "claude":
                raise SettingError("can have a provider only with the preset claude")
            if ENDPOINTS[provider].needs_model and "model" not in values:
                raise SettingError(f"needs a model to run on {provider}")
        return super().completed(values, shared, folder)

    @property
    def variables(self) -> tuple[str, ...]:
        variable = self.provider and PROVIDERS[self.provider].variable
        return (variable,) if variable else ()

    @property
    def key_name(self) -> str | None:
        """With the provider's name in it, so that no edit of the config sends one provider's key to another."""
        return self.provider and f"{self.key_of or self.id}:{self.provider}"

    @property
    def program_entry(self) -> Json:
        if not self.provider:
            return super().program_entry
        entry = {"provider": self.provider, "baseUrl": self.base_url, "model": self.model}
        given = {key: value for key, value in entry.items() if value}
        return super().program_entry | given | {"keyOf": self.key_of or self.id}

    def check(self, home: Home) -> None:
        super().check(home)
        self.environment(home)

    def environment(self, home: Home | None) -> dict[str, str]:
        """What its process gets besides our own variables. Raises AgentError if it needs a key and has none."""
        if not self.provider:
            return {**_SWITCHES, **self.env}
        key = find_key(home, self.key_name or "", PROVIDERS[self.provider].variable, self.env)
        access = access_to(self.provider, self.base_url, key or "none")
        return {**_SWITCHES, **models_for(self.provider, self.model), **self.env, **access}

    def _particulars(self) -> Json:
        return super()._particulars() | ({"provider": self.provider, "model": self.model} if self.provider else {})
