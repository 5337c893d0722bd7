"""/undo and /redo, on real directories."""

import asyncio
import os
import random
import shutil
import subprocess
import sys
import time

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.computers import hosts, ssh
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.computers.remote import RemoteWorkspace
from exf_weixin.engine.chat.undoing import reversing
from exf_weixin.engine.schedules import book
from exf_weixin.engine.turns import recording
from exf_weixin.model import Answer, Question, Topic
from exf_weixin.phrases import about_undo
from exf_weixin.project.snapshots import taking
from exf_weixin.project.snapshots.repository import Repository
from tests.engine.chat import OWNER, ScriptedSession
from tests.engine.desk import Terminal

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")
LINES = "".join(f"line {n}\n" for n in range(40))


class Project:
    def __init__(self, chat):
        self.chat, self.root = chat, chat.project

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink(missing_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {path.relative_to(self.root).as_posix(): path.read_bytes().decode() for path in paths}

    def git(self, *arguments):
        identity = ("-c", "user.name=t", "-c", "user.email=t@invalid")
        subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True)

    async def say(self, text, until=""):
        """All that is shown by the time that a new reply has come, with `until` in it."""
        chat, seen = self.chat, len(self.chat.replies)
        await chat.say(text)
        await chat.until(lambda: any(until in each.text for each in chat.replies[seen:]))
        await chat.until(lambda: not chat.store.slow_commands.lanes())
        return "\n".join(each.text for each in chat.replies[seen:])

    async def turn(self, work, name="dev"):
        async def script(host):
            work() if callable(work) else self.write(work)
            return "done"

        self.chat.script = script
        return await self.say(f"@{name} do it", "done")

    async def undo(self):
        shown = await self.say("/undo")
        return shown + await self.say("同意") if "请你确认" in shown else shown


@pytest.fixture
def project(chat, monkeypatch):
    monkeypatch.setattr(recording, "PATIENCE_SECONDS", 20)
    chat.raw["snapshots"] = True
    project = Project(chat)
    project.write({"a.txt": LINES, "b.txt": "bee\r\n"})
    return project


async def test_later_edits_stay_and_the_agent_is_told(project):
    assert "改了 3 个文件" in await project.turn({"a.txt": "NEW\n" + LINES, "b.txt": None, "src/c.txt": "sea"})
    project.write({"a.txt": "NEW\n" + LINES + "mine\n"})
    shown = await project.undo()
    assert all(line in shown for line in ("还原 a.txt", "找回 b.txt", "删除 src/c.txt", "已撤销"))
    assert project.files() == {"a.txt": LINES + "mine\n", "b.txt": "bee\r\n"}
    assert sorted(path.name for path in project.root.iterdir()) == ["a.txt", "b.txt"]
    await project.turn({})
    assert "undone" in project.chat.last_turn.context and "src/c.txt" in project.chat.last_turn.context
    await project.say("/redo")
    assert project.files() == {"a.txt": "NEW\n" + LINES + "mine\n", "src/c.txt": "sea"}


@pytest.mark.parametrize("is_stopped", [False, True])
async def test_edits_made_while_an_agent_fails_to_start_are_not_its_work(project, monkeypatch, is_stopped):
    chat, edited = project.chat, asyncio.Event()

    async def never_start(self, turn, host):
        await host.scope.recording.before_the_prompt()
        project.write({"b.txt": "mine"})
        edited.set()
        if is_stopped:
            await chat.released.wait()
        raise AgentError(Outcome.REJECTED, Cause.START_FAILED)

    monkeypatch.setattr(ScriptedSession, "run", never_start)
    await chat.say("@dev go")
    await edited.wait()
    if is_stopped:
        await chat.say("停")
    await chat.until(lambda: not chat.engine.lanes.busy)
    assert "改了" not in "".join(reply.text for reply in chat.replies)
    await project.undo()
    assert project.files()["b.txt"] == "mine"


async def test_again_goes_one_turn_further_back(project):
    for text in ("one", "two"):
        await project.turn({"b.txt": text})
    await project.turn({})
    for expected in ("one", "bee\r\n"):
        assert "更早的" in await project.undo() and project.files()["b.txt"] == expected
    assert "没有可以撤销" in await project.undo()
    for expected in ("one", "two"):
        await project.say("/redo")
        assert project.files()["b.txt"] == expected


async def test_a_yes_sent_ahead_of_the_list_reaches_no_agent(project):
    await project.turn({"b.txt": "new"})
    chat = project.chat
    assert "不算数" in await chat.say("/undo", "同意")
    await chat.until(lambda: "请你确认" in chat.replies[-1].text)
    await chat.pause()
    assert len(chat.calls) == 1 and project.files()["b.txt"] == "new"
    await project.say("/diff")
    assert "``` " not in await project.say("同意", "带上编号")


async def test_straight_after_a_task_it_does_not_offer_the_turn_before(project):
    await project.turn({"b.txt": "new"})
    assert "还有「more」没做" in await project.chat.say("more", "/undo")
    assert not project.chat.store.slow_commands.lanes()


async def test_an_ignored_file_that_a_shell_changed_is_named(project):
    project.write({".gitignore": ".env*\n*.log\n", ".env": "A=1", ".env.test": "", "dev.log": ""})
    await project.turn({"b.txt": "new", ".env": "A=22", "dev.log": "noise"})
    assert "「.env」改过" in await project.say("/diff .env")
    assert "被忽略或太大的文件 `.env`；" in await project.undo()


async def test_a_no_changes_nothing(project):
    await project.turn({"b.txt": "new"})
    await project.say("撤销", "请你确认")
    assert "已经在等你确认" in await project.say("/undo")
    await project.say("拒绝")
    assert project.files()["b.txt"] == "new"


@pytest.mark.parametrize("when", ["before", "while it asks"])
async def test_an_overlap_changes_nothing(project, when):
    await project.turn({"b.txt": "new", "c.txt": "sea"})
    if when == "while it asks":
        await project.say("/undo", "请你确认")
    project.write({"b.txt": "mine"})
    shown = await project.say("/undo" if when == "before" else "同意")
    assert "文件都没动" in shown and "b.txt" in shown and "c.txt" not in shown
    assert project.files() == {"a.txt": LINES, "b.txt": "mine", "c.txt": "sea"}


