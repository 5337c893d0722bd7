"""The daemon's round trip, memory and idleness."""

import json
import os
import statistics
import subprocess
import sys
import time
import timeit
from pathlib import Path

from exf_weixin.channels.weixin.markdown import rewrite
from exf_weixin.channels.weixin.messages import text_item
from exf_weixin.channels.weixin.shaping import room_in_a_bubble, shape
from exf_weixin.channels.weixin.splitting import split
from exf_weixin.model import Invoke, Job, Reason, Reply, ReplyKind, Schedule, Status
from exf_weixin.store import Store
from tests.bench import rig
from tests.bench.rig import ratio, size
from tests.support.bridge import EXF_WEIXIN, until
from tests.support.fakes.ilink import OWNER

ROUNDS = 40
LAST_RELEASE = "b70c4f0"


def latency():
    with rig.running_floor() as floor, rig.running_bridge() as bridge, rig.running_bridge(_as_released) as released:
        subjects = {"floor": (floor, "hi"), "acp": (bridge.wechat, "@dev hi"), "exflower": (bridge.wechat, "@项项 hi")}
        subjects |= {"old acp": (released.wechat, "@dev hi"), "old exflower": (released.wechat, "@项项 hi")}
        took = rig.medians({name: rig.spaced(*subject) for name, subject in subjects.items()}, 100, shuffled=True)
    yield "The floor", f"{took['floor']:.1f} ms", "", None
    yield ratio("Round trip, warm ACP agent, to 2.0.0", took["acp"], took["old acp"], 1.25)
    yield ratio("Round trip, ExFlower, to 2.0.0", took["exflower"], took["old exflower"], 1.25)


