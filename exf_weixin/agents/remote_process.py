"""An agent's process on another computer, behind an ssh of ours. It ends with its connection."""

import asyncio
import re
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from exf_weixin.agents.base import TOOLS_SECRET, Surroundings, ToolServer
from exf_weixin.agents.process import MOST_COMMANDS, AgentProcess
from exf_weixin.agents.redaction import secrets_of
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.reaper import AGENTS_OWN, MARK
from exf_weixin.base.tasks import wait_for_event
from exf_weixin.computers import hosts, processes, scripts, ssh
from exf_weixin.computers.remote import RemoteWorkspace
from exf_weixin.computers.scripts import exports, words
from exf_weixin.computers.threads import call

_ENDING_SECONDS = 4
_PORT_SECONDS = 2
_LOOKING_SECONDS = 3
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# `cat` notices the connection's end, even while the agent does not read. Whichever of the two ends first takes all the
# marked processes along. Without the line `exit`, the agent's fate is not known.
_SCRIPT = """
say() {{ printf '\\n{token} %s\\n' "$*"; }}
cd {directory} 2>/dev/null || {{ say directory; exit; }}
set -- $(ls -di .); exf_inode=$1
{choice}
{{ say program; exit; }}
say ready $exf_inode
{{
    {mark_name}={mark} cat
    exec >/dev/null
    trap '' PIPE
    exf_await {mark}; exf_end {mark}; say ended >&2; kill -s KILL 0
}} | {{
    ( {variables} exec "$@" )
    say exit $? >&2
    exf_end {mark}
}}
exit
"""
# A proxy would get the secret of our tools, and could not reach them.
_PAST_ANY_PROXY = """
exf_direct=${no_proxy:-$NO_PROXY}
if [ -n "$http_proxy$HTTP_PROXY$https_proxy$HTTPS_PROXY$all_proxy$ALL_PROXY" ] && [ "$exf_direct" != "*" ]; then
    export no_proxy="${exf_direct:+$exf_direct,}127.0.0.1" NO_PROXY="${exf_direct:+$exf_direct,}127.0.0.1"
fi
"""


