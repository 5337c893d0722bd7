"""Commands about an agent's own settings, and those that it runs itself."""

import uuid
from collections.abc import Sequence
from datetime import date

from exf_weixin.agents.base import MODE, MODEL, HasCommands, HasOptions
from exf_weixin.base.text import fold
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.addressees import Addressee
from exf_weixin.engine.chat.arguments import number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Conversation, Lane, Option, Origin
from exf_weixin.phrases import about_conversations, about_jobs, about_models, about_options, about_turns


@command(
    "config",
    "[NAME] [set ID VALUE]",
    for_each=True,
    help="查看或修改助手的设置",
    manual="The agent's own options and their choices. Only the owner can set one.",
)
def config(message: Message, argument: str, services: Services) -> None:
    addressee, rest = message.addressee_and_rest(argument)
    _require_our_session(addressee, "/config")
    match rest.split(maxsplit=2):
        case []:
            services.slow_commands.add(message, addressee, _show_options)
        case [verb, name, value] if plain(verb) == "set":
            _require_settable(message, addressee, "/config set")
            services.slow_commands.add(message, addressee, _set_option, name, value)
        case _:
            raise misuse("config")


@command(
    MODEL,
    "[NAME] [VALUE]",
    for_each=True,
    help="查看或更换模型",
    manual="List or choose the model. Only the owner can choose.",
)
def model(message: Message, argument: str, services: Services) -> None:
    _one_option(message, argument, services, MODEL)


@command(
    MODE,
    "[NAME] [VALUE]",
    for_each=True,
    help="查看或更换模式",
    manual="List or choose the mode. Only the owner can choose.",
)
def mode(message: Message, argument: str, services: Services) -> None:
    _one_option(message, argument, services, MODE)


@command(
    "compact", "[NAME] [TEXT]", for_each=True, help="压缩对话，腾出上下文", manual="Have the agent shorten its context"
)
def compact(message: Message, argument: str, services: Services) -> None:
    addressee, rest = message.addressee_and_rest(argument)
    _require_our_session(addressee, "/compact")
    services.slow_commands.add(message, addressee, _agents_own, "compact", rest)


@command(
    "usage",
    "[NAME]",
    for_each=True,
    owner_only=True,
    help="看用量",
    manual="The context, cost and limits that the agent reports; for a model, today's and this month's tokens",
)
def usage(message: Message, argument: str, services: Services) -> None:
    addressee, rest = message.addressee_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    _require_our_session(addressee, "/usage")
    spec = message.settings.agent_of(addressee.conversation)
    if spec and spec.is_model:
        services.slow_commands.add(message, addressee, _tokens_used)
    else:
        services.slow_commands.add(message, addressee, _agents_own, "usage", "")


def _one_option(message: Message, argument: str, services: Services, name: str) -> None:
    if (position := number(argument)) is not None and lists.entries(message, name):
        lane, value = lists.pick(message, name, position)
        addressee = message.addressee(Lane(*lane))
    else:
        addressee, value = message.addressee_and_rest(argument)
    _require_our_session(addressee, f"/{name}")
    if value:
        _require_settable(message, addressee, f"/{name}")
    services.slow_commands.add(message, addressee, *((_set_option, name, value) if value else (_show_option, name)))


def _require_our_session(addressee: Addressee, typed: str) -> None:
    if addressee.conversation.in_terminal:
        raise Refused("in_a_terminal", about_conversations.only_at_the_desk(addressee.name, typed), addressee.lane)


def _require_settable(message: Message, addressee: Addressee, typed: str) -> None:
    message.require_owner()
    if addressee.is_one_off:
        raise Refused("one_off", about_conversations.one_off(addressee.name, typed), addressee.lane)


@slow_work("options")
async def _show_options(work: Work) -> Conclusion:
    text = about_options.options(work.name, await _ask(work, work.conversation))
    return work.saying(text)


@slow_work("option")
async def _show_option(work: Work) -> Conclusion:
    (name,) = work.arguments
    option = _named(work, await _ask(work, work.conversation), name)
    entries = [(work.lane, choice) for choice in option.choices[: about_options.LISTED]]
    text = about_options.one_option(work.name, option, name)
    return lambda tx: lists.show(tx, work.lane.contact, name, text, entries)


@slow_work("set")
async def _set_option(work: Work) -> Conclusion:
    (name, typed), conversation = work.arguments, work.conversation
    option = _named(work, await _ask(work, conversation), name)
    spellings = {fold(name): choice for name, choice in zip(option.choice_names, option.choices, strict=False)}
    spellings |= {fold(choice): choice for choice in option.choices or [typed]}
    if (value := spellings.get(fold(typed)) or spellings.get(plain(typed))) is None:
        raise Refused("no_value", about_options.no_such_value(option, typed))
    chosen = {**conversation.options, option.id: value}
    applied = await _ask(work, conversation._replace(options=chosen))
    if not any((now.id, now.value) == (option.id, value) for now in applied):
        raise Refused("no_value", about_options.no_such_value(option, typed))

    def keep(tx: Tx) -> None:
        tx.store.conversations.set_options(work.lane, conversation.id, chosen)
        work.say(tx, about_options.option_set(work.name, option, value))

    return keep


@slow_work("tokens")
async def _tokens_used(work: Work) -> Conclusion:
    use, today, own = work.core.store.token_use, date.fromtimestamp(work.core.now()), [work.lane.agent_id]
    first, everyone = today.replace(day=1), {*own, *work.core.settings().config.agents}
    text = about_models.tokens_used(use.since(own, today), use.since(own, first), use.since(everyone, first))
    return work.saying(about_jobs.warning(work.name, text))


@slow_work("agents own")
async def _agents_own(work: Work) -> Conclusion:
    """The agent's own command is a turn like any other. While one runs, the usage last reported answers at once."""
    (name, rest), core, lane, alias = work.arguments, work.core, work.lane, work.name
    async with work.session() as session:
        if not isinstance(session, HasCommands):
            return work.saying(about_options.has_none(alias, name))
        has_it, busy = name in await session.commands(work.conversation), bool(core.store.jobs.head(lane))
        reported = await session.usage(work.conversation) if name == "usage" and (busy or not has_it) else ""
    if reported or not has_it:
        return work.saying(about_jobs.warning(alias, reported) if reported else about_options.has_none(alias, name))

    def run_as_a_turn(tx: Tx) -> None:
        key, text = f"{name}-{uuid.uuid4().hex[:12]}", f"/{name} {rest}".strip()
        entrance.submit(tx, key, work.conversation, text, Origin.COMMAND)
        if busy:
            work.say(tx, about_turns.later(alias))

    return run_as_a_turn


def _named(work: Work, options: Sequence[Option], name: str) -> Option:
    for option in options:
        if fold(name) in (fold(option.id), fold(option.name), option.category):
            return option
    if name in (MODEL, MODE):
        raise Refused("no_option", about_options.has_none(work.name, name))
    raise Refused("no_option", about_options.no_such_option(name, work.name, options))


async def _ask(work: Work, conversation: Conversation) -> Sequence[Option]:
    async with work.session() as session:
        return await session.options(conversation) if isinstance(session, HasOptions) else ()
