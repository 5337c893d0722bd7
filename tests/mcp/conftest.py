from contextlib import aclosing, asynccontextmanager

import pytest
from mcp import Client

from exf_weixin.base.home import Home
from exf_weixin.mcp import turns
from exf_weixin.mcp.server import build_server
from tests.agents.codex.conftest import codex, schema, script  # noqa: F401 - fixtures


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def connect(home, script, monkeypatch):  # noqa: F811
    """Starts a server in this process, on the scripted Codex, and gives its client."""
    monkeypatch.delenv("CODEX_WECHAT_BRIDGE_STATE_DIR", raising=False)
    monkeypatch.setattr(turns, "PROGRESS_SECONDS", 0.02)
    monkeypatch.chdir(script.project)

    @asynccontextmanager
    async def connected():
        async with aclosing(turns.Turns()) as running, Client(build_server(home, script.spec, running)) as client:
            yield client

    return connected