class RemoteProcess(AgentProcess):
    _host: hosts.Host
    _token = _remote_mark = _said = ""
    _inode = b""  # of the directory that it was started in
    _exit_code: str | None = None
    _has_ended = False
    _forwarding_is_known: asyncio.Event
    _local_tools: ToolServer | None = None
    _helpers: set[int] | None = None  # the processes that it had before its first prompt
    _left_running: Sequence[str] = ()

    @classmethod
    async def connect(
        cls, name: str, commands: Sequence[Sequence[str]], cwd: str, env: Mapping[str, str], around: Surroundings
    ) -> Self:
        """Runs the first of `commands` whose program the host has. Raises AgentError."""
        assert around.home
        if odd := [variable for variable in env if not _NAME.fullmatch(variable)]:
            raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED, f"a shell cannot set the variable {odd[0]}")
        host, port = hosts.named(name, around.home.root), around.tools.port if around.tools else 0
        token = f"exf{uuid.uuid4().hex}"
        if around.tools:
            env = {**env, TOOLS_SECRET: around.tools.secret}
        try:
            mark, workspace, script, inherited = await call(_script, host, token, commands, cwd, env)
            forward = ("-R", f"127.0.0.1:0:127.0.0.1:{port}") if port else ()
            argv, ssh_env = await call(ssh.command, name, forward)
        except ssh.HostError as error:
            raise error.as_failure() from None
        self = await cls.spawn(argv, str(Path.home()), ssh_env, around)
        self._host, self._token, self._remote_mark, self._local_tools = host, token, mark, around.tools
        self.workspace, self._environment = workspace, {**inherited, **env}
        self._secrets, self._forwarding_is_known = secrets_of(commands[0], self._environment), asyncio.Event()
        try:
            await self._start(script, {"directory": cwd, "program": commands[0][0]})
        except BaseException:
            await self.close()
            raise
        return self

    async def fits(self, cwd: str) -> bool:
        with suppress(OSError):
            listed = await call(self.workspace.run, ["ls", "-di", "."], ssh.CONNECT_SECONDS)
            return b"".join(listed.output.split()[:1]) == self._inode
        return False

    def variable(self, name: str) -> str:
        if name in self._environment:
            return self._environment[name]
        return scripts.decode(self.workspace.at("/").run(["printenv", name], ssh.CONNECT_SECONDS).output).rstrip("\n")

    def neighbours(self) -> dict[int, processes.Process]:
        """The user's processes on its host, with its own marked. Blocks, and raises OSError."""
        return processes.listed(self._host, self._remote_mark)

    async def note_first_prompt(self) -> None:
        if self._helpers is None and (family := await self._family()):
            self._helpers = set(family)

    async def look_for_commands(self) -> None:
        """One that ends is only missed at the next look, since nothing may poll."""
        if self._helpers is not None and self.alive and (family := await self._family()):
            not_commands = self._helpers | {each.parent for each in family.values()}
            lines = [each.line for pid, each in family.items() if pid not in not_commands]
            self._left_running = [self.redact(line) for line in lines if not AGENTS_OWN.search(line)][:MOST_COMMANDS]

    @property
    def left_running(self) -> list[str]:
        return list(self._left_running) if self.alive else []

    async def _family(self) -> dict[int, processes.Process]:
        """Empty if the host does not say."""
        with suppress(OSError):
            async with asyncio.timeout(_LOOKING_SECONDS):
                return {pid: each for pid, each in (await call(self.neighbours)).items() if each.is_marked}
        return {}

    async def failure(self, outcome: Outcome) -> AgentError:
        error = await super().failure(outcome)
        if self._exit_code is None and error.cause is not Cause.LINE_TOO_LONG:
            return ssh.lost(self._host.name).as_failure(outcome)
        return error

    @property
    def exit_code(self) -> object:
        return f"{self._exit_code} on {self._host.name}"

    def redact(self, text: str) -> str:
        return super().redact(re.sub(rf"{self._token} .*|Allocated port \d+ for remote .*", "", text))

    async def _start(self, script: bytes, needs: Mapping[str, str]) -> None:
        self._stdin.write(script)
        word = ""
        with suppress(TimeoutError):
            async with asyncio.timeout(ssh.CONNECT_SECONDS):
                word = await self._first_word()
        if word in needs:
            self._has_ended = True
            self._host.forget_login()
            cause = Cause.MISSING_DIRECTORY if word == "directory" else Cause.MISSING_PROGRAM
            raise AgentError(Outcome.NOT_STARTED, cause, f"{self._host.name}:{needs[word]}")
        if not word:
            self._host.abandon(self._remote_mark)
            self._has_ended = True  # so that nothing waits for it
            await self.close()
            raise ssh.not_connected(self._host.name, self._tail.decode(errors="replace")).as_failure()
        if self._local_tools:
            await wait_for_event(self._forwarding_is_known, _PORT_SECONDS)

    async def _first_word(self) -> str:
        """Empty if ssh ends first. What the user's shell prints before it is passed over."""
        seen, wanted = b"", re.compile(rf"{self._token} (\w+) ?(\d*)\n".encode())
        while chunk := await self._stdout.read(2**16):
            if found := wanted.search(seen := seen[-100:] + chunk):
                self._messages.put_back(seen[found.end() :])
                self._inode = found[2]
                return found[1].decode()
        return ""

    def _remember(self, output: bytes) -> None:
        super()._remember(output)
        self._said = said = self._said[-200:] + output.decode("latin-1")
        if found := re.search(rf"{self._token} exit (\d+)\n", said):
            self._exit_code = found[1]
        self._has_ended |= f"{self._token} ended" in said
        if (tools := self._local_tools) and not self._forwarding_is_known.is_set():
            allocated = re.search(rf"Allocated port (\d+) for remote forward to 127.0.0.1:{tools.port}\s", said)
            if allocated or "forwarding failed for listen port 0" in said:
                self.tools = tools._replace(port=int(allocated[1])) if allocated else None
                self._forwarding_is_known.set()

    async def _end(self) -> None:
        self._stdin.close()
        if not self._has_ended:
            await wait_for_event(self._exited, _ENDING_SECONDS)
        await super()._end()
        if not self._has_ended:
            self._host.abandon(self._remote_mark)


def _script(
    host: hosts.Host, token: str, commands: Sequence[Sequence[str]], cwd: str, env: Mapping[str, str]
) -> tuple[str, RemoteWorkspace, bytes, Mapping[str, str]]:
    """With the mark of its processes, where they run, and what they inherit from the user's login."""
    host.connect()
    home = RemoteWorkspace(host, host.login.home)
    directory, mark, path = home.path_of(cwd), host.new_mark(), env.get("PATH", host.login.path)
    choice = ""
    for first, *arguments in commands:
        program = home.at(directory).path_of(first) if "/" in first else first
        finding = f"(PATH={words(path)}; command -v {words(program)}) >/dev/null"
        choice += f"{{ {finding} && set -- {words(program, *arguments)}; }} ||\n"
    inherited = host.login.variables
    variables = scripts.exports_if_allowed(inherited.items())
    variables += exports({"PATH": path, **env, MARK: mark}.items()) + (_PAST_ANY_PROXY if TOOLS_SECRET in env else "")
    script = _SCRIPT.format(
        token=token, directory=words(directory), choice=choice, mark_name=MARK, mark=mark, variables=variables
    )
    whole = scripts.whole(scripts.FUNCTIONS + exports([("PATH", host.login.path)]) + script)
    return mark, home.at(directory), whole, inherited
