"""Agents asking each other."""

from exf_weixin.base.text import excerpt
from exf_weixin.phrases import label


def task_for(alias: str) -> str:
    return f"交给 {alias}："


def asked(asker: str, teammate: str, text: str) -> str:
    return f"{label(asker)}请{label(teammate)}帮忙：「{excerpt(text, 40)}」"
