"""Commands about an agent's own settings."""

from collections.abc import Sequence

from exf_weixin.chat.arguments import plain
from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services
from exf_weixin.chat.slow_commands import Conclusion, Errand, slow_work
from exf_weixin.chat.table import command, misuse
from exf_weixin.model import Conversation, Option
from exf_weixin.phrases import about_workspace
from exf_weixin.text import fold


@command(
    "config",
    "[ALIAS] [set ID VALUE]",
    slashes=("/acp-config",),
    help="查看或修改助手的设置",
    manual="The agent's own options. Only the owner can set one.",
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


@slow_work("options")
async def _show_options(errand: Errand) -> Conclusion:
    text = about_workspace.options(errand.spec.alias, await _ask(errand, errand.conversation))
    return lambda: errand.say(text)


@slow_work("set")
async def _set_option(errand: Errand) -> Conclusion:
    (name, typed), alias, conversation = errand.arguments, errand.spec.alias, errand.conversation
    options = await _ask(errand, conversation)
    option = next((option for option in options if fold(name) in (fold(option.id), fold(option.name))), None)
    if not option:
        raise Refused("no_option", about_workspace.no_such_option(name, alias, options))
    value = next((choice for choice in option.choices or [typed] if fold(choice) == fold(typed)), None)
    if value is None:
        raise Refused("no_value", about_workspace.no_such_value(option, typed))
    chosen = {**conversation.options, option.id: value}
    applied = await _ask(errand, conversation._replace(options=chosen))
    if not any((now.id, now.value) == (option.id, value) for now in applied):
        raise Refused("no_value", about_workspace.no_such_value(option, typed))

    def keep() -> None:
        errand.core.store.conversations.set_options(errand.lane, conversation.id, chosen)
        errand.say(about_workspace.option_set(alias, option.id, value))

    return keep


async def _ask(errand: Errand, conversation: Conversation) -> Sequence[Option]:
    async with errand.sessions.use(errand.lane, errand.spec, conversation.id) as session:
        return await session.options(conversation)