async def test_what_was_edited_while_a_request_waited_stays(project):
    async def script(host):
        project.write({"before.txt": "1"})
        await host.ask(Question(Topic.PERMISSION, "run", "make"))
        project.write({"after.txt": "2"})
        return "done"

    project.chat.script = script
    await project.say("@dev do it", "make")
    await project.chat.until(lambda: len(project.chat.store.changes.of_turn(1).marks) == 2)
    project.write({"b.txt": "mine"})
    assert "改了 2 个文件" in await project.say("同意", "done")
    await project.undo()
    assert project.files() == {"a.txt": LINES, "b.txt": "mine"}


async def test_ignored_and_large_files_are_never_deleted_or_replaced(project, monkeypatch):
    monkeypatch.setattr(taking, "MOST_FILE_BYTES", 1000)
    project.write({".gitignore": ".env\n*.log\n", ".env": "KEY", "big": "x" * 2000, "logs/old.log": "", "gone.log": ""})
    await project.turn({".gitignore": "*.log\nb.txt\n", "big": "small", "logs/new.py": "1", "gone.log": None})
    shown = await project.undo()
    assert "`big`" in shown and "`gone.log`" in shown
    kept = {".gitignore": ".env\n*.log\n", ".env": "KEY", "big": "small", "logs/old.log": "", "b.txt": "bee\r\n"}
    assert project.files() == {"a.txt": LINES, **kept}
    await project.turn({"b.txt": None})
    project.write({"b.txt": "y" * 2000})
    assert "文件都没动" in await project.undo() and project.files()["b.txt"] == "y" * 2000


@posix
async def test_modes_links_and_odd_names_come_back(project):
    odd = os.fsdecode(b"-\xd6\xd0 \n$(x)") if sys.platform == "linux" else "- \n$(x)"
    project.write({"key": "k", "run": "r", odd: "o", "folder/file": "f"})
    (project.root / "key").chmod(0o600), (project.root / "run").chmod(0o750)
    (project.root / "link").symlink_to("nowhere")
    before = project.files()

    def work():
        shutil.rmtree(project.root / "folder")
        project.write({"key": None, "run": None, "link": None, odd: None, "folder": "now a file"})

    await project.turn(work)
    await project.undo()
    assert project.files() == before and str((project.root / "link").readlink()) == "nowhere"
    assert [(project.root / name).stat().st_mode & 0o777 for name in ("key", "run")] == [0o600, 0o750]


@posix
async def test_a_repository_is_left_alone_and_runs_nothing(project, tmp_path):
    project.write({".gitignore": "*.gen\n", "kept.gen": "old", ".gitattributes": "* filter=x text", "lib/x": "old"})
    project.git("init"), project.git("add", "-f", "kept.gen"), project.git("init", "lib")
    for folder in (".", "lib"):
        for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge"):
            project.git("-C", folder, "config", key, f"touch {tmp_path / 'ran'}")
    before, stored = project.files(), {path: path.stat().st_mtime_ns for path in (project.root / ".git").rglob("*")}
    assert "改了 3 个文件" in await project.turn({"kept.gen": "new", "lib/x": "new", "b.txt": None})
    await project.undo()
    assert project.files() == before and not (tmp_path / "ran").exists()
    assert {path: path.stat().st_mtime_ns for path in (project.root / ".git").rglob("*")} == stored


async def test_a_subfolder_follows_the_rules_above_it(project):
    project.git("init")
    project.write({".gitignore": "*.log\n/app/out/\n/x.txt\n", "app/x.txt": "old", ".git/info/exclude": "mine\n"})
    await project.say("@dev /cwd app")
    assert "改了 1 个文件" in await project.turn(
        dict.fromkeys(("app/a.log", "app/out/a", "app/mine", "app/x.txt"), "1")
    )


async def test_it_says_that_a_commit_stays(project):
    project.git("init")
    await project.turn(lambda: (project.write({"c.txt": "c"}), project.git("add", "."), project.git("commit", "-mx")))
    assert "git 的提交" in await project.undo()


async def test_it_refuses_while_a_turn_runs_there(project):
    await project.turn({"b.txt": "new"})
    await project.say("/undo", "请你确认")
    await project.chat.say("@ops hold")
    assert "【ops】正在" in await project.say("@dev /undo")
    assert "【ops】正在" in await project.say("/approve 1", "正在") and project.files()["b.txt"] == "new"


async def test_a_broken_off_turn_can_be_undone_after_a_restart(project):
    async def script(host):
        project.write({"b.txt": "half"})
        await asyncio.Event().wait()

    project.chat.script = script
    await project.chat.say("@dev do it")
    await project.chat.until(lambda: project.files()["b.txt"] == "half")
    await project.chat.restart()
    assert "已撤销" in await project.undo() and project.files()["b.txt"] == "bee\r\n"


async def test_a_crash_half_way_is_finished(project, monkeypatch):
    before, move, stopped = project.files(), LocalWorkspace.move, []
    await project.turn({"a.txt": "new", "b.txt": "new", "c.txt": "new"})
    after = project.files()

    def crash(workspace, moves):
        move(workspace, moves[:1])
        stopped.append(True)
        time.sleep(0.3)

    await project.say("/undo", "请你确认")
    with monkeypatch.context() as patch:
        patch.setattr(LocalWorkspace, "move", crash)
        await project.chat.say("同意")
        await project.chat.until(lambda: stopped)
        await project.chat.engine.close()
        await asyncio.sleep(0.5)
    await project.chat.restart()
    await project.chat.until(lambda: "恢复了 3 个文件" in project.chat.replies[-1].text)
    assert project.files() == before
    await project.say("/redo")
    assert project.files() == after


