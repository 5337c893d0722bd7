"""The settings and abilities of an ACP agent."""

from pathlib import Path

from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.base.setting_rules import SettingError
from exf_weixin.model import Json


class AcpSpec(ProgramSpec):
    kind = "acp"

    @classmethod
    def completed(cls, values: Json, shared: Json, folder: Path) -> Json:
        if not values.keys() & {"preset", "command"}:
            raise SettingError("needs a preset or a command")
        return super().completed(values, shared, folder)
