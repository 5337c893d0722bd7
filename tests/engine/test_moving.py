import pytest

from exf_weixin.computers.local import LocalWorkspace

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("host", ["", "box"])
async def test_the_message_right_after_a_cwd_runs_there_on_any_computer(chat, host, monkeypatch):
    monkeypatch.setattr(LocalWorkspace, "host", host)
    (chat.project / "api").mkdir()
    await chat.say("@dev before", "/cwd nowhere", "/cwd api", "after")
    await chat.until(lambda: len(chat.turns) == 2)
    assert [turn.conversation.cwd for _, turn in chat.turns] == [str(chat.project), str(chat.project / "api")]
    assert any("nowhere" in reply.text for reply in chat.replies)
