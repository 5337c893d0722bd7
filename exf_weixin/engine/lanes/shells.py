"""Runs the owner's shell commands, beside their lanes' turns. One starts soon, or not at all."""

import asyncio
import os
import threading
import uuid
from contextlib import suppress
from functools import partial

from exf_weixin.agents.redaction import redact, secrets_of
from exf_weixin.base.credentials import load_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.base.keys import stored_keys
from exf_weixin.base.masking import mask
from exf_weixin.base.tasks import Tasks, log_fault
from exf_weixin.base.text import clip, well_formed
from exf_weixin.computers.remote_shell import not_reached
from exf_weixin.computers.ssh import HostError
from exf_weixin.computers.workspace import Workspace
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.queue import lifecycle, shell_jobs
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import (
    Invoke,
    Job,
    Lane,
    Offer,
    Reason,
    Reply,
    ReplyKind,
    ShellEnding,
    ShellOrder,
    ShellRun,
    Status,
)
from exf_weixin.phrases import about_shell

SECONDS = 60
_SILENT_SECONDS = 10
_HEAD_CHARS, _TAIL_CHARS = 1200, 2200
_HEAD_LINES, _TAIL_LINES = 50, 100
_COMMAND_CHARS = 1000
_MOST_BRIEFINGS = 5
_NEVER_RAN = (ShellEnding.NO_DIRECTORY, ShellEnding.NOT_STARTED)


class Shells:
    def __init__(self, turns: Turns, mark: str) -> None:
        self._core, self._turns, self._mark = turns.core, turns, mark
        self._running: dict[str, tuple[Lane, threading.Event]] = {}  # by job, each with what stops it
        self._is_closing = False
        self._changed = asyncio.Event()
        self.tasks = Tasks()

    def runs_in(self, lane: Lane) -> bool:
        """Also while one that was stopped is still ending."""
        return any(its == lane for its, _ in self._running.values())

    def look(self, lane: Lane) -> None:
        """Call after any change to the lane's jobs or slow commands."""
        self._changed.set()
        live = [] if self._is_closing else self._core.store.jobs.shell_keys(lane)
        for key, (its, stop) in self._running.items():
            if its == lane and key not in live:
                stop.set()
        for key in live:
            if key not in self._running:
                self._running[key] = lane, threading.Event()
                self.tasks.spawn(self._see_through(key))

    async def close(self) -> None:
        self._is_closing = True
        for _, stop in self._running.values():
            stop.set()
        self._changed.set()
        await self.tasks.join(3)
        await self.tasks.cancel()

    async def _see_through(self, key: str) -> None:
        core, (lane, stop) = self._core, self._running[key]
        try:
            await self._wait_for_its_files(key, stop)
            if not self._is_closing and (job := await core.commit(partial(_start, key))):
                notice = self.tasks.spawn(self._say_it_still_runs(job, stop))
                try:
                    run = await self._run(job, stop)
                finally:
                    notice.cancel()
                await core.commit(partial(_finish, key, run))
        finally:
            del self._running[key]
        core.lane_changed.send(lane)

    async def _wait_for_its_files(self, key: str, stop: threading.Event) -> None:
        store = self._core.store
        while not stop.is_set() and (job := store.jobs.get(key)):
            if not workspaces.is_being_rewritten(self._core, store.conversations.get(job.conversation_id or 0)):
                return
            self._changed.clear()
            await self._changed.wait()

    async def _say_it_still_runs(self, job: Job, stop: threading.Event) -> None:
        def say(tx: Tx) -> None:
            if not stop.is_set():
                text = about_shell.still_runs(name_at(tx, job.lane), job.text, SECONDS)
                tx.post(Reply.of(job.lane, ReplyKind.COMMAND, text))

        await asyncio.sleep(_SILENT_SECONDS)
        await self._core.commit(say)

    async def _run(self, job: Job, stop: threading.Event) -> ShellRun:
        core, conversations = self._core, self._core.store.conversations
        try:
            await workspaces.reach(core, conversations.get(job.conversation_id or 0))
        except HostError as error:
            return not_reached(error)
        await self._wait_for_its_files(job.key, stop)  # one may have begun since; from here on, it would be refused
        workspace = workspaces.of(core, conversation := conversations.get(job.conversation_id or 0))
        mark, withheld = f"{self._mark}/{uuid.uuid4().hex}", core.settings().config.withheld
        order = ShellOrder(shell_jobs.command_of(job), SECONDS, mark, withheld)
        async with self._turns.owners_command(conversation):
            return await workspaces.call(_run, core.home, workspace, order, stop)


