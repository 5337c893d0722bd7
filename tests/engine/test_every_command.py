"""Every command on every kind of conversation, reached in every way. A new command or kind needs its row here."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import docx
import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.chat.commands import COMMANDS
from exf_weixin.engine.schedules import book
from exf_weixin.engine.schedules.timing import Timing
from exf_weixin.model import Answer, Chat, ConversationKind, Lane, Status
from exf_weixin.phrases import about_commands, for_agents
from tests.engine.chat import OWNER
from tests.engine.desk import Terminal

pytestmark = pytest.mark.anyio

TASK, ANSWER = "write the report", "see `report.md`"
WAYS = ("mention", "argument", "quote")


@dataclass
class Scene:
    """The conversation has answered TASK. Then the owner has turned to `ops`, which has answered too."""

    chat: object
    name: str
    directory: Path
    terminal: Terminal | None = None
    lane: Lane | None = None
    way: str = ""

    async def command(self, name, argument=""):
        if self.way == "quote":
            await self.chat.say(f"/{name} {argument}", quote=self.quote)
        elif self.way == "argument":
            await self.chat.say(f"/{name} {self.name} {argument}")
        else:
            await self.chat.say(f"@{self.name} /{name} {argument}")
        await self.chat.until(lambda: not self.chat.store.slow_commands.lanes())
        await self.chat.pause()
        shown, self.seen = self.chat.replies[self.seen :], len(self.chat.replies)
        return "\n".join(reply.text or reply.file for reply in shown)

    async def write(self, text):
        await self.chat.say(f"@{self.name} {text}")
        self.seen = len(self.chat.replies)

    async def ask(self):
        """Has it put a request, and returns a way to learn the decision."""
        await self.write("ask make")
        if not self.terminal:
            return lambda: self.chat.decisions[0]
        return (await self.terminal.ask("make")).result

    @property
    def conversation(self):
        return self.chat.store.conversations.current(self.lane)

    @property
    def received(self):
        """The last words that it got."""
        if self.terminal:
            return self.terminal.entered[-1]
        assert self.chat.last_turn.conversation.lane == self.lane
        return self.chat.last_turn.content

    @property
    def is_one_off(self):
        return self.conversation.kind in (ConversationKind.SCHEDULE, ConversationKind.TASK)


async def a_chat(chat):
    await chat.say(f"@dev {TASK}")
    return Scene(chat, "dev", chat.project)


async def a_terminal(chat):
    terminal = await Terminal(chat).open()
    await chat.say("/away")
    await terminal.turn(TASK, ANSWER)
    return Scene(chat, "admin", terminal.directory, terminal)


async def a_closed_terminal_that_was_continued(chat):
    chat.raw["agents"]["dev"]["command"] = ["claude-agent-acp"]
    scene = await a_terminal(chat)
    await scene.terminal.close()
    await chat.say(TASK, quote=chat.quote_of(ANSWER))
    return Scene(chat, "admin", scene.directory)


async def a_picked_session(chat):
    (other := chat.project.parent / "blog").mkdir()
    chat.stored_chats = [Chat("picked", "title", str(other))]
    await chat.say("/sessions dev")
    await chat.say("1")
    await chat.say(TASK)
    return Scene(chat, "blog", other)


async def a_schedules_run(chat):
    await chat.say("@dev")
    schedule = book.draft(chat.store.conversations.current(Lane(OWNER, "dev")), TASK, Timing(0))
    await chat.engine.core.commit(lambda tx: book.run(tx, schedule._replace(id=1), "now"))
    await chat.pause()
    return Scene(chat, "dev·定时", chat.project)


async def a_teammates_task(chat):
    async def script(host):
        await chat.call(host, "ask_agent", agent="dev", text=TASK)
        return "done"

    chat.script = script
    await chat.say("@codex do 让 @dev 写")
    await chat.say(f"@dev·受托 {TASK}")
    return Scene(chat, "dev·受托", chat.project)


async def a_trial(chat):
    chat.raw["snapshots"] = True
    await chat.say(f"/try @dev {TASK}")
    await chat.until(lambda: chat.replies and "结束了" in chat.replies[-1].text)
    chat.raw["snapshots"] = False
    return Scene(chat, "dev-1", Path(chat.last_turn.conversation.cwd))


KINDS = {
    a_chat: ConversationKind.CHAT,
    a_terminal: ConversationKind.SESSION,
    a_closed_terminal_that_was_continued: ConversationKind.SESSION,
    a_picked_session: ConversationKind.SESSION,
    a_schedules_run: ConversationKind.SCHEDULE,
    a_teammates_task: ConversationKind.TASK,
    a_trial: ConversationKind.TRIAL,
}
CHECKS = {}


def checks(*names, ways=WAYS):
    def declare(check):
        CHECKS.update(dict.fromkeys(names, (check, ways)))
        return check

    return declare


@checks("undo", "redo")
async def _(scene, name):
    shown = await scene.command(name)
    assert f"【{scene.name}】" in shown and ("关掉了快照" if name == "undo" else "没有要改回来的") in shown


@checks("try", ways=("mention", "quote"))
async def _(scene, name):
    scene.chat.raw["snapshots"] = True
    trial = "dev-2" if scene.conversation.kind is ConversationKind.TRIAL else f"{scene.name}-1"
    await scene.command(name, "this way")
    await scene.chat.until(lambda: f"【{trial}】已完成" in scene.chat.replies[-1].text)
    assert any(f"【{trial}】在副本里试做" in reply.text for reply in scene.chat.replies)
    turn = scene.chat.last_turn
    assert turn.text == "this way" and scene.chat.home.root / "trials" in Path(turn.conversation.cwd).parents


@checks("keep", "drop")
async def _(scene, name):
    is_a_trial, said = scene.conversation.kind is ConversationKind.TRIAL, await scene.command(name)
    done = "没有可以合并的" if name == "keep" else "已删掉"
    assert f"【{scene.name}】{done if is_a_trial else '不是现有的试做'}" in said


@checks("use")
async def _(scene, name):
    assert scene.name in await scene.command(name)
    await scene.chat.say("hello")
    assert scene.received == "hello"


@checks("new")
async def _(scene, name):
    before, said = scene.conversation, await scene.command(name)
    refused = bool(scene.terminal) or scene.is_one_off
    assert scene.name in said and ("没有改动" in said) is refused
    await scene.write("hello")
    if not scene.terminal:
        assert (scene.chat.last_turn.conversation.id == before.id) is refused
        assert bool(scene.chat.last_turn.history) is refused


@checks("pass", ways=("mention", "quote"))
async def _(scene, name):
    await scene.command(name, "红红 check this")
    assert all(part in scene.chat.last_turn.context for part in (ANSWER, TASK, str(scene.directory), scene.name))


@checks("status")
async def _(scene, name):
    assert f"【{scene.name}】「{TASK}」已完成" in await scene.command(name)
    await scene.write("hold on")
    assert f"【{scene.name}】正在处理「hold on」" in await scene.command(name)


@checks("log")
async def _(scene, name):
    assert f"【{scene.name}】上一轮「{TASK}」" in await scene.command(name)


@checks("later", ways=("mention", "quote"))
async def _(scene, name):
    await scene.write("hold on")
    assert scene.name in await scene.command(name, "then this") and scene.received == "hold on"
    await (scene.terminal.finish("done") if scene.terminal else scene.chat.release())
    assert scene.received.endswith("then this")


@checks("auto", ways=("mention", "quote"))
async def _(scene, name):
    assert scene.name in await scene.command(name, "ask make")
    if scene.terminal:
        scene.chat.decisions.append(await (await scene.terminal.ask("make")))
    assert scene.chat.verdicts == ["yes"]


@checks("continue")
async def _(scene, name):
    assert "没有中断" in await scene.command(name)
    if not scene.terminal:
        await scene.write("lose this")
        assert scene.name in await scene.command(name)
        assert scene.received == f"{for_agents.MAY_NOT_HAVE_ARRIVED}\n\n{for_agents.GO_ON}"


@checks("cancel")
async def _(scene, name):
    await scene.chat.say("@ops hold other")
    await scene.write("hold on")
    await scene.chat.say("@ops")
    assert scene.name in await scene.command(name)
    assert [job.text for job in scene.chat.store.jobs.live()] == ["hold other"]
    assert not scene.terminal or scene.terminal.aborts == 1


@checks("retry", "skip")
async def _(scene, name):
    await scene.chat.say("@ops lose other")
    if scene.terminal:
        scene.terminal.failure = AgentError(Outcome.UNCERTAIN, Cause.CRASHED)
    await scene.write("lose this")
    if scene.terminal:
        scene.terminal.failure = None
    await scene.chat.release()
    assert "lose this" in await scene.command(name)
    assert [(job.text, job.status) for job in scene.chat.store.jobs.live()] == [("lose other", Status.HELD)]


@checks("approve", "deny", "answer", ways=("mention",))
async def _(scene, name):
    decision = await scene.ask()
    await scene.chat.say("@ops ask other")
    await scene.command(name, "A" if name == "answer" else "")
    if name == "answer" and scene.terminal:  # its request has no letters
        assert len(scene.chat.store.questions.open()) == 2
    else:
        assert decision().verdict == {"approve": "yes", "deny": "no", "answer": "chosen"}[name]
        assert [each.agent_id for each in scene.chat.store.questions.open()] == ["ops"]


@checks("begin", "done", ways=("mention", "quote"))
async def _(scene, name):
    if name == "begin":
        await scene.command(name, "one")
        await scene.chat.say("/done two")
    else:
        await scene.chat.say("/begin", "one")
        await scene.command(name, "two")
    assert scene.received.endswith("one\n\ntwo")


@checks("cwd")
async def _(scene, name):
    assert str(scene.directory) in await scene.command(name)
    (elsewhere := scene.directory.parent / "elsewhere").mkdir()
    said, can_move = await scene.command(name, str(elsewhere)), scene.conversation.kind is ConversationKind.CHAT
    assert ("没有改动" in said) is not can_move
    assert scene.conversation.cwd == str(elsewhere if can_move else scene.directory)


@checks("diff")
async def _(scene, name):
    about = "上一轮没有快照" if scene.way == "quote" else "的目录不是 git 仓库"  # a quote means that turn
    if scene.conversation.kind is ConversationKind.TRIAL:
        about = "上一轮没有改文件" if scene.way == "quote" else "这份试做没有"
    assert f"【{scene.name}】{about}" in await scene.command(name)


@checks("sh", ways=("mention", "quote"))
async def _(scene, name):
    await scene.command(name, "echo x > ran")
    await scene.chat.until(lambda: not scene.chat.store.jobs.live_shells())
    assert (scene.directory / "ran").exists() and f"【{scene.name}】" in scene.chat.replies[-1].text


@checks("get")
async def _(scene, name):
    (scene.directory / "report.md").write_text("INSIDE")
    assert (scene.chat.home.outbox / await scene.command(name)).read_text() == "INSIDE"


@checks("export")
async def _(scene, name):
    document = docx.Document(scene.chat.home.outbox / await scene.command(name, "word"))
    assert [paragraph.text for paragraph in document.paragraphs] == ["see report.md"]


@checks("config", "model", "mode")
async def _(scene, name):
    said = await scene.command(name)
    assert f"【{scene.name}】" in said and ("终端" in said) is bool(scene.terminal)
    await scene.command(name, "set model Large" if name == "config" else "Large")
    is_set = name != "mode" and not (scene.terminal or scene.is_one_off)
    assert scene.conversation.options == ({"model": "Large"} if is_set else {})


@checks("compact", "usage")
async def _(scene, name):
    said = await scene.command(name)
    assert f"【{scene.name}】" in said and ("终端" if scene.terminal else "不支持") in said


@checks("every", "at", ways=("mention", "quote"))
async def _(scene, name):
    said = await scene.command(name, "每天 9:00 clean up" if name == "every" else "明天 9:00 clean up")
    (schedule,) = scene.chat.store.schedules.all()
    assert schedule.cwd == str(scene.directory) and str(scene.directory) in said
    assert (ANSWER in schedule.quoted) is (scene.way == "quote")


@checks("search", ways=("mention",))
async def _(scene, name):
    assert f"1. 【{scene.name}】" in await scene.command(name, "report.md")
    assert ANSWER in await scene.command(name, "1")
    await scene.chat.say("go on", quote=scene.chat.quote_of(ANSWER))
    assert TASK in scene.received and "go on" in scene.received


@checks("sessions", ways=("mention", "argument"))
async def _(scene, name):
    assert "最近的会话" in await scene.command(name)


@checks(
    "more",
    "agents",
    "add",
    "persona",
    "schedules",
    "unschedule",
    "memory",
    "forget",
    "away",
    "back",
    "codex",
    "help",
    ways=("mention",),
)
async def _(scene, name):
    """These are about no conversation, so a mention changes nothing."""
    turns, said = len(scene.chat.turns), await scene.command(name)
    assert said and len(scene.chat.turns) == turns and not (scene.terminal and scene.terminal.entered)


def test_no_command_and_no_kind_is_left_out():
    assert set(CHECKS) == set(COMMANDS) and set(KINDS.values()) == set(ConversationKind)


@pytest.mark.parametrize("set_up", KINDS, ids=lambda set_up: set_up.__name__)
@pytest.mark.parametrize(
    ("name", "way"),
    [
        pytest.param(name, way, marks=() if way == ways[0] else pytest.mark.slow)
        for name, (_, ways) in CHECKS.items()
        for way in ways
    ],
)
async def test_a_command_reaches_the_conversation(chat, name, way, set_up):
    if (set_up is a_trial or name in ("try", "diff")) and not shutil.which("git"):
        pytest.skip("needs git")
    chat.answers[TASK] = Answer(ANSWER)
    scene = await set_up(chat)
    scene.way, scene.quote = way, chat.quote_of(ANSWER)
    scene.lane = chat.store.outbox.get(scene.quote.reply_ids[0]).lane
    await chat.say("@ops hello")
    scene.seen = len(chat.replies)
    assert scene.conversation.kind is KINDS[set_up]
    await CHECKS[name][0](scene, name)
    assert all(about_commands.not_understood() not in reply.text for reply in chat.replies)