async def test_a_turn_without_a_snapshot_runs_and_is_named_before_an_earlier_one_is_offered(project, monkeypatch):
    await project.turn({"b.txt": "one"})
    monkeypatch.setattr(taking, "_TOO_LARGE_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(taking, "MOST_FILES", 1)
        project.write({"x": "", "y": ""})
        await project.turn({"c.txt": "two"})
    assert "目录太大" in await project.undo() and project.files()["b.txt"] == "one"
    assert "更早的" in await project.undo() and project.files()["b.txt"] == "bee\r\n"


async def test_the_home_directory_and_a_computer_without_git_have_none(project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(LocalWorkspace, "user_home", project.root)
        await project.turn({"b.txt": "one"})
        assert "主目录" in await project.undo()
    monkeypatch.setenv("PATH", "")
    await project.turn({"b.txt": "two"})
    assert "git 2.38" in await project.undo()


async def test_a_lock_that_a_crash_left_is_no_obstacle_and_pruning_keeps_what_is_recent(project):
    await project.turn({"b.txt": "one"})
    (Repository(LocalWorkspace(project.root, project.chat.home.root)).folder / "index.lock").touch()
    assert "改了 1 个文件" in await project.turn({"b.txt": "two"})
    await project.chat.engine.directories.tidy()
    await project.chat.restart()
    await project.undo(), await project.undo()
    assert project.files()["b.txt"] == "bee\r\n"


async def test_two_turns_at_once_are_told_apart(project):
    async def slow(host):
        project.write({"a.txt": "dev's", "b.txt": "dev's"})
        await project.chat.released.wait()
        project.write({"shared": "dev's"})
        return "finished"

    async def quick(host):
        project.write({"own": "ops's", "shared": "ops's"})
        return Answer("done", edited=(str(project.root / "own"), "shared"))

    project.chat.script = slow
    await project.chat.say("@dev do it")
    await project.chat.until(lambda: project.files()["b.txt"] == "dev's")
    project.chat.script = quick
    assert "改了 2 个文件" in await project.say("@ops do it", "done")
    await project.chat.release()
    await project.chat.until(lambda: "finished" in project.chat.replies[-1].text)
    shown = project.chat.replies[-1].text
    assert "改了 3 个文件" in shown and "`shared` 可能两边都改过" in shown
    await project.say("@dev /undo", "【ops】当时也在")
    await project.say("同意")
    assert project.files() == {"a.txt": LINES, "b.txt": "bee\r\n", "own": "ops's"}


@pytest.mark.parametrize("how", ["in time", "heard late", "snapshots off", "answered at the desk", "restart"])
async def test_undo_names_a_terminal_that_worked_there_too(project, how):
    chat = project.chat
    chat.raw["agents"]["codex"]["snapshots"] = how != "snapshots off"
    await chat.say("/away")
    one, other = await Terminal(chat, "project").open(), await Terminal(chat, "project", "codex").open()
    await one.type("one")
    await chat.until(lambda: (row := chat.store.changes.of_turn(1)) and row.marks)
    asking = await one.ask("ls") if how == "answered at the desk" else None
    await other.type("other", seconds_ago=30 if how == "heard late" else 0)
    if asking:
        asking.cancel()
    await chat.until(lambda: chat.store.changes.of_turn(1).beside)  # before its end, which a kill would prevent
    project.write({"one's": "1", "other's": "2"})
    if how == "restart":
        await chat.restart()
        await one.open(), await other.open()
    await other.finish("done"), await one.finish("done")
    assert "【project2】当时也在" in await project.say("/undo project")


async def test_an_answer_that_is_forwarded_later_names_the_files_that_both_changed(project):
    chat = project.chat
    chat.raw["deskGraceSeconds"] = 0.01
    terminals = [await Terminal(chat, "project").open() for _ in range(2)]
    for id, terminal in enumerate(terminals, 1):
        await terminal.type("go")
        await chat.until(lambda id=id: (row := chat.store.changes.of_turn(id)) and row.marks)
    project.write({"b.txt": "both"})
    await asyncio.sleep(0.05)
    await terminals[0].finish("first"), await terminals[1].finish("last")
    await chat.until(lambda: chat.replies and "last" in chat.replies[-1].text)
    assert "`b.txt` 可能两边都改过" in chat.replies[-1].text


async def test_a_file_that_was_moved_in_may_be_the_only_copy_and_stays(project):
    moves = {"data/x.csv": "x.csv", ".env": "env.local", "../outside": "inside", "b.txt": "renamed.txt"}
    project.write({".gitignore": ".env\ndata/\n", **{name: name for name in moves}})
    for name in moves:
        os.utime(project.root / name, (time.time() - 60,) * 2)
    await project.turn(lambda: [(project.root / old).rename(project.root / new) for old, new in moves.items()])
    assert "`env.local`、`inside`、`x.csv` 像是从别处移来的" in await project.undo()
    assert project.files().keys() == {".gitignore", "a.txt", "b.txt", "env.local", "inside", "x.csv"}


@posix
async def test_what_the_owners_command_did_during_a_turn_stays(project):
    async def slow(host):
        project.write({"a.txt": "dev's"})
        await project.chat.released.wait()
        project.write({"b.txt": "dev's"})
        return "finished"

    project.chat.script = slow
    await project.chat.say("@dev do it")
    await project.chat.until(lambda: project.files()["a.txt"] == "dev's")
    await project.say("!echo mine > note", "已完成")
    await project.chat.release()
    await project.chat.until(lambda: "改了 2 个文件" in project.chat.replies[-1].text)
    assert "`note` 是在你的 /sh" in await project.undo()
    assert project.files() == {"a.txt": LINES, "b.txt": "bee\r\n", "note": "mine\n"}


@posix
@pytest.mark.parametrize(("place", "file"), [("link", "shared"), ("sub", "sub/shared")])
async def test_a_turn_in_a_subfolder_or_behind_a_link_works_there_too(project, place, file):
    async def slow(host):
        project.write({file: "dev's"})
        await project.chat.released.wait()
        return "finished"

    (project.root / "link").symlink_to("."), (project.root / "sub").mkdir()
    project.chat.raw["agents"]["ops"]["cwd"] = str(project.root / place)
    project.chat.script = slow
    await project.chat.say("@dev do it")
    await project.chat.until((project.root / file).exists)
    await project.turn({file: "ops's"}, "ops")
    await project.chat.release()
    await project.chat.until(lambda: "finished" in project.chat.replies[-1].text)
    assert f"`{file}` 可能两边都改过" in project.chat.replies[-1].text
    await project.say("@dev /undo", "【ops】当时也在")


async def test_it_says_when_a_task_has_an_earlier_part(project):
    async def script(host):
        project.write({"b.txt": "half"})
        await asyncio.Event().wait()

    async def rest(host):
        project.write({"c.txt": "the rest"})
        return "done"

    project.chat.script = script
    await project.chat.say("@dev do it")
    await project.chat.until(lambda: project.files()["b.txt"] == "half")
    await project.chat.restart()
    project.chat.script = rest
    await project.say("/retry", "done")
    assert "这件事中断过" in await project.undo() and project.files()["b.txt"] == "half"
    assert "这件事中断过" not in await project.undo() and project.files()["b.txt"] == "bee\r\n"


@posix
async def test_a_directory_that_a_turn_deleted_comes_back_as_advised(project):
    before = project.files()
    await project.turn(lambda: shutil.rmtree(project.root))
    advice = await project.say("/undo")
    assert "重建这个空文件夹" in advice and str(project.root) in advice
    project.root.mkdir()
    assert "已撤销" in await project.undo() and project.files() == before


@posix
async def test_a_directory_that_is_back_is_not_called_missing(project):
    await project.turn({"c.txt": "sea"})
    moved = project.root.rename(project.root.with_name("moved"))
    await project.turn({})
    moved.rename(project.root)
    assert "那一轮进行时目录不在" in await project.say("/undo")
    assert "已撤销" in await project.undo() and "c.txt" not in project.files()


async def test_a_yes_for_a_trial_that_is_gone_touches_no_other_directory(project):
    async def script(host):
        (copy,) = (project.chat.home.root / "trials").glob("*/*")
        (copy / "c.txt").write_text("sea")
        return "done"

    project.chat.script = script
    await project.say("/try @dev do it", "结束了")
    await project.say("/undo dev-1", "请你确认")
    await project.say("/keep dev-1", "已合并")
    await project.say("/approve 1", "目录不见了")
    assert project.files()["c.txt"] == "sea"


@pytest.mark.parametrize("in_time", [True, False])
async def test_a_terminals_turn_can_be_undone_if_we_heard_of_it_in_time(project, in_time):
    terminal = await Terminal(project.chat, "project").open()
    session = terminal.session
    await session.began(time.time() - (0 if in_time else 30))
    await project.chat.until(lambda: (row := project.chat.store.changes.of_turn(1)) and (row.marks or row.gap))
    project.write({"b.txt": "new"})
    await session.finished(Answer("done"), time.time())
    await project.say("@project")
    assert ("已撤销" if in_time else "没来得及做快照") in await project.undo()
    assert project.files()["b.txt"] == ("bee\r\n" if in_time else "new")


@pytest.mark.parametrize("seed", range(5))
async def test_no_line_of_the_owners_is_ever_lost(project, seed):
    """Each edit adds a line that is like no other. Only a turn may take one of the owner's away."""
    chance, owners = random.Random(seed), set()
    project.write({".gitignore": "secret\n"})

    def edit(line):
        name = chance.choice(("a.txt", "b.txt", "new.txt", "folder/deep.txt", "secret"))
        lines = project.files().get(name, "").splitlines(keepends=True)
        lines.insert(chance.randint(0, len(lines)), line)
        project.write({name: "".join(lines)})

    def work():
        for _ in range(chance.randint(1, 3)):
            edit(f"agent {chance.random()}\n")
        if chance.random() < 0.3:
            project.write({".gitignore": chance.choice(("", "secret\n", "folder/\n"))})

    for step in range(16):
        before = project.files()
        match chance.choice(("turn", "hand", "undo", "undo and redo", "redo") if step else ("turn",)):
            case "turn":
                await project.turn(work)
            case "hand":
                edit(line := f"owner {step}\n")
                owners.add(line)
            case "redo":
                await project.say("/redo")
            case action:
                if "已撤销" not in await project.undo():
                    assert project.files() == before
                elif action == "undo and redo":
                    await project.say("/redo")
                    assert project.files() == before
        assert owners <= set("".join(project.files().values()).splitlines(keepends=True))


async def test_all_of_it_works_on_another_computer(project, pretend_ssh):
    project.root = pretend_ssh / "it's $(far)"
    project.write({"a.txt": LINES, "b.txt": "bee"})
    project.chat.raw["agents"]["dev"] |= {"host": "box", "cwd": "~/it's $(far)"}
    assert "改了 2 个文件" in await project.turn({"b.txt": None, "c/d.txt": "sea"})
    assert "+sea" in await project.say("/diff")
    assert "已撤销" in await project.undo() and project.files() == {"a.txt": LINES, "b.txt": "bee"}
    assert list(pretend_ssh.glob(".local/state/exf-weixin/*/snapshots/*/HEAD"))
    assert not (project.chat.home.root / "snapshots").exists()


@posix
@pytest.mark.parametrize(
    "command", ["mv a.txt c.txt", "mv d e", "cp -p a.txt a.bak", "cp -Rp d e", "cp -p a.txt b.txt"]
)
async def test_old_files_that_were_moved_or_copied_within_the_project_go_back(project, command):
    project.write({"d/x": "x"})
    for name in (before := project.files()):
        os.utime(project.root / name, (time.time() - 60,) * 2)
    await project.turn(lambda: subprocess.run(command.split(), cwd=project.root, check=True))
    assert "移来" not in await project.undo() and project.files() == before


@posix
async def test_it_says_that_a_nested_repositorys_history_does_not_come_back(project):
    project.write({"lib/x": "x"})
    project.git("init", "lib")
    await project.turn({"b.txt": "new"})
    await project.turn(lambda: shutil.rmtree(project.root / "lib"))
    assert "被删掉或移走的 `lib/.git`" in await project.undo() and project.files()["lib/x"] == "x"
    assert ".git" not in await project.undo()


@pytest.mark.parametrize("command", ["/undo", "/undo nobody", "/drop dev-1"])
async def test_a_yes_right_behind_a_refused_command_reaches_no_agent(project, command):
    await project.turn({})
    await project.say(command)
    assert "不算数" in await project.say("同意") and len(project.chat.calls) == 1
    await project.turn({})
    assert "不算数" not in await project.say("同意")


@pytest.mark.parametrize("word", ["撤销一下", "撤回", "撤回一下。"])
async def test_other_words_for_it(project, word):
    await project.turn({"b.txt": "new"})
    assert "还原 b.txt" in await project.say(word)


@pytest.fixture
async def afar(project, pretend_ssh):
    project.chat.raw["agents"]["dev"]["host"] = "box"
    await project.turn({})
    await project.turn({"a.txt": "new", "b.txt": "new"})
    return project


def move_only_one(patch):
    move = LocalWorkspace.move

    def only_one(self, moves):
        move(self, moves[:1])
        raise OSError

    patch.setattr(LocalWorkspace, "move", only_one)


@pytest.mark.parametrize("command", ["/undo", "/redo"])
async def test_a_step_that_broke_off_and_then_meets_an_edit_does_not_call_the_files_untouched(
    project, monkeypatch, command
):
    states = [project.files(), {"a.txt": "NEW\n" + LINES, "b.txt": "new"}]
    await project.turn(states[1])
    if command == "/redo":
        await project.undo()
        states.reverse()
    again = project.undo if command == "/undo" else lambda: project.say("/redo")
    with monkeypatch.context() as patch:
        move_only_one(patch)
        assert "只恢复了一部分" in await again()
    project.write({"b.txt": "mine"})
    shown = await again()
    assert "都没动" not in shown and all(part in shown for part in ("可能只恢复了一部分", "b.txt", command))
    project.write({"b.txt": states[1]["b.txt"]})
    await again()
    assert project.files() == states[0]


def lose_the_host(patch):
    def lost(*arguments):
        raise ssh.lost("box")

    patch.setattr(hosts.Host, "_take", lost)


async def test_an_undo_is_done_even_if_the_host_goes_right_after_its_last_file(afar, monkeypatch):
    move = RemoteWorkspace.move
    monkeypatch.setattr(RemoteWorkspace, "move", lambda *given: (move(*given), lose_the_host(monkeypatch)))
    assert "已撤销" in await afar.undo() and afar.files()["a.txt"] == LINES


@pytest.mark.parametrize("restarts", [False, True])
async def test_an_undo_that_loses_its_host_half_way_says_so_and_can_be_finished(afar, monkeypatch, restarts):
    move, chat, stopped = RemoteWorkspace.move, afar.chat, []

    def move_one(workspace, moves):
        move(workspace, moves[:1])
        lose_the_host(patch)
        stopped.append(True)
        time.sleep(0.3)
        move(workspace, moves[1:])

    await afar.say("/undo", "请你确认")
    with monkeypatch.context() as patch:
        patch.setattr(RemoteWorkspace, "move", move_one)
        await chat.say("同意")
        await chat.until(lambda: stopped)
        if restarts:
            await chat.engine.close()
            await asyncio.sleep(0.5)
            await chat.restart()
        await chat.until(lambda: "连接断了，可能只恢复了一部分" in chat.replies[-1].text)
    assert "已撤销" in await afar.undo() and afar.files()["b.txt"] == "bee\r\n"


@pytest.mark.parametrize(("command", "call"), [("/get a.txt", "read"), ("/get a.txt", "resolve"), ("/diff", "look")])
async def test_a_lost_connection_is_not_taken_for_a_missing_file(afar, monkeypatch, command, call):
    real = getattr(RemoteWorkspace, call)
    monkeypatch.setattr(RemoteWorkspace, call, lambda *given: lose_the_host(monkeypatch) or real(*given))
    assert "连接断了" in await afar.say(command)


@pytest.mark.parametrize("edits_it_too", [False, True])
async def test_a_teammates_edit_is_no_clash_unless_its_asker_has_edited_that_file(project, edits_it_too):
    async def script(host):
        if edits_it_too:
            host.scope.edited("a.txt")
        if host.scope.conversation.lane.agent_id == "ops":
            project.write({"a.txt": "ops's"})
            return "done"
        await project.chat.call(host, "ask_agent", agent="ops", text="do it")
        return "finished"

    project.chat.script = script
    shown = await project.say("@dev do it with @ops", "finished")
    assert project.files()["a.txt"] == "ops's" and ("可能两边都改过" in shown) == edits_it_too


@posix
async def test_a_folder_that_became_a_link_comes_back(project):
    project.write({f"src/{number}.py": str(number) for number in range(60)})
    before = project.files()
    await project.turn(
        lambda: ((project.root / "src").rename(project.root / "lib"), (project.root / "src").symlink_to("lib"))
    )
    assert "已撤销" in await project.undo()
    assert project.files() == before and not (project.root / "src").is_symlink()


async def test_calling_it_off_warns_of_no_background_work(project):
    await project.turn({"b.txt": "new"})
    await project.say("撤销", "请你确认")
    said = await project.say("算了")
    assert "已拒绝" in said and "后台" not in said and project.files()["b.txt"] == "new"


async def test_a_nod_after_asking_twice_is_still_the_answer(project):
    await project.turn({"b.txt": "new"})
    await project.say("撤销", "请你确认")
    await project.say("撤销", "已经在等你确认")
    await project.say("好", "已撤销")
    assert len(project.chat.calls) == 1 and project.files()["b.txt"] == "bee\r\n"


@pytest.mark.parametrize("reachable", [True, False])
async def test_a_restart_says_once_that_an_unconfirmed_undo_was_not_done(project, reachable):
    chat = project.chat
    await project.turn({"b.txt": "new"})
    chat.reachable = reachable
    await chat.say("/undo")
    await chat.until(chat.store.questions.open)
    await chat.restart()
    await chat.restart()
    told = chat.replies if reachable else chat.store.outbox.uncut(chat.replies[-1].contact)
    assert sum("【dev】你发的 /undo 还没确认" in reply.text for reply in told) == 1
    assert project.files()["b.txt"] == "new"


@pytest.mark.parametrize("turns_to_it", [False, True])
async def test_an_agents_name_reaches_what_its_schedule_has_changed(project, turns_to_it):
    async def run_changing(files):
        async def script(host):
            project.write(files)
            return f"ran {len(chat.turns)}"

        chat.script, answer = script, f"ran {len(chat.turns) + 1}"
        await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], answer))
        await chat.until(lambda: any(answer in each.text for each in chat.replies) and not chat.store.changes.unended())

    chat, before = project.chat, project.files()
    await project.turn({"day.txt": "day"})
    await chat.say("/every 每 1 小时 @dev do nightly")
    await run_changing({"night.txt": "night"})
    await run_changing({})
    assert "nightly" in await project.say("/log dev") and "night.txt" in await project.say("/diff dev turn")
    if turns_to_it:
        await chat.say("@dev")
    assert "更早" not in await project.undo() and project.files() == {**before, "day.txt": "day"}
    await project.say("/redo dev")
    assert "night.txt" in project.files()
    await project.undo()
    await project.undo()
    assert project.files() == before


