import pytest

from tests.engine.chat import ChatRig


@pytest.fixture
async def chat(tmp_path, anyio_backend):
    rig = ChatRig(tmp_path)
    await rig.engine.start()
    yield rig
    await rig.engine.close()
    rig.store.close()
    assert all(session.closed for session in rig.sessions)
