"""Commands about an agent's directory."""

from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.chat import looking
from exf_weixin.engine.chat.arguments import unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations import opening
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.model import place_of
from exf_weixin.phrases import about_conversations, about_workspace
from exf_weixin.project import search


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
        there = unquoted(typed).removeprefix(f"{workspace.host}:").removeprefix(f"{workspace.host}：")  # as we show it
        services.slow_commands.add(message, addressee, _move_remotely, there or "~", *earlier_keys)
        return
    target = _folder(workspace, unquoted(typed))
    opening.move(message.tx, addressee.conversation, target)
    message.tx.after_commit(services.sessions.drop_outdated)
    message.say(about_workspace.moved(name, target))


def _folder(workspace: Workspace, typed: str) -> str:
    if not (found := search.real_folder(workspace, typed)):
        missing = place_of(workspace.host, str(workspace.path_of(typed)))
        raise Refused("no_directory", about_workspace.no_such_directory(missing))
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
        work.say(tx, about_workspace.moved(work.name, place_of(old.host, target)))

    return move
