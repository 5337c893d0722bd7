"""An agent's form, asked one field at a time."""

SKIP = "跳过"
CANNOT_SHOW = "它想让你填一份表单，但这种表单在微信里没法显示，已替你回绝。"
NOT_ACCEPTED = "刚才的答复不合要求，请再答一次："
UNTITLED = "它想请你确认"


def position(number: int, count: int) -> str:
    return f"（{number}/{count}）" if count > 1 else ""


def number_wanted(*, whole: bool, least: object, most: object) -> str:
    bounds = [f"{word} {bound}" for word, bound in (("不小于", least), ("不大于", most)) if bound is not None]
    return "，".join([f"请回复一个{'整数' if whole else '数字'}", *bounds]) + "。"


def length_wanted(least: object, most: object) -> str:
    return _between("请回复", least, most, "个字")


def count_wanted(least: object, most: object) -> str:
    return _between("请选", least, most, "项")


def _between(start: str, least: object, most: object, unit: str) -> str:
    bounds = [f"{word} {bound} {unit}" for word, bound in (("至少", least), ("最多", most)) if bound]
    return f"{start}{'、'.join(bounds)}。" if bounds else ""
