"""Claude Code's settings for another provider."""

import pytest

from exf_weixin.agents.kinds import read_agent
from exf_weixin.base.errors import AgentError
from exf_weixin.base.home import Home
from exf_weixin.base.keys import store_key
from exf_weixin.base.setting_rules import SettingError


def test_its_key_follows_it_to_another_project_but_not_to_another_provider(tmp_path, monkeypatch):
    for name in ("MOONSHOT_API_KEY", "EXF_WEIXIN_PROVIDER_URL"):
        monkeypatch.delenv(name, raising=False)
    home, entry = Home(tmp_path), {"preset": "claude", "provider": "deepseek"}
    spec = read_agent("cc", entry | {"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}, {}, tmp_path)
    store_key(home, spec.key_name, "sk-made-up")
    given = read_agent("shop", spec.program_entry, {}, tmp_path).environment(home)
    assert given["ANTHROPIC_AUTH_TOKEN"] == "sk-made-up" and "deepseek" in given["ANTHROPIC_BASE_URL"]
    with pytest.raises(AgentError, match="missing_key"):
        read_agent("cc", entry | {"provider": "kimi"}, {}, tmp_path).environment(home)
    assert "sk-made-up" not in str(read_agent("cc", {"preset": "claude"}, {}, tmp_path).environment(home))


@pytest.mark.parametrize(("preset", "provider"), [("opencode", "deepseek"), ("claude", "ollama"), ("claude", "acme")])
def test_what_cannot_work_is_refused(preset, provider, tmp_path):
    with pytest.raises(SettingError):
        read_agent("cc", {"preset": preset, "provider": provider}, {}, tmp_path)


def test_it_is_no_model_for_a_persona(bridge):
    bridge.add_agent("cc", preset="claude", provider="deepseek", command=["not-installed"])
    bridge.start()
    bridge.exchange("/persona teacher you teach English")
    assert "teacher" not in bridge.config["agents"]
