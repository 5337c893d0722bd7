"""Daemons and the floor, each with stand-ins of its own, and ways to time them.

A measure yields rows of (what, figure, target, whether it was met).
"""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random

import psutil

from tests.support.bridge import ACP_AGENT, EXF_WEIXIN, Bridge, end_processes_of, until
from tests.support.fakes.exflower import FakeExFlower
from tests.support.fakes.ilink import OWNER, FakeILink

GAP_SECONDS = 0.4
REAL_HOLD_SECONDS = 35
GUEST = "guest@im.wechat"


@contextmanager
def new_bridge():
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        FakeILink() as wechat,
        FakeExFlower() as exflower,
    ):
        wechat.hold_seconds = REAL_HOLD_SECONDS
        bridge = Bridge(Path(folder), wechat, exflower)
        bridge.sign_in()
        bridge.add_acp_agent(snapshots=False)  # they have a measure of their own
        try:
            yield bridge
        finally:
            end_processes_of(bridge.root)


@contextmanager
def running_bridge(prepare=None, program=EXF_WEIXIN):
    with new_bridge() as bridge:
        bridge.program = program
        if prepare:
            prepare(bridge)
        bridge.start()
        try:
            yield bridge
        finally:
            bridge.stop()


@contextmanager
def running_floor():
    with tempfile.TemporaryDirectory() as folder, FakeILink() as wechat:
        wechat.hold_seconds = REAL_HOLD_SECONDS
        command = [sys.executable, Path(__file__).with_name("floor.py"), str(wechat.port), wechat.token, ACP_AGENT]
        with subprocess.Popen(command, cwd=folder) as floor:
            try:
                until(lambda: wechat.polls, "the floor's first poll")
                yield wechat
            finally:
                floor.kill()


def round_trip(wechat, text, sender=OWNER):
    """Milliseconds from a message being available to its answer arriving at WeChat."""
    seen, began = len(wechat.bubbles), time.perf_counter()
    wechat.say(text, sender)
    time.sleep(0.05)  # without looking, so that this process leaves the stand-ins alone meanwhile
    answer = until(lambda: [bubble for bubble in wechat.bubbles[seen:] if "echo" in bubble.text], "an answer", 60)[0]
    return (answer.at - began) * 1000


def medians(subjects, rounds, warm_up=2, *, shuffled=False):
    """Each subject is measured in every round, so that noise on the machine falls on all alike.

    What ran just before leaves the disk warmer or colder. `shuffled` evens that out too.
    """
    samples = {name: [] for name in subjects}
    for seed in range(rounds + warm_up):
        for name in Random(seed).sample(list(subjects), len(subjects)) if shuffled else subjects:
            samples[name].append(subjects[name]())
    return {name: statistics.median(values[warm_up:]) for name, values in samples.items()}


def spaced(wechat, text, sender=OWNER):
    def measure():
        milliseconds = round_trip(wechat, text, sender)
        time.sleep(max(GAP_SECONDS - 0.05 - milliseconds / 1000, 0))
        return milliseconds

    return measure


def timed_command(bridge, *command):
    def measure():
        began = time.perf_counter()
        subprocess.run(command, env=bridge.env, stdout=subprocess.DEVNULL, check=True)
        return (time.perf_counter() - began) * 1000

    return measure


def mebibytes(bridge):
    return psutil.Process(bridge.daemon.pid).memory_info().rss / 2**20


def during(bridge, begin, finished):
    """The daemon's peak growth, and the slowest answer in another lane.

    That lane is a guest's: in the owner's chat, WeChat's pace would put up to a second between two bubbles.
    """
    bridge.configure(allowFrom=[GUEST])
    spaced(bridge.wechat, "@红红 hi", GUEST)()
    before, peak, trips, over = mebibytes(bridge), [0], [], threading.Event()

    def watch():
        while not over.wait(0.01):
            peak[0] = max(peak[0], mebibytes(bridge) - before)

    threading.Thread(target=watch).start()
    try:
        begin()
        while not trips or not finished():
            trips.append(spaced(bridge.wechat, "@红红 hi", GUEST)())
    finally:
        over.set()
    return peak[0], max(trips)


def wake_ups(pids, seconds):
    """For each process, the voluntary context switches of all its threads in a second. For Linux."""

    def switches(pid):
        return sum(psutil.Process(thread.id).num_ctx_switches().voluntary for thread in psutil.Process(pid).threads())

    before = [switches(pid) for pid in pids]
    time.sleep(seconds)
    return [(switches(pid) - count) / seconds for pid, count in zip(pids, before, strict=True)]


def ratio(what, ours, reference, most):
    figure = f"{ours / reference:.2f} × ({ours:.1f} ms against {reference:.1f})"
    return what, figure, f"≤ {most} ×", ours <= most * reference


def added(what, ours, reference, most):
    figure = f"{ours - reference:+.0f} ms ({ours:.0f} against {reference:.0f})"
    return what, figure, f"≤ +{most} ms", ours - reference <= most


def within(what, milliseconds, most):
    return what, f"{milliseconds:.0f} ms", f"< {most} ms", milliseconds < most


def size(what, mebibytes, most):
    return what, f"{mebibytes:.1f} MiB", f"≤ {most} MiB", mebibytes <= most
