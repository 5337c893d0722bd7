"""The settings and abilities of Codex."""

from dataclasses import dataclass

from exf_weixin.agents.spec import ProgramSpec
from exf_weixin.base.setting_rules import TEXT, Rule
from exf_weixin.model import Json

SHARED_SOCKET = "app-server-control/app-server-control.sock"  # in Codex's home
FIRST_WITH_A_WRITER_LOCK = (0, 150)  # 0.146 wrote into a chat that was open elsewhere


@dataclass(frozen=True)
class CodexSpec(ProgramSpec):
    """Codex, through its app server."""

    kind = "codex"
    has_chats = True

    model: str | None = None

    @classmethod
    def rules(cls) -> dict[str, Rule]:
        return super().rules() | {"model": TEXT}

    def _particulars(self) -> Json:
        return super()._particulars() | {"model": self.model}
