"""Starts a coding agent's program, here or on its host."""

from collections.abc import Mapping, Sequence

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.remote_process import RemoteProcess
from exf_weixin.agents.spec import ProgramSpec


async def launch(
    spec: ProgramSpec, cwd: str, env: Mapping[str, str], around: Surroundings, arguments: Sequence[str] = ()
) -> AgentProcess:
    """Raises AgentError."""
    if spec.host:
        commands = [(*command, *arguments) for command in spec.commands_to_try]
        return await RemoteProcess.connect(spec.host, commands, cwd, env, around)
    return await AgentProcess.start([*spec.argv(), *arguments], cwd, env, around)
