"""What the owner hears of people who are not heard."""

import re
import subprocess
from pathlib import Path

from exf_weixin import phrases
from exf_weixin.channels.weixin.strangers import NOTICES_A_DAY
from tests.support.bridge import until


def arrives(wechat, sender):
    """Says something, and waits for the poll after the one that took it."""
    polls = wechat.polls
    wechat.say("SECRET WORDS", sender)
    until(lambda: wechat.polls > polls, "the next poll")


def test_each_stranger_is_named_once_even_after_a_restart(bridge, wechat):
    bridge.start()
    bridge.exchange("/agents")
    arrives(wechat, "ann@im.wechat")
    bridge.reads("allow add ann@im.wechat")
    bridge.stop()
    bridge.start()
    arrives(wechat, "ann@im.wechat")
    arrives(wechat, "bob@im.wechat")
    bridge.reads("allow add bob@im.wechat")
    assert wechat.transcript().count("ann@") == 1 and "SECRET" not in wechat.transcript()
    assert not wechat.transcript("ann@im.wechat")


def test_a_crowd_leaves_the_budget_and_an_odd_id_is_not_offered_as_a_command(bridge, wechat):
    bridge.start()
    bridge.exchange("/agents")
    arrives(wechat, "x; echo odd")
    bridge.reads("陌生人")
    for number in range(12):
        arrives(wechat, f"number{number}@im.wechat")
    bridge.reads("就不提醒了")
    bridge.cli("send", "--text", "still room")
    bridge.reads("still room")
    assert wechat.transcript().count("给助手发了消息") == NOTICES_A_DAY and "odd" not in wechat.transcript()


def test_the_command_on_the_phone_lets_the_stranger_in(bridge, wechat):
    """Though `exf-weixin` is not on PATH, and the home is an instance's."""
    bridge.env["EXF_WEIXIN_HOME"] = str(home := bridge.home / "instances" / "shop")
    home.mkdir(parents=True)
    for name in ("credentials.json", "config.json"):
        (bridge.home / name).rename(home / name)
    bridge.start()
    bridge.exchange("/agents")
    arrives(wechat, "ann@im.wechat")
    (line,) = (line for line in bridge.bubble("allow add").text.splitlines() if "allow add" in line)
    environment = bridge.env | {"EXF_WEIXIN_HOME": str(bridge.home)}
    subprocess.run(line, shell=True, env=environment, check=True)
    assert "echo: hi" in bridge.exchange("@项项 hi", "ann@im.wechat")


def test_no_phrase_spells_out_the_programs_name_as_a_command():
    for path in Path(phrases.__file__).parent.glob("*.py"):
        assert not re.search(r"exf-weixin [a-z]", path.read_text(encoding="utf-8")), path
