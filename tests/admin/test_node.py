"""Taking over from the Node connector. node-state.json is one that it wrote."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings

from exf_weixin.admin.storage import open_store
from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.model import Invoke, Lane, Reason, Status
from exf_weixin.store import Store
from tests.support.fakes.ilink import OWNER
from tests.support.strategies import damaged, json_values

STATE = Path(__file__).with_name("node-state.json").read_text(encoding="utf-8")
DEAD, UNCERTAIN, ACCEPTED, WAITING = (f"750000000000{n}000000" for n in (2, 3, 4, 5))


@pytest.fixture
def state(bridge):
    bridge.configure(pendingMaxAgeHours=10**6)
    return json.loads(STATE)


def imported(bridge, state):
    (bridge.home / "state.json").write_text(json.dumps(state))
    return open_store(Home(bridge.home))


def test_everything_carries_over_once(bridge, state):
    imported(bridge, state).close()
    with imported(bridge, state) as store:
        assert [(job.key, job.status, job.invoke, job.text) for job in store.jobs.live() + store.jobs.dead()] == [
            (UNCERTAIN, Status.HELD, Invoke.UNCERTAIN, "maybe ran"),
            (ACCEPTED, Status.QUEUED, Invoke.ACCEPTED, "still working [[hold]]"),
            (WAITING, Status.QUEUED, Invoke.NEW, "waiting behind it"),
            (DEAD, Status.DEAD, Invoke.ACCEPTED, "gave up [[broken]]"),
        ]
        assert (store.meta.get("cursor"), store.meta.get("processed")) == ("NQ==", 1)
        assert store.contacts.get(OWNER).agent_id == "hong" and store.delivery.window(OWNER).token.endswith("16")
        assert len(store.turns.history(store.conversations.current(Lane(OWNER, "xiang")))) == 1


def test_of_a_half_sent_reply_only_the_rest_goes_out_and_the_agent_is_not_asked(bridge, state):
    half_sent = {"reply": "a" * 2999 + "😀 the rest", "sentClientIds": ["first"]}
    state["tasks"][ACCEPTED] |= half_sent
    state["tasks"][DEAD] |= half_sent
    with imported(bridge, state) as store:
        assert [reply.text for reply in store.outbox.uncut(OWNER)] == ["😀 the rest"] and not store.jobs.get(ACCEPTED)
        assert store.turns.output(store.turns.last_posted(OWNER).id).answer == half_sent["reply"]
        assert (store.jobs.get(DEAD).reason, store.jobs.get(DEAD).text) == (Reason.UNDELIVERABLE, "😀 the rest")


def test_its_other_states(bridge, state):
    bridge.configure(pendingMaxAgeHours=24)
    state["tasks"][UNCERTAIN]["invokeState"] = "calling"
    state["pending"][WAITING]["queuedAt"] = "2020-01-01T00:00:00.000Z"
    state["deadLetters"][DEAD] |= {"reason": "manual_discard", "discarded": True}
    del state["pending"][UNCERTAIN], state["tasks"][DEAD]
    with imported(bridge, state) as store:
        assert store.jobs.get(UNCERTAIN).status is Status.HELD and store.jobs.get(WAITING).reason is Reason.MAX_AGE
        assert (store.jobs.get(DEAD).status, store.jobs.get(DEAD).text) == (Status.DISCARDED, "gave up [[broken]]")


def test_a_copy_is_known_by_its_rounded_id_but_a_new_neighbour_is_heard(bridge, state, wechat, exflower):
    wechat.say("@项项 a copy", message_id=7500000000000000001)
    imported(bridge, {"processed": state["processed"]}).close()
    bridge.start()
    wechat.say("@项项 new", message_id=7500000000000000002)
    bridge.reads("echo: new")
    assert exflower.calls == [("xiang", "new")]


def test_a_damaged_file_is_named(bridge):
    (bridge.home / "state.json").write_text(STATE[:500])
    assert "state.json" in bridge.refused("start")["error"]


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(broken=damaged(json.loads(STATE), json_values()))
def test_any_damage_imports_all_or_nothing(bridge, broken):
    for path in bridge.home.glob("state.db*"):
        path.unlink()
    try:
        imported(bridge, broken).close()
    except UserError as error:
        with Store.open(bridge.home / "state.db") as store:
            assert "state.json" in str(error) and not (
                store.jobs.live() or store.contacts.all() or store.meta.get("bot")
            )


def test_while_its_daemon_runs_ours_does_not_start_and_imports_nothing(bridge, state):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as node:
        (bridge.home / "daemon.pid").write_text(json.dumps({"pid": node.pid}))
        imported(bridge, state).close()
        assert bridge.refused("start")["code"] == "node_daemon_running" and bridge.cli("status")["pending"] == 0
        node.communicate(b"\n")
    assert bridge.cli("status")["pending"] == 3
