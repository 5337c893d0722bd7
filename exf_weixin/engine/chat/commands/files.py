"""/get: files from an agent's directory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath

from exf_weixin.base.home import Home
from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.chat import addressees, lists, looking
from exf_weixin.engine.chat.arguments import number, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.core import outgoing, workspaces
from exf_weixin.model import TurnOutput
from exf_weixin.phrases import about_commands, about_conversations, about_files, about_workspace
from exf_weixin.project import search

_LISTED = 30
_SENT_UNASKED = 5  # more than these would spend the budget, so they are listed


@command(
    "get",
    "[NAME] [FILE]",
    for_each=True,
    owner_only=True,
    daily=True,
    help="取回它提到的文件，或按名字找",
    manual="The files that the last answer named and its tools' pictures; a file found by name; or a folder's listing",
)
def get(message: Message, argument: str, services: Services) -> None:
    if message.open_list and message.open_list.command == "get" and (position := number(argument)) is not None:
        conversation_id, path = lists.pick(message, "get", position)
        if not (addressee := addressees.of(message.tx, message.store.conversations.get(conversation_id))):
            raise Refused("not_listed", about_commands.not_listed("get", 0))
        message.store.contacts.set_open_menu(message.sender, message.open_list)  # people often want several
        services.slow_commands.add(message, addressee, _get_listed, path)
        return
    addressee, turn, typed, is_a_guess = looking.subject_of(message, argument, needs_directory=True)
    if is_a_guess:  # a file does not say where it is from
        message.say(about_conversations.looking_in(addressee.name), about=addressee.lane)
    if typed:
        services.slow_commands.add(message, addressee, _get, unquoted(typed))
    else:
        services.slow_commands.add(message, addressee, _get_named, *([str(turn.id)] if turn else []))


@slow_work("listed")
async def _get_listed(work: Work) -> Conclusion:
    """A list does not show that a file holds a key, so picking it is not like typing its path."""
    return await _fetch(work, is_typed=False)


@slow_work("get")
async def _get(work: Work) -> Conclusion:
    return await _fetch(work, is_typed=True)


async def _fetch(work: Work, *, is_typed: bool) -> Conclusion:
    workspace, typed = workspaces.of(work.core, work.conversation), work.arguments[0]
    if (entries := await workspaces.call(_listing, work.core.home, workspace, typed)) is not None:
        return _list(work, about_workspace.folder(typed, entries[:_LISTED], len(entries)), entries)
    if await workspaces.call(_is_a_path, workspace, typed):
        return await _send(work, [_staging(work, typed, hidden_too=is_typed)])
    if await workspaces.call(workspace.look, ["."]) == [None]:
        raise Refused("not_sent", about_workspace.directory_gone(work.name, str(workspace.directory)))
    paths, whole = await workspaces.call(search.by_name, workspace, typed)
    if len(paths) == 1 and whole and PurePath(paths[0]).name.casefold() == PurePath(typed).name.casefold():
        return await _send(work, [_staging(work, paths[0])])
    return _list(work, about_workspace.found(typed, paths[:_LISTED], len(paths), whole=whole), paths)


def _listing(home: Home, workspace: Workspace, typed: str) -> list[str] | None:
    """None if it is no folder."""
    if not (folder := search.real_folder(workspace, typed)):
        return None
    (root,) = workspace.resolve(["."])
    if not folder.is_relative_to(root) or outgoing.ours(home, workspace)(folder):
        raise Refused("not_sent", about_files.file_outside(typed))
    return search.listing(workspace, folder.relative_to(root))


def _is_a_path(workspace: Workspace, typed: str) -> bool:
    """And no name to search for."""
    path = workspace.path_of(typed)
    is_absolute = typed.startswith(("/", "~/")) or PurePath(typed).is_absolute()
    is_outside = ".." in path.parts or not path.is_relative_to(workspace.directory)
    return is_absolute or is_outside or workspace.look([str(path)]) != [None]


@slow_work("named")
async def _get_named(work: Work) -> Conclusion:
    turns = work.core.store.turns
    turn = turns.get(int(work.arguments[0])) if work.arguments else turns.last_with_output(work.lane)
    output = turns.output(turn.id) if turn else TurnOutput()
    workspace = workspaces.of(work.core, work.conversation)
    paths = await workspaces.call(search.named_in, workspace, output.answer[:100_000])
    pictures = [partial(outgoing.stage_again, work.core.home, file) for file in output.pictures]
    if not paths and not pictures:
        raise Refused("nothing_named", about_workspace.nothing_named(work.name))
    if len(paths) <= _SENT_UNASKED:
        return await _send(work, [*pictures, *(_staging(work, path) for path in paths)])
    sent, listed = await _send(work, pictures), _list(work, about_workspace.named(paths[:_LISTED]), paths)
    return lambda tx: (sent(tx), listed(tx))


def _staging(work: Work, path: str, *, hidden_too: bool = False) -> Callable[[], str]:
    workspace, inbox = workspaces.of(work.core, work.conversation), work.core.settings().config.inbox_dir
    return partial(outgoing.stage_from_directory, work.core.home, workspace, path, inbox=inbox, hidden_too=hidden_too)


async def _send(work: Work, stagings: Sequence[Callable[[], str]]) -> Conclusion:
    replies: list[tuple[str, str | None]] = []
    for stage in stagings:
        try:
            replies.append(("", await workspaces.call(stage)))
        except outgoing.NotSent as refusal:
            replies.append((str(refusal), None))
    return lambda tx: [work.say(tx, *reply) for reply in replies]


def _list(work: Work, text: str, paths: Sequence[str]) -> Conclusion:
    entries = [(work.conversation_id, f"./{path}") for path in paths[:_LISTED]]
    return lambda tx: lists.show(tx, work.lane.contact, "get", text, entries)
