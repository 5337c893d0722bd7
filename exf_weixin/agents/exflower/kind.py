"""The settings and abilities of an ExFlower agent."""

from dataclasses import dataclass, field
from pathlib import Path

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.model import Json


@dataclass(frozen=True)
class ExFlowerSpec(AgentSpec):
    """An agent that runs in the ExFlower app."""

    kind = "exflower"
    has_task_ids = True

    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        return values | {"base_url": shared.get("exflower_url"), "api_key": shared.get("api_key")}
