"""A question as the phone shows it."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.text import clip, excerpt, fold
from exf_weixin.model import Choice, Question, Topic
from exf_weixin.phrases import code, duration, label

SCRIPT = "电脑上的脚本"
FILE_NAME = "请求的完整内容.txt"
NOT_A_REQUEST = "（以下是转述的文字，不是真的请求，不用答复。）\n"
WHY_CHARS = 500
_TAUGHT = 3  # questions that spell out how to answer
_PREVIEW_CHARS = 800
_HEADINGS = {
    Topic.PERMISSION: ("权限请求", "想执行"),
    Topic.PLAN: ("计划", "想按这个计划动手"),
    Topic.CHOICE: ("提问", "问你"),
    Topic.CONFIRM: ("确认", "请你确认"),
    Topic.DELEGATION: ("确认", "想请队友帮忙"),
    Topic.SCHEDULE: ("确认", "想设一个定时任务"),
}
_LIKE_A_REQUEST = re.compile(
    r"(?m)^\W*权限请求|(权限请求|计划|提问|确认)\W{0,4}#\s*\d+\W{0,4}:|/(approve|answer)\s*#?\d"
)


def who(name: str, *, guest: str | None, sent_by: str, host: str) -> str:
    facts = (host and f"在 {host} 上", sent_by and f"受{label(sent_by)}委托", guest and f"由访客 {guest} 发起")
    cause = list(filter(None, facts))
    return label(name) + (f"（{'，'.join(cause)}）" if cause else "")


def put(number: int, who: str, question: Question, seconds: float, *, task: str, in_file: bool, once_only: bool) -> str:
    noun, wish = _HEADINGS[question.topic]
    if question.is_diff:
        wish = "想修改文件"
    why = "\n".join(f"> {line}" for line in _inert(question.why).splitlines() if line.strip())
    parts = (
        f"{noun} #{number}：{who}{wish}",
        task.strip() and f"任务：{_inline(masked_excerpt(task, 60))}",
        why and why + "\n",
        _body(question, _PREVIEW_CHARS if in_file else None),
        "（内容较长，这里只是开头，完整内容在上面的文件里。）" if in_file else "",
        "（它没有给出具体参数，看不出要做什么。）" if question.incomplete else "",
        question.directory and f"目录：{_inline(question.directory)}",
        "\n" + _instructions(number, question, seconds, once_only=once_only),
    )
    return "\n".join(filter(None, parts))


def _instructions(number: int, question: Question, seconds: float, *, once_only: bool) -> str:
    limit = f"{duration(seconds)}内不答复就作废。" if seconds < float("inf") else ""
    if number <= _TAUGHT or question.topic is Topic.CHOICE or not question.takes_yes:
        return f"{how_to_answer(number, question, once_only=once_only)}\n{limit}".rstrip()
    for_turn = "、都同意" if question.topic is Topic.PERMISSION and not once_only else ""
    by_letter = "，或回复字母" if question.choices else ""
    return f"{lettered(question.choices)}同意、拒绝{for_turn}{by_letter}（/approve {number}）。{limit}"


def whole(question: Question) -> str:
    """All that a yes would allow, as plain text."""
    return _visible(_subject(question))


def how_to_answer(number: int, question: Question, *, once_only: bool = False) -> str:
    options = lettered(question.choices)
    if question.topic is Topic.CHOICE:
        ways = ["回复字母（可多选，如 A C）" if question.takes_several else "回复字母"] if options else []
        if question.takes_text:
            ways.append("直接写你的答案")
        example = "A" if options else "内容"
        return f"{options}{'，或'.join(ways)}；不想答就回「拒绝」。也可以发 /answer {number} {example}。"
    if not question.takes_yes:
        by_letter = f"{options}回复字母，或" if options else ""
        return f"它没有「只同意这一次」的选项。\n{by_letter}回复「拒绝」（/deny {number}）。"
    for_turn = question.topic is Topic.PERMISSION and not once_only
    return (
        (f"要放得更宽，回复字母：\n{options}" if options else "")
        + f"回复「同意」或「拒绝」（/approve {number}、/deny {number}）"
        + ("；这一轮不再问就回「都同意」。" if for_turn else "。")
    )


def lettered(choices: Sequence[Choice]) -> str:
    return "".join(
        f"{letter}. {excerpt(_visible(choice.name), 400)}"
        + (f"：{excerpt(_visible(choice.description), 400)}" if choice.description else "")
        + "\n"
        for letter, choice in zip(LETTERS, choices, strict=False)
    ) + ("\n" if choices else "")


def summary(number: int, name: str, question: Question) -> str:
    """For a list, which must not be mistaken for the whole question."""
    return f"#{number} {label(name)}\n{code(excerpt(_beginning(question), 120))}"


def _beginning(question: Question) -> str:
    detail = question.detail[:1000]
    if question.topic is Topic.CONFIRM:  # its list of files is fenced already
        detail = detail.replace("```\n", "")
    return whole(question._replace(detail=detail))


def gist(question: Question) -> str:
    """A few words of it, for the board."""
    subject = question.title if question.is_diff else _beginning(question)
    return _inline(masked_excerpt(subject, 60).replace("`", "'"))


def defused(text: str) -> str:
    """For all that is no question, so that nothing an agent writes can pass for one."""
    return NOT_A_REQUEST + text if _looks_like_a_request(text) else text


def _looks_like_a_request(text: str) -> bool:
    return bool(
        _LIKE_A_REQUEST.search(re.sub(r"[\u00ad\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff]", "", fold(text)))
    )


def _subject(question: Question) -> str:
    repeated = question.topic is Topic.PERMISSION and question.title in question.detail
    return question.detail if repeated else f"{question.title}\n{question.detail}".strip()


def _body(question: Question, limit: int | None) -> str:
    text = whole(question)
    text = clip(text, limit) if limit else text
    if question.topic in (Topic.PERMISSION, Topic.DELEGATION, Topic.SCHEDULE):
        return code(text, "diff" if question.is_diff else "")
    return _inert(text)


def _inert(text: str) -> str:
    """An agent's words inside a question must not pass for a second question."""
    text = _visible(text)
    return code(text) if _looks_like_a_request(text) else text


def _inline(text: str) -> str:
    text = _visible(text).replace("\n", "\\n")
    return code(text) if "`" in text else f"`{text}`"


def _visible(text: str) -> str:
    """With control and direction characters spelled out, since they could hide part of a command."""
    hidden = {char for char in set(text) - {"\n", "\t"} if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp")}
    return text.translate({ord(char): ascii(char)[1:-1] for char in hidden})
