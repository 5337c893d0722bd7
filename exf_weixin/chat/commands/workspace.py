"""Commands about an agent's settings, its directory and its Codex chat."""

import os
from pathlib import Path

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.chat.message import Message
from exf_weixin.chat.parsing import number, plain
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services, misuse, name_before_number
from exf_weixin.chat.slow_commands import CHAT_MENU
from exf_weixin.files import user_path
from exf_weixin.model import Chat, Lane, Offer
from exf_weixin.phrases import about_workspace
from exf_weixin.queue import conversations


def config(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    match rest.split(maxsplit=2):
        case []:
            _defer(message, services, spec, "options")
        case [verb, name, value] if plain(verb) == "set":
            message.require_owner()
            _defer(message, services, spec, "set", name, value)
        case _:
            raise misuse("config")


def cwd(message: Message, argument: str, services: Services) -> None:
    message.require_owner()
    spec, typed = message.agent_and_rest(argument)
    here = _directory(message, spec)
    if not typed:
        message.say(about_workspace.directory(spec.alias, here))
        return
    target = Path(here, user_path(_unquoted(typed)))
    if not os.path.isdir(target):  # noqa: PTH112 - never raises
        raise Refused("no_directory", about_workspace.no_such_directory(str(target)))
    conversations.move(message.store, message.sender, spec, str(target.resolve()))
    message.store.after_commit(services.sessions.drop_outdated)
    message.say(about_workspace.moved(spec.alias, str(target.resolve())))


def get(message: Message, argument: str, services: Services) -> None:
    message.require_owner()
    if not argument:
        raise misuse("get")
    spec, typed = message.agent_and_rest(argument)
    if not typed:  # the file has an agent's name
        spec, typed = message.agent(None), argument
    _directory(message, spec)
    _defer(message, services, spec, "get", _unquoted(typed))


def codex(message: Message, argument: str, services: Services) -> None:
    message.require_owner()
    named, rest = name_before_number(message, argument)
    if plain(rest) and number(rest) is None:
        raise misuse("codex")
    menu, position = message.store.contacts.menu(message.sender, CHAT_MENU), number(rest)
    listed_by = menu[0][0] if menu and position is not None else None
    choices = (named or listed_by or message.contact.agent_id, *message.agents)
    spec = next((spec for id in choices if (spec := message.agents.get(id or "")) and spec.has_chats), None)
    if not spec:
        raise Refused("no_codex", about_workspace.NO_CODEX)
    if position is None or spec.id != listed_by:
        _defer(message, services, spec, "chats")
    elif not 1 <= position <= len(menu):
        message.say(about_workspace.no_such_chat(len(menu)), Offer.CODEX)
    else:
        chat = Chat(*menu[position - 1][1:])
        conversations.pin(message.store, message.sender, spec, chat)
        message.switch_to(spec)
        message.say(about_workspace.chat_chosen(spec.alias, chat.title))


def _defer(message: Message, services: Services, spec: AgentSpec, name: str, *arguments: str) -> None:
    conversation = conversations.current(message.store, message.sender, spec)
    services.slow_commands.add(Lane(message.sender, spec.id), conversation, name, *arguments)


def _directory(message: Message, spec: AgentSpec) -> str:
    if directory := conversations.current(message.store, message.sender, spec).cwd:
        return directory
    raise Refused("no_directory", about_workspace.no_directory(spec.alias))


def _unquoted(path: str) -> str:
    """A path as people paste it or a phone's keyboard types it."""
    path = path.strip().strip("\"'“”‘’「」`")
    return "~" + path[1:] if path.startswith("～") else path
