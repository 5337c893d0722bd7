"""The scope of one turn. A job, speech between turns and a terminal all open one, and what it owns ends with it."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from exf_weixin import phrases
from exf_weixin.agents.base import Listener
from exf_weixin.base.masking import masked_excerpt
from exf_weixin.base.secret_files import command_excerpt
from exf_weixin.base.tasks import Tasks
from exf_weixin.base.text import clip, well_formed
from exf_weixin.engine.core import outgoing, workspaces
from exf_weixin.engine.core.context import Core, Tx
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.engine.turns.calls import Calls
from exf_weixin.engine.turns.delivery import Delivery
from exf_weixin.engine.turns.directories import Directories
from exf_weixin.engine.turns.files import TurnFiles
from exf_weixin.engine.turns.recording import PATIENCE_SECONDS, Recording
from exf_weixin.model import (
    TERMINAL,
    Answer,
    Conversation,
    Decision,
    Ending,
    Lane,
    Plan,
    Question,
    Reply,
    ReplyKind,
    Report,
    Role,
    TurnOutput,
    TurnRecord,
)
from exf_weixin.model.snapshots import Changeset, Gap
from exf_weixin.phrases import about_answers, about_files, about_undo
from exf_weixin.project.patches import showable_report

TASK_CHARS = 2000
_STEPS_KEPT = 25
_PATHS_KEPT = 100
# A turn that is being cancelled has this long for its last snapshot, and for that and its files together.
_HURRIED_SNAPSHOT_SECONDS, HURRIED_SECONDS = 1.0, 2.0
_SAVING_SECONDS = 0.5  # after a crash, the notice says what had been done
_REPORTED_DIFF_CHARS = 400_000


class Turns:
    """What every scope needs, and the scope of the turn that runs in each lane."""

    def __init__(self, core: Core, questions: Questions) -> None:
        self.core, self.questions = core, questions
        self.tasks = Tasks()
        self.directories = Directories(core, self.tasks)
        self.running: dict[Lane, TurnScope] = {}
        self._commands: list[Conversation] = []  # where a /sh runs

    def open(self, asker: Asker, record: TurnRecord) -> "TurnScope":
        self.running[record.lane] = scope = TurnScope(self, asker, record)
        return scope

    def working_in(self, conversation: Conversation) -> "TurnScope | None":
        """A turn that runs in its directory."""
        scopes = (each for each in self.running.values() if each.conversation.cwd)
        return next((each for each in scopes if workspaces.overlap(self.core, conversation, each.conversation)), None)

    def command_in(self, conversation: Conversation) -> Conversation | None:
        """Whose /sh runs in its directory."""
        return next((each for each in self._commands if workspaces.overlap(self.core, conversation, each)), None)

    @asynccontextmanager
    async def owners_command(self, conversation: Conversation) -> AsyncIterator[None]:
        """Around a /sh, so that its changes do not count as those of a turn that runs there."""
        self._commands.append(conversation)
        try:
            await self._follow_commands()
            yield
        finally:
            self._commands.remove(conversation)
        await self._follow_commands()

    async def _follow_commands(self) -> None:
        for scope in list(self.running.values()):
            if scope.recording:
                await scope.recording.follow_commands(one_runs=bool(self.command_in(scope.conversation)))

    def recordings_at_work(self, conversation: Conversation) -> list[Recording]:
        """In its directory by whatever name, or in one above or below that."""
        scopes = (each for each in self.running.values() if each.recording)
        recordings = (
            each.recording for each in scopes if workspaces.overlap(self.core, conversation, each.conversation)
        )
        return [each for each in recordings if each and each.is_at_work]

    def name_the_unrecorded(self) -> None:
        """A turn with snapshots off can change the files of a turn that has them on."""
        scopes = self.running.values()
        for unrecorded in (each for each in scopes if each.has_snapshots_off):
            for scope in scopes:
                if scope.recording and workspaces.overlap(self.core, scope.conversation, unrecorded.conversation):
                    scope.recording.note_beside(unrecorded.asker.name)


class TurnScope(Listener):
    def __init__(self, turns: Turns, asker: Asker, record: TurnRecord | None = None) -> None:
        """`record` says what is known of the turn at its start, or was when the last daemon ended."""
        assert asker.conversation
        self._turns, self._core = turns, turns.core
        self.asker, self.consent, self.conversation = asker, asker.consent, asker.conversation
        record = record or TurnRecord(self.conversation.lane, self.conversation.id, turns.core.now())
        self._record = record._replace(cwd=self.conversation.cwd or "")
        self.calls, self.files = Calls(), TurnFiles(turns.core, self.conversation)
        self.task = record.task
        earlier = record.report
        self._steps, self._step_count = deque(earlier.steps, _STEPS_KEPT), earlier.step_count
        self._plan, self._edited = earlier.plan, dict.fromkeys(earlier.edited)
        self.consent.granted.extend(earlier.granted)
        self.consent.grant_count = earlier.grant_count
        self._saving: asyncio.TimerHandle | None = None
        self.recording: Recording | None = None
        self.has_snapshots_off = False

    def follow_changes(self, *, is_late: bool = False) -> None:
        """Call as the turn begins, or is taken over from an earlier daemon."""
        turns, turn = self._turns, self._record
        if turn.is_command:
            return
        self.has_snapshots_off = not turns.directories.are_wanted(self.conversation)
        if not self.has_snapshots_off:
            self._record_changes(is_late=is_late)
        turns.name_the_unrecorded()

    def _record_changes(self, *, is_late: bool) -> None:
        turns, turn = self._turns, self._record
        earlier = self._core.store.changes.of_turn(turn.id) if turn.id else None
        changeset = earlier or Changeset(turn.lane, turn.conversation_id, turn.cwd, turn.began_at)
        directory = turns.directories.of(self.conversation)
        self.recording = Recording(self._core, turns.tasks, directory, changeset, self.asker.name, self._edited)
        self.recording.others_at_work = lambda: turns.recordings_at_work(self.conversation)
        if is_late:
            self.recording.work_has_begun(Gap.HEARD_LATE)
            self.recording.forget_the_pause()
        else:
            self.recording.begin()
        self.recording.note_commands(one_runs=bool(turns.command_in(self.conversation)))

    @property
    def record(self) -> TurnRecord:
        """As it stands now, which the stored row follows within a few seconds."""
        granted, grant_count = tuple(self.consent.granted), self.consent.grant_count
        report = Report(tuple(self._steps), self._step_count, granted, grant_count, tuple(self._edited), self._plan)
        report = report._replace(not_granted=tuple(self.consent.not_granted))
        if self.recording and (paths := self.recording.paths) is not None:
            report = report._replace(changed=tuple(paths[:_PATHS_KEPT]), changed_count=len(paths))
        report = report._replace(answered_in_a_file=self.files.hold_the_answer)
        return self._record._replace(task=well_formed(clip(self.task, TASK_CHARS)), report=report)

    # What its agent says and does.

    async def ask(self, question: Question, seconds: float | None = None) -> Decision:
        """Stored before and after, since only we can tell a command that ran from one that never got its yes."""
        self.consent.note_asked(question)
        await self._save_if_running()
        decision = await self._ask_between_snapshots(question, seconds)
        await self._save_if_running()
        return decision

    async def _ask_between_snapshots(self, question: Question, seconds: float | None) -> Decision:
        questions, recording = self._turns.questions, self.recording
        if not recording:
            return await questions.ask(self.asker, question, seconds)
        try:
            decision = await questions.ask(self.asker, question, seconds, on_waiting=recording.pause)
        except asyncio.CancelledError:
            # A yes at the desk lets the tool run before we hear of it.
            (recording.forget_the_pause if self.asker.at_desk else recording.resume)()
            raise
        if not recording.is_at_work:
            await recording.before_going_on()
        return decision

    async def tell(self, line: str) -> None:
        lane = self.conversation.lane
        if self._core.settings().role(lane.contact):
            notice = Reply.of(lane, ReplyKind.NOTICE, phrases.label(self.asker.name) + line)
            await self._core.commit(lambda tx: tx.post(notice))

    async def keep(self, data: bytes, mime_type: str, *, from_tool: bool = False) -> None:
        await self.files.keep(data, mime_type, from_tool=from_tool)

    async def option_changed(self, id: str, value: str) -> None:
        def forget_choice(tx: Tx) -> None:
            chosen = tx.store.conversations.get(self.conversation.id).options
            kept = {name: old for name, old in chosen.items() if name != id or old == value}
            tx.store.conversations.set_options(self.conversation.lane, self.conversation.id, kept)

        await self._core.commit(forget_choice)

    def step(self, description: str) -> None:
        line = well_formed(command_excerpt(description, self._record.cwd, 100))
        if line and [line] != list(self._steps)[-1:]:
            self._steps.append(line)
            self._step_count += 1
            self._save_soon()

    def planned(self, position: int, total: int, title: str) -> None:
        self._plan = Plan(position, total, well_formed(masked_excerpt(title, 60)))
        self._save_soon()

    def edited(self, path: str) -> None:
        self._edited[well_formed(path)] = None
        if self.recording:
            self.recording.work_has_begun(Gap.HEARD_LATE)
        self._save_soon()

    # Its end.

    def end(self) -> None:
        """Call however the turn ends. Nothing is granted or called in its name any more."""
        self.consent.end()
        self.calls.end()
        if self.recording:
            self.recording.end()
        if self._saving:
            self._saving.cancel()
        if self._turns.running.get(self._record.lane) is self:
            del self._turns.running[self._record.lane]

    async def gather(self, answer: Answer, *, stays_whole: bool = False) -> Delivery:
        """Copies the answer's files to the outbox. An answer for a teammate `stays_whole`, however long."""
        return await self._gather(answer, PATIENCE_SECONDS, stays_whole)

    async def gather_in_a_hurry(self, answer: Answer, *, stays_whole: bool = False) -> Delivery:
        """For a turn that is being cancelled. Its words go out even if its files take too long."""
        try:
            async with asyncio.timeout(HURRIED_SECONDS):
                return await self._gather(answer, _HURRIED_SNAPSHOT_SECONDS, stays_whole)
        except TimeoutError:
            names = [path.name for path in self.files.unsent_of(answer)]
            notes = [about_files.not_sent_in_time(names)] if names else []
            return self.delivery(answer._replace(diffs="", notes=(*answer.notes, *notes)))

    async def _gather(self, answer: Answer, snapshot_seconds: float, stays_whole: bool) -> Delivery:
        if self.recording:
            await self.recording.finish(snapshot_seconds)
        await self.files.add_those_of(answer)
        if answer.diffs:
            workspace, edited = workspaces.of(self._core, self.conversation), answer.edited or tuple(self._edited)
            is_ours = outgoing.ours(self._core.home, workspace)
            diffs = await workspaces.call(showable_report, answer.diffs, edited, workspace, is_ours)
            answer = answer._replace(diffs=diffs)
        return self.delivery(answer if stays_whole else await self.files.take_if_too_long(answer))

    def delivery(self, answer: Answer) -> Delivery:
        """With the lines that go below it. An answer with diffs goes through `gather`, which masks them."""
        files, covered = self.files, self.consent.covered_count
        if answer.edited:  # the whole list, in place of what was reported on the way
            self._edited.clear()
            self._edited.update(dict.fromkeys(answer.edited))
        can_look = self._core.settings().role(self.conversation.lane.contact) is Role.OWNER
        lines = list(answer.notes)
        if files.left_out:
            lines.append(about_files.too_many_files(files.left_out))
        if files.tool_picture_count:
            lines.append(about_files.tool_pictures(files.tool_picture_count, can_fetch=can_look))
        if covered:
            lines.append(about_answers.covered(covered))
        report = self.record.report
        if report.file_count:
            lines.append(about_files.edited(report.file_count, can_see=can_look))
        if self.recording and can_look:
            lines += (about_undo.changed_by_both(name, paths) for name, paths in self.recording.changeset.shared)
        answer = answer._replace(edited=report.files)
        return Delivery(answer, lines, files.extras, tuple(files.tool_pictures), self.consent.last_verdict)

    def save(self, tx: Tx) -> TurnRecord:
        return self._store(tx, self.record)

    def save_end(self, tx: Tx, delivery: Delivery) -> TurnRecord:
        answer = delivery.answer
        record = self._store(tx, self.record._replace(ended_at=tx.now(), ending=answer.ending))
        diffs = well_formed(clip(answer.diffs, _REPORTED_DIFF_CHARS))
        tx.store.turns.keep_output(record.id, TurnOutput(well_formed(answer.text), diffs, delivery.tool_pictures))
        return record

    def discard(self, tx: Tx) -> None:
        """Its prompt never reached the agent, so it was no turn."""
        tx.store.turns.remove(self._record.id)
        if self.recording:
            self.recording.discard(tx)

    def _store(self, tx: Tx, record: TurnRecord) -> TurnRecord:
        record = record._replace(id=tx.store.turns.save(record))
        if self.recording:
            self.recording.save(tx, record.id)
        tx.after_commit(lambda: setattr(self, "_record", record))
        return record

    def _save_soon(self) -> None:
        if self._record.id and not self._saving and not self.consent.is_over:
            self._saving = asyncio.get_running_loop().call_later(_SAVING_SECONDS, self._save_now)

    def _save_now(self) -> None:
        self._saving = None
        self._turns.tasks.spawn(self._save_if_running())

    async def _save_if_running(self) -> None:
        if self._record.id:
            await self._core.commit(lambda tx: self.consent.is_over or self.save(tx))


def end_leftovers(tx: Tx) -> None:
    """The turns that an earlier daemon did not see end. Those in terminals may still be running."""
    in_terminals = {each.id for each in tx.store.conversations.in_terminals()}
    for turn in tx.store.turns.running():
        if turn.conversation_id not in in_terminals and turn.lane.contact != TERMINAL:  # `chat` may be running now
            tx.store.turns.save(turn._replace(ended_at=tx.now(), ending=Ending.BROKEN_OFF))
