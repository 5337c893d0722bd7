import json
import shutil
import subprocess

import pytest

from exf_weixin.agents.codex.connection import Connection
from exf_weixin.agents.codex.kind import CodexSpec
from tests.agents.codex.kit import Script, processes_of
from tests.agents.codex.schema import Schema
from tests.support.real_agents import Codex


@pytest.fixture
def script(tmp_path):
    (tmp_path / "work").mkdir()
    scripted = Script(tmp_path / "own", tmp_path / "work")
    yield scripted
    assert not processes_of(scripted.spec)


@pytest.fixture(scope="session")
def schema(tmp_path_factory):
    """The protocol, as the real Codex prints it."""
    if not (program := shutil.which("codex")):
        pytest.skip("codex is not on PATH")
    home = tmp_path_factory.mktemp("codex-schema")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("CODEX_HOME", str(home))
        command = [program, "app-server", "generate-json-schema", "--experimental", "--out", home / "schema"]
        subprocess.run(command, check=True, capture_output=True)
    return Schema(home / "schema")


@pytest.fixture
def codex(schema, fresh, model, monkeypatch):
    """The real Codex, on the stand-in model. Every request that a test makes of it is checked against its schema."""
    real = Codex(fresh, model)
    for name in ("HOME", "CODEX_HOME"):
        monkeypatch.setenv(name, fresh.env[name])
    monkeypatch.delenv("CODEX_BRIDGE_CODEX_EXE", raising=False)
    real.spec = CodexSpec("codex", cwd=str(fresh.project))
    real.config = fresh.root / "codex" / "config.toml"
    sent, send = [], Connection._send
    monkeypatch.setattr(Connection, "_send", lambda self, message: sent.append(message) or send(self, message))
    yield real
    assert not processes_of(real.spec)
    for message in json.loads(json.dumps(sent)):
        if "method" in message:
            schema.check_call(message)


@pytest.hookimpl(tryfirst=True)
def pytest_itemcollected(item):
    if "schema" in getattr(item, "fixturenames", ()):
        item.add_marker(pytest.mark.real_agent)
