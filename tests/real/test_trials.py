"""The real agents, each in a copy of one project."""

from tests.support.bridge import until
from tests.support.real_agents import add_real_agent, needs

pytestmark = needs("claude", "claude-agent-acp", "codex", "git")


def test_claude_and_codex_try_one_task_side_by_side_and_one_is_kept(bridge, wechat, model, anthropic):
    for name in ("claude", "codex"):
        add_real_agent(bridge, name, model, anthropic)
        bridge.add_agent(name, **bridge.config["agents"][name], permissions="allow")
    (bridge.project / "draft.txt").write_text("uncommitted\n")
    bridge.start()
    command = "cat draft.txt > tax.txt; pwd >> tax.txt"
    wechat.say(f"/try @claude @codex [[shell {command}]] [[escalate {command}]]")
    bridge.reads("都结束了", seconds=120)
    assert all(f"【{name}】已完成，改了 1 个文件" in wechat.transcript() for name in ("claude-1", "codex-1"))
    tax = bridge.project / "tax.txt"
    assert not tax.exists()
    wechat.say("/keep codex-1")
    bridge.reads("已合并")
    draft, written_in = tax.read_text().splitlines()
    assert draft == "uncommitted" and "trials" in written_in
    assert "冲突" in bridge.exchange("/keep claude-1")
    until(lambda: len(list(bridge.home.glob("trials/*"))) == 1, "the kept copy's removal")
