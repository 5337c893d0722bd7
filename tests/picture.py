"""`scripts/picture`: every bubble of the bot's in references/conversation.svg is what the daemon sent.

Only the throwaway directory is renamed.
"""

import json
import os
import subprocess
import time
from html import escape
from pathlib import Path

from rich.cells import cell_len, chop_cells

from exf_weixin.desk import terminal_side
from exf_weixin.engine.core.context import Channel
from exf_weixin.gate.client import bare_python
from tests.bench.rig import new_bridge
from tests.support.bridge import until
from tests.support.kit import script

PICTURE = Path(__file__).parents[1] / "references" / "conversation.svg"
WIDTH, COLUMNS, CELL, LINE, PADDING = 400, 46, 6.6, 17, 8

SHOP = """
call = dict(title="npm test", kind="execute", rawInput={"command": "npm test"})
ask(session, [("yes", "allow_once"), ("no", "reject_once")], **call)
review = tool("ask_agent", agent="codex", text="审一下 login.py")
speak(session, "修好了，测试通过。codex 的意见：" + review)
"""


def converse(bridge):
    """Returns (whether the owner wrote it, its text) for each bubble."""
    wechat, written = bridge.wechat, []

    def say(text, awaited):
        written.append((time.perf_counter(), True, text))
        wechat.say(text)
        bridge.reads(awaited)

    def plugin(mode):
        command = [*bare_python(terminal_side.__file__), mode, "claude", bridge.home]
        return subprocess.Popen(command, env=bridge.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def at_the_desk(**event):
        hook = plugin("hook")
        hook.stdin.write(json.dumps({"session_id": "s", "at": time.time()} | event).encode())
        hook.stdin.close()
        return hook

    bridge.configure(agents={}, snapshots=False)  # or the log that the stand-ins keep would count as a change
    script(bridge, SHOP, "shop")
    script(bridge, "speak(session, '没发现问题。')", "codex")
    (record := bridge.root / ".claude" / "sessions" / f"{os.getpid()}.json").parent.mkdir(parents=True)
    record.write_text(json.dumps({"sessionId": "s", "cwd": "/home/me/blog"}))  # this process stands in for Claude
    bridge.cli("desk", "install")
    bridge.start()
    line = plugin("line")
    say("@shop 修一下登录的 bug，改完让 @codex 审一下", "npm test")
    time.sleep(Channel.longest_lag + 1)  # a yes with no number counts only once the request can have been read
    say("同意", "没发现问题")
    say("我走了", "我回来了")
    at_the_desk(hook_event_name="Began").wait()
    asking = at_the_desk(hook_event_name="PermissionRequest", tool_name="Bash", tool_input={"command": "git push"})
    bridge.reads("git push")
    say("同意 2", "")
    until(lambda: asking.poll() is not None, "the desk's answer")
    finishing = at_the_desk(hook_event_name="Ended", reason="answer", answer="新文章已发布。")
    bridge.reads("已发布")
    finishing.wait()
    line.kill()
    shown = [(bubble.at, False, bubble.text.replace(str(bridge.project), "/home/me/shop")) for bubble in wechat.bubbles]
    return [entry[1:] for entry in sorted(written + shown)]


def drawn(bubbles):
    parts, top = [], 12
    for own, text in bubbles:
        plain = (line.replace("`", "") for line in text.splitlines() if line.strip("`"))
        lines = [piece for line in plain for piece in chop_cells(line, COLUMNS)]
        width, height = max(map(cell_len, lines)) * CELL + 2 * PADDING, len(lines) * LINE + PADDING + 4
        left, colour = (WIDTH - 12 - width, "#95ec69") if own else (12, "#ffffff")
        parts.append(f'<rect x="{left:.0f}" y="{top}" width="{width:.0f}" height="{height}" rx="5" fill="{colour}"/>')
        for row, line in enumerate(lines, 1):
            parts.append(f'<text x="{left + PADDING:.0f}" y="{top + row * LINE + 1}">{escape(line)}</text>')
        top += height + 8
    label = "Generated from a run on stand-ins, not real WeChat"
    parts.append(
        f'<text x="{WIDTH // 2}" y="{top + 12}" text-anchor="middle" fill="#777" font-size="11">{label}</text>'
    )
    size = f'viewBox="0 0 {WIDTH} {top + 24}" font-family="sans-serif" font-size="13"'
    background = '<rect width="100%" height="100%" rx="10" fill="#ededed"/>'
    return "\n".join((f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', background, *parts, "</svg>\n"))


if __name__ == "__main__":
    with new_bridge() as bridge:
        PICTURE.write_text(drawn(converse(bridge)), encoding="utf-8")
