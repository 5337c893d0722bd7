"""An agent on another computer may have to work without our tools. The user hears of that once in each of our runs."""

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.phrases import about_tools

_told: set[tuple[str, str]] = set()


def notes_on_missing_tools(
    spec: AgentSpec, around: Surroundings, process: AgentProcess, *, speaks_http: bool = True
) -> tuple[str, ...]:
    if not (spec.host and around.tools) or (process.tools and speaks_http):
        return ()
    note = about_tools.not_forwarded(spec.host) if speaks_http else about_tools.NO_HTTP
    is_new = (spec.id, note) not in _told
    _told.add((spec.id, note))
    return (note,) if is_new else ()
