"""Daemons and the floor, each with stand-ins of its own, and ways to time them."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.bridge import ACP_AGENT, EXF_WEIXIN, Bridge, until
from tests.support.fakes.exflower import FakeExFlower
from tests.support.fakes.ilink import FakeILink

GAP_SECONDS = 0.4
REAL_HOLD_SECONDS = 35


@contextmanager
def running_bridge(prepare=None, program=EXF_WEIXIN):
    with tempfile.TemporaryDirectory() as folder, FakeILink() as wechat, FakeExFlower() as exflower:
        wechat.hold_seconds = REAL_HOLD_SECONDS
        bridge = Bridge(Path(folder), wechat, exflower)
        bridge.program = program
        bridge.sign_in()
        bridge.add_acp_agent()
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


def round_trip(wechat, text):
    """Milliseconds from a message being available to its answer arriving at WeChat."""
    seen, began = len(wechat.bubbles), time.perf_counter()
    wechat.say(text)
    time.sleep(0.05)  # without looking, so that this process leaves the stand-ins alone meanwhile
    answer = until(lambda: [bubble for bubble in wechat.bubbles[seen:] if "echo" in bubble.text], "an answer", 60)[0]
    return (answer.at - began) * 1000


def medians(subjects, rounds):
    """Each subject is measured in every round, so that noise on the machine falls on all alike."""
    samples = {name: [] for name in subjects}
    for _ in range(rounds + 2):
        for name, measure in subjects.items():
            samples[name].append(measure())
    return {name: statistics.median(values[2:]) for name, values in samples.items()}


def spaced(wechat, text):
    def measure():
        milliseconds = round_trip(wechat, text)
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
