"""The chat commands. Each runs inside the transaction that receives its message, and so answers at once."""

from collections.abc import Callable

from exf_weixin.engine.commands import permissions, queue, talk, workspace
from exf_weixin.engine.commands.parts import Parts
from exf_weixin.engine.speaker import Speaker

HANDLERS: dict[str, Callable[[Speaker, str, Parts], None]] = {
    "help": talk.show_help,
    "agents": talk.list_agents,
    "use": talk.use,
    "new": talk.new,
    "more": talk.more,
    "begin": talk.begin,
    "done": talk.done,
    "pass": talk.pass_on,
    "status": queue.status,
    "cancel": queue.cancel,
    "retry": queue.retry,
    "skip": queue.skip,
    "approve": permissions.approve,
    "deny": permissions.deny,
    "config": workspace.config,
    "cwd": workspace.cwd,
    "get": workspace.get,
    "codex": workspace.codex,
}
