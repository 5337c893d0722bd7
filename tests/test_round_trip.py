"""The least that must work on every system."""

import json


def test_start_a_round_trip_send_and_stop(bridge):
    bridge.add_acp_agent()
    bridge.start()
    assert "echo: 你好" in bridge.exchange("@dev 你好")
    bridge.wechat.hold_seconds = 60  # so that only a wake-up, and no poll, can bring the next one
    bridge.exchange("@项项 你好")
    done = bridge.run("send", "--text", "做完了", "--json", encoding="gbk")
    assert done.returncode == 0 and json.loads(done.stdout)
    bridge.reads("做完了")
    bridge.cli("stop")
    assert bridge.daemon.wait(15) == 0  # it was not killed
