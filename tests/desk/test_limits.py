import time
from datetime import datetime

import pytest

from tests.support.desk import connect_the_desk, open_window, terminals
from tests.support.real_agents import add_real_agent, give_claude_a_subscription


@pytest.mark.parametrize("name", terminals("claude"))
def test_the_phone_hears_when_claudes_terminal_will_go_on_by_itself(name, bridge, model, anthropic):
    add_real_agent(bridge, name, model, anthropic)
    give_claude_a_subscription(bridge)
    connect_the_desk(bridge)
    window = open_window(bridge, name)
    bridge.exchange("我走了")
    anthropic.limited_until = int(time.time()) + 7200
    window.type("translate the manual")
    said = bridge.bubble("用量已到上限").text
    assert f"{datetime.fromtimestamp(anthropic.limited_until):%H:%M} 恢复" in said and "到时会自己接着做" in said
