"""Trials, with the real daemon."""

import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.support.bridge import acp_events, until

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def test_a_file_goes_to_each_trial_and_status_lists_them(bridge, wechat):
    for name in ("dev", "ops"):
        bridge.add_acp_agent(name)
    bridge.start()
    wechat.say_file("spec.txt", b"the tax is 9%")
    wechat.say("/try @dev @ops add it")
    bridge.reads("都结束了")
    trials = [each for each in bridge.cli("status")["conversations"] if each["name"] in ("dev-1", "ops-1")]
    assert [each["state"] for each in trials] == ["idle", "idle"]
    for each in trials:
        assert "spec.txt" in str(until(partial(acp_events, Path(each["directory"]), "prompt"), "its prompt"))
