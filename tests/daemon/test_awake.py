"""The daemon asks wakepy to keep the computer awake, and lets go."""

import pytest

from tests.support.bridge import until
from tests.support.kit import preload

WAKEPY = """
import contextlib, os, pathlib, sys, types

@contextlib.contextmanager
def running(on_fail):
    (awake := pathlib.Path(os.environ["HOME"], "awake")).touch()
    yield
    awake.unlink()

sys.modules["wakepy"] = types.SimpleNamespace(keep=types.SimpleNamespace(running=running))
"""


@pytest.mark.parametrize(("begin", "end"), [("@项项 [[hold]]", "停"), ("我走了", "我回来了")], ids=["a turn", "away"])
def test_the_computer_is_kept_awake_for_just_that_long(bridge, wechat, begin, end):
    preload(bridge, WAKEPY)
    bridge.start()
    wechat.say(begin)
    until((bridge.root / "awake").exists, "the hold")
    wechat.say(end)
    until(lambda: not (bridge.root / "awake").exists(), "its release")


def test_it_is_kept_awake_while_a_question_is_open(bridge, wechat):
    preload(bridge, WAKEPY)
    bridge.start()
    bridge.exchange("/agents")
    asking = bridge.spawn("confirm", "deploy?")
    until((bridge.root / "awake").exists, "the hold")
    wechat.say("拒绝 1")
    until(lambda: not (bridge.root / "awake").exists(), "its release")
    asking.wait(10)
