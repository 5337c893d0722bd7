"""Runs the command that a message is, if it is one."""

from exf_weixin.chat.arguments import number
from exf_weixin.chat.commands import COMMANDS
from exf_weixin.chat.message import Message
from exf_weixin.chat.parsing import Call, parse_command
from exf_weixin.chat.services import Services


def picks_from_list(message: Message) -> bool:
    return bool(message.open_list) and not message.quoted.agent_id and number(message.incoming.text) is not None


def run_command(message: Message, services: Services) -> bool:
    """False if the message is no command."""
    if not (call := _meant(message)):
        return False
    command = call.command
    if command.owner_only:
        message.require_owner()
    each_alone: list[tuple[str, ...]] = [(id,) for id in call.agent_ids] if command.is_for_one_agent else []
    for message.mentioned in each_alone or [call.agent_ids]:
        command.run(message, call.argument, services)
    message.store.meta.count_processed()
    return True


def _meant(message: Message) -> Call | None:
    incoming, aliases = message.incoming, message.settings.config.command_aliases
    if message.open_list and picks_from_list(message):
        return Call(COMMANDS[message.open_list.command], incoming.text.strip())
    call = parse_command(incoming.text, aliases, message.names, spoken=incoming.spoken)
    if call and call.by_word and call.command.when:
        message.mentioned = call.agent_ids
        if not call.command.when(message):
            message.mentioned = ()
            return None
    return call
