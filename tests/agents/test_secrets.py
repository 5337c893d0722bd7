"""Keys stay out of errors, and out of other agents' processes."""

import sys

import pytest

from exf_weixin.agents.base import Surroundings
from exf_weixin.agents.process import AgentProcess
from exf_weixin.agents.redaction import redact, secrets_of
from exf_weixin.config import parse_config


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("bad key sk-abc123***xyz here", "bad key *** here"),
        ("密钥sk-abc123456无效", "密钥***无效"),
        ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer ***"),
        ("https://me:hunter2@example.test/v1", "https://***@example.test/v1"),
        ("GET /v1?alt=sse&key=AIzaSy12345 failed", "GET /v1?alt=sse&key=*** failed"),
        ("flag-secret, inline-secret, env-secret", "***, ***, ***"),
        ("env-\x1b[1msecret\x1b[0m", "***"),
        ("\x1b[31mred\x1b[0m\x07\u202e", "red"),
        (
            "task-runner: disk-usage of /usr/bin, model big-model",
            "task-runner: disk-usage of /usr/bin, model big-model",
        ),
    ],
)
def test_what_an_error_shows(said, shown):
    argv = ["agent", "--api-key", "flag-secret", "--token=inline-secret", "--model", "big-model"]
    assert redact(said, secrets_of(argv, {"MY_KEY": "env-secret", "PATH": "/usr/bin"})) == shown


@pytest.mark.anyio
async def test_an_agent_inherits_no_key_that_only_the_connector_needs(tmp_path, monkeypatch):
    names = ("OPENEXTEAM_API_KEY", "MY_MODEL_KEY", "PASSED_ON", "DEEPSEEK_API_KEY")
    for name in names:
        monkeypatch.setenv(name, "ours")
    agents = {
        name: {"kind": "openai", "baseUrl": "http://unset", "model": "m", "apiKeyEnv": name} for name in names[1:]
    }
    withheld = parse_config({"agents": agents}, tmp_path / "config.json", tmp_path).withheld
    code = f"import json, os; print(json.dumps(dict(method='env', seen=[os.environ.get(name) for name in {names}])))"
    around = Surroundings(f"test:{tmp_path}:", withheld=withheld)
    process = await AgentProcess.start([sys.executable, "-c", code], str(tmp_path), {"PASSED_ON": "its own"}, around)
    message = await process.receive()
    await process.close()
    assert message["seen"] == [None, None, "its own", "ours"]
