"""An ACP session whose agent runs a turn of the test's own."""

import sys
import textwrap
from contextlib import asynccontextmanager
from pathlib import Path

from exf_weixin.agents.acp.driver import open_session
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.base import Surroundings, Turn
from exf_weixin.model import Conversation
from tests.support.host import YES, RecordingHost

AGENT = Path(__file__).parents[1] / "support" / "fakes" / "scripted_agent.py"


class Scripted:
    """`host` hears its turns, and `later` what comes between them."""

    def __init__(self, folder, turn, setup="", env=None, home=None):
        script = folder / "script.py"
        body = textwrap.indent(textwrap.dedent(turn), "    ")
        script.write_text(f"{textwrap.dedent(setup)}\ndef turn(session, text):\n{body}", encoding="utf-8")
        self.spec = AcpSpec("dev", command=(sys.executable, str(AGENT), str(script)), cwd=str(folder), env=env or {})
        self.host, self.later = RecordingHost(YES), RecordingHost(YES)
        self.conversation = Conversation(cwd=str(folder))
        self.session = open_session(self.spec, Surroundings(f"test:{folder}:", home, listener=self.later))

    async def run(self, text="hi", **conversation):
        return await self.session.run(Turn(text, self.conversation._replace(**conversation)), self.host)


@asynccontextmanager
async def scripted(*arguments, **named):
    agent = Scripted(*arguments, **named)
    try:
        yield agent
    finally:
        await agent.session.close()
