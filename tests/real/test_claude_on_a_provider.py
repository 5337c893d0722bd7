"""No key of one service reaches another."""

import pytest

from tests.support.fakes import anthropic as fake_anthropic
from tests.support.real_agents import API_KEY, give_claude_a_subscription, needs, use_claude

pytestmark = needs("claude-agent-acp")


@pytest.fixture
def headers(monkeypatch):
    """Those of each request to any stand-in, with its port."""
    seen, serve = [], fake_anthropic._Handler.do_POST

    def record(handler):
        seen.append((handler.server.server_port, str(handler.headers)))
        serve(handler)

    monkeypatch.setattr(fake_anthropic._Handler, "do_POST", record)
    return seen


def test_it_waits_for_its_key_sends_only_that_and_takes_a_new_one(bridge, wechat, anthropic, headers):
    with fake_anthropic.FakeAnthropic() as provider:
        own = {"ANTHROPIC_BASE_URL": anthropic.base_url, "ANTHROPIC_CUSTOM_HEADERS": "x-own: OWN-HEADER"}
        use_claude(bridge, anthropic, env=own | {"ANTHROPIC_MODEL": "own"}, apiKeyHelper="echo OWN-HELPER")
        give_claude_a_subscription(bridge)
        bridge.env |= own | {"ANTHROPIC_API_KEY": API_KEY, "EXF_WEIXIN_PROVIDER_URL": provider.base_url}
        settings = (bridge.root / ".claude" / "settings.json").read_text()
        added = bridge.cli("agents", "add", "cc", "--preset=claude", "--provider=kimi", f"--cwd={bridge.project}")
        assert "agents key cc" in added["warning"]
        bridge.start()
        assert "agents key" in bridge.exchange("@cc tulips")
        bridge.cli("agents", "key", "cc", stdin="sk-first-key\n")
        bridge.reads("echo: tulips", seconds=90)
        bridge.cli("agents", "key", "cc", stdin="sk-second-key\n")
        wechat.say("roses")
        bridge.reads("echo: roses", seconds=90)

    assert {port for port, _ in headers} == {provider.server_port}
    assert "Bearer sk-first-key" in headers[0][1] and "Bearer sk-second-key" in headers[-1][1]
    assert not any(secret in sent for _, sent in headers for secret in ("OWN-", "sk-ant-"))
    assert all(request.body["model"].startswith("kimi") for request in provider.requests)
    assert (bridge.root / ".claude" / "settings.json").read_text() == settings
