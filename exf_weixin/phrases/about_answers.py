"""What became of a question, or of an answer to one."""

from collections.abc import Sequence

from exf_weixin.base.text import excerpt
from exf_weixin.model import Question, Topic
from exf_weixin.phrases import label, mention_of

YES, NO = "同意", "拒绝"
UNSENT = "还没发出的那条"
NONE_OPEN = "现在没有等你答复的请求，之前的都已结束，这条不会生效。"
NOT_ASKED_YET = "你发这条时，上一条命令还没处理完，所以不算数，也没有交给助手。要你确认的话，请看过后再答复。"
NOTHING_ASKED = "上一条命令没有要你确认的事，所以这条不算数，也没有交给助手。"
GUEST_WAITS = "这一步需要主人同意，正在询问。"
SCRIPT_LEFT = "已作废：脚本等不到答复，或者已经退出"
DAEMON_ENDED = "已作废：连接器停止过，这一步没有得到同意"
AT_THE_DESK = "已在电脑上处理，不用再答复"
BACK_AT_THE_DESK = "已改在电脑上问你，请到那里答复"


def ended(number: int) -> str:
    return f"#{number} 不存在或已结束，这条不会生效。说「查状态」看哪些还在等你。"


def answered_before(number: int) -> str:
    return f"#{number} 已经答复过了，以先前的为准，这条不会生效。"


def unseen(number: int) -> str:
    return f"你发这条时，#{number} 还没送到，所以不算数。请看过后再答复。"


def none_there(numbers: Sequence[int]) -> str:
    return f"那个请求已经结束，这条不会生效。{still_waits(numbers)}"


def of_another(number: int, summary: str, example: str) -> str:
    return f"#{number} 不是你点名或引用的那一位问的，所以这条对它没有生效。\n{summary}\n要答复它，单独发{example}。"


def too_soon(number: int, summary: str, example: str) -> str:
    return f"#{number} 刚刚才到，不确定你答的是不是它，所以还没生效。\n{summary}\n是的话请带上编号：{example}"


def hedged(number: int, summary: str, how: str) -> str:
    return (
        f"这条带着别的话，没法当作同意，#{number} 还在等你。"
        f"想让它换个做法，请回「拒绝 {number} 你的要求」。\n{summary}\n{how}"
    )


def about_a_plan(number: int, text: str) -> str:
    return (
        f"{mention_of(text)}先记下了，计划 #{number} 还在等你。\n"
        f"是同意，请回「同意 {number}」；是要它改计划，请回「拒绝 {number}」，这句话会作为理由转告它。"
    )


def faded(number: int) -> str:
    return f"#{number} 是好一会儿之前问的，不确定你答的是不是它，所以还没生效。已重新发给你，请看过后再答复。"


def stale(number: int) -> str:
    return f"对 #{number} 的答复过了很久电脑才收到，为免意外，没有生效。已重新发给你，请再答复一次。"


def kept(text: str, name: str) -> str:
    return f"{mention_of(text)}还没有交给{label(name)}，要发的话，发 /retry。"


def maybe_refused(number: int, example: str) -> str:
    return (
        f"你之前的拒绝没有生效，可能指的就是 #{number}，所以这条也先不算。"
        f"请带上编号：{example}，或{numbered_word(NO, number)}"
    )


def which(summaries: Sequence[str], unsent: int, example: str) -> str:
    doubt = "不确定你答的是哪一个" if len(summaries) + unsent > 1 else "不确定你答的是不是这个"
    intro = f"{doubt}，所以还没生效，请带上编号答复。"
    more = f"另外还有 {unsent} 个。\n" if unsent else ""
    return f"{intro}\n" + "".join(f"{each}\n" for each in summaries) + f"{more}比如：{example}"


def numbered_word(word: str, number: int) -> str:
    return f"「{word} {number}」"


def numbered_pick(number: int, text: str) -> str:
    return f"/answer {number} {text if 0 < len(text) <= 20 and text.isprintable() else '你的答案'}"


def needs_a_choice(number: int, how: str) -> str:
    return f"#{number} 还没答复，需要你选一下：\n{how}"


