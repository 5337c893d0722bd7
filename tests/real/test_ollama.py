"""Turns against a real Ollama. `bash .ci/ollama DIR` fetches it and a model; name DIR in EXF_WEIXIN_TEST_OLLAMA."""

import json
import os
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from exf_weixin.phrases import about_models
from tests.support.bridge import until

FOLDER = os.environ.get("EXF_WEIXIN_TEST_OLLAMA", "")
# Both are tiny, so that a prompt which passes them is read in seconds.
SERVERS_CONTEXT, MODELS_CONTEXT = 256, 768
MODELFILE = '''FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_predict 8
PARAMETER num_thread 1
PARAMETER temperature 0
'''

pytestmark = [pytest.mark.real_agent, pytest.mark.skipif(not FOLDER, reason="EXF_WEIXIN_TEST_OLLAMA is not set")]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def ollama(tmp_path):
    """Its address, once it has the model `small`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (model := tmp_path / "model").mkdir()
    for file in filter(Path.is_file, Path(FOLDER, "model").iterdir()):
        (model / file.name).write_bytes(file.read_bytes())
    config = json.loads((model / "config.json").read_text()) | {"max_position_embeddings": MODELS_CONTEXT}
    (model / "config.json").write_text(json.dumps(config))
    (model / "Modelfile").write_text(MODELFILE)
    program = str(Path(FOLDER, "program", "bin", "ollama"))
    env = {"HOME": str(tmp_path), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(SERVERS_CONTEXT)}
    with (tmp_path / "ollama.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
        try:
            until(lambda: listens(port), "Ollama", 60)
            subprocess.run([program, "create", "small"], env=env, cwd=model, stdout=log, stderr=log, check=True)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()
            server.wait(30)
            for weights in (model / "model.safetensors", *tmp_path.glob(".ollama/models/blobs/*")):
                weights.unlink()  # pytest keeps its folders


def test_ollama_gets_the_context_that_it_needs_and_no_cut_goes_unsaid(bridge, wechat, ollama):
    def answer_to(text):
        seen = len(wechat.bubbles)
        wechat.say(text)
        return until(lambda: wechat.bubbles[seen:], "the answer", 100)[0].text

    bridge.env["EXF_WEIXIN_PROVIDER_URL"] = f"{ollama}/v1"
    bridge.cli("agents", "add", "m", "--provider", "ollama")
    bridge.start()

    answer = answer_to("@m " + "The sky is blue. " * 80 + "What colour is the sky?")  # 400 tokens
    assert "sky" in answer and "token" not in answer
    (loaded,) = httpx.get(f"{ollama}/api/ps", trust_env=False).json()["models"]
    assert loaded["context_length"] == MODELS_CONTEXT

    assert about_models.TURNS_DROPPED in answer_to("The sea is green. " * 80)

    bridge.exchange("/new")
    wechat.say_file("report.txt", b"The rent is paid. " * 400)
    assert "装不下「report.txt」" in answer_to("Is the rent paid?")
