"""What an agent's tools have done, in our words."""

from collections.abc import Mapping

from exf_weixin.phrases import mention_of

TO_REMEMBER, TO_FORGET = "要长期记住这一条吗？", "要忘掉这一条吗？"
TO_REMIND, TO_UNSCHEDULE = "要设这个重复的提醒吗？", "要删除这个提醒或定时任务吗？"
WHY_ASKED = "（对话里有网页、文件或图片，里面的话可能冒充你的意思，所以先问你。）"
NO_REMINDER_CHANGED = "（这次没有改动或删除任何提醒，原来的照旧。要改的话，请说清是哪一个，再说一遍。）"
NO_REMINDER_IN_A_TERMINAL = "（这次没有设置提醒。提醒要发到手机上，请在微信里设置。）"
NOTHING_NOTED = "（这次没有新记下什么。以前没记过的话，请再说一遍。）"
NOTHING_FORGOTTEN = "（这次没有忘掉任何一条。请说清是哪一条，再说一遍。）"
NOT_ALLOWED = {  # by the code of a tool's error
    "denied": "（你没有同意的那一步没有做。）",
    "in_doubt": "（这一步没有做：对话里有网页、文件或图片，里面的话可能冒充你的意思。请先说「新对话」，再说一遍。）",
}
NO_FILE_MADE = "（这次没有做出文件。需要的话，请再说一遍。）"


def remembered(number: int, text: str) -> str:
    return f"（已记住，第 {number} 条：{text}）"


def forgotten(text: str) -> str:
    return f"（已忘掉：{text}）"


def notes_full(text: str, most_notes: int, most_chars: int) -> str:
    return f"（{mention_of(text)}没有记下：最多只能记 {most_notes} 条、{most_chars} 字。请先让我忘掉几条不用的。）"


def listed_notes(notes: Mapping[int, str]) -> str:
    if not notes:
        return "还没有记住什么。对模型说「记住……」就行。"
    lines = "\n".join(f"- 第 {number} 条：{text}" for number, text in notes.items())
    first = next(iter(notes))
    return f"记住的事：\n{lines}\n\n要忘掉一条，对模型说「忘掉第 {first} 条」，或发 /forget {first}。"


def no_such_note(number: int) -> str:
    return f"没有第 {number} 条。发 /memory 看现有的。"


def unscheduled(text: str, when: str, *, is_reminder: bool) -> str:
    return f"（已删除{'提醒' if is_reminder else '定时任务'}{mention_of(text)}，原来是{when}。）"


def no_reminder_set(*, can_use_at: bool) -> str:
    other_way = "，或者发 /at 明天 8:00 提醒我……" if can_use_at else "。"
    return f"（这次还没有设置提醒。需要的话，请带上时间再说一遍{other_way}）"


def no_further_reminder(text: str, when: str) -> str:
    return f"（这次没有新设提醒。之前设的{mention_of(text)}还在：{when}。）"


def none_beside(count: int) -> str:
    return f"（这次没有新设提醒。之前设的 {count} 个都还在。）"


def still_set(text: str, when: str) -> str:
    return f"（之前设的{mention_of(text)}也还在：{when}。不要的话，请说一声。）"


_WITHOUT_TOOLS = "所以它不能主动发文件、定提醒或找别的助手。要文件请发 /get。"
NO_HTTP = f"（它不支持通过 HTTP 使用 MCP 工具，{_WITHOUT_TOOLS}）"


def not_forwarded(host: str) -> str:
    return f"（{host} 的 SSH 服务不允许端口转发，{_WITHOUT_TOOLS}）"
