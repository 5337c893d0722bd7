"""A terminal's session as a conversation: its name, its turns, its consent, and what outlives the daemon."""

import asyncio
import time

import pytest

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.terminals import relay
from exf_weixin.model import Answer, Ending, ReplyKind, Status, Verdict
from exf_weixin.phrases import about_desk
from tests.engine.chat import GUEST, OWNER
from tests.engine.desk import Terminal

pytestmark = pytest.mark.anyio


@pytest.fixture
async def admin(chat):
    """A terminal whose owner is away, and has last written to `dev`."""
    chat.raw["agents"]["dev"]["command"] = ["claude-agent-acp"]
    await chat.say("/away", "@dev")
    return await Terminal(chat).open()


def answers(chat):
    return [reply.text for reply in chat.replies if reply.kind in (ReplyKind.ANSWER, ReplyKind.DESK)]


def names(chat):
    return [each.name for each in chat.store.conversations.named(OWNER)]


async def test_a_terminal_is_named_after_its_folder_until_it_closes(chat, admin):
    for folder in ("admin", "dev", "web1", "web1", "my app"):
        await Terminal(chat, folder).open()
    assert names(chat) == ["admin", "admin2", "dev2", "web1", "web1-2", "my-app"]
    await admin.turn("one", "from the first")
    await admin.close()
    newcomer = await Terminal(chat).open()
    await chat.say("@admin for the newcomer")
    await chat.say("for the first", quote=chat.quote_of("from the first"))
    assert newcomer.entered == ["for the newcomer"] and chat.replies[-1].label == "admin3"
    assert (chat.last_turn.conversation.session_id, chat.last_turn.content) == (admin.session_id, "for the first")


async def test_an_agent_that_is_added_under_a_terminals_name_gets_it(chat, admin):
    chat.raw["agents"]["admin"] = {}
    await chat.say("@admin2 to the terminal", "@admin to the agent")
    assert admin.entered == ["to the terminal"] and chat.calls == [("admin", "to the agent")]


async def test_a_window_keeps_its_name_over_a_clear(chat, admin):
    await chat.say("@admin")
    cleared = await Terminal(chat).open(replaces=admin.session)
    await chat.say("hello")
    assert names(chat) == ["admin"] and cleared.entered == ["hello"]


async def test_a_closed_name_keeps_the_words_and_offers_the_session(chat, admin):
    await admin.close()
    assert "已经关闭" in await chat.say("@admin 删吧") and chat.calls == []
    await chat.say("1")
    assert (chat.last_turn.text, chat.last_turn.conversation.session_id) == ("删吧", admin.session_id)


async def test_a_guest_knows_no_terminal(chat, admin):
    await admin.type("secret work")
    for text in ("@admin hi", "/status", "/agents", "/cancel admin"):
        said = await chat.say(text, contact=GUEST)
        assert "secret" not in said and "@admin" not in said
    assert admin.entered == [] and admin.aborts == 0


async def test_a_chat_whose_session_is_open_in_a_terminal_writes_into_that(chat):
    await chat.say("@dev one")
    terminal = await Terminal(chat, "project", session_id="session-1").open()
    await chat.say("@dev two")
    await terminal.finish("second answer")
    await chat.say("three")
    await terminal.finish("third answer")
    await terminal.close()
    await chat.say("four", quote=chat.quote_of("second answer"))
    assert terminal.entered == ["two", "three"] and chat.calls == [("dev", "one"), ("dev", "four")]


async def test_words_for_a_working_terminal_are_acknowledged_and_each_turn_is_answered(chat, admin):
    await chat.say("/back")
    assert await chat.say("@admin one") == "" and "admin" in await chat.say("two")
    await admin.finish("first")
    await admin.turn("two", "second")
    await admin.session.prompted("task done", 0, by_agent=True)
    await admin.finish("in the background")
    await admin.turn("typed at the desk", "for the desk")
    assert answers(chat) == ["first", "second", "in the background"] and not chat.store.jobs.live()


async def test_while_away_no_answer_gives_way_to_the_next(chat, admin):
    chat.reachable = False
    for number in range(9):
        await admin.turn("go", f"answer {number}")
    chat.reachable = True
    await chat.say("/status")
    assert answers(chat) == [f"answer {number}" for number in range(9)]


async def test_the_reason_of_a_failure_arrives(chat, admin):
    await admin.turn("go", Answer("API Error: 529", ending=Ending.BROKEN_OFF))
    assert "529" in answers(chat)[0] and "中途断了" in await chat.say("/status admin")


@pytest.mark.parametrize("followed_up", [False, True])
async def test_a_long_turns_answer_waits_out_the_grace_also_over_a_restart(chat, followed_up):
    chat.raw["deskGraceSeconds"] = 0.5
    terminal = await Terminal(chat).open()
    await terminal.type("long", seconds_ago=9)
    await terminal.finish("at last")
    await chat.restart()
    await terminal.open()
    if followed_up:
        await terminal.type("thanks")
    await chat.until(lambda: not chat.store.turns.next_to_forward())
    await chat.pause()
    assert answers(chat) == ([] if followed_up else ["at last"])


