"""An agent on another computer gets its attachments there, and is never given a path of ours."""

import pytest

from tests.support.bridge import until
from tests.support.kit import script

pytestmark = pytest.mark.slow

DATA = bytes(range(256)) * 20_000  # more than one part
READS_THEM = """
import re, zlib
def noting(params):
    said = json.dumps(params["prompt"], ensure_ascii=False)
    for path in re.findall("附件：(.*?)]", said):
        speak(params["sessionId"], f"got {len(Path(path).read_bytes())} bytes ")
    Path("prompt.json").write_text(said, encoding="utf-8")
    return prompt(params)
import json
prompt, METHODS["session/prompt"] = METHODS["session/prompt"], noting
"""


@pytest.fixture
def afar(bridge, box):
    script(bridge, 'speak(session, "done")', setup=READS_THEM, host="box", cwd="~/api")
    return bridge


def test_each_is_copied_whole_and_named_by_its_path_there(afar, box, wechat):
    afar.start()
    wechat.say_file("数据 1.bin", DATA)
    wechat.say_file("notes.txt", b"tulip")
    wechat.say("@dev look")
    afar.reads(f"got {len(DATA)} bytes got 5 bytes done")
    assert str(afar.home) not in box.run("cat prompt.json")


def test_a_failed_copy_starts_nothing_and_is_retried(afar, box, wechat):
    box.run("mkdir ~/.local && touch ~/.local/state")
    afar.start()
    wechat.say_file("notes.txt", b"tulip")
    wechat.say("@dev look")
    afar.reads("附件没能传到")
    assert "prompt.json" not in box.run("ls; rm ~/.local/state")
    until(lambda: "got 5 bytes done" in wechat.transcript(), "the retry", 40)


def test_an_agent_without_http_is_given_no_tools_and_the_user_is_told_once(bridge, box, wechat):
    script(bridge, 'speak(session, tool("send_file", path="a"))', host="box", cwd="~/api")
    bridge.start()
    assert all("no MCP server" in bridge.exchange("@dev go") for _ in range(2))
    assert wechat.transcript().count("不支持通过 HTTP") == 1
