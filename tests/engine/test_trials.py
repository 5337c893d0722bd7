"""/try, /keep and /drop, on real directories."""

import asyncio
import errno
import itertools
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.engine.chat.trials import copies
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.schedules import book
from exf_weixin.engine.turns import recording
from exf_weixin.model import Lane, Reason, ReplyKind
from exf_weixin.model.trials import MOST_TRIALS
from exf_weixin.project import copying
from exf_weixin.project.snapshots import restoring
from tests.engine.chat import GUEST, OWNER
from tests.engine.test_undo import LINES, Project, move_only_one, posix, project  # noqa: F401

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]
ENDED = "结束了"


@pytest.fixture
def shop(project):  # noqa: F811
    return project


def copy_of(shop, name):
    (entry,) = (each for each in shop.chat.store.conversations.named(OWNER) if each.name == name)
    copy = Project(shop.chat)
    copy.root = Path(shop.chat.store.conversations.get(entry.conversation_id).cwd)
    return copy


def git(place, *arguments):
    return subprocess.run(["git", *arguments], cwd=place.root, check=False, capture_output=True, text=True).stdout


def commit_all(shop):
    for arguments in (("init",), ("add", "-A"), ("commit", "-m", "first")):
        shop.git(*arguments)


async def tried(shop, **edits):
    """Each agent makes its edits. Returns all that was shown."""

    async def script(host):
        conversation = host.scope.conversation
        copy_of(shop, conversation.name).write(edits[conversation.lane.agent_id])
        return "done"

    shop.chat.script = script
    return await shop.say(f"/try {' '.join(f'@{name}' for name in edits)} do it", ENDED)


def leftovers(shop):
    return [path.name for path in (shop.chat.home.root / "trials").glob("*")]


async def test_two_try_apart_one_is_kept_and_that_can_be_undone(shop):
    before = shop.files()
    shown = await tried(shop, dev={"a.txt": "DEV\n" + LINES}, ops={"a.txt": "OPS\n" + LINES, "b.txt": None, "c": "c"})
    summary = shop.chat.replies[-1].text
    assert "git 忽略的文件" in shown and shown.count(ENDED) == 1 and shop.files() == before
    assert "【dev-1】已完成，改了 1 个文件（+1 -0）" in summary and "【ops-1】已完成，改了 3 个文件（+2 -1）" in summary
    shop.write({"a.txt": LINES + "mine\n"})
    assert "已合并" in await shop.say("/keep ops-1")
    assert shop.files() == {"a.txt": f"OPS\n{LINES}mine\n", "c": "c"} and len(leftovers(shop)) == 1
    shown = await shop.say("/keep dev-1")
    assert "冲突" in shown and "a.txt" in shown and shop.files()["a.txt"] == f"OPS\n{LINES}mine\n"
    assert "已撤销" in await shop.undo() and shop.files() == before | {"a.txt": LINES + "mine\n"}
    assert "已合并" in await shop.say("/keep @dev-1。") and not leftovers(shop)
    await shop.say("hello")
    assert "合并进了这个目录" in shop.chat.last_turn.context


@posix
async def test_a_copy_has_the_history_and_uncommitted_changes_and_the_projects_git_is_left_alone(shop):
    shop.write({".gitignore": ".env\n", ".gitattributes": "* filter=evil\n"})
    commit_all(shop)
    shop.git("branch", "other")
    shop.git("remote", "add", "origin", "/nowhere")
    ran = shop.root.parent / "ran"
    for name in ("core.fsmonitor", "filter.evil.smudge", "filter.evil.clean", "uploadpack.packObjectsHook"):
        shop.git("config", name, f"touch {ran}")
    shop.write({".env": "KEY=1", "b.txt": "draft", "new.txt": "new"})

    def stamps():
        return {path: path.stat().st_ctime_ns for path in (shop.root / ".git").rglob("*")}

    before = stamps()
    await tried(shop, dev={"c.txt": "c"})
    copy = copy_of(shop, "dev-1")
    assert git(copy, "status", "--short") == " M b.txt\n?? c.txt\n?? new.txt\n" and ".env" not in copy.files()
    assert "other" in git(copy, "branch") and not git(copy, "remote")
    copy.git("add", "-A")
    copy.git("commit", "-m", "tried")
    await copy.turn({"d.txt": "second turn"}, "dev-1")
    shown = await shop.say("/diff dev-1")
    assert "一共改了 2 个文件" in shown and "c.txt" in shown and "draft" not in shown
    assert "+second turn" in await shop.say("/diff 2")
    assert "共 2 个文件" in await shop.say("/keep dev-1") and shop.files()["c.txt"] == "c"
    assert stamps() == before and not ran.exists()