async def test_a_run_during_a_turn_does_not_pass_for_the_last_turn(project):
    async def script(host):
        if chat.last_turn.text == "do nightly":
            project.write({"b.txt": "the owner's turn wrote this meanwhile"})
            return "checked"
        project.write({"a.txt": "a"})
        await chat.released.wait()
        return "done"

    chat, before = project.chat, project.files()
    chat.script = script
    await chat.say("/every 每 1 小时 @dev do nightly", "@dev do it")
    await chat.until(lambda: "a.txt" in project.files())
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.until(lambda: any("checked" in each.text for each in chat.replies))
    await chat.release()
    await chat.until(lambda: any("done" in each.text for each in chat.replies))
    assert "nightly" not in await project.say("/log")
    await project.undo()
    assert project.files() == before


async def test_a_run_that_is_undone_under_both_its_names_at_once_can_be_redone(project):
    async def script(host):
        project.write({"night.txt": "night"})
        return "ran"

    chat = project.chat
    chat.script = script
    await chat.say("/every 每 1 小时 @dev do nightly")
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.until(lambda: any("ran" in each.text for each in chat.replies) and not chat.store.changes.unended())
    await project.say("/undo dev·定时", "#1")
    await project.say("/undo dev", "#2")
    await project.say("同意 1 2", "已撤销")
    assert "night.txt" not in project.files()
    await project.say("/redo dev")
    assert "night.txt" in project.files()


