"""Telling conversations apart, and what one kind of them cannot do."""

from collections.abc import Sequence

from exf_weixin.base.text import clip, excerpt
from exf_weixin.phrases import code, label, mention_of, numbered

CHOICE_TOO_LATE = "隔得太久了，为免意外，之前那句话没有发出。还要发的话，发 /retry。"


def _words(texts: Sequence[str]) -> str:
    return "、".join(map(mention_of, texts[:3])) + (f"等 {len(texts)} 条" if len(texts) > 3 else "")


def choice(name: str, directory: str, *, is_current: bool, has_closed: bool) -> str:
    note = "（已关闭，接着那个会话）" if has_closed else "（当前）" if is_current else ""
    where = directory if len(directory) <= 40 else "…" + directory[-39:]
    return f"@{name}{note}" + (f" `{where}`" if where and "`" not in where else "")


def which(texts: Sequence[str], choices: Sequence[str]) -> str:
    return f"{_words(texts)}是发给谁的？还没有发出。\n{numbered(choices)}\n\n回复序号或名字；不发了就说「算了」。"


def which_name(name: str | None, text: str, choices: Sequence[str], *, has_closed: bool) -> str:
    if name is None:
        return which([text], choices)
    why = f"{label(name)}已经关闭" if has_closed else f"没有叫「{excerpt(name)}」的助手" if name else "@ 后面缺少名字"
    return f"{why}，{mention_of(text)}还没有发出。要发给谁？\n{numbered(choices)}\n\n回复序号或名字。"


def sent(texts: Sequence[str], name: str) -> str:
    return f"已把{_words(texts)}交给{label(name)}，之后的消息也发给它。"


def _with_files(texts: Sequence[str], file_count: int) -> str:
    return _words(texts) + (f"连同 {file_count} 个附件" if file_count else "")


def dropped(texts: Sequence[str], file_count: int) -> str:
    return f"好，{_with_files(texts, file_count)}不发了。"


def left_unsent(texts: Sequence[str], file_count: int) -> str:
    return f"之前的{_with_files(texts, file_count)}没有发出，还要发的话，发 /retry。"


def has_closed(name: str) -> str:
    return f"{label(name)}已经关闭，什么都没做。要接着那个会话，请引用它的消息（这条也行），或者发「会话」来选。"


def looking_in(name: str) -> str:
    return f"在刚才回答的{label(name)}那里找："


def only_at_the_desk(name: str, typed: str) -> str:
    return f"{label(name)}正开在电脑的终端里，这里没有改动，也没有执行。请在那边输入 {typed}"


def one_off(name: str, typed: str) -> str:
    return f"{label(name)}只是单独的一次任务，不能用 {typed}，没有改动。请对助手本身使用。"


def stays_in(name: str, directory: str) -> str:
    return f"{label(name)}固定在这个目录，没有改动：\n{code(clip(directory, 300))}\n要在别的目录工作，请发 /add 目录。"


def still_busy(name: str) -> str:
    return f"{label(name)}还有没做完的消息，没有开新对话。请等它做完，或者先说「停」。"


def at_work(name: str, task: str) -> str:
    return label(name) + (mention_of(task) if task else "")


def stop_which(entries: Sequence[str]) -> str:
    return f"还没有停。要停哪一个？\n{numbered(entries)}\n\n回复序号或名字。"


def cannot_stop(name: str) -> str:
    return f"{label(name)}的终端收不到手机的指令，没能停下。请在电脑上按 Esc。"


def over_already(name: str) -> str:
    return f"{label(name)}那一轮已经结束了，不用再停。"


def requests_refused(name: str, numbers: Sequence[int], *, by_agent: bool) -> str:
    """A command's own question, as /undo asks, leaves nothing running."""
    refused = f"已拒绝{label(name)}的 {'、'.join(f'#{number}' for number in numbers)}。"
    return refused + ("它留在后台的事要说「新对话」才会结束。" if by_agent else "")


def stop_whom(quoted: str, named: str) -> str:
    return f"不确定要停哪一个，所以还没有停。请说「@{quoted} 停」或「@{named} 停」。"


def refuse_or_stop(request: int, name: str) -> str:
    ways = f"要拒绝 #{request}，说「拒绝 {request}」；要停{label(name)}，说「@{name} 停」。"
    return f"不确定你说的是哪件事，所以什么都没做。{ways}"


def only_a_guests_request(request: int, name: str) -> str:
    return f"#{request} 是访客的请求，已经结束了，所以什么都没做。要停你自己的任务，说「@{name} 停」。"


def not_passed_on(current: str) -> str:
    return f"\n这句话没有交给{label(current)}。要是对它说的，请在开头加上 @{current} 再发。"


def still_working(names: Sequence[str]) -> str:
    stop = f"@{names[0]} 停" if len(names) == 1 else "全部停"
    return f"{''.join(map(label, names))}还在做。也要停，就发「{stop}」。"


def just_stopped(name: str, next_task: str | None) -> str:
    if next_task is not None:
        what = f"「{excerpt(next_task)}」" if next_task else "另一件"
        return f"{label(name)}刚才已经停了一件，接下来是{what}。这件也要停，就发「@{name} 停」。"
    return f"{label(name)}刚才已经停了。还要停别的任务，请 @ 它再说「停」。"
