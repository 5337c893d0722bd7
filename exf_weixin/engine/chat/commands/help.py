"""/help, from the table."""

from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, in_order
from exf_weixin.phrases import about_commands


@command(
    "help",
    "[all]",
    words=("帮助",),
    help="看常用命令，加 all 看全部",
    manual="The daily commands, or all of them",
)
def show_help(message: Message, argument: str, services: Services) -> None:
    usable = [each for each in in_order() if message.is_owner or not each.owner_only]
    if plain(argument):
        named = [each for each in usable if each.name == plain(argument).lstrip("/")]
        message.say(about_commands.full_help([(each.usage, each.all_words, each.help) for each in named or usable]))
    else:
        daily = [(each.name, each.help) for each in usable if each.daily]
        message.say(about_commands.short_help(next(iter(message.aliases), None), daily, for_owner=message.is_owner))