def no_such_choice(number: int, how: str) -> str:
    return f"#{number} 不能这样答，它还在等你：\n{how}"


def only_one_choice(number: int) -> str:
    return f"#{number} 只能选一项，请回复一个字母。"


def not_for_the_turn(number: int) -> str:
    return f"「都同意」只管权限请求，#{number} 要单独答复：「同意 {number}」或「拒绝 {number}」。"


def too_late(number: int) -> str:
    return f"对 #{number} 的答复来得太晚，为免意外，已按拒绝处理。还需要的话，请让它再做一次。"


def agreed(numbers: Sequence[int]) -> str:
    return f"已同意 {'、'.join(f'#{number}' for number in numbers)}，仅此一次。"


def agreed_to_seen(numbers: Sequence[int], left: Sequence[int]) -> str:
    return agreed(numbers) + (f"{'、'.join(f'#{number}' for number in left)} 还要单独答复。" if left else "")


def agreed_once_only(number: int) -> str:
    return f"已同意 #{number}。它没有更宽的选项，所以只算这一次。"


def agreed_outside_a_turn(number: int) -> str:
    return f"已同意 #{number}。它不属于正在进行的一轮，所以只算这一次。"


def agreed_for_guest(number: int) -> str:
    return f"已同意 #{number}。访客发起的请求只能一次一次地同意。"


def agreed_for_turn(number: int, name: str) -> str:
    return f"已同意 #{number}。{label(name)}这一轮之后的权限请求也都同意，直到它做完或你再插话。"


def yes_for_turn_ended(names: Sequence[str], *, by_words: bool) -> str:
    asks_again = f"{'、'.join(map(label, names))}之后的权限请求会再问你"
    if by_words:
        return f"你插了话，「都同意」到此为止：{asks_again}。"
    return f"已收回「都同意」：{asks_again}，已经放行的收不回。要停下就说「停」。"


def chosen(number: int, names: Sequence[str]) -> str:
    return f"#{number} 已选：{'、'.join(excerpt(name, 200) for name in names)}"


def answered(number: int, text: str) -> str:
    return f"已把{mention_of(text)}作为 #{number} 的答复。"


def denied(number: int, *, with_reason: bool, reason_lost: bool) -> str:
    return f"已拒绝 #{number}" + ("，但理由没法转告。" if reason_lost else "，理由会转告它。" if with_reason else "。")


def still_open(numbers: Sequence[int], *, is_held_up: bool) -> str:
    fate = "这条不算答复，要等你答复之后才会处理。" if is_held_up else "这条按普通消息处理，不算答复。"
    return fate + still_waits(numbers)


def still_waits(numbers: Sequence[int]) -> str:
    return f"{'、'.join(f'#{number}' for number in numbers)} 还在等你：答复时请引用它或带上编号。"


def set_aside(text: str, name: str) -> str:
    return f"不确定{mention_of(text)}是在答什么，为免误会，没有交给{label(name)}。确实要发的话，说「重试」或发 /retry。"


def expired(number: int, name: str, question: Question) -> str:
    return f"{label(name)}的 #{number} 没等到答复，" + (
        "已作废。" if question.topic is Topic.CHOICE else "已按拒绝处理。"
    )


def never_shown(name: str, question: Question) -> str:
    return f"{label(name)}有件事要问你（{mention_of(question.title)}），但一直没能发到微信，已作废，没有当作同意。"


def command_not_run(command: str) -> str:
    return f"你发的 /{command} 还没确认，连接器就停止过，所以没有执行。还需要的话，请再发一次。"


def withdrawn(number: int, name: str, why: str) -> str:
    return f"{label(name)}的 #{number} {why or '已撤回，不用再答复'}。"


def flood(name: str, most: int) -> str:
    return f"{label(name)}一下子发来的请求超过了 {most} 个，没法逐个看，已全部拒绝。"


def cannot_be_shown(name: str) -> str:
    return f"{label(name)}有一个请求太长，没法完整发给你，已按拒绝处理。"


def covered(count: int) -> str:
    return f"（按你的「都同意」，这一轮共放行 {count} 个权限请求，发 /log 查看。）"
