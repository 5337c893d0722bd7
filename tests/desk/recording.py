"""The real adapters and gate, with a recorder in the engine's place."""

import asyncio
import threading

from exf_weixin.agents.base import Listener
from exf_weixin.base.home import Home
from exf_weixin.base.tasks import Tasks
from exf_weixin.desk.connections import Terminals
from exf_weixin.gate.server import Gate
from tests.support.bridge import until


class Session(Listener):
    """It never answers a question."""

    was_refused = False

    def __init__(self, session_id, cwd, replaced):
        self.session_id, self.cwd, self.replaced = session_id, cwd, replaced
        self.way_in = self.turn = None
        self.is_closed = False
        self.prompts, self.answers, self.steps, self.plans, self.edits, self.asked = [], [], [], [], [], []

    @property
    def is_working(self):
        return self.turn is not None

    async def connected(self, way_in):
        self.way_in, self.is_closed = way_in, False

    async def closed(self):
        self.way_in, self.turn, self.is_closed = None, None, True

    async def prompted(self, text, at, *, by_agent=False):
        self.prompts.append((text, by_agent))

    async def began(self, at, *, earlier=False):
        self.turn = self.turn or object()

    async def finished(self, answer, at, *, stopped=False):
        self.turn = None
        self.answers.append(answer)

    async def ask(self, question):
        self.asked.append(question)
        await asyncio.Future()

    async def tell_after_grace(self, line):
        await self.tell(line)

    def step(self, description):
        self.steps.append(description)

    def planned(self, position, total, title):
        self.plans.append((position, total, title))

    def edited(self, path):
        self.edits.append(path)

    def says(self, text):
        """The answer that has this text, once there is one."""
        return until(lambda: [answer for answer in self.answers if text in answer.text], f"the answer {text!r}", 60)[0]


class Recorder:
    """Stands in for the relay, on a thread of its own, while its `with` block lasts."""

    is_closing = False

    def __init__(self, bridge, unheard=()):
        self.sessions = []
        self._home, self._unheard = Home(bridge.home), [(each.session_id, each.cwd) for each in unheard]
        self._thread, self._ending = threading.Thread(target=lambda: asyncio.run(self._run())), threading.Event()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._thread.join()

    def nth(self, number):
        until(lambda: len(self.sessions) >= number, f"session {number}", 60)
        return self.sessions[number - 1]

    def unheard(self, program):
        return self._unheard

    async def session(self, program, session_id, cwd, *, replaces=None):
        if replaces:
            await replaces.closed()
        if not any(each.session_id == session_id for each in self.sessions):
            self.sessions.append(Session(session_id, cwd, replaces))
        return next(each for each in self.sessions if each.session_id == session_id)

    async def _run(self):
        self.tasks, self.away, gate = Tasks(), asyncio.Event(), Gate(self._home.tickets)
        terminals = Terminals(self._home, self, gate)
        while not self._ending.is_set():
            terminals.look()
            await asyncio.sleep(0.2)
        await gate.close()
        await self.tasks.cancel()