async def test_a_subfolder_is_tried_inside_its_repository_and_changes_outside_it_are_not_lost(shop):
    shop.write({"api/main.py": "old", ".gitignore": "*.log\n"})
    commit_all(shop)
    shop.write({"api/main.py": "draft", "api/run.log": "log"})
    await shop.say("@dev /cwd api")
    assert "../b.txt" in await tried(shop, dev={"main.py": "new", "../b.txt": "outside"})
    copy = copy_of(shop, "dev-1")
    assert copy.files() == {"main.py": "new"} and git(copy, "status", "--short") == " M main.py\n M ../b.txt\n"
    assert "副本还留着" in await shop.say("/keep dev-1") and shop.files()["api/main.py"] == "new"
    assert "../b.txt" in await shop.say("/drop dev-1")
    assert "已删掉" in await shop.say("同意") and not leftovers(shop)
    assert len(list((shop.chat.home.root / "snapshots").iterdir())) == 1


async def test_git_in_a_copy_never_reaches_a_repository_above_our_home(shop):
    shop.git("init", "..")
    (shop.root.parent / ".gitignore").write_text("project/\n")
    await tried(shop, dev={"c.txt": "c"})
    copy = copy_of(shop, "dev-1")
    assert Path(git(copy, "rev-parse", "--show-toplevel").strip()).samefile(copy.root)


async def test_drop_asks_first_and_looks_again_after_the_yes(shop):
    await tried(shop, dev={"c.txt": "c"}, ops={})
    shown = await shop.say("/drop ops-1 dev-1", "请你确认")
    assert "【ops-1】已删掉" in shown and "c.txt" in shown
    copy_of(shop, "dev-1").write({"d.txt": "by hand"})
    (question,) = shop.chat.store.questions.open()
    assert "d.txt" in await shop.say(f"同意 {question.number}", "又有了改动")
    await shop.say("拒绝")
    assert len(leftovers(shop)) == 1
    await shop.say("/drop dev-1", "请你确认")
    await shop.say("同意", "已删掉")
    assert not leftovers(shop) and all(session.closed for session in shop.chat.sessions)


async def test_words_for_a_removed_trial_run_nowhere(shop):
    shop.chat.raw["agents"]["dev"]["alias"] = "小明"
    await tried(shop, dev={})
    quote = shop.chat.quote_of("done")
    await shop.say("@小明-1")
    assert "会发给【小明】" in await shop.say("/drop 小明-1")
    assert "已经合并或删掉了" in await shop.chat.say("more", quote=quote)
    assert "还没有发出" in await shop.chat.say("@小明-1 more") and len(shop.chat.turns) == 1


async def test_a_trial_outlives_a_restart_a_new_and_pruning_and_goes_on(shop):
    chat = shop.chat
    await tried(shop, dev={"c.txt": "c"})
    await chat.say("/new dev-1", "/new dev")
    await chat.engine.core.commit(lambda tx: tx.store.pruning.prune(time.time() + 10**8))
    await chat.engine.core.commit(lambda tx: tx.store.pruning.prune_turns(time.time() + 10**8))
    await chat.engine.directories.tidy()
    await chat.restart()
    assert "/keep dev-1" in await chat.say("/status")
    await copy_of(shop, "dev-1").turn({"d.txt": "d"}, "dev-1")
    await copy_of(shop, "dev-1").turn({"e.txt": "e"}, "dev-1")
    assert "已撤销" in await shop.undo()
    await shop.say("/get c.txt")
    assert (chat.home.outbox / chat.replies[-1].file).read_text() == "c"
    assert "【dev-2】" in await tried(shop, dev={})
    await shop.say("/keep dev-1")
    assert set(shop.files()) == {"a.txt", "b.txt", "c.txt", "d.txt"}


