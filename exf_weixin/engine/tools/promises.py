"""A model readily says that it has done what it has not. These lines go below such an answer."""

import re
from collections.abc import Iterator, Sequence

from exf_weixin.engine.core.context import Context
from exf_weixin.engine.schedules import book, reminders
from exf_weixin.model import TERMINAL, Job, Origin, Role, Schedule, ToolCall
from exf_weixin.phrases import about_schedules, about_tools

_CHARS_READ = 500
_CLAUSE_END = re.compile(r"[，。！？；,!?;\n]")
_SENTENCE_END = re.compile(r"(?<=[。！？!?\n])")
_ASKS_TO_BE_REMINDED = re.compile(
    r"提醒(?:一?下)?我(?!们)|[设定订加].{0,6}(?:提醒|闹钟)|[点分半后]钟? ?(?:记得)?(?:[叫喊]我|提醒)"
    r"|[叫喊]我起床|[叫喊]醒我|(?i:remind me)"
)
_ONLY_SPEAKS_OF_IT = re.compile(
    r"(?:不用|不要|不必|别|谢谢|多谢|刚才|昨天|没(?!有?[空事时])).{0,8}(?:提醒|[叫喊]醒?我)|哪些提醒|提醒我什么"
    r"|(?:取消|删).{0,12}(?:提醒(?!一?下|我)|闹钟)|(?:取消|删[掉除]?)提醒|(?:提醒|闹钟)都?(?:取消|删)[掉除了吧]*$"
)
_LIKELY_ANOTHER_MATTER = re.compile(
    r"(?:怎么|怎样|如何).{0,8}[设定订加].{0,6}(?:提醒|闹钟)|几个(?:提醒|闹钟)"  # a question about them
    r"|(?:医生|老板|老师|同事|朋友|老婆|老公|妈妈?|爸爸?|[他她]们?)(?:总是?|一直|刚|又)?提醒我"  # someone else did
    r"|提醒(?:大家|我的(?:客户|顾客|员工|同事|朋友|学生))"  # someone else is to be reminded
    r"|^(?:请|帮我)*(?:翻译[：:]|写一?[份段篇封])"  # a text to work on
    r"|(?:有错|不对)(?:的话|的地方)?[请就]?提醒我|(?i:remind me of (?:my|a|an|someone)\b)"
)
_SAYS_WILL_REMIND = re.compile(
    r"[会将时].{0,16}(?:提醒|[叫喊]醒?)[你您]|已.{0,8}[设定订加]|[设定订]好了|(?i:(?:will|'ll) remind you)"
)
_SAYS_SET = re.compile(
    r"已.{0,8}[设定订加].{0,20}(?:提醒|闹钟)|(?:提醒|闹钟)(?:已经?[为帮给]?[你您]?[设定订加]|[设定订]好了)"
)
_PROMISES_TO_REMIND = re.compile(r"[会将时点半分\d].{0,16}(?:提醒|[叫喊]醒?)[你您]")
_IS_NO_CLAIM = re.compile(r"吗|[？?]|如果|的话|可以|就会|告诉我|没|未|不能|无法|之前|刚才|已有")
_IS_A_QUESTION = re.compile(r"[吗呢？?]|没有?。?$|哪些|什么|怎么|几[个点]")
_NOT_TO_FORGET = re.compile(r"(?:别|不要)(?:让我)?忘")
_MOVE = r"[改换][到成为在]|推迟|提前|延后|挪到"
_ASKS_TO_MOVE = re.compile(_MOVE)
_ASKS_TO_REPLACE = re.compile(r"[改换挪][到成为在]")
_CORRECTS = re.compile(r"错了|不对|不是")
_ASKS_TO_DROP = re.compile(r"取消|删|不要了|不用|[别不]再?提醒|关掉")
_SAYS_CHANGED = re.compile(
    rf"已.{{0,16}}(?:{_MOVE}|改好|取消|删|关[掉闭])|(?:改好|取消|删掉|删除|关掉|(?:{_MOVE}).{{0,12}})了"
)
_A_TIME = re.compile(r"[\d一二两三四五六七八九十] ?点|\d:\d\d")
_AT_THAT_TIME = re.compile(r"到时|届时|(?:分钟|小时)[之以]?后|[今明后][天早晚]")
_OF_A_REMINDER = re.compile(rf"提醒|闹钟|{_A_TIME.pattern}")
_ASKS_TO_NOTE = re.compile(r"记住|记录?一下|记下|记着|记一笔|记个账")
_ORDERS_A_NOTE = re.compile(rf"^(?:请|你|麻烦|[帮给替]我)*(?:{_ASKS_TO_NOTE.pattern})")
_NAMES_WHAT_TO_NOTE = re.compile(rf"(?:{_ASKS_TO_NOTE.pattern}).{{3}}")
_IS_A_FURTHER_NOTE = re.compile(r"记住(?!这|别忘)|另外|还有|顺便")
_SAYS_NOTED = re.compile(r"记[住下好]了|已.{0,4}记[住下录]|会记住")
_ASKS_TO_FORGET = re.compile(r"忘掉|忘了吧|不用记|别记")
_ASKS_FOR_A_FILE = re.compile(r"(?i)word|excel|pdf|文件|文档|表格?发")
_SAYS_SENT = re.compile(
    r"已.{0,16}(?:发给?[你您]|发送|发过去|导出)|(?i:文件|文档|word|excel|pdf).{0,4}(?:已.?生成|做好了)"
)
_SAYS_FORGOTTEN = re.compile(r"已.{0,4}[忘删]|(?:忘掉|删掉|删除)了")


