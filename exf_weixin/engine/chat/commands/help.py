"""/help, from the table: what this contact's agents can do, and nothing else."""

from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, in_order
from exf_weixin.engine.conversations import finding
from exf_weixin.phrases import about_commands

# A command that is in none of these is of use with any agent.
_FOR_PROGRAMS = {
    *("log", "later", "auto", "continue", "answer", "cwd", "diff", "undo", "redo", "get", "add"),
    *("mode", "compact", "sessions", "away", "back", "try", "keep", "drop", "sh"),
}
_FOR_MODELS = {"persona", "memory", "forget"}
_FOR_EITHER = {"config", "model", "usage"}


@command(
    "help",
    "[all]",
    words=("帮助",),
    help="看常用命令，加 all 看全部",
    manual="What your agents can do, with the daily commands or all that are of use with them",
)
def show_help(message: Message, argument: str, services: Services) -> None:
    specs = message.agents.values()
    has_model = any(spec.is_model for spec in specs)
    has_program = any(spec.local for spec in specs) or _has_sessions(message) or (message.is_owner and not specs)
    needs = (
        (_FOR_PROGRAMS, has_program),
        (_FOR_MODELS, has_model),
        (_FOR_EITHER, has_model or has_program),
        ({"codex"}, any(spec.has_chats for spec in specs)),
    )
    useless = {name for names, is_met in needs if not is_met for name in names}
    allowed = [each for each in in_order() if message.is_owner or not each.owner_only]
    usable = [each for each in allowed if each.name not in useless]
    if named := [each for each in allowed if each.name == plain(argument).lstrip("/")]:
        message.say(about_commands.full_help([(each.usage, each.all_words, each.help) for each in named]))
        return
    if plain(argument):
        commands = about_commands.full_help([(each.usage, each.all_words, each.help) for each in usable])
    else:
        daily = [(each.name, each.help) for each in usable if each.daily]
        example = next(iter(message.aliases), None)
        is_one_model = has_model and len(specs) == 1 and not has_program
        commands = about_commands.short_help(
            example, daily, for_owner=message.is_owner, has_program=has_program, is_one_model=is_one_model
        )
    can_search = any(spec.can_search for spec in specs)
    abilities = about_commands.what_a_model_does(briefly=has_program, can_search=can_search) if has_model else ""
    message.say(abilities + commands)


def _has_sessions(message: Message) -> bool:
    """A terminal needs no configured agent."""
    is_open = any(each.is_session for each in finding.reachable(message.tx, message.sender))
    return is_open or bool(message.store.conversations.formerly_named(message.sender, 1))
