"""An agent's own settings, and what it has used."""

from collections.abc import Sequence
from datetime import datetime

from exf_weixin.base.text import excerpt
from exf_weixin.model import Option
from exf_weixin.phrases import label, numbered

LISTED = 40
NOUNS = {"model": "模型", "mode": "模式"}


def name_of(option: Option, value: str) -> str:
    """What people call a choice. Some agents' ids are URLs."""
    name = dict(zip(option.choices, option.choice_names, strict=False)).get(value, "")
    return name if name and "://" in value else value


def options(alias: str, found: Sequence[Option]) -> str:
    if not found:
        return f"{label(alias)}没有可调的设置。"
    lines = "\n".join(f"- {option.id}：{name_of(option, option.value) or '默认'}{_choices(option)}" for option in found)
    return f"{label(alias)}的设置：\n{lines}\n\n修改：/config set 设置项 值"


def _choices(option: Option) -> str:
    shown = "、".join(name_of(option, choice) for choice in option.choices[:20])
    more = f" 等 {len(option.choices)} 个" if len(option.choices) > 20 else ""
    return f"（可选：{shown}{more}）" if shown else ""


def one_option(alias: str, option: Option, command: str) -> str:
    now = f"{label(alias)}现在的{NOUNS[command]}：{name_of(option, option.value) or '默认'}"
    if not option.choices:
        return f"{now}\n更换：/{command} 名称"
    names = dict(zip(option.choices, option.choice_names, strict=False))
    lines = numbered(_with_name(name_of(option, choice), names.get(choice, "")) for choice in option.choices[:LISTED])
    more = f"共 {len(option.choices)} 个，没列出的发 /{command} 名称。" if len(option.choices) > LISTED else ""
    return f"{now}\n{lines}\n\n回复序号更换。{more}"


def _with_name(id: str, name: str) -> str:
    return f"{id}（{name}）" if name and name.casefold() != id.casefold() else id


def has_none(alias: str, command: str) -> str:
    return f"{label(alias)}没有可选的{NOUNS[command]}。" if command in NOUNS else f"{label(alias)}不支持 /{command}。"


def no_such_option(name: str, alias: str, found: Sequence[Option]) -> str:
    return f"没有「{excerpt(name)}」这个设置项。\n\n{options(alias, found)}"


def no_such_value(option: Option, value: str) -> str:
    return f"{option.id} 不能设为「{excerpt(value)}」{_choices(option)}。"


def option_set(alias: str, option: Option, value: str) -> str:
    return f"已把{label(alias)}的{NOUNS.get(option.id, f' {option.id} ')}设为 {name_of(option, value)}。"


def context_used(used: int, size: int | None) -> str:
    return f"上下文已用 {used:,}" + (f" / {size:,} token（{used / size:.0%}）。" if size else " token。")


def cost(amount: float, currency: str) -> str:
    return f"这个会话约花了 {amount:.2f} {currency}。"


def limit_used(percent: float, resets_at: float | None) -> str:
    return f"额度已用 {percent:.0f}%" + (f"，{resets(resets_at)}。" if resets_at else "。")


def resets(at: float) -> str:
    when = datetime.fromtimestamp(at)
    return f"{when.month} 月 {when.day} 日 {when:%H:%M} 恢复"


NO_USAGE_YET = "还没有用量可报，先聊一轮再看。"
