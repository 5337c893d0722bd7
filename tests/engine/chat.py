"""The real engine and store, with scripted agents and a channel that shows every reply at once."""

import asyncio
import itertools
import time

from exf_weixin.agents.base import HasOptions, HasStoredChats, Session, Steerable
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.base.home import Home
from exf_weixin.config import parse_config
from exf_weixin.engine.assembly import Engine
from exf_weixin.engine.core.context import Channel, Core
from exf_weixin.engine.core.settings import Settings
from exf_weixin.engine.questions.askers import Asker
from exf_weixin.model import Answer, Chat, Choice, Incoming, Option, Question, Quote, Topic
from exf_weixin.phrases import about_questions
from exf_weixin.store import Store

OWNER, GUEST = "owner", "guest"
WIDER = (Choice("always", "Always allow"),)


class ScriptedSession(Session, Steerable, HasOptions, HasStoredChats):
    """Echoes. A text that starts with `hold`, `lose`, `refuse`, `stall`, `ask` or `do` does that first."""

    steerable = False

    def __init__(self, chat, spec, listener):
        self.chat, self.spec, self.listener, self.closed = chat, spec, listener, False

    async def run(self, turn, host):
        await host.starting(turn.conversation.session_id or f"session-{turn.conversation.id}")
        self.chat.turns.append((self.spec.id, turn._replace(history=list(turn.history))))
        verb, _, rest = turn.text.partition(" ")
        if verb == "hold":
            host.step("reading files")
            self.steerable = self.chat.steering
            host.open_to_steering()
            await self.chat.released.wait()
            self.steerable = False
        if verb in ("lose", "refuse") and not self.chat.released.is_set():
            raise AgentError(Outcome.UNCERTAIN if verb == "lose" else Outcome.REJECTED, Cause.CRASHED, "/secret/path")
        if verb == "stall":
            await host.warn(Cause.MODEL_UNREACHABLE)
            await self.chat.released.wait()
        if verb == "ask":
            question = self.chat.questions.get(rest) or Question(Topic.PERMISSION, "run", rest, choices=WIDER)
            self.chat.decisions.append(await host.ask(question))
        if verb == "do":
            result = await self.chat.script(host)
            return result if isinstance(result, Answer) else Answer(str(result))
        return self.chat.answers.get(turn.text, Answer(f"echo: {turn.text}"))

    async def get_ready(self, conversation):
        await self.chat.released.wait()

    async def steer(self, turn):
        self.chat.steered.append(turn.text)
        return True

    async def chats(self, conversation):
        return self.chat.stored_chats

    async def last_answer(self, chat):
        return ""

    def reopening_command(self, session_id):
        return ""

    async def options(self, conversation):
        return [Option("model", "Model", conversation.options.get("model", "small"), ("small", "Large"))]

    @property
    def resident(self):
        return self.spec.local

    async def close(self):
        self.closed = True


class ChatRig(Channel):
    mark = "rig"
    longest_lag = 0  # so that an answer counts at once; the tests of that wait set it

    def __init__(self, root):
        self.home, self.project = Home(root / "connector"), root / "project"
        self.home.create()
        self.project.mkdir()
        local = {"cwd": str(self.project)}
        agents = {"xiang": {"alias": "项项"}, "hong": {"alias": "红红"}, "codex": {"kind": "codex", **local}}
        agents |= {"dev": {"command": ["dev"], "guests": True, **local}, "ops": {"command": ["ops"], **local}}
        self.raw = {
            "agents": agents,
            "allowFrom": [GUEST],
            "snapshots": False,
        }  # or `pause` could not tell when all is done
        self.owner = OWNER
        self.store = Store.open(self.home.database)
        self.turns, self.decisions, self.replies, self.sessions, self.answers = [], [], [], [], {}
        self.questions, self.steered, self.steering, self.script = {}, [], False, None
        self._unshown, self._scripts = set(), []
        self.stored_chats = [Chat(f"chat-{n}", f"title {n}", str(root)) for n in (1, 2)]
        self.released, self.reachable, self._keys = asyncio.Event(), True, itertools.count()
        self.engine = Engine(Core(self.home, self.store, self.settings, self), self)

    def settings(self):
        return Settings(parse_config(self.raw, self.home.config, self.home.root), self.owner)

    async def open(self, spec, around):
        self.sessions.append(ScriptedSession(self, spec, around.listener))
        return self.sessions[-1]

    def prepare_replies(self, tx, contact):
        for reply in self.store.outbox.uncut(contact) if self.reachable else ():
            tx.shown(reply, time.time())
            self.replies.append(reply)

    def reply_posted(self, contact):
        """For what was posted outside `Core.commit`."""
        if self.reachable and self.store.outbox.uncut(contact):
            self._unshown.add(contact)

    def call(self, host, tool, **arguments):
        calls = host.scope.calls
        return calls.begin(self.engine.tools.call(host.scope, calls.job, tool, arguments))

    async def ask_as_a_script(self, title):
        asker = Asker(about_questions.SCRIPT)
        self._scripts.append(asyncio.ensure_future(self.engine.questions.ask(asker, Question(Topic.CONFIRM, title))))
        await self.until(lambda: any(title in reply.text for reply in self.replies))

    def quote_of(self, text):
        return Quote(reply_ids=(next(reply.id for reply in reversed(self.replies) if text in reply.text),))

    async def say(self, *texts, contact=OWNER, age=0, **parts):
        """One batch. Returns all that this contact is shown by the time that the engine has nothing to do."""
        shown = len(self.replies)
        batch = [Incoming(f"m{next(self._keys)}", contact, time.time() - age, text, **parts) for text in texts]
        await self.engine.core.commit(lambda tx: self.engine.receive(tx, batch))
        await self.pause()
        return "\n".join(reply.text for reply in self.replies[shown:] if reply.contact == contact)

    async def pause(self):
        for _ in range(200):
            await asyncio.sleep(0)
            while self._unshown:
                await self.engine.core.commit(lambda tx: self.prepare_replies(tx, self._unshown.pop()))

    async def until(self, condition):
        async with asyncio.timeout(20):
            while not condition():
                await asyncio.sleep(0.005)

    async def release(self):
        self.released.set()
        await self.pause()

    async def restart(self):
        await self.engine.close()
        self.engine = Engine(Core(self.home, self.store, self.settings, self), self)
        await self.engine.start()
        await self.pause()

    @property
    def calls(self):
        return [(agent, turn.text) for agent, turn in self.turns]

    @property
    def verdicts(self):
        return [decision.choices or decision.verdict for decision in self.decisions]

    @property
    def last_turn(self):
        return self.turns[-1][1]

    @property
    def dead_reasons(self):
        return [job.reason for job in self.store.jobs.dead()]
