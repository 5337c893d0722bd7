"""The engine's ear for one agent: its questions, its lines and its files, in a turn or between turns."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from exf_weixin import phrases
from exf_weixin.agents.base import BetweenTurns, Listener
from exf_weixin.base.text import clip
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Core
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.queue import entrance
from exf_weixin.engine.turns import delivery as answers
from exf_weixin.model import (
    MAX_FILES_PER_TURN,
    Answer,
    Conversation,
    Decision,
    Lane,
    Origin,
    Question,
    Reply,
    ReplyKind,
    Report,
    Role,
)
from exf_weixin.phrases import about_answers, about_files

_CODE = re.compile(r"(?s)```.*?(?:```|$)|`[^`\n]*`")
_PICTURE = re.compile(
    r"!\[[^\[\]\n]{0,300}]\(<?(?:file://)?(?![a-z]{2,}:|//)([^()<>\"\n]{1,1000})>?(?:\"[^\"\n]*\")?\)"
)
_REPORTED_DIFF_CHARS = 400_000


class Hearing(Listener):
    def __init__(self, core: Core, questions: Questions, lane: Lane, conversation: Conversation, name: str) -> None:
        self._core, self._questions, self._lane = core, questions, lane
        self._conversation, self.directory = conversation, conversation.cwd
        self._begin(name)

    def _begin(self, name: str) -> None:
        contact, agent_id, track = self._lane
        holds_up = "" if track else agent_id
        pass_on = partial(entrance.pass_reason_on, self._core, self._lane, self._conversation.id)
        self.asker = Asker(name, agent_id, contact, holds_up=holds_up, pass_on=pass_on)
        self._extras: list[Reply] = []  # files, or why they stay
        self._offered = 0
        self._sent_paths: set[Path] = set()
        self._tool_pictures: list[str] = []
        self._tool_picture_count = 0

    async def ask(self, question: Question) -> Decision:
        return await self._questions.ask(self.asker, question)

    async def tell(self, line: str) -> None:
        core, lane = self._core, self._lane
        if core.settings().role(lane.contact):
            notice = Reply(lane.contact, ReplyKind.NOTICE, phrases.label(self.asker.name) + line, lane.agent_id)
            await core.commit(lambda: core.post(notice))

    async def keep(self, data: bytes, mime_type: str, *, from_tool: bool = False) -> None:
        stage = partial(outgoing.stage_media, self._core.home, data, mime_type)
        if not from_tool:
            await self._add_extra(stage)
            return
        self._tool_picture_count += 1
        if self._tool_picture_count <= MAX_FILES_PER_TURN:
            with suppress(outgoing.NotSent):
                self._tool_pictures.append(await asyncio.to_thread(stage))

    async def option_changed(self, id: str, value: str) -> None:
        conversations = self._core.store.conversations

        def forget_choice() -> None:
            chosen = conversations.get(self._conversation.id).options
            kept = {name: old for name, old in chosen.items() if name != id or old == value}
            conversations.set_options(self._lane, self._conversation.id, kept)

        await self._core.commit(forget_choice)

    async def send_file(self, path: Path) -> None:
        """At once, and not with the answer. Raises NotSent."""
        if self._offered >= MAX_FILES_PER_TURN:
            raise outgoing.NotSent(about_files.too_many_files(1))
        self._offered += 1
        try:
            reply = self._aside(file=await asyncio.to_thread(self._staging(path)))
        except outgoing.NotSent:
            self._offered -= 1
            raise
        self._sent_paths.add(Path(self.directory or "", path))
        await self._core.commit(lambda: self._core.post(reply))

    async def gather(self, answer: Answer, report: Report) -> answers.Delivery:
        """Copies the answer's files to the outbox, and words the lines that go below it."""
        pictures = _embedded_pictures(answer.text) if self.directory and "![" in answer.text else ()
        for path in (*answer.links, *pictures):
            if (whole_path := Path(self.directory or "", path)) not in self._sent_paths:
                self._sent_paths.add(whole_path)
                await self._add_extra(self._staging(path))
        is_for_a_teammate = self._lane.track.startswith(Origin.DELEGATION)
        if len(answer.text) > self._core.channel.longest_answer and not is_for_a_teammate:
            answer = await self._moved_to_a_file(answer)
        asker, left_out = self.asker, self._offered - MAX_FILES_PER_TURN
        can_look = bool(self._tool_picture_count or answer.edited) and self._is_owners_chat()
        lines = (
            *answer.notes,
            about_files.too_many_files(left_out) if left_out > 0 else "",
            self._tool_picture_count and about_files.tool_pictures(self._tool_picture_count, can_fetch=can_look),
            asker.covered_count and about_answers.covered(asker.covered_count),
            answer.edited and about_files.edited(len(answer.edited), can_see=can_look),
        )
        report = report._replace(
            edited=answer.edited,
            diffs=clip(answer.diffs, _REPORTED_DIFF_CHARS),
            tool_pictures=tuple(self._tool_pictures),
        )
        return answers.Delivery(answer, [str(line) for line in lines if line], self._extras, report, asker.last_verdict)

    async def _moved_to_a_file(self, answer: Answer) -> Answer:
        """Only its start stays text."""
        try:
            file = await asyncio.to_thread(
                outgoing.stage_text, self._core.home, about_files.WHOLE_ANSWER_FILE, answer.text
            )
        except outgoing.NotSent:
            return answer
        self._extras.insert(0, self._aside(file=file))
        start = clip(answer.text, self._core.settings().config.bubble_chars // 2)
        return answer._replace(text=start, notes=(about_files.SEE_FILE, *answer.notes))

    def _is_owners_chat(self) -> bool:
        return not self._lane.track and self._core.settings().role(self._lane.contact) is Role.OWNER

    def _staging(self, path: Path) -> Callable[[], str]:
        inbox = self._core.settings().config.inbox_dir
        return partial(outgoing.stage_from_directory, self._core.home, self.directory, path, inbox=inbox)

    async def _add_extra(self, stage: Callable[[], str]) -> None:
        self._offered += 1
        if self._offered <= MAX_FILES_PER_TURN:
            try:
                self._extras.append(self._aside(file=await asyncio.to_thread(stage)))
            except outgoing.NotSent as refusal:
                self._extras.append(self._aside(str(refusal)))

    def _aside(self, text: str = "", file: str | None = None) -> Reply:
        return Reply(self._lane.contact, ReplyKind.ASIDE, text, self._lane.agent_id, file=file)


class LaterWords(Hearing, BetweenTurns):
    """What an agent says or asks after its turn has ended."""

    async def deliver(self, answer: Answer) -> None:
        delivery = await self.gather(answer, Report())
        self._begin(self._core.settings().alias(self._lane.agent_id))
        if delivery.has_content and self._core.settings().agent(*self._lane[:2]):
            await self._core.commit(lambda: answers.post_later(self._core, self._lane, self._conversation.id, delivery))


def _embedded_pictures(text: str) -> list[Path]:
    return [Path(unquote(target.strip())) for target in _PICTURE.findall(_CODE.sub("", text))]
