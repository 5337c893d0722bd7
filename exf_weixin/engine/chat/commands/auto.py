"""/auto: a task with a yes given in advance."""

import re

from exf_weixin.engine.chat import routing
from exf_weixin.engine.chat.answers import withdrawing
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.commands import auto_off, continuing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import WORDS, Start, as_a_word, command, leading_slash, misuse
from exf_weixin.engine.conversations.mentions import Unknown, starts_with_at
from exf_weixin.model import Reason, Status
from exf_weixin.phrases import about_going_on, about_turns

_ON = ("on", "开", "开启", "打开")
_GO_ON_AND_MORE = re.compile(
    rf"({'|'.join(sorted(continuing.WORDS, key=len, reverse=True))})[\s,，。:：]*(.+)", re.DOTALL
)


@command(
    "auto",
    "TEXT",
    unspaced=Start.CHINESE,
    owner_only=True,
    help="交代一件事，这一轮的权限请求都预先同意",
    manual="The message, with [都同意 given in advance](unattended.md#auto). Only typed in WeChat. "
    "`/auto off [NAME]` takes it back",
)
def auto(message: Message, argument: str, services: Services) -> None:
    argument = _with_its_name_first(message, argument, is_addressed=bool(message.mentioned))
    named, words = message.names_at_the_start(argument)
    if not argument or plain(words) in _ON:
        raise misuse("auto")
    if off := auto_off.read(message, argument):
        told = withdrawing.on_request(message, services, off.lanes)
        told = told or about_going_on.auto_is_off([message.name_at(lane) for lane in off.lanes])
        message.say(told + (about_going_on.REST_NOT_SENT if off.has_more_words else ""))
        return
    if message.incoming.spoken:
        raise Refused("typed_only", about_going_on.AUTO_MUST_BE_TYPED)
    if message.in_draft:
        raise Refused("collecting", about_going_on.AUTO_IN_A_DRAFT)
    word, addressed = as_a_word(words), message.mentioned
    if word in WORDS and WORDS[word].name in ("retry", "skip"):
        raise Refused("usage", about_going_on.command_after_auto(f"「{word}」"))
    if word in continuing.WORDS:
        if isinstance(found := message.read_mentions(argument), Unknown):
            raise message.unknown(found.name)
        if message.singled_out:
            refuse_a_bare_name(message, argument)
        argument, addressed = words, named or addressed
        if continuing.go_on_with_a_yes(message, services, addressed):
            return
    if inner := leading_slash(words):
        raise Refused("usage", about_going_on.command_after_auto(inner))  # as a task, /at … would run at once
    if not addressed:
        refuse_a_bare_name(message, argument)
    routing.route(message, argument, message.quoted.context, later=True, addressed=addressed)
    for job in message.store.jobs.of_message(message.sender, message.incoming.key):
        if job.status is Status.QUEUED or job.reason is Reason.UNADDRESSED:
            message.store.jobs.save(job._replace(auto=True))
    for each in (each for each in message.sent_to if each.spec.local):
        waits = message.store.jobs.count_in(each.lane) > 1 or each.lane in services.turns.running
        when = about_turns.later(each.name) if waits and not message.store.jobs.is_held(each.lane) else ""
        message.say(when + continuing.effect_of_a_yes(message, each, waits=waits), about=each.lane)


def refuse_a_bare_name(message: Message, task: str) -> None:
    """In `/auto blog 清理旧文件`, blog may say who is meant. The task must not run elsewhere with a yes."""
    named, _ = message.names_at_the_start(task)
    if named and not starts_with_at(task) and message.meant != named:
        raise Refused("in_doubt", about_going_on.name_out_of_place(message.name_at(named[0])))


def is_no_task(message: Message, text: str, *, is_addressed: bool) -> bool:
    """Whether the words after /auto turn it on or off, or go on with a turn."""
    _, words = message.names_at_the_start(_with_its_name_first(message, text, is_addressed=is_addressed))
    return plain(words) in (*_ON, *continuing.WORDS) or bool(auto_off.read(message, text))


def _with_its_name_first(message: Message, argument: str, *, is_addressed: bool) -> str:
    """`继续 blog` is the order that /continue teaches. With more words after the name, it is unclear who is meant."""
    if not (found := _GO_ON_AND_MORE.fullmatch(argument[:200])):
        return argument
    word, after = found.groups()
    if not is_addressed and isinstance(message.read_mentions(after), Unknown):
        raise Refused("in_doubt", about_going_on.AUTO_FOR_WHOM)
    named, rest = message.after_any_names(after)
    if named and not rest:
        return f"{after} {word}"
    if named and not is_addressed and message.meant != named:
        raise Refused("in_doubt", about_going_on.name_out_of_place(message.name_at(named[0])))
    return argument
