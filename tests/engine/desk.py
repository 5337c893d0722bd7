"""A terminal that reports to the relay as an adapter does."""

import asyncio
import itertools
import time

from exf_weixin.model import Answer, Question, Topic

_ids = itertools.count()


class Terminal:
    def __init__(self, chat, folder="admin", program="claude", session_id=None):
        self._chat, self._program = chat, program
        self.directory = chat.project.parent / folder
        self.directory.mkdir(exist_ok=True)
        self.session_id = session_id or f"terminal-{next(_ids)}"
        self.entered, self.aborts, self.failure = [], 0, None

    async def open(self, replaces=None):
        """Also after a restart of the daemon."""
        desk = self._chat.engine.desk
        self.session = await desk.session(self._program, self.session_id, str(self.directory), replaces=replaces)
        await self.session.connected(self)
        await self._chat.pause()
        return self

    async def type(self, text, seconds_ago=0):
        await self.session.prompted(text, time.time() - seconds_ago)
        await self.session.began(time.time() - seconds_ago)

    async def finish(self, text, **how):
        await self.session.finished(text if isinstance(text, Answer) else Answer(text), time.time(), **how)
        await self._chat.pause()

    async def turn(self, prompt, answer):
        await self.type(prompt)
        await self.finish(answer)

    async def ask(self, command):
        """Returns the task that waits for the decision."""
        asking = asyncio.create_task(self.session.ask(Question(Topic.PERMISSION, "run", command)))
        await self._chat.pause()
        return asking

    async def close(self):
        await self.session.closed()
        await self._chat.pause()

    async def say(self, session_id, text):
        if self.failure:
            raise self.failure
        self.entered.append(text)

    async def abort(self, session_id):
        self.aborts += 1
