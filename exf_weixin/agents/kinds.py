"""The list of kinds, and reading an agent from config.json. `status` loads this: import nothing heavy."""

from pathlib import Path

from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.echo.kind import EchoSpec
from exf_weixin.agents.exflower.kind import ExFlowerSpec
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.setting_rules import SettingError, checked, is_text, one_of, plain_alias
from exf_weixin.model import Json

KINDS: dict[str, type[AgentSpec]] = {
    kind.kind: kind for kind in (ExFlowerSpec, AcpSpec, CodexSpec, ModelSpec, EchoSpec)
}


def kind_of(entry: Json, id: str) -> type[AgentSpec]:
    """The kind that an entry names, or that its preset, command or provider implies. With none it is ExFlower."""
    given = checked(entry, {"kind": one_of(*KINDS), "preset": one_of(*PRESETS)}, f"agents.{id}.")
    if "preset" in given:
        return KINDS[PRESETS[given["preset"]].kind]
    if "kind" in given:
        return KINDS[given["kind"]]
    if entry.get("provider"):
        return ModelSpec
    return ExFlowerSpec if entry.get("command") in (None, "") else AcpSpec


def read_agent(id: str, entry: object, shared: Json, folder: Path) -> AgentSpec:
    if not is_text(id) or not isinstance(entry, dict):
        raise SettingError(f"agents.{id!a} must have a name and be an object, in braces")
    kind = kind_of(entry, id)
    values = checked(entry, kind.rules(), f"agents.{id}.")
    values.pop("kind", None)
    values.setdefault("name", id)
    values.setdefault("guests", not kind.local)
    values["alias"] = plain_alias(values.get("alias") or values["name"])
    values["aliases"] = tuple(map(plain_alias, values.get("aliases", ())))
    try:
        spec = kind(id, **kind.completed(values, shared, folder))
    except SettingError as error:
        raise SettingError(f"agents.{id} {error}") from None
    if not all(spec.names):
        raise SettingError(f"agents.{id} has an empty alias")
    return spec
