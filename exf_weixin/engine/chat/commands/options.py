"""Commands about an agent's own settings, and those that it runs itself."""

import uuid
from collections.abc import Sequence

from exf_weixin.agents.base import MODE, MODEL, HasCommands, HasOptions
from exf_weixin.base.text import fold
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import number, plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.queue import entrance
from exf_weixin.model import Conversation, Option, Origin
from exf_weixin.phrases import about_jobs, about_options, about_turns


@command(
    "config",
    "[ALIAS] [set ID VALUE]",
    slashes=("/acp-config",),
    help="查看或修改助手的设置",
    manual="The agent's own options and their choices. Only the owner can set one.",
)
def config(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    match rest.split(maxsplit=2):
        case []:
            services.slow_commands.add(message, spec, _show_options)
        case [verb, name, value] if plain(verb) == "set":
            message.require_owner()
            services.slow_commands.add(message, spec, _set_option, name, value)
        case _:
            raise misuse("config")


@command(MODEL, "[ALIAS] [NAME]", help="查看或更换模型", manual="List or choose the model. Only the owner can choose.")
def model(message: Message, argument: str, services: Services) -> None:
    _one_option(message, argument, services, MODEL)


@command(MODE, "[ALIAS] [NAME]", help="查看或更换模式", manual="List or choose the mode. Only the owner can choose.")
def mode(message: Message, argument: str, services: Services) -> None:
    _one_option(message, argument, services, MODE)


@command("compact", "[ALIAS] [TEXT]", help="压缩对话，腾出上下文", manual="Have the agent shorten its context")
def compact(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    services.slow_commands.add(message, spec, _agents_own, "compact", rest)


@command(
    "usage", "[ALIAS]", owner_only=True, help="看用量", manual="The context, cost and limits that the agent reports"
)
def usage(message: Message, argument: str, services: Services) -> None:
    services.slow_commands.add(message, message.agent_and_rest(argument)[0], _agents_own, "usage", "")


def _one_option(message: Message, argument: str, services: Services, name: str) -> None:
    if (position := number(argument)) is not None and lists.entries(message, name):
        agent_id, value = lists.pick(message, name, position)
        spec = message.agent(agent_id)
    else:
        spec, value = message.agent_and_rest(argument)
    if value:
        message.require_owner()
    services.slow_commands.add(message, spec, *((_set_option, name, value) if value else (_show_option, name)))


@slow_work("options")
async def _show_options(work: Work) -> Conclusion:
    text = about_options.options(work.spec.alias, await _ask(work, work.conversation))
    return lambda: work.say(text)


@slow_work("option")
async def _show_option(work: Work) -> Conclusion:
    (name,), (contact, agent_id, _) = work.arguments, work.lane
    option = _named(work, await _ask(work, work.conversation), name)
    entries = [(agent_id, choice) for choice in option.choices[: about_options.LISTED]]
    text = about_options.one_option(work.spec.alias, option, name)
    return lambda: lists.show(work.core, contact, name, text, entries)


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

    def keep() -> None:
        work.core.store.conversations.set_options(work.lane, conversation.id, chosen)
        work.say(about_options.option_set(work.spec.alias, option, value))

    return keep


@slow_work("agents own")
async def _agents_own(work: Work) -> Conclusion:
    """The agent's own command is a turn like any other. While one runs, the usage last reported answers at once."""
    (name, rest), core, lane, alias = work.arguments, work.core, work.lane, work.spec.alias
    async with work.sessions.use(lane, work.spec, work.conversation_id) as session:
        if not isinstance(session, HasCommands):
            return lambda: work.say(about_options.has_none(alias, name))
        has_it, busy = name in await session.commands(work.conversation), bool(core.store.jobs.head(lane))
        reported = await session.usage(work.conversation) if name == "usage" and (busy or not has_it) else ""
    if reported or not has_it:
        return lambda: work.say(
            about_jobs.warning(alias, reported) if reported else about_options.has_none(alias, name)
        )

    def run_as_a_turn() -> None:
        key, text = f"{name}-{uuid.uuid4().hex[:12]}", f"/{name} {rest}".strip()
        entrance.submit(core, key, lane, text, Origin.MESSAGE, later=True, conversation_id=work.conversation_id)
        if busy:
            work.say(about_turns.later(alias))

    return run_as_a_turn


def _named(work: Work, options: Sequence[Option], name: str) -> Option:
    for option in options:
        if fold(name) in (fold(option.id), fold(option.name), option.category):
            return option
    if name in (MODEL, MODE):
        raise Refused("no_option", about_options.has_none(work.spec.alias, name))
    raise Refused("no_option", about_options.no_such_option(name, work.spec.alias, options))


async def _ask(work: Work, conversation: Conversation) -> Sequence[Option]:
    async with work.sessions.use(work.lane, work.spec, conversation.id) as session:
        return await session.options(conversation) if isinstance(session, HasOptions) else ()