def not_kept(context: Context, job: Job, answer: str) -> list[str]:
    """The words only decide whether a line is worth saying. Each line is true whatever they meant."""
    if job.origin is not Origin.MESSAGE:
        return []
    words, answer, calls = job.text[:_CHARS_READ], answer[:_CHARS_READ], context.store.calls.of(job.key)
    if not _done(calls) and any(call.result.line in about_tools.NOT_ALLOWED.values() for call in calls):
        return []  # that line says why, and to say it again would not help
    lines = [*_of_reminders(context, job.contact, words, answer, calls), *_of_notes(words, answer, calls)]
    is_only_said = _ASKS_FOR_A_FILE.search(words) and _SAYS_SENT.search(answer) and "make_file" not in _done(calls)
    is_explained = any(call.name == "make_file" and call.result.line for call in calls)
    if (is_only_said or "make_file" in _failed(calls)) and not is_explained:
        lines.append(about_tools.NO_FILE_MADE)
    return lines


def _of_reminders(context: Context, contact: str, words: str, answer: str, calls: Sequence[ToolCall]) -> Iterator[str]:
    done, failed, standing = _done(calls), _failed(calls), book.of(context, contact)
    named = _named_in(words, standing)
    is_asked_for = any(_asks_for_a_reminder(clause, answer) for clause in _CLAUSE_END.split(words))
    if done & {"remind", "schedule"}:
        if "unschedule" not in done and (_ASKS_TO_MOVE.search(words) or _CORRECTS.search(words)) and standing:
            *earlier, new = sorted(standing, key=lambda each: each.id)
            yield from (about_tools.still_set(*_worded(each)) for each in earlier if _are_alike(each, new))
    elif "unschedule" in done and _wants_another_time(words, answer):
        # A change takes two calls. The other was not made, or was made in an earlier turn.
        yield _no_new_one(context, contact, answer, standing)
    elif is_asked_for and named:
        yield about_tools.no_further_reminder(*_worded(named[-1]))
    elif is_asked_for or "remind" in failed:
        yield _none_set(context, contact)
    elif standing and "unschedule" not in done and ("unschedule" in failed or _claims_a_change(words, answer, named)):
        yield about_tools.NO_REMINDER_CHANGED
    elif not {"list_schedules", "unschedule"} & (done | failed) and _claims_a_new_one(words, answer, standing):
        yield _no_new_one(context, contact, answer, standing)


def _no_new_one(context: Context, contact: str, answer: str, standing: Sequence[Schedule]) -> str:
    if meant := _named_in(answer, standing) or (standing if len(standing) == 1 else []):
        return about_tools.no_further_reminder(*_worded(meant[-1]))
    return about_tools.none_beside(len(standing)) if standing else _none_set(context, contact)


def _wants_another_time(words: str, answer: str) -> bool:
    kept = (each for each in _CLAUSE_END.split(answer) if not _ASKS_TO_DROP.search(each))
    if any(map(_A_TIME.search, kept)) or _ASKS_TO_REPLACE.search(words):
        return True
    is_dropped = _ASKS_TO_DROP.search(f"{words}\n{answer}")
    return not is_dropped and any(sign.search(words) for sign in (_ASKS_TO_MOVE, _CORRECTS, _A_TIME))


def _are_alike(one: Schedule, other: Schedule) -> bool:
    """A model may word the same errand as 进货 and as 去进货."""
    return bool(_named_in(one.text, [other]) or _named_in(other.text, [one]))


def _named_in(text: str, standing: Sequence[Schedule]) -> list[Schedule]:
    return [each for each in standing if (what := reminders.subject(each.text)) and what in text]


