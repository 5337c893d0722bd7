import pytest

from tests.support.desk import connect_the_desk, open_window
from tests.support.real_agents import add_real_agent


@pytest.fixture
def window(name, bridge, model, anthropic):
    """The terminal of the agent `name`, connected to a running daemon."""
    add_real_agent(bridge, name, model, anthropic)
    connect_the_desk(bridge)
    yield (window := open_window(bridge, name))
    print(window.screen.strip(), *(bubble.text for bubble in bridge.wechat.bubbles), sep="\n-----\n")
