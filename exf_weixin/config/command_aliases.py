"""The user's own spellings of commands: `commandAliases` in config.json."""

from exf_weixin.base.setting_rules import TEXTS, SettingError, is_texts
from exf_weixin.base.text import fold
from exf_weixin.model import Json
from exf_weixin.model.commands import NAME_BY_SLASH

# These cannot be given another meaning. Never add to them: a new command must not make somebody's config invalid.
_RESERVED = (
    *("/help", "/agents", "/status", "/use", "/new", "/cancel", "/retry", "/skip", "/more", "/approve", "/deny"),
    *("/begin", "/done", "/config", "/pass", "/cwd", "/get", "/codex"),
    *("/acp-cancel", "/acp-config", "/acp-prompt-start", "/acp-prompt-done"),
)


def read_aliases(raw: Json) -> dict[str, str]:
    """What is typed, folded: the name of the command that it means."""
    meanings: dict[str, str] = {}
    for spelled, given in raw.items():
        command = NAME_BY_SLASH.get("/" + fold(spelled).strip().removeprefix("/"))
        aliases = [given] if isinstance(given, str) else given
        if not command:
            raise SettingError(f"commandAliases has {spelled!r}, which is no command")
        if not is_texts(aliases):
            raise SettingError(f"commandAliases.{spelled} must be {TEXTS.wanted}")
        for alias in (fold(alias).strip() for alias in aliases):
            if meanings.setdefault(alias, NAME_BY_SLASH[alias] if alias in _RESERVED else command) != command:
                raise SettingError(f"commandAliases gives {alias!r} two meanings")
    return meanings