@pytest.mark.parametrize("ended", ["before", "while it was down", "afterwards"])
async def test_an_answer_that_the_phone_waits_for_arrives_once_whenever_the_daemon_restarts(chat, ended):
    terminal = await Terminal(chat).open()
    await chat.say("@admin build")
    if ended == "before":
        await terminal.finish("built")
    await chat.restart()
    assert chat.engine.desk.unheard("claude") == [(terminal.session_id, str(terminal.directory))]
    await terminal.open()
    if ended == "afterwards":
        await terminal.session.began(0)
    await terminal.finish("built")
    assert answers(chat) == ["built"] and terminal.entered == ["build"] and not chat.store.turns.running()


@pytest.mark.parametrize("ends_meanwhile", [False, True])
async def test_what_a_terminal_reports_while_the_daemon_ends_belongs_to_the_same_turn(chat, ends_meanwhile):
    terminal = await Terminal(chat).open()
    await chat.say("@admin build")
    await chat.engine.desk.close()
    await (terminal.finish("built") if ends_meanwhile else terminal.session.began(time.time()))
    await chat.restart()
    await terminal.open()
    await terminal.finish("built")
    assert answers(chat) == ["built"] and not chat.store.turns.running()


async def test_a_terminal_that_closed_while_the_daemon_was_down_is_reported(chat, admin, monkeypatch):
    monkeypatch.setattr(relay, "RECONNECTING_SECONDS", 0.01)
    await admin.type("long")
    await chat.restart()
    await chat.until(lambda: about_desk.CLOSED_MID_TURN in chat.replies[-1].text)
    assert names(chat) == [] and not chat.store.turns.running()


async def test_words_wait_for_a_terminal_that_may_reconnect(chat, admin):
    await chat.restart()
    await chat.say("@admin hello")
    assert chat.calls == []
    await admin.open()
    assert admin.entered == ["hello"]


@pytest.mark.parametrize(("outcome", "status"), [(Outcome.NOT_STARTED, "queued"), (Outcome.UNCERTAIN, Status.HELD)])
async def test_words_that_may_have_entered_are_held(chat, admin, outcome, status):
    admin.failure = AgentError(outcome, Cause.STOPPED_AT_DESK)
    assert await chat.say("@admin hello") and [job.status for job in chat.store.jobs.live()] == [status]


@pytest.mark.parametrize("by", ["its end", "a closed window", "the desk", "the phone", "a restart", "a stop", None])
async def test_a_yes_for_the_turn_ends_with_it_and_when_a_person_steers(chat, admin, by):
    await admin.type("migrate")
    first = await admin.ask("make")
    assert "migrate" in chat.replies[-1].text
    await chat.say("都同意")
    if by == "a restart":
        await chat.restart()
    endings = {
        "its end": lambda: admin.finish("done"),
        "a closed window": admin.close,
        "the desk": lambda: admin.type("also this"),
        "the phone": lambda: chat.say("@admin also this"),
        "a stop": lambda: chat.say("@admin 停"),
    }
    await endings.get(by, chat.pause)()
    await admin.open()
    await admin.session.began(0)
    second = await admin.ask("rm -rf data")
    assert first.result().verdict is Verdict.YES and second.done() is (by is None)
    second.cancel()
    await asyncio.wait([second])


async def test_stop_stops_the_terminal_whose_bubble_is_last_and_asks_between_two(chat, admin):
    other = await Terminal(chat, "web").open()
    for terminal in (admin, other):
        await terminal.type("work")
    assert "echo: 算了" in await chat.say("算了")
    assert "要停哪一个" in await chat.say("停") and admin.aborts == other.aborts == 0
    assert about_desk.STOPPED in await chat.say("2") and (admin.aborts, other.aborts) == (0, 1)


async def test_the_list_of_what_to_stop_names_a_terminals_turn_and_not_what_waits_behind_it(chat, admin):
    for terminal in (admin, await Terminal(chat, "web").open()):
        await terminal.type("typed at the desk")
    await chat.say("@admin /later from the phone", "@dev hello")
    shown = await chat.say("停")
    assert shown.count("typed at the desk") == 2 and "from the phone" not in shown


async def test_thirty_terminals_fit_one_bubble_with_what_waits_first(chat, admin):
    terminals = [await Terminal(chat, f"project-{'x' * 20}").open() for _ in range(30)]
    for terminal in terminals:
        await terminal.type("很长的任务" * 50)
        terminal.session.step("npm run build " * 20)
        terminal.session.edited("src/" + "a" * 90)
    terminals[-1].session.planned(2, 3, "迁移")
    asking = await terminals[-1].ask("make")
    board = await chat.say("进度")
    assert len(board) < 3900 and board.count("- 【project") == 30
    assert all(part in board.split("\n- ")[1] for part in ("#1", "make", "2/3 迁移", "改了 1 个文件"))
    asking.cancel()
    await asyncio.wait([asking])