async def test_the_comparison_comes_once_however_they_ended_and_across_a_restart(shop):
    chat = shop.chat
    await chat.say("/try @dev @ops hold on")
    await chat.until(lambda: len(chat.turns) == 2)
    assert "还在干活" in await chat.say("/keep dev-1") and "还在干活" in await chat.say("/drop dev-1")
    await chat.say("@dev-1 停")
    await chat.until(lambda: len(chat.store.turns.running()) == 1)
    assert not any(ENDED in each.text for each in chat.replies)
    await chat.restart()
    await chat.until(lambda: ENDED in chat.replies[-1].text)
    assert "【dev-1】已停止" in chat.replies[-1].text and "【ops-1】中途断了" in chat.replies[-1].text
    await chat.restart()
    await shop.say("/drop ops-1")
    assert sum(ENDED in each.text for each in chat.replies) == 1 and not chat.store.jobs.live()


async def test_keep_refuses_while_a_turn_runs_in_the_project(shop):
    await tried(shop, dev={"c.txt": "c"})
    await shop.chat.say("@ops hold on")
    await shop.chat.until(lambda: len(shop.chat.turns) == 2)
    assert "正在这个目录里干活" in await shop.say("/keep dev-1") and "c.txt" not in shop.files()


async def keep_half(shop, monkeypatch):
    await tried(shop, dev={"a.txt": "NEW\n" + LINES, "b.txt": "new"})
    with monkeypatch.context() as patch:
        move_only_one(patch)
        assert "只合并了一部分" in await shop.say("/keep dev-1")


async def test_a_keep_that_broke_off_half_way_is_finished_and_undone_whole(shop, monkeypatch):
    before = shop.files()
    await keep_half(shop, monkeypatch)
    await shop.chat.restart()
    assert "共 2 个文件" in await shop.say("/keep dev-1")
    assert shop.files() == {"a.txt": "NEW\n" + LINES, "b.txt": "new"}
    assert "已撤销" in await shop.undo() and shop.files() == before


async def test_a_keep_that_broke_off_is_never_said_to_have_left_the_project_alone(shop, monkeypatch):
    await keep_half(shop, monkeypatch)
    shop.write({"b.txt": "mine"})
    shown = await shop.say("/keep dev-1")
    assert "都没动" not in shown and "可能只合并了一部分" in shown and "b.txt" in shown
    await shop.say("/drop dev-1", "请你确认")
    shown = await shop.say("同意", "已删掉")
    assert "项目没动" not in shown and "还在项目里" in shown


async def test_a_keep_that_is_finished_after_its_undo_broke_off_too_is_undone_whole(shop, monkeypatch):
    before = shop.files()
    await keep_half(shop, monkeypatch)
    with monkeypatch.context() as patch:
        move_only_one(patch)
        await shop.say("/undo dev", "请你确认")
        assert "只恢复了一部分" in await shop.say("同意")
    assert "共 2 个文件" in await shop.say("/keep dev-1")
    assert "已撤销" in await shop.undo() and shop.files() == before


async def test_a_keep_that_is_finished_after_its_half_was_undone_and_redone_is_undone_whole(shop, monkeypatch):
    before = shop.files()
    await keep_half(shop, monkeypatch)
    assert "已撤销" in await shop.undo()
    assert "又回来了" in await shop.say("/redo")
    assert "共 2 个文件" in await shop.say("/keep dev-1")
    assert "已撤销" in await shop.undo() and shop.files() == before


async def test_a_full_disk_leaves_nothing_half_made(shop, monkeypatch):
    make = copying.make

    def fill(*arguments):
        make(*arguments)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(copying, "make", fill)
    shown = await shop.say("/try @dev add the tax", "没建成")
    assert "磁盘" in shown and "「add the tax」没有执行" in shown and "在副本里试做" not in shown
    store = shop.chat.store
    assert not (leftovers(shop) or shop.chat.turns or store.jobs.live() or store.trials.of(OWNER))


async def test_a_copy_that_a_crash_left_half_made_is_made_anew(shop):
    chat = shop.chat
    async with chat.engine.directories.at(LocalWorkspace(shop.root, chat.home.root)).lock:
        await chat.say("/try @dev hello")
        (half := chat.home.root / "trials" / chat.store.trials.of(OWNER)[0].lane.track / "project").mkdir(parents=True)
        (half / "a.txt").write_text("half")
        await chat.restart()
    await chat.until(lambda: chat.replies and ENDED in chat.replies[-1].text)
    assert copy_of(shop, "dev-1").files() == shop.files() and chat.calls == [("dev", "hello")]


