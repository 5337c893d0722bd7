"""Holds what the phone and the agents saw against the ledger, once the queue is empty."""

import json
import re
from collections import Counter, defaultdict

from exf_weixin.phrases import about_jobs
from tests.soak.ledger import ACP, GUEST, STRANGER
from tests.support.fakes.exflower import AGENTS
from tests.support.fakes.ilink import OWNER


class Accounting:
    def __init__(self, bridge, ledger):
        self._bridge, self._ledger = bridge, ledger
        self._heard = [message for message in ledger.messages if message.contact != STRANGER]
        self._phones = {contact: bridge.wechat.transcript(contact) for contact in (OWNER, GUEST, STRANGER)}
        prompts = [*bridge.exflower.calls, *((ACP, event["text"]) for event in bridge.acp("prompt"))]
        self._runs = [(agent, text.split()[0]) for agent, text in prompts]
        self._grants = Counter(
            event["command"].removeprefix("run-")
            for event in bridge.acp("permission")
            if event["choice"] not in ("opt-no", "cancelled")
        )

    def totals(self):
        ledger = self._ledger
        return {
            "messages heard": len(self._heard),
            "messages injected": sum(message.injected for message in self._heard),
            "messages from a stranger": len(ledger.messages) - len(self._heard),
            "notes sent": len(ledger.notes),
            "files sent": len(ledger.files),
            **Counter(f"messages with a {message.form}" for message in self._heard if message.form),
            "agent runs": len(self._runs),
            "agent runs over ACP": sum(agent == ACP for agent, _ in self._runs),
            "agent runs repeated on request": len(self._runs) - len(set(self._runs)),
            "holds retried": ledger.retries.total(),
            "holds discarded": len(ledger.discarded),
            "permissions granted": self._grants.total(),
            "bubbles": len(self._bridge.wechat.bubbles),
        }

    def problems(self):
        checks = (
            self._answers,
            self._repeats,
            self._order,
            self._holds,
            self._histories,
            self._outsiders,
            self._extras,
        )
        return [problem for check in checks for problem in check()] + self._bridge.wechat.violations

    def _answers(self):
        dead = {letter["key"] for letter in self._bridge.cli("pending")["deadLetters"]}
        if dead != self._ledger.discarded:
            yield f"the dead letters differ from what was discarded: {sorted(dead ^ self._ledger.discarded)}"
        for contact, phone in self._phones.items():
            due = [message for message in self._heard if message.contact == contact and message.key not in dead]
            expected = Counter("outcome:" if message.asks else f"echo: {message.tag}" for message in due)
            expected.update(self._ledger.notes if contact == OWNER else ())
            shown = Counter(re.findall(r"outcome:|(?:echo:|note) m\d+\.", phone))
            for text in expected | shown:
                if shown[text] != expected[text]:
                    yield f"{contact} read {text!r} {shown[text]} times, not {expected[text]}"

    def _repeats(self):
        allowed = Counter(
            {(message.agent, message.tag): 1 + self._ledger.retries[message.key] for message in self._heard}
        )
        for (agent, tag), extra in (Counter(self._runs) - allowed).items():
            yield f"{agent} got {tag} {extra} times unasked"

    def _order(self):
        # A command's place among the phone's messages depends on when the daemon polled, so each has its own order.
        places = {message.tag: (place, message) for place, message in enumerate(self._heard)}
        reached = defaultdict(int)
        for place, message in (places[tag] for _, tag in self._runs if tag in places):
            line = message.contact, message.agent, message.injected
            if place < reached[line]:
                yield f"{message.agent} got {message.tag} after a later message"
            reached[line] = place

    def _holds(self):
        for message in self._heard:
            alias = AGENTS.get(message.agent, message.agent)
            if message.key in self._ledger.held and not _tells_of_a_hold(self._phones[message.contact], alias, message):
                yield f"{message.contact} was not told that {message.tag} was held"

    def _histories(self):
        for task in self._bridge.exflower.tasks:
            asked = [entry["content"] for entry in task.history if entry["role"] == "user"]
            if len(asked) > 12 or len(set(asked)) < len(asked):
                yield f"{task.content} came with the history {asked}"

    def _extras(self):
        if Counter(bubble.data for bubble in self._bridge.wechat.bubbles if bubble.data) != Counter(self._ledger.files):
            yield "the files on the phone differ from those that were sent"
        forms = {message.tag: message.form for message in self._heard}
        for event in self._bridge.acp("prompt"):
            tag, before = event["text"].split()[0], json.dumps(event["blocks"][:-1])
            if forms.get(tag) == "file" and f"{tag}txt" not in before:
                yield f"{tag} came without its file"
            if forms.get(tag) == "quote" and "echo: " not in before:
                yield f"{tag} came without its quote"

    def _outsiders(self):
        for tag in self._grants - self._ledger.approvals:
            yield f"{tag} was granted without the owner"
        if self._phones[STRANGER]:
            yield "the stranger got a reply"


def _tells_of_a_hold(phone, alias, message):
    """In either wording: a turn that had begun in a session can also go on."""
    for go_on in ("", "继续"):
        before, after = about_jobs.held(alias, message.tag, "\n", go_on).splitlines()[0].split(message.tag)
        if re.search(f"{re.escape(before + message.tag)}[^」]*{re.escape(after)}", phone):
            return True
    return False
