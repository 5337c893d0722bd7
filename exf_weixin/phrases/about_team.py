"""Agents asking each other."""

from exf_weixin.phrases import label
from exf_weixin.text import excerpt


def task_for(alias: str) -> str:
    return f"交给 {alias}："


def asked(asker: str, teammate: str, text: str) -> str:
    return f"{label(asker)}请{label(teammate)}帮忙：「{excerpt(text, 40)}」"