async def test_a_run_that_changed_nothing_leaves_undo_with_the_current_conversation(project):
    async def script(host):
        return "sunny"

    chat = project.chat
    await project.turn({"report.txt": "report"}, "ops")
    await chat.say("/every 每 1 小时 @ops do weather")
    await project.turn({"title.txt": "title"})
    chat.script = script
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.until(lambda: any("sunny" in each.text for each in chat.replies) and not chat.store.changes.unended())
    await project.undo()
    assert "report.txt" in project.files() and "title.txt" not in project.files()


async def test_a_run_without_snapshots_is_not_taken_to_have_changed_nothing(project):
    chat = project.chat
    chat.raw["agents"]["ops"]["snapshots"] = False
    await chat.say("/every 每 1 小时 @ops report")
    await project.turn({"title.txt": "title"})
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.until(lambda: any("echo: report" in each.text for each in chat.replies))
    assert "ops·定时" in await project.undo() and "title.txt" in project.files()


async def run_that_writes(project):
    async def script(host):
        project.write({"night.txt": "night"})
        return "ran"

    chat = project.chat
    chat.script = script
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "1"))
    await chat.until(lambda: any("ran" in each.text for each in chat.replies) and not chat.store.changes.unended())


@pytest.mark.parametrize("name", ["dev", "dev·定时"])
async def test_both_a_run_and_its_agents_chat_hear_of_its_undo(project, name):
    chat = project.chat
    await chat.say("/every 每 1 小时 @dev do nightly")
    await run_that_writes(project)
    await project.say(f"/undo {name}")
    await project.say("同意")
    for each in ("dev·定时", "dev"):
        await chat.say(f"@{each} next")
        await chat.until(lambda: not chat.store.jobs.live_of(OWNER))
        assert chat.last_turn.context.count("has undone") == 1 and "night.txt" in chat.last_turn.context