async def test_a_quote_and_the_chats_options_go_along_and_its_history_does_not(shop):
    chat = shop.chat
    await shop.say("@dev the plan", "echo")
    await shop.say("/model Large")
    await chat.say("/try like this", quote=chat.quote_of("echo: the plan"))
    await chat.until(lambda: ENDED in chat.replies[-1].text)
    turn = chat.last_turn
    assert "echo: the plan" in turn.context and "副本" in turn.context and not turn.history
    assert turn.conversation.options == {"model": "Large"} and chat.store.contacts.get(OWNER).lane == Lane(OWNER, "dev")


async def test_what_cannot_be_tried_or_kept_is_refused(shop):
    chat = shop.chat
    assert "没有工作目录" in await chat.say("/try @dev @红红 go") and "用法" in await chat.say("/try @dev")
    assert "没有执行" in await chat.say("/try @dev go", age=10**6)
    await chat.say("/try @dev go", contact=GUEST)
    assert "没有试做" in await chat.say("/keep dev") and not chat.store.trials.uncompared()
    shown = await chat.say(*["/try @dev @ops hold on"] * (MOST_TRIALS // 2 + 1))
    assert shown.count("最多同时") == 1 and len(chat.store.trials.of(OWNER)) == MOST_TRIALS
    await chat.until(lambda: len(chat.turns) == MOST_TRIALS)


async def test_a_trial_whose_agent_was_removed_can_still_be_kept(shop):
    await tried(shop, ops={"c.txt": "c"})
    del shop.chat.raw["agents"]["ops"]
    assert "已合并" in await shop.say("/keep ops-1") and shop.files()["c.txt"] == "c"


@posix
async def test_a_shell_command_runs_in_the_copy_and_keeps_it_from_being_dropped(shop):
    await tried(shop, dev={})
    copy = copy_of(shop, "dev-1")
    await shop.chat.say("@dev-1 !touch made; sleep 60")
    await shop.chat.until((copy.root / "made").exists)
    assert "还在干活" in await shop.chat.say("/drop dev-1") and "made" not in shop.files()


async def test_the_next_start_finishes_a_keep_that_the_daemon_died_in(shop, monkeypatch):
    call, move, stuck = workspaces.call, LocalWorkspace.move, asyncio.Event()
    await tried(shop, dev={"a.txt": "new", "b.txt": "new"})

    async def die_half_way(function, *arguments):
        result = await call(function, *arguments)
        if function is restoring.apply:
            stuck.set()
            await asyncio.Future()
        return result

    with monkeypatch.context() as patch:
        patch.setattr(LocalWorkspace, "move", lambda self, moves: move(self, moves[:1]))
        patch.setattr(workspaces, "call", die_half_way)
        await shop.chat.say("/keep dev-1")
        await stuck.wait()
    assert shop.files() == {"a.txt": "new", "b.txt": "bee\r\n"}
    await shop.chat.restart()
    await shop.chat.until(lambda: "共 2 个文件" in shop.chat.replies[-1].text and not leftovers(shop))
    assert shop.files() == {"a.txt": "new", "b.txt": "new"}


@pytest.mark.parametrize("aside", ["stash", "side", ""])
async def test_a_copy_with_work_in_a_stash_or_on_a_side_branch_stays(shop, aside):
    commit_all(shop)
    for arguments in (("checkout", "-b", "old"), ("commit", "--allow-empty", "-m", "old"), ("checkout", "-")):
        shop.git(*arguments)
    await tried(shop, dev={"a.txt": "another way"})
    copy = copy_of(shop, "dev-1")
    if aside == "stash":
        copy.git("stash")
    else:
        copy.git("checkout", "-b", "side")
        copy.git("commit", "-am", "side")
    if aside == "side":
        copy.git("checkout", "-")
    copy.write({"c.txt": "c"})
    shown = await shop.say("/keep dev-1")
    assert "已合并" in shown and "old" not in shown
    assert (f"`{aside}` 上另有改动" in shown) == bool(leftovers(shop)) == bool(aside)


@pytest.mark.parametrize("command", ["/keep dev-1", "/redo dev"])
async def test_another_conversations_turn_waits_until_the_files_are_written(shop, monkeypatch, command):
    chat, seen = shop.chat, []
    await tried(shop, dev={"b.txt": "new"})
    await shop.turn({"b.txt": "new"})
    await shop.undo()
    monkeypatch.setattr(recording, "PATIENCE_SECONDS", 0.01)

    async def script(host):
        seen.append(shop.files()["b.txt"])
        return "looked"

    chat.script = script
    async with chat.engine.directories.at(LocalWorkspace(shop.root, chat.home.root)).lock:
        await chat.say(command, "@ops do it")
        await asyncio.sleep(0.3)
    await chat.until(lambda: seen)
    assert seen == ["new"]


async def test_a_teammate_helps_a_trial_in_its_copy(shop):
    chat, before = shop.chat, shop.files()

    async def script(host):
        if host.scope.conversation.lane.agent_id == "dev":
            return await chat.call(host, "ask_agent", agent="ops", text="do your part")
        (Path(host.scope.conversation.cwd) / "helped").write_text("")
        return "done"

    chat.script = script
    await shop.say("/try @dev do it", "想请队友")
    await shop.say("/approve 1", ENDED)
    assert shop.files() == before and "helped" in copy_of(shop, "dev-1").files()


async def test_the_summary_does_not_overtake_the_answers(shop):
    await tried(shop, dev={"c": "c"})
    assert [reply.kind for reply in shop.chat.replies if ENDED in reply.text] == [ReplyKind.NOTICE]


async def test_a_bare_keep_means_the_only_trial(shop):
    await tried(shop, dev={"c": "dev"}, ops={"d": "ops"})
    assert "已合并" not in await shop.say("/keep")
    await shop.say("/keep dev-1", "已合并")
    assert "已合并" in await shop.say("/keep") and shop.files()["d"] == "ops"


@pytest.mark.parametrize("fails", [False, True])
async def test_no_answer_comes_before_the_announcement(shop, monkeypatch, fails):
    make, begun = copying.make, itertools.count()

    def second_is_slow(*arguments):
        if next(begun):
            time.sleep(1)
            if fails:
                raise OSError(errno.ENOSPC, "No space left on device")
        make(*arguments)

    monkeypatch.setattr(copying, "make", second_is_slow)
    shown = await tried(shop, dev={"c": "c"}, ops={"d": "d"})
    assert shown.index("在副本里试做") < shown.index("done")


@posix
@pytest.mark.parametrize("command", ["/keep dev-1", "/redo dev"])
@pytest.mark.parametrize("is_stopped", [False, True])
async def test_a_shell_command_waits_until_the_files_are_written(shop, command, is_stopped):
    chat = shop.chat
    await tried(shop, dev={"b.txt": "new"})
    await shop.turn({"b.txt": "new"})
    await shop.undo()
    async with chat.engine.directories.at(LocalWorkspace(shop.root, chat.home.root)).lock:
        await chat.say(command, "@ops !cp b.txt seen")
        await asyncio.sleep(0.3)
        if is_stopped:
            await chat.say("/cancel ops")
    await chat.until(lambda: not chat.store.slow_commands.lanes() and not chat.store.jobs.live_shells())
    assert shop.files()["b.txt"] == "new" and shop.files().get("seen") == (None if is_stopped else "new")


@pytest.mark.parametrize("said", ["dev全部停", "@dev 全部停"])
async def test_stopping_all_by_an_agents_name_reaches_its_trial_that_is_quoted(shop, said):
    chat = shop.chat
    await shop.say("/try @dev ask rm", "权限请求")
    await chat.say("@dev hold on")
    await chat.say(said, quote=chat.quote_of("权限请求"))
    await chat.until(lambda: not chat.store.jobs.live() and not chat.engine.lanes.busy)
    assert "已取消【dev-1】" in "".join(reply.text for reply in chat.replies)


async def test_a_stop_that_quotes_the_start_of_a_trial_stops_that_trial(shop):
    await shop.say("/try @dev hold there", "在副本里试做")
    await shop.chat.say("@dev hold on")
    assert "已取消【dev-1】" in await shop.chat.say("停", quote=shop.chat.quote_of("在副本里试做"))


async def test_the_start_of_the_one_trial_that_got_its_copy_leads_to_that_trial(shop, monkeypatch):
    chat, pin = shop.chat, copies._pin_the_start

    async def fail_last_for_ops(work, *place):
        if work.lane.agent_id == "dev":
            return await pin(work, *place)
        await chat.until(lambda: len(chat.store.slow_commands.lanes()) == 1)
        raise OSError

    monkeypatch.setattr(copies, "_pin_the_start", fail_last_for_ops)
    await shop.say("/try @dev @ops hold there", "在副本里试做")
    assert "已取消【dev-1】" in await chat.say("停", quote=chat.quote_of("在副本里试做"))


async def test_going_on_below_the_summary_of_a_trial_that_broke_off_asks_who_is_meant(shop):
    chat = shop.chat
    await shop.say("/try @dev hold there", "在副本里试做")
    await chat.until(lambda: chat.calls)
    await shop.say("@ops hello", "echo: hello")
    await chat.restart()
    await chat.until(lambda: ENDED in chat.replies[-1].text)
    assert "「@dev-1 继续」或「@ops 继续」" in await chat.say("继续")


async def wait_behind_a_broken_turn(shop):
    async def break_off(host):
        copy_of(shop, "dev-1").write({"new.txt": "new"})
        await asyncio.Event().wait()

    shop.chat.script = break_off
    await shop.say("/try @dev do it", "副本里试做")
    await shop.chat.until(lambda: "new.txt" in copy_of(shop, "dev-1").files())
    await shop.chat.say("@dev-1 /later do the docs")
    await shop.chat.restart()
    await shop.chat.until(lambda: any(ENDED in reply.text for reply in shop.chat.replies))


async def set_a_schedule(shop):
    await tried(shop, dev={"new.txt": "new"})
    await shop.say("/every 每天 9:00 @dev-1 do the docs")


async def set_a_schedule_before_the_copy_is_made(shop):
    async def edit(host):
        copy_of(shop, "dev-1").write({"new.txt": "new"})
        return "done"

    shop.chat.script = edit
    await shop.chat.say("/try @dev do it", "/every 每天 9:00 @dev-1 do the docs")
    await shop.chat.until(lambda: any(ENDED in reply.text for reply in shop.chat.replies))
    assert [each.cwd for each in shop.chat.store.schedules.all()] == [str(copy_of(shop, "dev-1").root)]


async def run_its_last_time(shop, set_aside=None):
    await set_a_schedule(shop)
    (schedule,) = shop.chat.store.schedules.all()
    shop.chat.script = lambda host: asyncio.Event().wait()
    await shop.chat.engine.core.commit(lambda tx: (book.run(tx, schedule, "1", set_aside), book.remove(tx, schedule)))


async def break_a_run_off(shop):
    await run_its_last_time(shop)
    await shop.chat.until(lambda: len(shop.chat.turns) == 2)
    await shop.chat.restart()


async def miss_a_run(shop):
    await run_its_last_time(shop, Reason.MISSED)


def waiting_words(shop):
    store = shop.chat.store
    return [each.text for each in (*store.jobs.live_of(OWNER), *store.jobs.retriable(OWNER, 9), *store.schedules.all())]


@pytest.mark.parametrize(
    "leave_work",
    [wait_behind_a_broken_turn, set_a_schedule, set_a_schedule_before_the_copy_is_made, break_a_run_off, miss_a_run],
)
async def test_what_has_yet_to_run_in_a_copy_goes_only_after_a_yes_that_names_it(shop, leave_work):
    await leave_work(shop)
    shown = await shop.say("/keep dev-1")
    assert "已合并" in shown and "「do the docs」还等着" in shown and "副本还留着" in shown
    assert "「do the docs」还等着在副本里执行，会一起取消" in await shop.say("/drop dev-1")
    assert "do the docs" in waiting_words(shop) and leftovers(shop)
    assert "已删掉" in await shop.say("同意", "已删掉")
    assert not waiting_words(shop)


async def test_a_schedule_in_a_copy_is_listed_under_its_trials_name(shop):
    await set_a_schedule(shop)
    await shop.say("/every 每天 8:00 @dev sweep")
    shown = await shop.say("/schedules")
    assert "【dev-1】「do the docs」" in shown and "【dev】「sweep」" in shown
