import pytest

from exf_weixin.engine.questions import asking
from tests.engine.chat import ChatRig


@pytest.fixture
async def chat(tmp_path, anyio_backend, monkeypatch):
    monkeypatch.setattr(asking, "GATHERING_SECONDS", 0)
    rig = ChatRig(tmp_path)
    await rig.engine.start()
    yield rig
    await rig.engine.close()
    rig.store.close()
    assert all(session.closed for session in rig.sessions)