async def test_undo_stays_with_a_runs_agent_after_passing_over_the_run(project):
    await project.turn({"report.txt": "report"}, "ops")
    await project.chat.say("/every 每 1 小时 @ops do nightly")
    await project.turn({"title.txt": "title"})
    await run_that_writes(project)
    project.write({"night.txt": None})
    assert "再发一次" in await project.undo()
    await project.undo()
    assert "report.txt" not in project.files() and "title.txt" in project.files()


@pytest.mark.parametrize("name", ["dev", "ops·受托"])
async def test_a_retried_asker_does_not_get_the_answer_of_a_task_that_was_undone(project, name):
    async def script(host):
        if chat.last_turn.text == "do help":
            project.write({"mate.txt": "mate"})
            return "helped"
        answer = await chat.call(host, "ask_agent", agent="ops", text="do help")
        if failures:
            raise AgentError(failures.pop(), Cause.CRASHED)
        return f"it said {answer}"

    chat, failures = project.chat, [Outcome.UNCERTAIN]
    chat.script = script
    await project.say("@dev do 让 @ops 帮忙", until="中断")
    # The teammate's turn ends by itself, before or after that notice.
    await chat.until(lambda: any("helped" in each.text for each in chat.replies) and not chat.store.changes.unended())
    await project.say(f"/undo {name}", until="请你确认")
    await project.say("同意", until="已撤销")
    assert "mate.txt" not in project.files()
    await project.say("/retry", until="撤销过")
    await project.say("同意", until="it said")
    assert "mate.txt" in project.files() and chat.calls.count(("ops", "do help")) == 2


async def test_a_turn_before_a_task_for_a_teammate_does_not_pass_for_the_last(project):
    async def script(host):
        if chat.last_turn.text == "do help":
            return project.write({"mate.txt": "mate"})
        return f"it said {await chat.call(host, 'ask_agent', agent='ops', text='do help')}"

    chat = project.chat
    await project.turn({"old.txt": "old"}, "ops")
    chat.script = script
    await project.say("@dev do 让 @ops 帮忙", until="it said")
    assert "更早的" in await project.say("/undo ops")


async def test_undo_waits_for_a_terminal_that_was_working_at_a_restart(project):
    await project.turn({"dev.txt": "dev"})
    await (await Terminal(project.chat, "project").open()).type("long")
    await project.chat.restart()
    shown = await project.say("/undo dev")
    assert "【project】" in shown and "请你确认" not in shown


@pytest.mark.parametrize(
    ("between", "left"), [("同意，但 a.txt 留着", "edited"), ("/undo", LINES)], ids=["hedge", "again"]
)
async def test_a_soft_word_confirms_after_the_same_command_but_not_after_a_condition(project, between, left):
    await project.turn({"a.txt": "edited"})
    await project.say("/undo", "请你确认")
    await project.say(between)
    await project.say("好的")
    assert project.files()["a.txt"] == left


async def test_a_bare_redo_takes_back_the_last_undo_though_another_is_current(project):
    await project.turn({"day.txt": "day"})
    await project.chat.say("@ops")
    await project.say("/undo dev", "#1")
    await project.say("同意 1", "已撤销")
    await project.say("/redo", "又回来了")
    assert "day.txt" in project.files()


async def undo_in_another_project(project, tmp_path):
    """Leaves `dev` current. Returns the file whose writing was undone."""
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    await project.turn(lambda: (other / "bad.txt").write_text("bad"), "ops")
    await project.undo()
    return other / "bad.txt"


async def undo_by_name_elsewhere(project, tmp_path):
    """Leaves `dev` current, and `ops` with first.txt still to undo."""
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    for name in ("first.txt", "second.txt"):
        await project.turn((other / name).touch, "ops")
    await project.turn({"post.md": "new"})
    await project.say("@ops /undo", "请你确认")
    await project.say("同意", "已撤销")


