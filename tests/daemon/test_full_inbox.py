"""A file that the disk has no room for."""

import subprocess
import sys

import pytest

from tests.support.bridge import EXF_WEIXIN, until


def start_on_small_disk(bridge, folder, size):
    """In the daemon's own mount namespace, `folder` of the home is a small tmpfs."""
    if subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("needs a mount namespace")
    (target := bridge.home / folder).mkdir(exist_ok=True)
    mount = f'mount -t tmpfs -o size={size},mode=700 small "$0" && exec "$@"'
    command = ["unshare", "-m", "sh", "-c", mount, str(target), *EXF_WEIXIN, "daemon", "run"]
    bridge.daemon = subprocess.Popen(command, env=bridge.env, cwd=bridge.root, stdin=subprocess.DEVNULL)
    until(lambda: bridge.wechat.polls, "the daemon's first poll")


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
