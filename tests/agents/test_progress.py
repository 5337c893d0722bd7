"""What an ACP agent's listener hears while it works, in a turn and between turns."""

import psutil
import pytest

from exf_weixin.agents.acp import client
from tests.agents.codex.kit import eventually
from tests.agents.scripted import scripted
from tests.support.bridge import acp_events

pytestmark = pytest.mark.anyio

WORK = """
def work(session):
    def steps(*statuses):
        return [{"content": c, "status": s, "priority": "high"} for c, s in zip(("备份", "迁移", "验证"), statuses)]
    update(session, "plan", entries=steps("pending", "pending", "pending"))
    update(session, "plan", entries=steps("completed", "in_progress", "pending"))
    update(session, "plan", entries=[])
    edit = {"type": "diff", "path": "a.py", "oldText": "old", "newText": "new"}
    update(session, "tool_call", toolCallId="1", title="Edit a.py", status="completed", content=[edit])
    update(session, "tool_call", toolCallId="2", title="Edit b.py", status="failed", content=[edit | {"path": "b.py"}])
    todos = {"todos": steps("completed", "completed", "completed")}
    update(session, "tool_call", toolCallId="3", title="todowrite", status="completed", rawInput=todos)
"""
HEARD = ([(1, 3, "备份"), (2, 3, "迁移"), (3, 3, "验证")], ["a.py"], ["Edit a.py", "Edit b.py", "todowrite"])


@pytest.fixture(autouse=True)
def soon_quiet(monkeypatch):
    monkeypatch.setattr(client, "QUIET_SECONDS", 0.2)


async def test_steps_and_edits_are_heard_in_a_turn(tmp_path):
    async with scripted(tmp_path, "work(session)", WORK) as dev:
        await dev.run()
    assert (dev.host.plans, dev.host.edits, dev.host.steps) == HEARD and not dev.later.delivered


async def test_work_between_turns_is_heard_and_ends_with_a_delivery_even_without_words(tmp_path):
    async with scripted(tmp_path, "threading.Timer(0.5, work, [session]).start()", WORK) as dev:
        await dev.run()
        assert await eventually(lambda: dev.later.delivered) == [""]
    assert (dev.later.plans, dev.later.edits, dev.later.steps) == HEARD


async def test_a_question_between_turns_is_followed_by_a_delivery_though_a_turn_overtakes_it(tmp_path):
    turn = "if text == 'hi': threading.Timer(0.3, ask, [session, [('yes', 'allow_once')]], {'title': 'make'}).start()"
    async with scripted(tmp_path, turn) as dev:
        await dev.run()
        await eventually(lambda: dev.session._link.client.is_speaking)  # it now waits for the call's arguments
        await dev.run("next")
        await eventually(lambda: dev.later.asked and acp_events(tmp_path, "permission"))
        assert await eventually(lambda: dev.later.delivered[1:]) == [""]


async def test_a_server_that_a_turn_left_is_listed_until_it_ends(tmp_path):
    turn = """
        time.sleep(0.1)
        record("child", child=subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"]).pid)
        time.sleep(0.2)
        update(session, "tool_call", toolCallId="1", title="serve", status="completed")
    """
    async with scripted(tmp_path, turn) as dev:
        await dev.run()
        assert ["time.sleep(99)" in line for line in dev.session.left_running] == [True]
        psutil.Process(acp_events(tmp_path, "child")[0]["child"]).kill()
        await eventually(lambda: not dev.session.left_running)
