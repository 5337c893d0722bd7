"""A shell command is stored as a job, so that it can be stopped, kept and retried. It is never the head of a lane."""

from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation, Job, Role

FRESH_SECONDS = 120
_SIGN = "!"


def text_for(command: str) -> str:
    """So that every list shows it for what it is."""
    return _SIGN + command


def command_of(job: Job) -> str:
    return job.text.removeprefix(_SIGN)


def obstacle(context: Context, conversation: Conversation, key: str = "") -> str | None:
    """The code of what keeps a command from starting there now. `key` is its job's, if it has one."""
    settings = context.settings()
    if settings.role(conversation.lane.contact) is not Role.OWNER or not (spec := settings.agent_of(conversation)):
        return "shell_unreachable"
    if not (spec.local and conversation.cwd):
        return "shell_no_directory"
    if spec.permissions == "deny":
        return "shell_denied"
    first = context.store.jobs.shell_in(conversation.lane)
    return "shell_busy" if first and first.key != key else None
