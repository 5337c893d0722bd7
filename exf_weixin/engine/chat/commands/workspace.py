"""Commands about an agent's directory."""

import asyncio
import os
from pathlib import Path

from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.files import user_path
from exf_weixin.engine.chat.arguments import plain, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core import outgoing
from exf_weixin.model import Report
from exf_weixin.phrases import about_workspace
from exf_weixin.project import changes

_INLINE_CHARS = 3500


@command(
    "cwd",
    "[ALIAS] [DIR]",
    owner_only=True,
    help="查看或更换工作目录",
    manual="Show or move the directory. The history goes along into a new session.",
)
def cwd(message: Message, argument: str, services: Services) -> None:
    spec, typed = message.agent_and_rest(argument)
    here = directory_of(message, spec)
    if not typed:
        message.say(about_workspace.directory(spec.alias, here))
        return
    target = Path(here, user_path(unquoted(typed)))
    if not os.path.isdir(target):  # noqa: PTH112 - never raises
        raise Refused("no_directory", about_workspace.no_such_directory(str(target)))
    opening.move(message.store, message.sender, spec, str(target.resolve()))
    message.store.after_commit(services.sessions.drop_outdated)
    message.wants_agent_ready = True
    message.say(about_workspace.moved(spec.alias, str(target.resolve())))


@command(
    "diff",
    "[ALIAS]",
    owner_only=True,
    daily=True,
    help="看改了什么",
    manual=(
        "The uncommitted changes in the directory, new files too; outside git, the edits that the last turn reported"
    ),
)
def diff(message: Message, argument: str, services: Services) -> None:
    spec, rest = message.agent_and_rest(argument)
    if plain(rest):
        raise message.unknown(argument)
    directory_of(message, spec)
    services.slow_commands.add(message, spec, _diff)


@slow_work("diff")
async def _diff(work: Work) -> Conclusion:
    alias, home, directory = work.spec.alias, work.core.home, Path(work.conversation.cwd or "")
    try:
        found = await asyncio.to_thread(changes.uncommitted, directory, lambda path: outgoing.is_ours(home, path))
        summary, patch = about_workspace.changes(alias, found.files, whole=found.whole), found.patch
    except changes.NoRepository:
        report = work.core.store.reports.last(*work.lane[:2]) or Report()
        summary, patch = about_workspace.reported_edits(alias, report.edited), report.diffs
    except changes.Unreadable as error:
        raise Refused("no_diff", about_workspace.no_diff(str(error))) from None
    if len(summary) + len(patch) <= _INLINE_CHARS:
        return lambda: work.say(about_workspace.with_patch(summary, patch))
    file = await asyncio.to_thread(outgoing.stage_text, home, about_workspace.PATCH_FILE, patch)
    return lambda: (work.say(about_workspace.patch_follows(summary)), work.say(file=file))


def directory_of(message: Message, spec: AgentSpec) -> str:
    if directory := opening.current(message.store, message.sender, spec).cwd:
        return directory
    raise Refused("no_directory", about_workspace.no_directory(spec.alias))
