"""The least that a bridge can do: poll, prompt the scripted ACP agent, send. It stores nothing.

Usage: floor.py PORT TOKEN AGENT
"""

import http.client
import itertools
import json
import subprocess
import sys

port, token, agent_path = sys.argv[1:]
wechat = http.client.HTTPConnection("127.0.0.1", int(port))
agent = subprocess.Popen([sys.executable, agent_path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
ids = itertools.count()


def post(path, body):
    wechat.request("POST", f"/ilink/bot/{path}", json.dumps(body).encode(), {"Authorization": f"Bearer {token}"})
    return json.load(wechat.getresponse())


def call(method, **params):
    agent.stdin.write(json.dumps({"id": next(ids), "method": method, "params": params}).encode() + b"\n")
    agent.stdin.flush()
    said = ""
    while "result" not in (message := json.loads(agent.stdout.readline())):
        said += message["params"]["update"]["content"]["text"]
    return message["result"], said


session, cursor = call("session/new", cwd=".")[0]["sessionId"], ""
while True:
    updates = post("getupdates", {"get_updates_buf": cursor})
    cursor = updates["get_updates_buf"]
    for incoming in updates["msgs"]:
        prompt = [{"type": "text", "text": incoming["item_list"][0]["text_item"]["text"]}]
        item = {"type": 1, "text_item": {"text": call("session/prompt", sessionId=session, prompt=prompt)[1]}}
        reply = {"to_user_id": incoming["from_user_id"], "context_token": incoming["context_token"]}
        post("sendmessage", {"msg": reply | {"client_id": str(next(ids)), "item_list": [item]}})
