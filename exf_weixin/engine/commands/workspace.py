"""Commands about an agent's settings, its directory and its Codex chat."""

import os
from pathlib import Path

from exf_weixin import phrases
from exf_weixin.config import AgentSpec
from exf_weixin.engine import conversations
from exf_weixin.engine.commands.parts import Parts, misuse, name_before_number
from exf_weixin.engine.errands import CHAT_MENU
from exf_weixin.engine.speaker import Refused, Speaker
from exf_weixin.files import user_path
from exf_weixin.model import Chat, Lane, Offer
from exf_weixin.routing.commands import number, plain


def config(speaker: Speaker, argument: str, parts: Parts) -> None:
    spec, rest = speaker.agent_and_rest(argument)
    match rest.split(maxsplit=2):
        case []:
            _send_errand(speaker, parts, spec, "options")
        case [verb, name, value] if plain(verb) == "set":
            speaker.require_owner()
            _send_errand(speaker, parts, spec, "set", name, value)
        case _:
            raise misuse("config")


def cwd(speaker: Speaker, argument: str, parts: Parts) -> None:
    speaker.require_owner()
    spec, typed = speaker.agent_and_rest(argument)
    here = _directory(speaker, spec)
    if not typed:
        speaker.say(phrases.directory(spec.alias, here))
        return
    target = Path(here, user_path(_unquoted(typed)))
    if not os.path.isdir(target):  # noqa: PTH112 - never raises
        raise Refused("no_directory", phrases.no_such_directory(str(target)))
    conversations.move(speaker.store, speaker.id, spec, str(target.resolve()))
    speaker.store.after_commit(parts.sessions.drop_outdated)
    speaker.say(phrases.moved(spec.alias, str(target.resolve())))


def get(speaker: Speaker, argument: str, parts: Parts) -> None:
    speaker.require_owner()
    if not argument:
        raise misuse("get")
    spec, typed = speaker.agent_and_rest(argument)
    if not typed:  # the file has an agent's name
        spec, typed = speaker.agent(None), argument
    _directory(speaker, spec)
    _send_errand(speaker, parts, spec, "get", _unquoted(typed))


def codex(speaker: Speaker, argument: str, parts: Parts) -> None:
    speaker.require_owner()
    named, rest = name_before_number(speaker, argument)
    if plain(rest) and number(rest) is None:
        raise misuse("codex")
    menu, position = speaker.store.contacts.menu(speaker.id, CHAT_MENU), number(rest)
    listed_by = menu[0][0] if menu and position is not None else None
    choices = (named or listed_by or speaker.contact.agent_id, *speaker.agents)
    spec = next((spec for id in choices if (spec := speaker.agents.get(id or "")) and spec.kind == "codex"), None)
    if not spec:
        raise Refused("no_codex", phrases.NO_CODEX)
    if position is None or spec.id != listed_by:
        _send_errand(speaker, parts, spec, "chats")
    elif not 1 <= position <= len(menu):
        speaker.say(phrases.no_such_chat(len(menu)), Offer.CODEX)
    else:
        chat = Chat(*menu[position - 1][1:])
        conversations.pin(speaker.store, speaker.id, spec, chat)
        speaker.switch_to(spec)
        speaker.say(phrases.chat_chosen(spec.alias, chat.title))


def _send_errand(speaker: Speaker, parts: Parts, spec: AgentSpec, name: str, *arguments: str) -> None:
    conversation = conversations.current(speaker.store, speaker.id, spec)
    parts.errands.add(Lane(speaker.id, spec.id), conversation, name, *arguments)


def _directory(speaker: Speaker, spec: AgentSpec) -> str:
    if directory := conversations.current(speaker.store, speaker.id, spec).cwd:
        return directory
    raise Refused("no_directory", phrases.no_directory(spec.alias))


def _unquoted(path: str) -> str:
    """A path as people paste it or a phone's keyboard types it."""
    path = path.strip().strip("\"'“”‘’「」`")
    return "~" + path[1:] if path.startswith("～") else path
