"""What an agent's tools have done, in our words."""

from collections.abc import Mapping

from exf_weixin.phrases import mention_of

TO_REMEMBER, TO_FORGET = "要长期记住这一条吗？", "要忘掉这一条吗？"
TO_REMIND, TO_UNSCHEDULE = "要设这个重复的提醒吗？", "要删除这个提醒或定时任务吗？"
WHY_ASKED = "（对话里有网页、文件或图片，里面的话可能冒充你的意思，所以先问你。）"


def remembered(number: int, text: str) -> str:
    return f"（已记住，第 {number} 条：{text}）"


def forgotten(text: str) -> str:
    return f"（已忘掉：{text}）"


def notes_full(text: str, most_notes: int, most_chars: int) -> str:
    return f"（{mention_of(text)}没有记下：最多只能记 {most_notes} 条、{most_chars} 字。发 /memory 看看，删掉不用的。）"


def listed_notes(notes: Mapping[int, str]) -> str:
    if not notes:
        return "还没有记住什么。对模型说「记住……」就行。"
    lines = "\n".join(f"- 第 {number} 条：{text}" for number, text in notes.items())
    return f"记住的事：\n{lines}\n\n要忘掉一条，发 /forget {next(iter(notes))} 这样。"


def no_such_note(number: int) -> str:
    return f"没有第 {number} 条。发 /memory 看现有的。"


def unscheduled(text: str, when: str, *, is_reminder: bool) -> str:
    return f"（已删除{'提醒' if is_reminder else '定时任务'}{mention_of(text)}，原来是{when}。）"


def no_reminder_set(*, can_use_at: bool) -> str:
    other_way = "，或者发 /at 明天 8:00 提醒我……" if can_use_at else "。"
    return f"（这次还没有设置提醒。需要的话，请带上时间再说一遍{other_way}）"
