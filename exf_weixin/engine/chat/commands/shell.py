"""/sh: a command for the shell, with no model."""

from exf_weixin.engine.chat import choosing
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.refusals import Refused
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command, misuse
from exf_weixin.engine.queue import entrance, shell_jobs
from exf_weixin.model import Conversation, Job, Lane, Origin, Reason
from exf_weixin.phrases import about_commands, about_shell


@command(
    "sh",
    "COMMAND",
    owner_only=True,
    help="在工作目录里直接执行一条命令，写成 !ls 也行",
    manual="[Run it](workspace.md#sh) in the conversation's directory, with no model. Also `!COMMAND`. Typed only",
)
def sh(message: Message, argument: str, services: Services) -> None:
    if not argument:
        raise misuse("sh")
    _require_just_typed(message)
    if len(message.mentioned) > 1:
        raise Refused("usage", about_shell.ONLY_ONE)
    if not message.mentioned:
        message.require_quote()
    typed = message.incoming.text
    text = shell_jobs.text_for(argument + typed[len(typed.rstrip()) :])  # a space after a backslash counts
    if not (message.mentioned or message.quoted.lane) and (choices := choosing.doubt(message)):
        is_new, nowhere = choosing.adds_something(message, text), Lane(message.sender, "")
        choosing.ask_which(message, _submit(message, nowhere, text, Reason.UNADDRESSED) if is_new else [], choices)
        return
    (addressee,) = message.turn_to(message.mentioned)
    if obstacle := shell_jobs.obstacle(message.tx, addressee.conversation):
        raise Refused(obstacle, about_shell.refused(addressee.name, obstacle), addressee.lane)
    choosing.settle(message, text, "")
    _submit(message, addressee.conversation, text)


def _require_just_typed(message: Message) -> None:
    if message.incoming.spoken:
        raise Refused("typed_only", about_shell.MUST_BE_TYPED)
    if message.in_draft:
        raise Refused("collecting", about_shell.IN_A_DRAFT)
    if message.is_stale or message.tx.now() - message.incoming.written_at > shell_jobs.FRESH_SECONDS:
        raise Refused("stale", about_shell.TOO_OLD)


def _submit(message: Message, where: Conversation | Lane, text: str, set_aside: Reason | None = None) -> list[Job]:
    try:
        job = entrance.submit(message.tx, message.incoming.key, where, text, Origin.SHELL, set_aside=set_aside)
    except entrance.QueueFull:
        raise Refused("queue_full", about_commands.QUEUE_FULL) from None
    return [job] if job else []
