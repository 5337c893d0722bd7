"""A turn with an agent of ExFlower's, which is sent as much of the history as its server takes."""

import json
from collections.abc import Sequence

from exf_weixin.agents.base import Host, Session, Surroundings, Turn
from exf_weixin.agents.exflower.client import ADAPTER, ExFlower
from exf_weixin.agents.exflower.kind import ExFlowerSpec
from exf_weixin.agents.prompt import abridged
from exf_weixin.model import HISTORY_CHARS, Answer, Exchange, Json
from exf_weixin.phrases import about_turns

BODY_BYTES = 100_000
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


class ExFlowerSession(Session):
    def __init__(self, spec: ExFlowerSpec) -> None:
        self._spec = spec

    async def run(self, turn: Turn, host: Host) -> Answer:
        async with ExFlower(self._spec.base_url, self._spec.api_key) as server:
            is_whole = True
            if not (task_id := turn.task_id):
                body, is_whole = request_body(self._spec.id, turn.content, turn.history)
                await host.starting()
                await host.accepted(task_id := await server.send(body))
            answer = await server.result(task_id)
        return answer if is_whole else answer._replace(notes=(*answer.notes, about_turns.HISTORY_SHORTENED))


def open_session(spec: ExFlowerSpec, around: Surroundings) -> Session:
    return ExFlowerSession(spec)


def request_body(agent_id: str, content: str, history: Sequence[Exchange]) -> tuple[bytes, bool]:
    """With as many of the latest turns as fit under the server's limit, and whether it has all of their words."""
    request = {"agentId": f"{ADAPTER}:{agent_id}", "content": content, "type": "chat"}
    body = _encoded(request | {"history": [entry for turn in history for entry in _entries(turn, whole=True)]})
    if len(body) <= BODY_BYTES:
        return body, True
    room, entries = BODY_BYTES - len(_encoded(request | {"history": []})), list[Json]()
    for turn in map(abridged, reversed(history)):
        # A turn too large with its steps is still worth having without them.
        pairs = (_entries(turn, whole=whole) for whole in (True, False))
        if not (pair := next((pair for pair in pairs if len(_encoded(pair)) <= room), None)):
            break
        entries[:0] = pair
        room -= len(_encoded(pair))
    words = [text for turn in history for text in (turn.user, turn.assistant)]
    return _encoded(request | {"history": entries}), words == [entry["content"] for entry in entries]


def _entries(turn: Exchange, *, whole: bool) -> list[Json]:
    steps = [step for step in turn.steps if "role" not in step]  # not a model's, from when the agent was one
    extras = {"steps": steps, "thinking": turn.thinking[:HISTORY_CHARS]}
    extras = {name: value for name, value in extras.items() if value and whole}
    return [{"role": "user", "content": turn.user}, {"role": "assistant", "content": turn.assistant, **extras}]


def _encoded(value: object) -> bytes:
    return _JSON.encode(value).encode(errors="replace")