@pytest.mark.parametrize(("between", "undone"), [((), "first.txt"), (("/use dev",), "post.md"), (("/new",), "post.md")])
async def test_an_undo_right_below_a_named_one_stays_in_that_project(project, tmp_path, between, undone):
    await undo_by_name_elsewhere(project, tmp_path)
    await project.chat.say(*between)
    assert undone in await project.say("/undo", "请你确认")


@pytest.mark.parametrize(
    ("answer", "offered"),
    [("/approve 3", "second.txt"), ("/deny 3", "first.txt"), ("/redo", "first.txt"), ("", "first.txt")],
)
async def test_an_undo_follows_a_redo_that_went_on_to_another_project(project, tmp_path, answer, offered):
    await undo_by_name_elsewhere(project, tmp_path)
    await project.say("@dev /undo", "请你确认")
    await project.say("/deny 2")
    assert "【ops】" in await project.say("/redo", "请你确认")
    await (project.say(answer) if answer else project.chat.restart())
    assert offered in await project.say("/undo", "请你确认")


async def test_an_undo_stays_in_the_former_directory_that_a_redo_asked_about(project, tmp_path):
    chat = project.chat
    for name in ("first.txt", "second.txt"):
        await project.turn({name: "new"})
    answer = chat.quote_of("done")
    for name in ("dev", "ops"):
        (other := tmp_path / name).mkdir()
        await project.say(f"@{name} /cwd {other}")
        await project.turn((other / "elsewhere.txt").touch, name)
    await chat.say("/undo", quote=answer)
    await chat.until(lambda: "请你确认" in chat.replies[-1].text)
    for said, shown in [("/approve 1", "已撤销"), ("@ops /undo", "请你确认"), ("/deny 2", ""), ("/redo", "请你确认")]:
        await project.say(said, shown)
    await project.say("/deny 3")
    assert "first.txt" in await project.say("/undo", "请你确认")


@pytest.mark.parametrize("commands", [("@ops /undo", "@dev /undo"), ("@ops @dev /undo",)])
@pytest.mark.parametrize(("last", "offered"), [("ops", "first.txt"), ("dev", "post.md")])
async def test_after_two_undos_the_next_follows_the_bubble_above(project, tmp_path, commands, last, offered):
    chat = project.chat
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    for name in ("first.txt", "second.txt"):
        await project.turn((other / name).touch, "ops")
    await project.turn({"post.md": "new"})
    await chat.say("/use 红红", *commands)
    await chat.until(lambda: sum("请你确认" in each.text for each in chat.replies) == 2)
    number = {each.agent_id: each.question for each in chat.replies if "请你确认" in each.text}
    answers = [(f"/deny {number['dev']}", "已拒绝"), (f"/approve {number['ops']}", "已撤销")]
    for said, shown in answers if last == "ops" else reversed(answers):
        await project.say(said, shown)
    assert offered in await project.say("撤销", "请你确认")


@pytest.mark.parametrize("said", [("/undo", "/redo"), ("/redo ops",)])
async def test_a_redo_does_not_pass_by_its_own_open_question(project, tmp_path, said):
    elsewhere = await undo_in_another_project(project, tmp_path)
    await project.turn({"new.txt": "new"})
    await project.undo()
    await project.say("/redo", "又回来了")
    await project.say("/redo", "请你确认")
    shown = [await project.say(each) for each in said]
    assert about_undo.REDO_ASKED_ALREADY in shown[-1] and not elsewhere.exists()


async def test_a_needless_yes_to_a_redo_does_not_end_the_row(project, tmp_path):
    await undo_by_name_elsewhere(project, tmp_path)
    await project.say("/redo", "又回来了")
    assert "不算数" in await project.say("同意")
    assert "second.txt" in await project.say("/undo", "请你确认")


async def test_a_repeated_undo_below_anothers_answer_does_not_settle_whom_the_next_message_is_for(project, tmp_path):
    async def script(host):
        await chat.released.wait()
        (other / "late.txt").touch()
        return "finished late"

    chat = project.chat
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    chat.script = script
    await chat.say("@ops do it")
    await chat.until(lambda: chat.turns)
    await project.say("@dev hello", "echo")
    chat.released.set()
    await chat.until(lambda: "finished late" in chat.replies[-1].text)
    await project.say("/undo", "请你确认")
    assert about_undo.ASKED_ALREADY in await project.say("/undo")
    assert "是发给谁的" in await project.say("rather write another file")


async def test_an_undo_after_new_work_does_not_return_to_the_project_of_the_last_undo(project, tmp_path):
    await undo_by_name_elsewhere(project, tmp_path)
    await project.turn({"later.md": "new"})
    await project.say("@ops /log")
    assert "later.md" in await project.say("/undo", "请你确认")


async def test_nor_does_it_after_work_that_broke_off_without_an_answer(project, tmp_path):
    async def script(host):
        project.write({"half.md": "half"})
        raise AgentError(Outcome.UNCERTAIN, Cause.CRASHED)

    await undo_by_name_elsewhere(project, tmp_path)
    project.chat.script = script
    await project.say("do more", "中断")
    await project.say("跳过")
    await project.say("@ops /log")
    assert "half.md" in await project.say("/undo", "请你确认")


@pytest.mark.parametrize("is_busy", [False, True])
@pytest.mark.parametrize("has_left_the_directory", [False, True])
async def test_the_word_right_below_an_undo_is_no_task_for_an_agent_without_a_directory(
    project, tmp_path, is_busy, has_left_the_directory
):
    chat = project.chat
    for name in ("first.txt", "second.txt"):
        await project.turn({name: "new"})
    answer = chat.quote_of("done")
    if has_left_the_directory:
        await project.say(f"@dev /cwd {tmp_path}")
    chat.script = None
    await chat.say("@红红 hold" if is_busy else "@红红 hello")
    await chat.say("撤销", quote=answer)
    await chat.until(lambda: "请你确认" in chat.replies[-1].text)
    await project.say("同意", "已撤销")
    assert "first.txt" in await project.say("撤销", "请你确认")
    assert ("hong", "撤销") not in chat.calls


async def test_an_undo_stays_in_its_project_when_work_that_was_sent_before_has_begun_since(project, tmp_path):
    async def refuse(host):
        raise AgentError(Outcome.NOT_STARTED, Cause.START_FAILED)

    chat = project.chat
    for name in ("first.txt", "second.txt"):
        await project.turn({name: "new"})
    chat.script = refuse
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    await project.say("@ops do it", "会自动重试")
    await project.say("@dev 撤销", "请你确认")
    await project.say("同意", "已撤销")
    chat.script, attempts = lambda host: chat.released.wait(), len(chat.turns)
    await chat.until(lambda: len(chat.turns) > attempts)
    await chat.say("撤销")
    await chat.until(lambda: not chat.store.slow_commands.lanes())
    await chat.pause()
    assert "first.txt" in chat.replies[-1].text


