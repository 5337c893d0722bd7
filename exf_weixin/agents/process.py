"""An agent's process, spoken to in lines of JSON."""

import asyncio
import json
import os
import re
import subprocess
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.reaper import MARK, end_processes
from exf_weixin.errors import AgentError, Cause, Outcome
from exf_weixin.model import MAX_LINE_BYTES, Json

_TAIL_BYTES = 4000
_EXIT_SECONDS = 1.0
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def _is_rpc(message: Json) -> bool:
    """A line of a JSON log can have an `id` too. Codex leaves out the `jsonrpc` field, so that cannot tell."""
    return "method" in message or ("id" in message and ("result" in message or isinstance(message.get("error"), dict)))


class _Pipes(asyncio.subprocess.SubprocessStreamProtocol):
    """Tells of the exit at once. `Process.wait` also waits for the pipes, which a grandchild can hold open."""

    def __init__(self) -> None:
        super().__init__(MAX_LINE_BYTES, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class AgentProcess:
    """Also a transport for the ACP SDK, whose own has no line limit and answers noise with errors."""

    def __init__(self, process: asyncio.SubprocessTransport, pipes: _Pipes, mark: str, secrets: Sequence[str]) -> None:
        assert pipes.stdin and pipes.stdout and pipes.stderr
        self._process, self._stdin, self._stdout, self._exited = process, pipes.stdin, pipes.stdout, pipes.exited
        self._mark, self._secrets = mark, secrets
        self._tail = b""
        self._overflowed = False
        self._stderr = asyncio.create_task(self._drain(pipes.stderr))
        self._ending: asyncio.Task[None] | None = None
        self._watch = asyncio.create_task(self._end_with_the_process())

    @classmethod
    async def start(cls, argv: Sequence[str], cwd: str, env: Mapping[str, str], around: Surroundings) -> Self:
        """`around.mark` is set on the whole tree, so that the reaper finds it even after a crash of ours."""
        if not Path(cwd).is_dir():
            raise AgentError(Outcome.NOT_STARTED, Cause.MISSING_DIRECTORY, cwd)
        own_mark = f"{around.mark}/{uuid.uuid4().hex}"
        inherited = {name: value for name, value in os.environ.items() if name not in around.withheld}
        environment = {**inherited, **env, MARK: own_mark}
        # Claude refuses to start inside itself, and a daemon that it started inherits this.
        environment.pop("CLAUDECODE", None)
        try:
            process, pipes = await asyncio.get_running_loop().subprocess_exec(
                _Pipes,
                *argv,
                cwd=cwd,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, f"{argv[0]}: {error.strerror}") from None
        secrets = [value for name, value in environment.items() if _SECRET_NAME.search(name) and len(value) >= 8]
        return cls(process, pipes, own_mark, secrets)

    @property
    def alive(self) -> bool:
        return not self._exited.is_set() and self._ending is None and not self._stdout.at_eof()

    async def send(self, message: Json) -> None:
        """Raises ConnectionError once the process has gone."""
        self._stdin.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
        await self._stdin.drain()

    async def receive(self) -> Json | None:
        """The next message, or None at the end. Banners and logs on stdout are passed over."""
        while True:
            try:
                line = await self._stdout.readline()
            except ValueError:
                self._overflowed = True
                return None
            if not line:
                return None
            with suppress(ValueError, RecursionError):
                message = json.loads(line.decode("utf-8-sig", errors="replace"))
                if isinstance(message, dict) and _is_rpc(message):
                    return message
            self._remember(line)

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
        return AgentError(outcome, cause, f"exit {self._process.get_returncode()}; {self.last_words()}".rstrip("; "))

    def last_words(self) -> str:
        text = re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", self._tail.decode(errors="replace"))
        return self.redact(" ".join(text.split()))[-300:]

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def _remember(self, output: bytes) -> None:
        self._tail = (self._tail + output[-_TAIL_BYTES:])[-_TAIL_BYTES:]

    async def _drain(self, stream: asyncio.StreamReader) -> None:
        while output := await stream.read(2**20):
            self._remember(output)

    async def _end_with_the_process(self) -> None:
        await self._exited.wait()
        await self.close()

    async def _end(self) -> None:
        self._stdin.close()
        pid = None if self._exited.is_set() else self._process.get_pid()
        await asyncio.to_thread(end_processes, self._mark, pid, _EXIT_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                await self._exited.wait()
                await self._stderr
        self._process.close()
