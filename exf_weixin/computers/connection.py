"""A shell on the other computer that stays open, so that a call costs one round trip and needs no ControlMaster.

A reply is a token, the output, the token, the exit code with the errors, and the token once more.
"""

import subprocess
import threading
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress

from exf_weixin.base.reaper import MARK
from exf_weixin.computers import scripts, ssh
from exf_weixin.computers.local import keep_the_end

_CHUNK_BYTES = 2**18
_BEGINNING_SECONDS = 5


class Stale(Exception):
    """The connection had broken while it was idle."""


class Connection:
    def __init__(self, host: str, mark: str) -> None:
        """Raises HostError."""
        self._host, self.mark, self.token = host, mark, f"exf{uuid.uuid4().hex}"
        self._buffer, self._complaints = b"", bytearray()
        self.is_late, self.is_idle = False, True
        self.code, self.errors = 0, ""  # of the last call
        argv, env = ssh.command(host, options=("-o", "ClearAllForwardings=yes"))
        self._process = subprocess.Popen(
            argv,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,  # with no terminal, nothing can prompt
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        draining = threading.Thread(target=keep_the_end, args=(self._process.stderr, self._complaints), daemon=True)
        draining.start()
        without_git = r"unset $(env | sed -n 's/^\(GIT_[A-Za-z0-9_]*\)=.*/\1/p') GIT_DIR"
        self.send(scripts.whole(f"{scripts.FUNCTIONS}{without_git}\nprintf {self.token}"))
        try:
            with self.within(ssh.CONNECT_SECONDS):
                self.skip()
        except OSError:
            self.close()
            draining.join(1)
            raise ssh.not_connected(host, self._complaints.decode(errors="replace")) from None

    @property
    def is_usable(self) -> bool:
        return self.is_idle and not self.is_late and self._process.poll() is None

    def begin(self, script: str) -> None:
        """Nothing else may be sent before this returns, since the shell would read it as script. Raises Stale."""
        data, self.is_idle = scripts.encode(f"printf {self.token}; {script}\n"), False
        try:
            with self.within(_BEGINNING_SECONDS + len(data) / 20_000):
                self.send(data)
                self.skip()
        except OSError:
            raise Stale from None

    def begin_call(self, script: str, given: bytes) -> None:
        if given:
            script = f"head -c {len(given)} | {{ ({script}\n); code=$?; cat >/dev/null; exit $code; }}"
        body = f"export LC_ALL=C {MARK}={self.mark}\n{script}\n"
        streams = "2>&1 >&3 3>&-" + ("" if given else " </dev/null")
        self.begin(
            f"{{ errors=$( {{ {body}}} {streams} ); }} 3>&1; printf '{self.token}%d %s{self.token}' $? \"$errors\""
        )
        if given:  # in a thread, since the program may answer before it has read all
            threading.Thread(target=self.send, args=(given,), daemon=True).start()

    def reply(self, seconds: float) -> Generator[bytes, None, None]:
        """The output of the call that has begun. Raises TimeoutError or HostError."""
        with self.within(seconds):
            yield from self.until_the_token()
            code, _, errors = b"".join(self.until_the_token()).partition(b" ")
        self.code, self.errors, self.is_idle = int(code), f"{errors[-2000:].decode(errors='replace')}\n", True

    def until_the_token(self) -> Iterator[bytes]:
        token = self.token.encode()
        while token not in self._buffer:
            ready, self._buffer = self._buffer[: -len(token)], self._buffer[-len(token) :]
            if ready:
                yield ready
            if not (more := self._stdout.read1(_CHUNK_BYTES)):  # type: ignore[attr-defined]
                yield self._buffer
                raise TimeoutError(self._host) if self.is_late else ssh.lost(self._host)
            self._buffer += more
        ready, _, self._buffer = self._buffer.partition(token)
        yield ready

    def skip(self) -> None:
        for _ in self.until_the_token():
            pass

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        watchdog = threading.Timer(seconds, self._give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            yield
        finally:
            watchdog.cancel()

    def send(self, data: bytes) -> None:
        with suppress(OSError, ValueError):  # the reader meets the same end
            self._stdin.write(data)
            self._stdin.flush()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._stdin, self._stdout):
            with suppress(OSError):
                stream.close()

    def _give_up(self) -> None:
        self.is_late = True
        self._process.kill()
