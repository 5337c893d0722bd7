import json
import tracemalloc

from exf_weixin.agents.acp.claude import ClaudeHome


def test_only_the_end_of_a_transcript_of_100_mb_is_read(tmp_path):
    (path := tmp_path / "projects" / "shop" / "abc.jsonl").parent.mkdir(parents=True)
    answer = {"type": "assistant", "message": {"content": [{"type": "text", "text": "done"}]}}
    with path.open("wb") as file:
        file.seek(100 * 10**6)
        file.write(b"\n" + json.dumps(answer).encode() + b'\n{"half a line')
    tracemalloc.start()
    said = ClaudeHome({"CLAUDE_CONFIG_DIR": str(tmp_path)}).last_answer("abc")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert said == "done" and peak < 30 * 2**20
