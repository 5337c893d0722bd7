"""Agents asking each other."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model import Status
from exf_weixin.phrases import label, mention_of

_FATES = {
    Status.QUEUED: "还在做",
    Status.DONE: "已做完",
    Status.HELD: "中途断了，可能已做了一部分",
}


def task_for(alias: str) -> str:
    return f"交给 {alias}："


def asked(asker: str, teammate: str, text: str) -> str:
    return f"{label(asker)}请{label(teammate)}帮忙：「{excerpt(text, 40)}」"


def after_earlier(text: str, earlier: Sequence[tuple[str, Status]], *, is_same: bool) -> str:
    """A task, below which stand those that the same teammate was given before an interruption."""
    fates = [_FATES.get(status, "没有做完，可能已做了一部分") for _, status in earlier]
    if is_same:
        return f"{text}\n\n这个任务之前交过一次，{fates[0]}。同意就会再做一遍。"
    before = (f"\n\n之前已交给它（{fate}）：\n{words}" for (words, _), fate in zip(earlier, fates, strict=True))
    return text + "".join(before)


def undone(text: str) -> str:
    return f"{text}\n\n这个任务之前做过一次，但之后你撤销过相关的改动。同意就会再做一遍。"


def in_turn(names: Sequence[str]) -> str:
    return f"它们共用一个目录，为免互相覆盖，按顺序一个一个做：{' → '.join(names)}。"


def waits_for(text: str, name: str) -> str:
    return f"{mention_of(text)}等{label(name)}做完再开始（共用一个目录）"


def next_in_turn(name: str) -> str:
    return f"同一条消息接下来轮到{label(name)}；也不要的话，发「@{name} 停」。"
