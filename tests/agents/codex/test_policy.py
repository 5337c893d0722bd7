import pytest

from exf_weixin.agents.codex.policy import tightened
from tests.agents.codex.kit import PINNED, opened, run

READ = {"type": "readOnly", "networkAccess": False}
WRITE = {"type": "workspaceWrite", "writableRoots": [], "networkAccess": False}
FULL = {"type": "dangerFullAccess"}


def settings(approval="on-request", sandbox=READ, reviewer="user", **rest):
    return {"approvalPolicy": approval, "sandbox": sandbox, "approvalsReviewer": reviewer, **rest}


@pytest.mark.parametrize(
    ("chat", "configured", "changes"),
    [
        (settings(), settings(), {}),
        (settings("never"), settings(), {"approvalPolicy": "on-request"}),
        (settings(), settings("untrusted"), {"approvalPolicy": "untrusted"}),
        (settings("untrusted"), settings(), {}),
        (settings(), settings("never", FULL), {}),
        (settings(reviewer="auto_review"), settings(), {"approvalsReviewer": "user"}),
        (settings(sandbox=FULL), settings(sandbox=WRITE), {"sandboxPolicy": WRITE}),
        (settings(sandbox={"type": "externalSandbox"}), settings(), {"sandboxPolicy": READ}),
        (settings(sandbox=WRITE), settings(), {"sandboxPolicy": READ}),
        (settings(sandbox=READ), settings(sandbox=WRITE), {}),
        (settings(sandbox=WRITE | {"networkAccess": True}), settings(sandbox=WRITE), {"sandboxPolicy": WRITE}),
        (settings(sandbox=WRITE | {"writableRoots": ["/etc"]}), settings(sandbox=WRITE), {"sandboxPolicy": WRITE}),
        (settings(sandbox=READ | {"networkAccess": True}), settings(sandbox=WRITE), {"sandboxPolicy": READ}),
        (settings(sandbox=FULL), settings(activePermissionProfile={"id": "mine"}), {"permissions": "mine"}),
    ],
)
def test_the_stricter_setting_wins(chat, configured, changes):
    assert tightened(chat, configured) == changes


@pytest.mark.anyio
async def test_the_limit_is_that_of_the_chats_own_directory(script, tmp_path):
    script.on("thread/resume", opened(tmp_path, approvalPolicy="never"))
    await run(script.spec, conversation=PINNED)
    assert [m["cwd"] for m in script.received() if m["method"] == "thread/start"] == [str(tmp_path)]
    assert script.calls("turn/start")[0]["approvalPolicy"] == "on-request"
