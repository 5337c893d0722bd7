import pytest

from tests.support.real_agents import add_real_agent


@pytest.fixture
def agent(name, bridge, model, anthropic):
    """The real agent `name` has answered once. Gives the requests that its model gets."""
    add_real_agent(bridge, name, model, anthropic)
    bridge.start()
    bridge.wechat.say(f"@{name} hello")
    bridge.reads("echo: hello", seconds=90)
    return (anthropic if name == "claude" else model).requests
