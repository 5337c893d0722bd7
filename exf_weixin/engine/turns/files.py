"""The files and pictures of one turn, on their way to the outbox folder."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from exf_weixin.base.text import clip, ending_of
from exf_weixin.engine.core import outgoing, workspaces
from exf_weixin.engine.core.context import Core
from exf_weixin.model import MAX_FILES_PER_TURN, Answer, Conversation, Reply, ReplyKind
from exf_weixin.phrases import about_files

_CODE = re.compile(r"(?s)```.*?(?:```|$)|`[^`\n]*`")
_PICTURE = re.compile(
    r"!\[[^\[\]\n]{0,300}]\(<?(?:file://)?(?![a-z]{2,}:|//)([^()<>\"\n]{1,1000})>?(?:\"[^\"\n]*\")?\)"
)


class TurnFiles:
    def __init__(self, core: Core, conversation: Conversation) -> None:
        self._core, self._conversation, self._directory = core, conversation, conversation.cwd
        self._aside = Reply.of(conversation.lane, ReplyKind.ASIDE)
        self._offered = 0
        self._sent_paths: set[Path] = set()
        self.extras: list[Reply] = []  # to go with the answer: files, or why they stay
        self.tool_pictures: list[str] = []
        self.tool_picture_count = 0
        self.hold_the_answer = False

    @property
    def left_out(self) -> int:
        return max(self._offered - MAX_FILES_PER_TURN, 0)

    async def keep(self, data: bytes, mime_type: str, *, from_tool: bool) -> None:
        stage = partial(outgoing.stage_media, self._core.home, data, mime_type)
        if not from_tool:
            await self._add_extra(stage)
            return
        self.tool_picture_count += 1
        if self.tool_picture_count <= MAX_FILES_PER_TURN:
            with suppress(outgoing.NotSent):
                self.tool_pictures.append(await asyncio.to_thread(stage))

    async def send(self, path: Path) -> None:
        """At once, and not with the answer. Raises NotSent."""
        reply = await self.prepare(self._staging(path))
        self._sent_paths.add(self._whole(path))
        await self._core.commit(lambda tx: tx.post(reply))

    async def prepare(self, stage: Callable[[], str]) -> Reply:
        """A file that counts as one of this turn's, for the caller to post. Raises NotSent."""
        if self._offered >= MAX_FILES_PER_TURN:
            raise outgoing.NotSent(about_files.too_many_files(1))
        self._offered += 1
        try:
            return self._aside._replace(file=await workspaces.call(stage))
        except outgoing.NotSent:
            self._offered -= 1
            raise

    async def add_those_of(self, answer: Answer) -> None:
        """After a cancel, another call goes on with the file that was being copied."""
        for path in self.unsent_of(answer):
            await self._add_extra(self._staging(path))
            self._sent_paths.add(self._whole(path))

    def unsent_of(self, answer: Answer) -> list[Path]:
        pictures = _embedded_pictures(answer.text) if self._directory and "![" in answer.text else ()
        by_whole_path = {self._whole(path): path for path in (*answer.links, *pictures)}
        return [path for whole, path in by_whole_path.items() if whole not in self._sent_paths]

    async def take_if_too_long(self, answer: Answer) -> Answer:
        """Only the start and the end of its last message then stay text."""
        if len(answer.text) <= self._core.channel.longest_answer:
            return answer
        stage = partial(outgoing.stage_text, self._core.home, about_files.WHOLE_ANSWER_FILE, answer.text)
        try:
            file = await asyncio.to_thread(stage)
        except outgoing.NotSent:
            return answer
        self.extras.insert(0, self._aside._replace(file=file))
        self.hold_the_answer = True
        last, room = answer.last_message or answer.text, self._core.settings().config.bubble_chars // 2
        preview = clip(last, room)
        if len(last) > room:
            preview += "\n\n" + about_files.after_a_gap(ending_of(last, min(about_files.ENDING_CHARS, room // 3)))
        return answer._replace(text=preview, last_message="", notes=(about_files.SEE_FILE, *answer.notes))

    def _whole(self, path: Path) -> Path:
        return Path(self._directory or "", path)

    def _staging(self, path: Path) -> Callable[[], str]:
        inbox = self._core.settings().config.inbox_dir
        workspace = workspaces.of(self._core, self._conversation) if self._directory else None
        typed = path.as_posix()  # the computer that holds it may know no backslash
        return partial(outgoing.stage_from_directory, self._core.home, workspace, typed, inbox=inbox)

    async def _add_extra(self, stage: Callable[[], str]) -> None:
        self._offered += 1
        if self._offered <= MAX_FILES_PER_TURN:
            try:
                self.extras.append(self._aside._replace(file=await workspaces.call(stage)))
            except outgoing.NotSent as refusal:
                self.extras.append(self._aside._replace(text=str(refusal)))
            except asyncio.CancelledError:
                self._offered -= 1
                raise


def _embedded_pictures(text: str) -> list[Path]:
    return [Path(unquote(target.strip())) for target in _PICTURE.findall(_CODE.sub("", text))]