def set_aside_leftovers(tx: Tx) -> None:
    """When none runs."""
    for job in tx.store.jobs.live_shells():
        _set_aside(tx, job)


def _start(key: str, tx: Tx) -> Job | None:
    if not (job := tx.store.jobs.get(key)) or job.status is not Status.QUEUED:
        return None
    if job.invoke is Invoke.CALLING or tx.now() - job.queued_at > shell_jobs.FRESH_SECONDS:
        _set_aside(tx, job)
    elif obstacle := shell_jobs.obstacle(tx, tx.store.conversations.get(job.conversation_id or 0), key):
        tx.store.jobs.save(lifecycle.cancel(job, tx.now()))
        tx.post(Reply.of(job.lane, ReplyKind.COMMAND, about_shell.refused(name_at(tx, job.lane), obstacle)))
    else:
        tx.store.jobs.save(lifecycle.start(job))
        return job
    return None


def _set_aside(tx: Tx, job: Job) -> None:
    """A dead letter, and not held: no message has to wait for the owner's word on it."""
    may_have_run = job.invoke is Invoke.CALLING
    dead = lifecycle.bury(job, Reason.INTERRUPTED if may_have_run else Reason.STALE, tx.now())
    tx.store.jobs.save(dead._replace(invoke=Invoke.UNCERTAIN) if may_have_run else dead)
    notice = about_shell.broken_off if may_have_run else about_shell.never_started
    if tx.settings().role(job.contact):
        tx.post(Reply.of(job.lane, ReplyKind.NOTICE, notice(name_at(tx, job.lane), job.text)))
        tx.store.contacts.update(job.contact, offer=Offer.RETRY)


def _run(home: Home, workspace: Workspace, order: ShellOrder, stop: threading.Event) -> ShellRun:
    if stop.is_set():  # while its start waited for a snapshot
        return ShellRun(ShellEnding.STOPPED)
    try:
        secrets = secrets_of((), workspace.login_variables())
    except HostError as error:
        return not_reached(error)
    try:
        run = workspace.shell(order, stop)
    except Exception as error:
        log_fault("/sh", error)
        return ShellRun(ShellEnding.LOST)
    return run._replace(output=run.output and _readable(run.output, secrets + _known_secrets(home)))


def _known_secrets(home: Home) -> list[str]:
    known = secrets_of((), os.environ)
    with suppress(UserError, OSError):
        known += stored_keys(home)
    with suppress(UserError, OSError):
        known += [credentials.token] if (credentials := load_credentials(home)) else []
    return known


def _readable(output: str, secrets: list[str]) -> str:
    """Of a line that is drawn again and again, as a progress bar's is, only the last state."""
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in well_formed(output).split("\n"))
    text = redact("\n".join(lines), secrets).rstrip().lstrip("\n")
    if len(text) <= _HEAD_CHARS + _TAIL_CHARS and text.count("\n") < _HEAD_LINES + _TAIL_LINES + 2:
        return text
    head = "\n".join(text[:_HEAD_CHARS].split("\n")[: _HEAD_LINES + 1])
    tail = "\n".join(text[len(head) :][-_TAIL_CHARS:].split("\n")[-_TAIL_LINES - 1 :])
    return "\n".join((head.rpartition("\n")[0] or head, about_shell.LEFT_OUT, tail.partition("\n")[2] or tail))


def _finish(key: str, run: ShellRun, tx: Tx) -> None:
    store, reply_id = tx.store, None
    if not (job := store.jobs.get(key)):
        return
    is_wanted = job.status is Status.QUEUED
    if is_wanted and run.ending in (ShellEnding.STOPPED, ShellEnding.LOST):
        _set_aside(tx, job)
    else:
        if is_wanted:
            store.jobs.save(lifecycle.answer(job, tx.now()))
        if run.output or run.ending is not ShellEnding.STOPPED:  # the stop itself has been confirmed
            text = about_shell.result(name_at(tx, job.lane), job.text, run, SECONDS)
            reply_id = tx.post(Reply.of(job.lane, ReplyKind.COMMAND, text))
    if job.conversation_id and run.ending not in _NEVER_RAN:
        command = clip(mask(shell_jobs.command_of(job)[: 20 * _COMMAND_CHARS]), _COMMAND_CHARS)
        store.briefings.add(job.conversation_id, about_shell.briefing(command, run, SECONDS), reply_id)
        store.briefings.keep_latest(job.conversation_id, about_shell.FOR_THE_AGENT, _MOST_BRIEFINGS)
