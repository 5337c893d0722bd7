"""A directory is never taken for one of the same name on another computer."""

import pytest

from exf_weixin.engine.conversations import opening
from exf_weixin.model import Lane
from exf_weixin.model.snapshots import Changeset
from tests.engine.chat import GUEST, OWNER
from tests.engine.test_unattended import HOUR, later, limited  # noqa: F401 - a fixture

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("pretend_ssh")]
ELSEWHERE = "（在电脑 box 上"


async def test_a_request_the_board_and_the_lists_name_the_host(chat):
    chat.raw["agents"]["dev"]["host"] = "box"
    await chat.say("@dev ask make")
    await chat.until(lambda: any("【dev】（在 box 上）想执行" in reply.text for reply in chat.replies))
    assert "在 box 上" in await chat.say("/status")
    for command in ("/agents", "/cwd dev", "/use dev"):
        assert f"box:{chat.project}" in await chat.say(command)
    assert "box" not in await chat.say("@dev hello", "/agents", "/status", "/use dev", contact=GUEST)


@pytest.mark.parametrize("teammates_host", ["box", None])
async def test_a_teammate_takes_over_the_directory_only_on_the_same_computer(limited, tmp_path, teammates_host):  # noqa: F811
    limited.raw["agents"]["dev"]["host"] = "box"
    limited.raw["agents"] = {id: limited.raw["agents"][id] for id in ("dev", "codex")}
    limited.raw["agents"]["codex"] |= {"cwd": str(tmp_path)} | ({"host": "box"} if teammates_host else {})
    await limited.say("@dev do")
    await limited.until(lambda: "B. 交给 codex" in "".join(reply.text for reply in limited.replies))
    assert ("另一台电脑" in limited.replies[-1].text) == (not teammates_host)
    limited.script = lambda host: limited.pause()
    await limited.say("B")
    await limited.until(lambda: len(limited.calls) == 2)
    turn = limited.last_turn
    assert turn.conversation.place == (f"box:{limited.project}" if teammates_host else str(tmp_path))
    assert (ELSEWHERE in turn.context) == (not teammates_host)


async def test_a_passed_answer_and_a_task_say_where_the_directory_is(chat):
    chat.raw["agents"]["dev"]["host"] = "box"
    chat.script = lambda host: chat.call(host, "ask_agent", agent="codex", text="look")
    await chat.say("@dev do with @codex")
    await chat.until(lambda: len(chat.calls) == 2 and not chat.store.jobs.live())
    assert f"{chat.project}{ELSEWHERE}" in chat.last_turn.context
    await chat.say("@dev /pass ops")
    assert chat.calls[-1][0] == "ops" and f"{chat.project}{ELSEWHERE}" in chat.last_turn.context


async def test_a_schedule_keeps_the_computer_of_its_directory(chat):
    chat.raw["agents"]["dev"]["host"] = "box"
    assert f"box:{chat.project}" in await chat.say("/every 每 1 小时 @dev check")
    del chat.raw["agents"]["dev"]["host"]
    await later(chat, HOUR + 1)
    await chat.until(lambda: chat.calls)
    assert chat.last_turn.conversation.place == f"box:{chat.project}" and chat.sessions[-1].spec.host == "box"


async def test_a_trial_kept_on_a_host_is_not_undone_here(chat):
    chat.raw["agents"]["dev"]["host"] = "box"
    there = await chat.engine.core.commit(lambda tx: opening.at(tx, Lane(OWNER, "dev")))
    kept = Changeset(there.lane, there.id, there.cwd, 0, file_count=1)
    await chat.engine.core.commit(lambda tx: tx.store.changes.save(kept))
    found = [len(chat.store.changes.to_undo(Lane(OWNER, "ops"), host, there.cwd, 5)) for host in ("box", "")]
    assert found == [1, 0]


async def test_variables_for_a_new_computer_never_go_to_the_old_one(chat):
    chat.raw["agents"]["dev"] |= {"host": "box", "steer": False}
    chat.script = lambda host: chat.released.wait()
    await chat.say("@dev do")
    await chat.until(lambda: chat.calls)
    await chat.say("@dev second")
    chat.raw["agents"]["dev"] |= {"host": "new", "env": {"API_KEY": "for the new one"}}
    await chat.release()
    await chat.until(lambda: any("换了电脑" in reply.text and "second" in reply.text for reply in chat.replies))
    assert len(chat.calls) == 1
