"""The scripted ACP agent, with the oddity that the first argument names."""

import os
import sys

from tests.support.fakes import acp_agent as agent

ODDITY = sys.argv[1]
ERRORS = {
    "no-login": ("session/new", -32000, "Authentication required"),
    "forgetful": ("session/load", -32002, "No such session"),
    "failing": ("session/prompt", -32603, f"quota used up for {os.environ.get('MY_API_KEY')}"),
}
MODEL = {"id": "model", "name": "Model", "type": "select", "options": [{"value": v, "name": v} for v in ("a", "b")]}
plain_serve, plain_prompt = agent.serve, agent.prompt


def serve(message):
    method, code, text = ERRORS.get(ODDITY, (None, 0, ""))
    if message["method"] == method:
        agent.write(id=message["id"], error={"code": code, "message": text})
    else:
        plain_serve(message)


def prompt(params):
    session = params["sessionId"]
    agent.record("environment", claudecode=os.environ.get("CLAUDECODE"))
    if ODDITY == "noisy":
        sys.stdout.write('Welcome!\n[1, 2]\n{"level": "info", "id": 2, "error": "none"}\n{broken\n')
        sys.stderr.write("x" * 20_000_000)
    if ODDITY == "deaf":
        agent.record("prompt")
        agent.threading.Event().wait()
    if ODDITY == "editing":
        edit = {"type": "diff", "path": "a.py", "oldText": "old\n", "newText": "new\n"}
        agent.speak(session, "Let me see.")
        agent.update(session, "tool_call", toolCallId="1", title="Edit", content=[edit])
        agent.update(session, "tool_call", toolCallId="2", title="Shell", rawInput={"command": "make", "cwd": "/x"})
        agent.update(session, "tool_call_update", toolCallId="2", locations=[{"path": "README.md"}])
        for id in "12":
            asked = {"sessionId": session, "toolCall": {"toolCallId": id}, "options": agent.OPTIONS[:2]}
            agent.write(id=id, method="session/request_permission", params=asked)
            agent.record("permission", **agent.replies[id].get()["result"]["outcome"])
        agent.update(session, "agent_message_chunk", content={"type": "image", "data": "UE5H", "mimeType": "image/png"})
    if ODDITY == "asking":
        form = {"type": "object", "properties": {"db": {"enum": ["SQLite"]}, "db_custom": {}}}
        qwen = {"qwenQuestions": [{"question": "Which?", "options": [{"label": "SQLite"}]}]}
        call = {"toolCallId": "1", "rawInput": qwen}
        for method, asked in {
            "elicitation/create": {"mode": "form", "message": "Which?", "requestedSchema": form},
            "session/request_permission": {"toolCall": call | {"_meta": qwen}, "options": agent.OPTIONS},
        }.items():
            agent.write(id=method, method=method, params=asked | {"sessionId": session})
            agent.record("answer", result=agent.replies[method].get()["result"])
    return plain_prompt(params)


if ODDITY == "broken":
    sys.exit("error: config.toml is unreadable")
if ODDITY == "future":
    agent.METHODS["initialize"] = lambda params: {"protocolVersion": 99}
if ODDITY == "modern":
    modes = {"currentModeId": "ask", "availableModes": [{"id": id, "name": id} for id in ("ask", "plan")]}
    settings = {"configOptions": [MODEL | {"currentValue": "a"}], "modes": modes}
    abilities = {"loadSession": True, "sessionCapabilities": {"resume": {}}}
    agent.METHODS |= {
        "initialize": lambda params: {"protocolVersion": 1, "agentCapabilities": abilities},
        "session/resume": lambda params: agent.record("resume") or settings,
        "session/set_mode": lambda params: {},
        "session/set_config_option": lambda params: {"configOptions": [MODEL | {"currentValue": params["value"]}]},
    }
agent.serve, agent.METHODS["session/prompt"] = serve, prompt
agent.main()
