"""A file that the disk has no room for."""

import sys

import pytest

from tests.support.kit import start_on_small_disk


@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
def test_the_sender_hears_once_why_their_words_wait_and_can_go_on_without_them(bridge, wechat):
    bridge.configure(defaultAgent="xiang")
    start_on_small_disk(bridge, "inbox", "4k")
    for name in ("a.txt", "b.txt"):
        wechat.say_file(name, name.encode() * 9000)
    wechat.say("sum them up")
    bridge.reads("磁盘满了")
    wechat.say("停")
    bridge.reads("已取消")
    wechat.say("tulips")
    bridge.reads("tulips")
    assert wechat.transcript().count("磁盘满了") == 1