def _as_released(bridge):
    archive = subprocess.run(["git", "archive", LAST_RELEASE, "exf_weixin"], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", bridge.root], input=archive, check=True)
    bridge.env["PYTHONPATH"] = str(bridge.root)


def profile():
    """Needs a clock that two processes share, as on Linux."""
    with rig.running_bridge(program=[sys.executable, "-m", "tests.bench.traced"]) as bridge:
        trips = {
            agent: [(time.perf_counter(), rig.spaced(bridge.wechat, f"@{agent} hi")()) for _ in range(ROUNDS)][2:]
            for agent in ("dev", "xiang")
        }
        bridge.stop()
        marks, commits = json.loads((bridge.root / "trace.json").read_text())
    ends = {agent: [0.0] for agent in trips}
    for stage in ("poll", "receive", "start", "agent", "finish", "send"):
        for agent, samples in trips.items():
            times = (
                next(((at - began) * 1000 for at, name in marks if name == stage and at > began), whole)
                for began, whole in samples
            )
            ends[agent].append(statistics.median(times))
        acp, exflower = (ended[-1] - ended[-2] for ended in ends.values())
        yield f"Stage: {stage}", f"ACP {acp:.1f} ms, ExFlower {exflower:.1f} ms", "", None

    def share_of_commits(began, whole):
        return sum(end - start for start, end in commits if began < start < began + whole / 1000) * 1000 / whole

    acp, exflower = (statistics.median(share_of_commits(*trip) for trip in samples) for samples in trips.values())
    yield "Of all that, the commits", f"ACP {acp:.0%}, ExFlower {exflower:.0%}", "", None


def idle():
    def with_a_hundred_schedules(bridge):
        with Store.open(bridge.home / "state.db") as store, store.transaction():
            for number in range(100):
                store.schedules.add(Schedule(0, OWNER, "xiang", "news", time.time() + 3600 + number, interval=86_400))

    with rig.running_bridge() as plain, rig.running_bridge(with_a_hundred_schedules) as planned:
        for bridge in (plain, planned):
            bridge.exchange("@dev hi")
        time.sleep(3)
        rates = rig.wake_ups([plain.daemon.pid, planned.daemon.pid], 2 * rig.REAL_HOLD_SECONDS)
    for what, rate in zip(("Idle wake-ups", "Idle wake-ups, 100 schedules"), rates, strict=True):
        yield what, f"{rate:.2f} a second", "< 0.5", rate < 0.5


def memory():
    def flood(mention, batches):
        for _ in range(batches):
            for number in range(100):
                bridge.wechat.say(f"{mention} **{number}** <{(mark := time.monotonic())}")
            bridge.page_until(
                lambda: any(str(mark) in bubble.text for bubble in bridge.wechat.bubbles[-10:]), "a batch"
            )

    with rig.running_bridge() as bridge:
        bridge.exflower.answers["long"] = "一段话。\n\n" * 2000
        bridge.wechat.say_file("a.bin", b"\0")  # with these two, the cipher and the parser are loaded too
        bridge.exchange("@项项 hi")
        bridge.exchange("long")
        flood("@项项", 5)
        yield size("Memory, no ACP agent", rig.mebibytes(bridge), 60)
        flood("@dev", 10)
        yield size("Memory, with an ACP agent", before := rig.mebibytes(bridge), 80)
        flood("@dev", 100)
        yield size("Growth over 10,000 more messages", rig.mebibytes(bridge) - before, 2)
        before = rig.mebibytes(bridge)
        bridge.exchange("@dev [[tools 20000]] [[huge 8]]")
        yield size("Growth after 20,000 tool calls and an 8 MiB line", rig.mebibytes(bridge) - before, 10)


def status():
    with rig.running_bridge() as bridge:
        commands = {"click": (sys.executable, "-c", "import click"), "status": (*EXF_WEIXIN, "status", "--json")}
        took = rig.medians({name: rig.timed_command(bridge, *command) for name, command in commands.items()}, ROUNDS)
    yield ratio("`status --json`, to `import click`", took["status"], took["click"], 2)


def fill_with_jobs(bridge):
    now = time.time()
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        for number in range(110_000):
            job = Job(f"old-{number}", OWNER, "dev", "an earlier message " * 5, now, ended_at=now)
            store.meta.see(job.key)
            if number % 11 == 0:
                store.jobs.add(job._replace(status=Status.DEAD, invoke=Invoke.FAILED, reason=Reason.MAX_ATTEMPTS))
                continue
            store.jobs.add(job._replace(status=Status.DONE))
            reply = Reply(OWNER, ReplyKind.ANSWER, "an earlier answer " * 10, "dev")
            store.delivery.cut(reply := reply._replace(id=store.outbox.post(reply)), [(reply.text, None)])
            bubble = store.delivery.fix(OWNER, job.key, text_item(reply.text), store.delivery.waiting(OWNER), None, now)
            store.delivery.mark_sent(bubble, now - 60, str(number), confirmed=True)
            store.outbox.end(reply.id, now, sent=True)


def _add_hundred_agents(bridge):
    names = {f"a{number}": f"a{number}" for number in range(100)}
    bridge.exflower.agents |= names
    bridge.configure(agents=bridge.config["agents"] | {name: {} for name in names})


def scale():
    with rig.running_bridge() as empty, rig.running_bridge(fill_with_jobs) as full:
        yield from _compared("100,000 finished and 10,000 dead", empty, full)
        with rig.running_bridge(_add_hundred_agents) as busy:
            for number in range(100):
                busy.wechat.say(f"@a{number} [[hold]]")
            until(lambda: len(busy.exflower.tasks) == 100, "a hundred busy lanes")
            time.sleep(5)
            yield from _compared("100 lanes busy", empty, busy)


def _compared(what, empty, loaded):
    pair = {"empty": empty, "loaded": loaded}
    trip = rig.medians({name: rig.spaced(bridge.wechat, "@dev hi") for name, bridge in pair.items()}, ROUNDS)
    asked = rig.medians({name: rig.timed_command(b, *EXF_WEIXIN, "status", "--json") for name, b in pair.items()}, 20)
    yield ratio(f"Round trip, {what}, to empty", trip["loaded"], trip["empty"], 1.2)
    yield ratio(f"`status`, {what}, to empty", asked["loaded"], asked["empty"], 2)


def media():
    def fetch():
        wechat.say_file("big.bin", data)
        wechat.say("@项项 take this")

    with rig.running_bridge() as bridge:
        wechat, data = bridge.wechat, os.urandom(100 * 2**20)
        Path(bridge.project, "big.bin").write_bytes(data)
        incoming = rig.during(bridge, fetch, lambda: any(agent == "xiang" for agent, _ in bridge.exflower.calls))
        outgoing = rig.during(
            bridge, lambda: wechat.say("/get dev big.bin"), lambda: any(b.data == data for b in wechat.bubbles)
        )
    for direction, (growth, slowest) in (("in", incoming), ("out", outgoing)):
        yield size(f"Growth during 100 MiB {direction}", growth, 30)
        yield f"Slowest answer in another lane, 100 MiB {direction}", f"{slowest:.0f} ms", "< 1000 ms", slowest < 1000


def shaping():
    def whole(text):
        return [rewrite(piece, strip=False) for piece in split(text, room_in_a_bubble(4000))]

    def best(work, length):
        text = sample * (length // len(sample.encode()))
        return min(timeit.repeat(lambda: work(text), number=1, repeat=3)) * 1000

    sample = "## 标题\n\n一段*很长*的话，a < b，见 `x < y` 和 ![图](u)。\n\n```py\nif a < b:\n    pass\n```\n\n"
    yield ratio("Splitting and rewriting all of 1 MB, to 100 kB", best(whole, 10**6), best(whole, 10**5), 12)
    yield ratio("Shaping a reply of 1 MB, to 100 kB", best(shape, 10**6), best(shape, 10**5), 12)


MEASURES = (latency, profile, status, shaping, media, idle, memory, scale)
