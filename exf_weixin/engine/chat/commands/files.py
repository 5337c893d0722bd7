"""/get: files from an agent's directory."""

import asyncio
import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from exf_weixin.base.files import user_path
from exf_weixin.engine.chat import addressees, lists, looking
from exf_weixin.engine.chat.arguments import number, unquoted
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.core import outgoing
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
        services.slow_commands.add(message, addressee, _get, path)
        return
    addressee, turn, typed, is_a_guess = looking.subject_of(message, argument, needs_directory=True)
    if is_a_guess:  # a file does not say where it is from
        message.say(about_conversations.looking_in(addressee.name), about=addressee.lane)
    if typed:
        services.slow_commands.add(message, addressee, _get, unquoted(typed))
    else:
        services.slow_commands.add(message, addressee, _get_named, *([str(turn.id)] if turn else []))


@slow_work("get")
async def _get(work: Work) -> Conclusion:
    directory, typed = Path(work.conversation.cwd or "").resolve(), work.arguments[0]
    path = directory / user_path(typed)
    if os.path.isdir(path):  # noqa: PTH112 - never raises
        if not path.resolve().is_relative_to(directory) or outgoing.is_ours(work.core.home, path.resolve()):
            raise Refused("not_sent", about_files.file_outside(typed))
        entries = await asyncio.to_thread(search.listing, directory, path.resolve())
        return _list(work, about_workspace.folder(typed, entries[:_LISTED], len(entries)), entries)
    if os.path.lexists(path) or user_path(typed).is_absolute() or ".." in path.parts:
        return await _send(work, [_staging(work, typed, hidden_too=True)])
    paths, whole = await asyncio.to_thread(search.by_name, directory, typed)
    if len(paths) == 1 and whole and Path(paths[0]).name.casefold() == Path(typed).name.casefold():
        return await _send(work, [_staging(work, paths[0])])
    return _list(work, about_workspace.found(typed, paths[:_LISTED], len(paths), whole=whole), paths)


@slow_work("named")
async def _get_named(work: Work) -> Conclusion:
    turns = work.core.store.turns
    turn = turns.get(int(work.arguments[0])) if work.arguments else turns.last_with_output(work.lane)
    output = turns.output(turn.id) if turn else TurnOutput()
    directory = Path(work.conversation.cwd or "").resolve()
    paths = await asyncio.to_thread(search.named_in, directory, output.answer[:100_000])
    pictures = [partial(outgoing.stage_again, work.core.home, file) for file in output.pictures]
    if not paths and not pictures:
        raise Refused("nothing_named", about_workspace.nothing_named(work.name))
    if len(paths) <= _SENT_UNASKED:
        return await _send(work, [*pictures, *(_staging(work, path) for path in paths)])
    sent, listed = await _send(work, pictures), _list(work, about_workspace.named(paths[:_LISTED]), paths)
    return lambda tx: (sent(tx), listed(tx))


def _staging(work: Work, path: str, *, hidden_too: bool = False) -> Callable[[], str]:
    home, cwd, inbox = work.core.home, work.conversation.cwd, work.core.settings().config.inbox_dir
    return partial(outgoing.stage_from_directory, home, cwd, Path(path), inbox=inbox, hidden_too=hidden_too)


async def _send(work: Work, stagings: Sequence[Callable[[], str]]) -> Conclusion:
    replies: list[tuple[str, str | None]] = []
    for stage in stagings:
        try:
            replies.append(("", await asyncio.to_thread(stage)))
        except outgoing.NotSent as refusal:
            replies.append((str(refusal), None))
    return lambda tx: [work.say(tx, *reply) for reply in replies]


def _list(work: Work, text: str, paths: Sequence[str]) -> Conclusion:
    entries = [(work.conversation_id, f"./{path}") for path in paths[:_LISTED]]
    return lambda tx: lists.show(tx, work.lane.contact, "get", text, entries)
