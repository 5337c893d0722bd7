"""The settings and abilities of a model."""

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from exf_weixin.agents.api_keys import find_key
from exf_weixin.agents.openai.providers import PROVIDERS, USUAL_VARIABLES, Provider, profile_of
from exf_weixin.agents.spec import ENV, AgentSpec
from exf_weixin.base.home import Home
from exf_weixin.base.setting_rules import FLAG, TEXT, URL, Rule, SettingError, is_text, one_of, public_url
from exf_weixin.model import Json

_VARIABLE = Rule(
    lambda value: is_text(value) and re.fullmatch(r"[A-Za-z_]\w*", value),
    "the name of an environment variable, not the key itself",
)


@dataclass(frozen=True)
class ModelSpec(AgentSpec):
    """A model behind an API that is compatible with OpenAI's."""

    kind = "openai"
    is_model = True
    opens_paths = False
    provider: str | None = None
    base_url: str = ""
    model: str = ""  # empty: one from the provider's list
    system_prompt: str = ""
    api_key_env: str | None = None
    key_of: str | None = None
    vision: bool | None = None  # None: as far as the model's name and its server say
    proxy: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return super().rules() | {
            "provider": one_of(*PROVIDERS),
            "baseUrl": URL,
            "model": TEXT,
            "systemPrompt": TEXT,
            "apiKeyEnv": _VARIABLE,
            "keyOf": TEXT,
            "vision": FLAG,
            "proxy": URL,
            "env": ENV,
        }

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        if provider := PROVIDERS.get(values.get("provider", "")):
            return {"base_url": provider.base_url, "api_key_env": provider.variable} | values
        if not values.keys() >= {"base_url", "model"}:
            raise SettingError("needs a provider, or a baseUrl and a model")
        return values

    @property
    def profile(self) -> Provider:
        return profile_of(self.provider, self.base_url)

    @property
    def variables(self) -> tuple[str, ...]:
        if not self.api_key_env:
            return ()
        return (self.api_key_env.upper() if sys.platform == "win32" else self.api_key_env,)  # as os.environ has it

    @property
    def withheld(self) -> tuple[str, ...]:
        return tuple(name for name in self.variables if name not in USUAL_VARIABLES)

    @property
    def key_name(self) -> str:
        return self.key_of or self.id

    @property
    def persona(self) -> str:
        return self.system_prompt

    @property
    def title(self) -> str:
        return self.model or self.provider or self.kind

    @property
    def can_search(self) -> bool:
        return bool(self.profile.search)

    def check(self, home: Home) -> None:
        self.key(home)

    def key(self, home: Home | None) -> str | None:
        """The stored API key, or else the one in its variable. Raises AgentError if it needs one and has none."""
        return find_key(home, self.key_name, self.api_key_env, self.env)

    def _particulars(self) -> Json:
        return {
            "provider": self.provider,
            "baseUrl": public_url(self.base_url),
            "model": self.model,
            "systemPrompt": self.system_prompt,
            "apiKeyEnv": self.api_key_env,
        }
