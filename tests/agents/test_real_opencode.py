import shutil

import pytest

from tests.support.real_agents import use_opencode


@pytest.mark.skipif(not shutil.which("opencode"), reason="opencode is not on PATH")
def test_a_denied_command_does_not_run_and_the_session_outlives_a_crash(bridge, wechat, model):
    use_opencode(bridge, model)
    bridge.add_agent("oc", preset="opencode")
    bridge.start()
    wechat.say("@oc remember tulips")
    bridge.reads("echo: remember tulips", seconds=90)
    wechat.say("[[shell touch made-it]]")
    bridge.reads("touch made-it\n", seconds=30)
    wechat.say("拒绝")
    wechat.say("next")
    bridge.reads("echo: next", seconds=30)
    bridge.crash()
    bridge.start()
    wechat.say("and now")
    bridge.reads("echo: and now", seconds=90)
    asked = [message["content"] for message in model.requests[-1].body["messages"] if message["role"] == "user"]
    assert asked[0] == "remember tulips" and not (bridge.project / "made-it").exists()
