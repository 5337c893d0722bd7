"""`chat` and `ask`."""

import asyncio
import itertools
import sys
import threading
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

import click

from exf_weixin import phrases
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import N_, _, translate
from exf_weixin.base.tasks import on_signals
from exf_weixin.base.text import decode, printable
from exf_weixin.channels.terminal import open_terminal
from exf_weixin.cli.messages import given_text
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.daemon import logs
from exf_weixin.model import Json, Reply
from exf_weixin.phrases.about_questions import defused

_DEMO = N_("No agent is configured, so @项项 and @红红 are built-in echo agents. See `exf-weixin agents add --help`.")


class _Replies:
    """Printed as they come, or kept for the one JSON value."""

    def __init__(self, run: Invocation) -> None:
        self._run = run
        self.kept: list[Json] = []

    def __call__(self, reply: Reply) -> None:
        text = str(self._run.home.outbox / reply.file) if reply.file else reply.text
        if self._run.json:
            self.kept.append({"agentId": reply.agent_id or None, "text": text})
        else:
            heading = click.style(printable(phrases.label(reply.label)), bold=True) if reply.label else ""
            text = defused(text) if self._run.interactive and reply.question is None else text
            click.echo(f"{heading}{printable(text)}" + ("\n" if self._run.interactive else ""))


@click.command(cls=Command)
@click.argument("text")
@pass_invocation
def ask(run: Invocation, text: str) -> None:
    """Send one message through the router and print the answer.

    WeChat is not needed. TEXT may start with a mention; - reads it from stdin. Permission requests are denied.
    """
    words, replies = given_text(text), _Replies(run)

    async def converse() -> UserError | None:
        async with open_terminal(run.home, replies, attended=False) as terminal:
            if terminal.is_demo:
                click.echo(translate(_DEMO), err=True)
            refusal = await terminal.say(words)
            await terminal.settle()
            return refusal or terminal.failure()

    _conclude(run, converse(), replies)


@click.command(cls=Command)
@pass_invocation
def chat(run: Invocation) -> None:
    """Talk to the agents in this terminal, as you would in WeChat.

    One message a line, from a pipe too. At a terminal you are the owner; a pipe is denied every permission.
    """
    replies = _Replies(run)

    async def converse() -> UserError | None:
        async with open_terminal(run.home, replies, attended=run.interactive) as terminal:
            if terminal.is_demo:
                click.echo(translate(_DEMO), err=run.json)
            if run.interactive:
                example = next(iter(terminal.settings().config.agents.values())).alias
                echo(_("Write `@{alias} 你好`, or /help. Ctrl-C leaves.", alias=example) + "\n")
            async for line in _lines():
                await terminal.say(line)
                if not run.interactive:  # at a terminal, /cancel and /approve must get through during a turn
                    await terminal.settle()
            return None if run.interactive else terminal.failure()

    _conclude(run, converse(), replies)


def _conclude(run: Invocation, conversation: Coroutine[Any, Any, UserError | None], replies: _Replies) -> None:
    async def until_signalled() -> UserError | None:
        task = asyncio.create_task(conversation)
        on_signals(lambda: task.cancelling() or task.cancel())
        try:
            return await task
        except asyncio.CancelledError:
            return None if run.interactive else UserError("interrupted", "Interrupted.")

    logs.configure(verbose=run.verbose)
    if failure := asyncio.run(until_signalled()):
        raise UserError(failure.code, str(failure), replies=replies.kept)
    run.emit({"replies": replies.kept}, lambda: None)


async def _lines() -> AsyncIterator[str]:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes](maxsize=1)

    def read() -> None:
        # A reader of its own: a thread that is blocked in sys.stdin aborts the interpreter at exit.
        with suppress(RuntimeError, CancelledError), open(sys.stdin.fileno(), "rb", closefd=False) as stdin:
            for line in itertools.chain(stdin, [b""]):
                asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        if (text := decode(line)) is None:
            raise UserError("bad_encoding", "The input is not text. Save or pipe it as UTF-8.")
        if text.strip():
            yield text.rstrip("\r\n")
