"""The settings and abilities of a model."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from exf_weixin.agents.spec import ENV, AgentSpec
from exf_weixin.model import Json
from exf_weixin.setting_rules import FLAG, TEXT, URL, Rule, SettingError, is_text, public_url


@dataclass(frozen=True)
class ModelSpec(AgentSpec):
    kind = "openai"

    base_url: str = ""
    model: str = ""
    api_key_env: str | None = None
    vision: bool = False
    proxy: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        variable = Rule(
            lambda value: is_text(value) and re.fullmatch(r"[A-Za-z_]\w*", value),
            "the name of an environment variable, not the key itself",
        )
        own = {"baseUrl": URL, "model": TEXT, "apiKeyEnv": variable, "vision": FLAG, "proxy": URL, "env": ENV}
        return super().rules() | own

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        if not values.keys() >= {"base_url", "model"}:
            raise SettingError("needs a baseUrl and a model")
        return values

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.api_key_env,) if self.api_key_env else ()

    def _particulars(self) -> Json:
        return {"baseUrl": public_url(self.base_url), "model": self.model, "apiKeyEnv": self.api_key_env}
