"""An app-server that plays a script, and records what it is sent: `scripted_server.py FOLDER`.

FOLDER/script.json maps a method, or "answer" for our answers to its requests, to the messages to send back. A result
or an error gets the request's id. "exit" ends the process.
"""

import json
import os
import sys
from pathlib import Path


def replies(folder, line):
    message = json.loads(line)
    with (folder / "received.jsonl").open("a", encoding="utf-8") as log:
        log.write(json.dumps(message | {"pid": os.getpid(), "cwd": str(Path.cwd())}) + "\n")
    script = json.loads((folder / "script.json").read_text(encoding="utf-8"))
    for reply in script.get(message.get("method", "answer"), []):
        if reply == "exit":
            sys.exit("out of memory")
        text = json.dumps(reply if "method" in reply else reply | {"id": message["id"]})
        yield text.replace("$MESSAGE_ID", message.get("params", {}).get("clientUserMessageId", ""))


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        for reply in replies(Path(sys.argv[1]), line):
            print(reply, flush=True)
