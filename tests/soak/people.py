"""Those who keep the daemon busy. Each acts once per call, from a thread of its own."""

import json
import re

from tests.soak.ledger import ACP, GUEST, STRANGER, Message
from tests.support.fakes.ilink import OWNER
from tests.support.fakes.server import DROP, DROP_AFTER, Response

_REQUEST = re.compile(r"#(\d+).*?run-(m\d+\.)", re.DOTALL)
_PLAIN_ANSWER = r"(【\w+】\s*)?echo: m\d+\.\s*"
_AGENTS = ("xiang", "hong", ACP)


class Phones:
    def __init__(self, wechat, ledger, random):
        self._wechat, self._ledger, self._random = wechat, ledger, random
        self._bubbles_read = 0

    def write(self):
        random = self._random
        contact = random.choices((OWNER, GUEST, STRANGER), (14, 5, 1))[0]
        message = Message(self._ledger.new_tag(), contact, random.choices(_AGENTS, (5, 5, 2))[0])
        directive = ""
        if message.agent == ACP:
            directives = ("", "[[sleep 0.2]]", "[[child]]", f"[[permission run-{message.tag}]]")
            directive = random.choices(directives, (8, 4, 1, 3))[0]
            message.asks = "permission" in directive
            message.form = random.choices(("", "draft", "file", "quote"), (3, 1, 1, 1))[0]
        sent = self._say(message, f"@{message.agent} {message.tag} {directive}")
        message.key = str(sent["message_id"])
        self._ledger.messages.append(message)
        if random.random() < 0.1:
            self._ledger.totals["copies"] += 1
            self._wechat.redeliver(sent)

    def _say(self, message, text):
        wechat, contact = self._wechat, message.contact
        if message.form == "draft":
            wechat.say(f"/begin {text}", contact)
            return wechat.say("/done", contact)
        if message.form == "file":
            wechat.say_file(f"{message.tag}txt", message.tag.encode(), contact)
        answers = [each for each in wechat.bubbles if each.to == contact and re.fullmatch(_PLAIN_ANSWER, each.text)]
        if message.form == "quote" and not answers:
            message.form = ""
        return wechat.say(text, contact, quote=answers[-1] if message.form == "quote" else None)

    def answer_requests(self):
        unread = self._wechat.bubbles[self._bubbles_read :]
        self._bubbles_read += len(unread)
        for bubble in unread:
            if "/approve" in bubble.text and (request := _REQUEST.search(bubble.text)):
                approves = self._random.random() < 0.6
                self._ledger.approvals[request[2]] += approves
                self._wechat.say(f"/{'approve' if approves else 'deny'} {request[1]}")


class Network:
    def __init__(self, bridge, ledger, random):
        self._ledger, self._random = ledger, random
        wechat, exflower = bridge.wechat.faults, bridge.exflower.faults
        self._scripts = (wechat["sendmessage"], wechat["getupdates"], exflower["send"])

    def fail_once(self):
        self._ledger.totals["network faults"] += 1
        self._random.choice(self._scripts).append(self._random.choice((DROP, DROP_AFTER, Response(b"", 502))))


class Operator:
    """Runs commands. None may fail, whatever happens to the daemon meanwhile."""

    def __init__(self, bridge, ledger, random):
        self._bridge, self._ledger, self._random = bridge, ledger, random

    def work(self):
        self._random.choice((self._status, self._send, self._send_file, self._inject))()

    def free_held_jobs(self):
        """Returns all that was pending."""
        pending = self._run("pending")["pending"]
        for key in (job["key"] for job in pending if job["blocked"]):
            self._ledger.held.add(key)
            if self._random.random() < 0.8:
                self._ledger.retries[key] += 1
                self._run("pending", "retry", "--key", key, "--force")
            else:
                self._ledger.discarded.add(key)
                self._run("pending", "discard", "--key", key, "--yes", "--force")
        return pending

    def _status(self):
        self._run("status")

    def _send(self):
        self._ledger.notes.append(note := f"note {self._ledger.new_tag()}")
        self._run("send", "--text", note)

    def _send_file(self):
        path = self._bridge.root / f"{self._ledger.new_tag()}txt"
        path.write_text(path.name)
        self._ledger.files.append(path.name.encode())
        self._run("send", "--file", str(path))

    def _inject(self):
        message = Message(self._ledger.new_tag(), OWNER, self._random.choice(_AGENTS), injected=True)
        message.key = self._run("inject", "--text", f"@{message.agent} {message.tag}")["key"]
        self._ledger.messages.append(message)

    def _run(self, *arguments):
        self._ledger.totals["commands"] += 1
        done = self._bridge.run(*arguments, "--json")
        assert done.returncode == 0, f"`{' '.join(arguments)}` failed: {done.stdout}{done.stderr}"
        return json.loads(done.stdout)
