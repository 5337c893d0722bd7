"""Commands about an agent's directory."""

import os
from pathlib import Path

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.chat.arguments import unquoted
from exf_weixin.chat.message import Message
from exf_weixin.chat.refusals import Refused
from exf_weixin.chat.services import Services
from exf_weixin.chat.slow_commands import Conclusion, Errand, slow_work
from exf_weixin.chat.table import command, misuse
from exf_weixin.core import outgoing
from exf_weixin.files import user_path
from exf_weixin.phrases import about_workspace
from exf_weixin.queue import conversations


@command(
    "cwd",
    "[ALIAS] [DIR]",
    owner_only=True,
    help="查看或更换工作目录",
    manual="Show or move the directory. The history goes along into a new session.",
)
def cwd(message: Message, argument: str, services: Services) -> None:
    spec, typed = message.agent_and_rest(argument)
    here = _directory(message, spec)
    if not typed:
        message.say(about_workspace.directory(spec.alias, here))
        return
    target = Path(here, user_path(unquoted(typed)))
    if not os.path.isdir(target):  # noqa: PTH112 - never raises
        raise Refused("no_directory", about_workspace.no_such_directory(str(target)))
    conversations.move(message.store, message.sender, spec, str(target.resolve()))
    message.store.after_commit(services.sessions.drop_outdated)
    message.say(about_workspace.moved(spec.alias, str(target.resolve())))


@command(
    "get",
    "[ALIAS] PATH",
    owner_only=True,
    daily=True,
    help="取回文件",
    manual="Fetch a file from inside the directory",
)
def get(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("get")
    spec, typed = message.agent_and_rest(argument)
    if not typed:  # the file has an agent's name
        spec, typed = message.agent(None), argument
    _directory(message, spec)
    services.slow_commands.add(message, spec, _get, unquoted(typed))


@slow_work("get")
async def _get(errand: Errand) -> Conclusion:
    home, directory, path = errand.core.home, errand.conversation.cwd, Path(errand.arguments[0])
    try:
        file = await errand.core.write_file(lambda: outgoing.stage_from_directory(home, directory, path))
    except outgoing.NotSent as refusal:
        raise Refused("not_sent", str(refusal)) from None
    return lambda: errand.say(file=file)


def _directory(message: Message, spec: AgentSpec) -> str:
    if directory := conversations.current(message.store, message.sender, spec).cwd:
        return directory
    raise Refused("no_directory", about_workspace.no_directory(spec.alias))
