"""Adding, changing, showing and removing a model's personas."""

import re

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import UserError
from exf_weixin.base.masking import mask
from exf_weixin.base.text import fold
from exf_weixin.config import roster
from exf_weixin.engine.chat import lists
from exf_weixin.engine.chat.arguments import number, plain
from exf_weixin.engine.chat.commands.roster import added, current_spec
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import Start, command, misuse
from exf_weixin.engine.conversations import opening
from exf_weixin.model import Lane
from exf_weixin.phrases import about_agents

_REMOVE = ("删除", "删掉", "remove", "delete")


@command(
    "persona",
    "ALIAS [TEXT]",
    unspaced=Start.CHINESE,
    owner_only=True,
    help="用当前的模型加一个角色，或修改它；只写名字是查看或删除",
    manual="Add [a persona](assistant.md#personas) on the current model, or change it. With no text, show it and "
    "offer to remove it",
)
def persona(message: Message, argument: str, services: Services) -> None:
    if (position := number(message.incoming.text)) is not None:  # the answer to our offer
        _remove(message, _existing(message, lists.pick(message, "persona", position)))
        return
    alias, text = (*re.split(r"[\s:：,，。]+", argument.lstrip("@＠"), maxsplit=1), "")[:2]
    if not alias:
        raise misuse("persona")
    if not text:
        _show(message, _existing(message, alias))
    elif plain(text) in _REMOVE:
        _remove(message, _existing(message, alias))
    elif spec := _named(message, alias):
        _change(message, spec, text)
    else:
        _add(message, alias, text)


def _named(message: Message, alias: str) -> AgentSpec | None:
    personas = (spec for spec in message.agents.values() if spec.persona)
    return next((spec for spec in personas if fold(alias) in map(fold, (spec.id, *spec.names))), None)


def _existing(message: Message, alias: str) -> AgentSpec:
    if not (spec := _named(message, alias)):
        raise Refused("no_persona", about_agents.no_persona(alias))
    return spec


def _add(message: Message, alias: str, text: str) -> None:
    preferred = message.addressee(message.addressed).spec if message.addressed else current_spec(message)
    if not (model := next((spec for spec in (preferred, *message.agents.values()) if spec and spec.is_model), None)):
        raise Refused("no_model", about_agents.no_model())
    chosen = opening.chat(message.tx, message.sender, model).options
    spec = added(message, alias, lambda: roster.add_persona(message.tx.home, model, alias, text, chosen))
    message.say(about_agents.persona_added(spec.alias, model.alias))


def _change(message: Message, spec: AgentSpec, text: str) -> None:
    if text == spec.persona:
        message.switch_to(Lane(message.sender, spec.id))
        message.say(about_agents.already_there(spec.alias))
        return
    message.require_fresh("persona")
    added(message, None, lambda: roster.change_persona(message.tx.home, spec.id, text))
    message.say(about_agents.persona_changed(spec.alias, mask(spec.persona)))


def _show(message: Message, spec: AgentSpec) -> None:
    can_go = _borrows_its_key(spec)
    text = about_agents.persona_shown(spec.alias, mask(spec.persona), can_be_removed=can_go)
    lists.show(message.tx, message.sender, "persona", text, [spec.id] if can_go else [])


def _remove(message: Message, spec: AgentSpec) -> None:
    message.require_fresh("persona")
    if not _borrows_its_key(spec):
        raise Refused("not_a_persona", about_agents.persona_holds_key(spec.alias, spec.id))
    if message.store.jobs.head(Lane(message.sender, spec.id)):
        raise Refused("busy", about_agents.persona_is_busy(spec.alias))
    try:
        roster.remove(message.tx.home, spec.id)
    except UserError as error:
        raise Refused(error.code, about_agents.config_broken()) from None
    model = message.agents.get(spec.key_name or "") if message.contact.agent_id == spec.id else None
    if model:
        message.switch_to(Lane(message.sender, model.id))
    message.say(about_agents.persona_removed(spec.alias, mask(spec.persona), model.alias if model else None))


def _borrows_its_key(spec: AgentSpec) -> bool:
    """Removing any other would delete a key that cannot be entered again from the phone."""
    return spec.key_name != spec.id
