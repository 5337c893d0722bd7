"""Files for the phone."""

from pathlib import Path
from typing import Annotated

from exf_weixin.base.errors import UserError
from exf_weixin.engine.core.outgoing import NotSent
from exf_weixin.engine.tools.call import Call
from exf_weixin.engine.tools.declaring import coding_agents, tool
from exf_weixin.model import Result


@tool(coding_agents)
async def send_file(call: Call, path: Annotated[str, "Absolute, or relative to your working directory."]) -> Result:
    """Send a file or picture to the user. They are on a phone and cannot open a path, so call this for any report,
    screenshot or document that they should see. Only files inside your working directory, and no hidden ones; up to
    100 MiB each and 20 a turn."""
    try:
        await call.turn.files.send(Path(path))
    except NotSent as refusal:
        raise UserError("not_sent", str(refusal)) from None
    return Result("It is on its way to the user's phone. Do not send it again.")