async def test_an_undo_after_a_change_of_directory_does_not_go_on_in_the_old_one(project, tmp_path):
    for name in ("first.txt", "second.txt"):
        await project.turn({name: "new"})
    await project.undo()
    (other := tmp_path / "other").mkdir()
    await project.say(f"/cwd {other}")
    assert "没有可以撤销" in await project.undo() and "first.txt" in project.files()


async def test_an_undo_below_that_of_an_answer_from_before_a_new_start_stays_in_its_project(project, tmp_path):
    chat = project.chat
    await undo_by_name_elsewhere(project, tmp_path)
    await project.turn((tmp_path / "other" / "third.txt").touch, "ops")
    answer = chat.quote_of("done")
    await chat.say("/new", "/use dev")
    await chat.say("/undo", quote=answer)
    await chat.until(lambda: "请你确认" in chat.replies[-1].text)
    await project.say("同意", "已撤销")
    assert "first.txt" in await project.say("/undo", "请你确认")


async def test_an_undo_sent_again_after_a_restart_dropped_it_stays_in_its_project(project, tmp_path):
    await undo_by_name_elsewhere(project, tmp_path)
    await project.say("/undo", "请你确认")
    await project.chat.restart()
    assert "first.txt" in await project.say("/undo", "请你确认")


async def test_an_undo_below_that_of_a_quoted_run_goes_on_to_its_agents_chat(project):
    async def script(host):
        project.write({"night.txt": "night"})
        return "ran"

    chat = project.chat
    await project.turn({"day.txt": "day"})
    await chat.say("/every 每 1 小时 @dev do nightly")
    chat.script = script
    await chat.engine.core.commit(lambda tx: book.run(tx, tx.store.schedules.all()[0], "run"))
    await chat.until(lambda: any("ran" in each.text for each in chat.replies) and not chat.store.changes.unended())
    await chat.say("/undo", quote=chat.quote_of("ran"))
    await chat.until(lambda: "请你确认" in chat.replies[-1].text)
    await project.say("同意", "已撤销")
    assert "day.txt" in await project.undo()


async def test_a_second_redo_asks_about_the_next_undo_and_skips_none(project, tmp_path):
    await project.turn({"old.txt": "old"})
    await project.undo()
    elsewhere = await undo_in_another_project(project, tmp_path)
    await project.turn({"new.txt": "new"})
    await project.undo()
    await project.say("/redo", "又回来了")
    assert "【ops】" in await project.say("/redo", "请你确认")
    assert about_undo.REDO_ASKED_ALREADY in await project.say("/redo") and not elsewhere.exists()
    await project.say("同意 4", "又回来了")
    assert elsewhere.exists() and "new.txt" in project.files() and "old.txt" not in project.files()


async def test_a_redo_behind_an_undo_that_did_not_happen_changes_nothing(project, tmp_path):
    elsewhere = await undo_in_another_project(project, tmp_path)
    await project.turn({"new.txt": "new"})
    await project.say("/undo", "请你确认")
    for said in ("/redo", "@dev /redo"):
        assert about_undo.NOT_UNDONE_YET in await project.say(said)
    await project.say("拒绝")
    assert "【ops】" in await project.say("/redo", "请你确认")
    assert not elsewhere.exists() and "new.txt" in project.files()


async def test_a_redo_that_comes_with_the_yes_takes_that_undo_back(project, tmp_path):
    elsewhere = await undo_in_another_project(project, tmp_path)
    await project.turn({"new.txt": "new"})
    await project.say("/undo", "#2")
    await project.chat.say("同意 2", "/redo")
    await project.chat.until(lambda: "又回来了" in project.chat.replies[-1].text)
    assert not elsewhere.exists() and "new.txt" in project.files()


async def test_a_redo_follows_an_undo_by_quote_into_the_earlier_directory(project, tmp_path):
    await project.turn({"first.txt": "first"})
    quote = project.chat.quote_of("done")
    (other := tmp_path / "other").mkdir()
    await project.say(f"/cwd {other}")
    await project.turn(lambda: (other / "bad.txt").write_text("bad"))
    await project.undo()
    await project.chat.say("/undo", quote=quote)
    await project.chat.until(lambda: "#2" in project.chat.replies[-1].text)
    await project.say("同意 2", "已撤销")
    await project.say("/redo", "又回来了")
    assert "first.txt" in project.files() and not (other / "bad.txt").exists()


async def test_a_stop_that_a_forgotten_undo_takes_says_who_still_works(project, tmp_path):
    chat = project.chat
    (other := tmp_path / "other").mkdir()
    await project.say(f"@ops /cwd {other}")
    await project.turn({"new.txt": "new"})
    await project.say("/undo", "请你确认")
    chat.script = None
    await chat.say("@ops hold on", "@dev")
    shown = await chat.say("停")
    assert "已拒绝【dev】" in shown and "【ops】还在做" in shown


@pytest.mark.parametrize("said", ["/redo", "/redo dev"])
async def test_a_redo_that_is_sent_twice_brings_back_no_change_from_another_occasion(project, said):
    for name in ("bad.txt", "good.txt"):
        await project.turn({name: name})
        await project.undo()
    await project.chat.say(said, said)
    await project.chat.until(lambda: "请你确认" in project.chat.replies[-1].text)
    assert "good.txt" in project.files() and "bad.txt" not in project.files()


@pytest.mark.parametrize("asks", [False, True])
async def test_only_undos_in_a_row_come_back_without_a_question(project, monkeypatch, asks):
    for name in ("good.txt", "bad.txt"):
        await project.turn({name: name})
    await project.undo()
    monkeypatch.setattr(reversing, "_IN_A_ROW_SECONDS", 0 if asks else 600)
    await project.undo()
    await project.say("/redo", "又回来了")
    assert ("请你确认" in await project.say("/redo")) == asks
    assert "good.txt" in project.files() and ("bad.txt" in project.files()) != asks


async def test_an_undo_in_another_conversation_there_makes_redo_ask_about_the_one_before(project):
    for name in ("dev", "ops"):
        await project.turn({f"{name}.txt": name}, name)
        await project.undo()
    assert "请你确认" in await project.say("/redo dev") and "dev.txt" not in project.files()
