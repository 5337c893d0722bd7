"""Copies a job's attachments to the computer that its agent runs on."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.computers.ssh import HostError
from exf_weixin.computers.workspace import INBOX, Workspace
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.context import Context
from exf_weixin.model import Conversation, Job

Copies = Mapping[Path, PurePath]  # where each of our files is on the host
_CHUNK_BYTES = 2**20


async def for_the_host(context: Context, job: Job, conversation: Conversation) -> Copies:
    """Empty for an agent on this computer. A file that has been deleted here is left out. Raises AgentError."""
    if not (conversation.host and job.attachments):
        return {}
    files = [Path(path) for id in job.attachments if (path := context.store.attachments.get(id).path)]
    try:
        return await workspaces.call(_copy, workspaces.of(context, conversation), files)
    except HostError as error:
        raise error.as_failure() from None
    except OSError as error:
        detail = f"{conversation.host}: {error.strerror or 'no answer'}"
        raise AgentError(Outcome.NOT_STARTED, Cause.NOT_COPIED, detail) from None


def _copy(workspace: Workspace, files: Sequence[Path]) -> Copies:
    """The inbox's names are unique, and a copy is whole or missing, so a retry skips those that have arrived."""
    copies = {file: workspace.storage / INBOX / file.name for file in files if file.is_file()}
    for (file, copy), there in zip(copies.items(), workspace.look(list(map(str, copies.values()))), strict=True):
        if not there or there.size != file.stat().st_size:
            with file.open("rb") as source:
                workspace.put(str(copy), iter(lambda: source.read(_CHUNK_BYTES), b""))
    return copies
