"""The list of kinds, and reading an agent from config.json. `status` loads this: import nothing heavy."""

from importlib import import_module
from pathlib import Path

from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.setting_rules import SettingError, checked, is_text, one_of, plain_alias
from exf_weixin.model import Json

# Each kind's package, and the class in its `kind.py`.
KINDS = {"exflower": "ExFlowerSpec", "acp": "AcpSpec", "codex": "CodexSpec", "openai": "ModelSpec", "echo": "EchoSpec"}


def kind_named(name: str) -> type[AgentSpec]:
    """Loaded on use, since most people have agents of one or two kinds."""
    kind: type[AgentSpec] = getattr(import_module(f"exf_weixin.agents.{name}.kind"), KINDS[name])
    return kind


def kind_of(entry: Json, id: str) -> type[AgentSpec]:
    """The kind that an entry names, or that its preset, command or provider implies. With none it is ExFlower."""
    given = checked(entry, {"kind": one_of(*KINDS), "preset": one_of(*PRESETS)}, f"agents.{id}.")
    if "preset" in given:
        return kind_named(PRESETS[given["preset"]].kind)
    if "kind" in given:
        return kind_named(given["kind"])
    if entry.get("provider"):
        return kind_named("openai")
    return kind_named("exflower" if entry.get("command") in (None, "") else "acp")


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
