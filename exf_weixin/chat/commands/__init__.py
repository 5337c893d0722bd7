"""The chat commands. Each runs inside the transaction that receives its message, and so answers at once."""

from collections.abc import Callable

from exf_weixin.chat.commands import jobs, permissions, talk, workspace
from exf_weixin.chat.message import Message
from exf_weixin.chat.services import Services

HANDLERS: dict[str, Callable[[Message, str, Services], None]] = {
    "help": talk.show_help,
    "agents": talk.list_agents,
    "use": talk.use,
    "new": talk.new,
    "more": talk.more,
    "begin": talk.begin,
    "done": talk.done,
    "pass": talk.pass_on,
    "status": jobs.status,
    "cancel": jobs.cancel,
    "retry": jobs.retry,
    "skip": jobs.skip,
    "approve": permissions.approve,
    "deny": permissions.deny,
    "config": workspace.config,
    "cwd": workspace.cwd,
    "get": workspace.get,
    "codex": workspace.codex,
}