def _claims_a_change(words: str, answer: str, named: Sequence[Schedule]) -> bool:
    # A model has nothing but reminders and schedules to cancel.
    is_about_one = named or _OF_A_REMINDER.search(f"{words}\n{answer}") or "取消" in answer
    is_ordered = any(asks.search(words) for asks in (_ASKS_TO_MOVE, _ASKS_TO_DROP))
    is_wanted = is_ordered or _CORRECTS.search(words) or _A_TIME.search(words)
    clauses = _CLAUSE_END.split("\n".join(_claims(words, answer)))
    is_claimed = any("提醒" in each and _SAYS_CHANGED.search(each) for each in clauses)
    # After a plain order, any answer that neither asks nor declines passes for "done".
    is_plain = is_ordered and (_OF_A_REMINDER.search(words) or _ASKS_TO_REPLACE.search(words))
    is_taken_up = is_plain and any(clauses) and (named or "提醒" in f"{words}\n{answer}")
    return bool(is_claimed or is_taken_up or (is_about_one and is_wanted and _SAYS_CHANGED.search(answer)))


def _claims_a_new_one(words: str, answer: str, standing: Sequence[Schedule]) -> bool:
    """A request often takes two messages, and the second is only 明天八点 or 好啊."""
    claims = _claims(words, answer)
    repeats_an_old_one = _named_in(answer, standing) and not _A_TIME.search(words)
    # Without a time, it only tells what the model or some device can do.
    timed = (each for each in claims if _A_TIME.search(each) or (_AT_THAT_TIME.search(each) and not standing))
    promises = list(filter(_PROMISES_TO_REMIND.search, timed))
    return any(map(_SAYS_SET.search, claims)) or bool(promises and not repeats_an_old_one)


def _claims(words: str, answer: str) -> list[str]:
    """The answer's sentences that could say what has just been done."""
    if _IS_A_QUESTION.search(words) or _LIKELY_ANOTHER_MATTER.search(words):
        return []
    return [each for each in _SENTENCE_END.split(answer.replace("没问题", "")) if not _IS_NO_CLAIM.search(each)]


def _none_set(context: Context, contact: str) -> str:
    if contact == TERMINAL:
        return about_tools.NO_REMINDER_IN_A_TERMINAL
    return about_tools.no_reminder_set(can_use_at=context.settings().role(contact) is Role.OWNER)


def _asks_for_a_reminder(clause: str, answer: str) -> bool:
    if _LIKELY_ANOTHER_MATTER.search(clause) and not _SAYS_WILL_REMIND.search(answer):
        return False
    return bool(_ASKS_TO_BE_REMINDED.search(clause)) and not _ONLY_SPEAKS_OF_IT.search(_NOT_TO_FORGET.sub("", clause))


def _of_notes(words: str, answer: str, calls: Sequence[ToolCall]) -> Iterator[str]:
    told = {call.name for call in calls if call.result.line}  # our own line says what became of these
    could_be_a_note = "forget" not in told and "unschedule" not in _done(calls)
    if could_be_a_note and _ASKS_TO_FORGET.search(words) and _SAYS_FORGOTTEN.search(answer):
        yield about_tools.NOTHING_FORGOTTEN
    seems_noted = _SAYS_NOTED.search(answer) or (
        not calls and _ORDERS_A_NOTE.match(words) and any(_claims(words, answer))
    )
    if "remember" not in told and _asks_for_a_note(words, _done(calls)) and seems_noted:
        yield about_tools.NOTHING_NOTED


def _asks_for_a_note(words: str, done: set[str]) -> bool:
    clauses = [each for each in _CLAUSE_END.split(words) if not _ASKS_TO_FORGET.search(each)]
    if not done:
        return any(map(_ASKS_TO_NOTE.search, clauses))
    if done & {"remind", "schedule"} and not _ASKS_TO_BE_REMINDED.search(words):
        # The first 记一下, or the first time, was the request for the reminder.
        later = [each for each in clauses if _ASKS_TO_NOTE.search(each) or _A_TIME.search(each)][1:]
        clauses = list(filter(_IS_A_FURTHER_NOTE.search, later))
    return any(_NAMES_WHAT_TO_NOTE.search(each) and not _OF_A_REMINDER.search(each) for each in clauses)


def _done(calls: Sequence[ToolCall]) -> set[str]:
    return {call.name for call in calls if call.had_effect}


def _failed(calls: Sequence[ToolCall]) -> set[str]:
    return {call.name for call in calls} - _done(calls)


def _worded(schedule: Schedule) -> tuple[str, str]:
    return reminders.subject(schedule.text), about_schedules.timing(*book.timing_of(schedule))
