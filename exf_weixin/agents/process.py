"""An agent's process, spoken to in lines of JSON."""

import asyncio
import json
import os
import re
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from exf_weixin.agents.base import Surroundings, ToolServer
from exf_weixin.agents.lines import CHUNK_BYTES, LineTooLong, Messages
from exf_weixin.agents.redaction import redact, secrets_of
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.reaper import MARK, commands_started_since, end_processes, is_alive
from exf_weixin.base.text import decode
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.computers.workspace import Workspace
from exf_weixin.model import Json

_TAIL_BYTES = 4000
_EXIT_SECONDS = 1.0
MOST_COMMANDS = 20


class _Pipes(asyncio.subprocess.SubprocessStreamProtocol):
    """Tells of the exit at once. `Process.wait` also waits for the pipes, which a grandchild can hold open."""

    def __init__(self) -> None:
        super().__init__(CHUNK_BYTES, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class AgentProcess:
    """Also a transport for the ACP SDK, whose own has no line limit and answers noise with errors."""

    workspace: Workspace  # where it runs
    tools: ToolServer | None = None  # as it can reach them

    def __init__(
        self,
        process: asyncio.SubprocessTransport,
        pipes: _Pipes,
        mark: str,
        secrets: Sequence[str],
        environment: Mapping[str, str],
        folder: os.stat_result,
    ) -> None:
        assert pipes.stdin and pipes.stdout and pipes.stderr
        self._process, self._stdin, self._stdout, self._exited = process, pipes.stdin, pipes.stdout, pipes.exited
        self._mark, self._secrets, self._folder = mark, secrets, folder
        self._environment = environment
        self._messages = Messages(pipes.stdout, self._remember)
        self._head = self._tail = b""
        self._overflowed = False
        self._commands: dict[psutil.Process, str] = {}
        self._started_at, self._prompted_after = time.monotonic(), 0.0
        self._stderr = asyncio.create_task(self._drain(pipes.stderr))
        self._ending: asyncio.Task[None] | None = None
        self._watch = asyncio.create_task(self._end_with_the_process())

    @classmethod
    async def start(cls, argv: Sequence[str], cwd: str, env: Mapping[str, str], around: Surroundings) -> Self:
        """`around.mark` is set on the whole tree, so that the reaper finds it even after a crash of ours."""
        if not Path(cwd).is_dir():
            raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_DIRECTORY, cwd)
        inherited = {name: value for name, value in os.environ.items() if name not in around.withheld}
        environment = {**inherited, **env}
        # Claude refuses to start inside itself, and a daemon that it started inherits this.
        environment.pop("CLAUDECODE", None)
        self = await cls.spawn(argv, cwd, environment, around)
        self.workspace, self.tools = LocalWorkspace(cwd), around.tools
        return self

    @classmethod
    async def spawn(cls, argv: Sequence[str], cwd: str, environment: Mapping[str, str], around: Surroundings) -> Self:
        folder, own_mark = Path(cwd).stat(), f"{around.mark}/{uuid.uuid4().hex}"
        try:
            process, pipes = await asyncio.get_running_loop().subprocess_exec(
                _Pipes,
                *argv,
                cwd=cwd,
                env={**environment, MARK: own_mark},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, f"{argv[0]}: {error.strerror}") from None
        return cls(process, pipes, own_mark, secrets_of(argv, environment), environment, folder)

    @property
    def alive(self) -> bool:
        return not self._exited.is_set() and self._ending is None and not self._stdout.at_eof()

    @property
    def pid(self) -> int:
        return self._process.get_pid()

    @property
    def exit_code(self) -> object:
        return self._process.get_returncode()

    @property
    def garbled(self) -> int:
        """How many of its messages could not be read."""
        return self._messages.garbled

    async def fits(self, cwd: str) -> bool:
        """Whether it runs in `cwd`. If it was started ahead, that folder may have been deleted or replaced since."""
        with suppress(OSError):
            return os.path.samestat(self._folder, Path(cwd).stat())
        return False

    def variable(self, name: str) -> str:
        """Of its environment. It may block, and raise OSError."""
        return self._environment.get(name, "")

    async def note_first_prompt(self) -> None:
        """Processes that it started before now are its own helpers, and not background commands."""
        self._prompted_after = self._prompted_after or time.monotonic() - self._started_at

    async def look_for_commands(self) -> None:
        """Bring `left_running` up to date. It reads every process, so only a turn with tools calls it."""
        found = {}
        if self._prompted_after and self.alive:
            found = await asyncio.to_thread(commands_started_since, self._mark, self.pid, self._prompted_after - 0.02)
        self._commands = {process: self.redact(line) for process, line in list(found.items())[:MOST_COMMANDS]}

    @property
    def left_running(self) -> list[str]:
        return [line for process, line in self._commands.items() if is_alive(process)]

    async def send(self, message: Json) -> None:
        """Raises ConnectionError once the process has gone."""
        self._stdin.write(json.dumps(message).encode() + b"\n")
        await self._stdin.drain()

    async def receive(self) -> Json | None:
        """The next message, or None at the end. Banners and logs on stdout are passed over."""
        try:
            return await self._messages.next()
        except LineTooLong:
            self._overflowed = True
            return None

    async def close(self) -> None:
        """End the process and all that it started. Closing stdin comes first, so that it can save its state."""
        self._ending = self._ending or asyncio.create_task(self._end())
        await asyncio.shield(self._ending)

    async def failure(self, outcome: Outcome) -> AgentError:
        """End a process that has stopped talking, and say why it did."""
        await self.close()
        if self._overflowed:
            return AgentError(outcome, Cause.LINE_TOO_LONG)
        cause = Cause.START_FAILED if outcome is Outcome.NOT_STARTED else Cause.CRASHED
        return AgentError(outcome, cause, f"exit {self.exit_code}; {self.last_words()}".rstrip("; "))

    def last_words(self) -> str:
        """Node prints the cause of a crash first, and then pages of other things."""
        head, tail = (self.redact(decode(part) or part.decode(errors="replace")) for part in (self._head, self._tail))
        ending, cause = " ".join(tail.split())[-300:], re.search(r"(?m)^\w*Error\b.{0,200}", head)
        return f"{cause[0]} … {ending[-150:]}" if cause and " ".join(cause[0].split()) not in ending else ending

    def forget_its_words(self) -> None:
        self._head = self._tail = b""

    def redact(self, text: str) -> str:
        return redact(text, self._secrets)

    def _remember(self, output: bytes) -> None:
        self._head += output[: _TAIL_BYTES - len(self._head)]
        self._tail = (self._tail + output[-_TAIL_BYTES:])[-_TAIL_BYTES:]

    async def _drain(self, stream: asyncio.StreamReader) -> None:
        while output := await stream.read(2 * CHUNK_BYTES):
            self._remember(output)
            await asyncio.sleep(0.001)  # so that a flood here holds up no other lane

    async def _end_with_the_process(self) -> None:
        await self._exited.wait()
        await self.close()

    async def _end(self) -> None:
        self._stdin.close()
        await asyncio.to_thread(end_processes, self._mark, self.pid, _EXIT_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await self._exited.wait()
                await self._stderr
        self._process.close()
