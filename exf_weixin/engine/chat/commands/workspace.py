"""Commands about an agent's directory."""

import asyncio
from pathlib import Path

from exf_weixin.engine.chat import looking
from exf_weixin.engine.chat.arguments import plain, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core import outgoing, workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.phrases import about_conversations, about_workspace
from exf_weixin.project import changes, search
from exf_weixin.project.git import Unreadable
from exf_weixin.project.patches import showable_report
from exf_weixin.project.workspace import Workspace

_INLINE_CHARS = 3500


@command(
    "cwd",
    "[NAME] [DIR]",
    for_each=True,
    owner_only=True,
    help="查看或更换工作目录",
    manual="Show the directory, or move an agent's chat. The history goes along into a new session.",
)
def cwd(message: Message, argument: str, services: Services) -> None:
    addressee, typed = message.addressee_and_rest(argument, as_named=True)
    addressee = addressee if addressee.is_chat else message.addressee(addressee.lane)
    here, name = looking.directory_of(addressee), addressee.name
    if not typed:
        message.say(about_workspace.directory(name, here, can_move=addressee.is_chat), about=addressee.lane)
        return
    if not addressee.is_chat:
        raise Refused("fixed_directory", about_conversations.stays_in(name, here), addressee.lane)
    message.wants_agent_ready = True
    if (workspace := workspaces.of(message.tx, addressee.conversation)).host:
        earlier_keys = (job.key for job in message.store.jobs.live_in(addressee.lane))
        services.slow_commands.add(message, addressee, _move_remotely, unquoted(typed), *earlier_keys)
        return
    target = _folder(workspace, unquoted(typed))
    opening.move(message.tx, addressee.conversation, target)
    message.tx.after_commit(services.sessions.drop_outdated)
    message.say(about_workspace.moved(name, target))


def _folder(workspace: Workspace, typed: str) -> str:
    if not (found := search.real_folder(workspace, typed)):
        raise Refused("no_directory", about_workspace.no_such_directory(str(workspace.path_of(typed))))
    return str(found)


@slow_work("cwd")
async def _move_remotely(work: Work) -> Conclusion:
    """Another computer cannot be asked inside a transaction. Messages that were written meanwhile move along."""
    typed, *earlier_keys = work.arguments
    current = work.core.store.conversations.current
    target = await workspaces.call(_folder, workspaces.of(work.core, current(work.lane) or work.conversation), typed)

    def move(tx: Tx) -> None:
        opening.move(tx, old := current(work.lane) or work.conversation, target)
        for job in tx.store.jobs.live_in(work.lane):
            if job.key not in earlier_keys and job.conversation_id == old.id and not job.joined:
                tx.store.jobs.readdress(job.key, current(work.lane) or old)
        tx.after_commit(work.sessions.drop_outdated)
        work.say(tx, about_workspace.moved(work.name, target))

    return move


@command(
    "diff",
    "[NAME]",
    for_each=True,
    owner_only=True,
    daily=True,
    help="看改了什么",
    manual=(
        "The uncommitted changes in the directory, new files too; outside git, the edits that the last turn reported"
    ),
)
def diff(message: Message, argument: str, services: Services) -> None:
    addressee, turn, rest, _ = looking.subject_of(message, argument, needs_directory=True)
    if plain(rest):
        raise message.unknown(argument)
    services.slow_commands.add(message, addressee, _diff, *([str(turn.id)] if turn else []))


@slow_work("diff")
async def _diff(work: Work) -> Conclusion:
    alias, home, directory = work.name, work.core.home, Path(work.conversation.cwd or "")
    turns, is_ours = work.core.store.turns, outgoing.ours(home, workspaces.of(work.core, work.conversation))
    turn = turns.get(int(work.arguments[0])) if work.arguments else turns.latest(work.lane)
    edited = turn.report.edited if turn else ()
    try:
        found = await asyncio.to_thread(changes.uncommitted, directory, is_ours, edited)
        summary, patch = about_workspace.changes(alias, found.files, found.ignored, whole=found.whole), found.patch
    except changes.NoRepository as outside:
        summary = about_workspace.reported_edits(alias, edited, outside.why)
        stored = turns.output(turn.id).diffs if turn else ""  # an earlier release stored them unmasked
        patch = await asyncio.to_thread(showable_report, stored, edited, directory, is_ours)
    except Unreadable as error:
        raise Refused("no_diff", about_workspace.no_diff(str(error))) from None
    if len(summary) + len(patch) <= _INLINE_CHARS:
        return work.saying(about_workspace.with_patch(summary, patch))
    file = await asyncio.to_thread(outgoing.stage_text, home, about_workspace.PATCH_FILE, patch)
    return lambda tx: (work.say(tx, about_workspace.patch_follows(summary)), work.say(tx, file=file))
