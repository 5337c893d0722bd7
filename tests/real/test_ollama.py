"""Turns against a real Ollama. `bash .ci/ollama DIR` fetches it and a model; name DIR in EXF_WEIXIN_TEST_OLLAMA."""

import json
import os
import re
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai.completion import Completion
from exf_weixin.agents.openai.context import Context
from exf_weixin.agents.openai.files import Files
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.loop import Loop
from exf_weixin.agents.openai.ollama import OllamaServer
from exf_weixin.agents.openai.server import ModelServer
from exf_weixin.engine.tools.toolbox import schemas_for
from exf_weixin.phrases import about_models
from tests.support.bridge import until
from tests.support.fakes.completions import RecordingToolbox, delta, piece
from tests.support.host import RecordingHost

FOLDER = os.environ.get("EXF_WEIXIN_TEST_OLLAMA", "")
# Both are tiny, so that a prompt which passes them is read in seconds.
SERVERS_CONTEXT, MODELS_CONTEXT = 256, 1024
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

# Ollama gives tools only to a model whose template has a place for them.
WITH_TOOLS = MODELFILE.replace('"""{{ range', '"""{{ range .Tools }}{{ .Function.Name }} {{ end }}{{ range').replace(
    "{{ .Content }}",
    """{{ .Content }}{{ range .ToolCalls }}<call>{"name": "{{ .Function.Name }}", """
    """"arguments": {{ .Function.Arguments }}}{{ end }}""",
)

pytestmark = [pytest.mark.real_agent, pytest.mark.skipif(not FOLDER, reason="EXF_WEIXIN_TEST_OLLAMA is not set")]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def ollama(tmp_path):
    """Its address, once it has the models `handy`, which takes tools, and `small`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (model := tmp_path / "model").mkdir()
    for file in filter(Path.is_file, Path(FOLDER, "model").iterdir()):
        (model / file.name).write_bytes(file.read_bytes())
    config = json.loads((model / "config.json").read_text()) | {"max_position_embeddings": MODELS_CONTEXT}
    (model / "config.json").write_text(json.dumps(config))
    program = str(Path(FOLDER, "program", "bin", "ollama"))
    env = {"HOME": str(tmp_path), "OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    env |= {"OLLAMA_CONTEXT_LENGTH": str(SERVERS_CONTEXT)}
    with (tmp_path / "ollama.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log)
        try:
            until(lambda: listens(port), "Ollama", 60)
            for name, modelfile in (("handy", WITH_TOOLS), ("small", MODELFILE)):
                (model / "Modelfile").write_text(modelfile)
                subprocess.run([program, "create", name], env=env, cwd=model, stdout=log, stderr=log, check=True)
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
    bridge.cli("agents", "add", "m", "--provider", "ollama", "--model", "small")
    bridge.start()

    answer = answer_to("@m " + "The sky is blue. " * 80 + "What colour is the sky?")  # 400 tokens
    counted = re.search(r"输入 ([\d,]+)", bridge.exchange("/usage"))[1]
    assert int(counted.replace(",", "")) > 400 + SERVERS_CONTEXT and "token" not in answer  # with the system prompt
    (loaded,) = httpx.get(f"{ollama}/api/ps", trust_env=False).json()["models"]
    assert loaded["context_length"] == MODELS_CONTEXT

    assert about_models.TURNS_DROPPED in answer_to("The sea is green. " * 80)

    bridge.exchange("/new")
    wechat.say_file("report.txt", b"The rent is paid. " * 400)
    assert "装不下「report.txt」" in answer_to("Is the rent paid?")


@pytest.mark.anyio
@pytest.mark.parametrize("wire", [OllamaServer, ModelServer])
async def test_ollama_takes_our_tools_and_our_replayed_calls(ollama, wire):
    """The model is too small to choose a tool, so its calls are those of an earlier attempt."""
    spec = ModelSpec("m", provider="ollama", base_url=f"{ollama}/v1")

    class Watched(wire):
        async def complete(self, request, completion):
            self.last_request = request
            await super().complete(request, completion)

    server = Watched(spec, None)

    async def prompt_tokens(result):
        host, toolbox = RecordingHost(), RecordingToolbox(result)
        host.toolbox, toolbox.tools = toolbox, lambda: schemas_for(spec)
        completion = Completion()
        completion.add(delta("", reasoning_content="hm", tool_calls=[piece('{"text": "rent"}'), piece("{", index=1)]))
        toolbox.kept.append(completion.message())
        answer = await Loop(spec, server, "handy", Context("", "", Turn("hi"), Files()), host).run()
        assert len(answer.steps) == 3 and "tools" in server.last_request
        return host.usages[-1].prompt

    assert schemas_for(spec) and await prompt_tokens("It is set.")
    if wire is OllamaServer:  # the other cuts the prompt to the server's context
        assert await prompt_tokens("It is set. " * 5) > await prompt_tokens("It is set.")
