"""A conversation with Codex. It holds a chat, and a process, only while a turn runs."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from exf_weixin.agents.base import Host, Session, Surroundings, Turn
from exf_weixin.agents.codex.chats import TITLE_CHARS
from exf_weixin.agents.codex.connection import Refusal, own_server
from exf_weixin.agents.codex.kind import CodexSpec
from exf_weixin.agents.codex.opening import open_chat
from exf_weixin.agents.codex.options import EFFORT, MODEL, read_options
from exf_weixin.agents.codex.turn import RunningTurn
from exf_weixin.agents.prompt import recap
from exf_weixin.files import image_type
from exf_weixin.model import Answer, Conversation, Json, Option
from exf_weixin.text import excerpt


class CodexSession(Session):
    """`new_chat` holds parameters for Codex's `thread/start`. Without them, the user's configuration decides."""

    def __init__(self, spec: CodexSpec, around: Surroundings, new_chat: Mapping[str, object] = {}) -> None:
        self._spec, self._around, self._new_chat = spec, around, new_chat
        self._standing: set[str] = set()

    async def run(self, turn: Turn, host: Host) -> Answer:
        chosen = {id: value for id, value in turn.conversation.options.items() if id in (MODEL, EFFORT)}
        # Codex picks a chat's instructions by the model that it starts with.
        model = chosen.get(MODEL) or self._spec.model
        fresh = {**self._new_chat, **({MODEL: model} if model else {})}
        async with open_chat(self._spec, self._around, turn.conversation, fresh) as chat:
            if chat.new and (turn.history or turn.context):
                # Left alone, Codex would list the chat under the text that comes before the user's words.
                with suppress(Refusal):
                    await chat.server.call("thread/name/set", threadId=chat.id, name=excerpt(turn.text, TITLE_CHARS))
            prompt = _prompt(turn, recap(turn.history) if chat.new else "")
            return await RunningTurn(chat, host, self._standing).run(prompt, chat.settings | chosen)

    async def options(self, conversation: Conversation) -> Sequence[Option]:
        if self._spec.model and not conversation.session_id:
            conversation = conversation._replace(options={MODEL: self._spec.model, **conversation.options})
        async with own_server(self._spec, self._around) as server:
            return await read_options(server, conversation, conversation.cwd or self._spec.cwd)

    @property
    def resident(self) -> bool:
        """No process stays, but what the owner allowed for good would be lost with the session."""
        return bool(self._standing)


def open_session(spec: CodexSpec, around: Surroundings) -> Session:
    return CodexSession(spec, around)


def _prompt(turn: Turn, earlier: str) -> list[Json]:
    return [
        *({"type": "text", "text": text} for text in (earlier, turn.context) if text),
        *({"type": "localImage", "path": str(path.absolute())} for path in turn.files if _is_image(path)),
        *([{"type": "text", "text": turn.text}] if turn.text else []),
    ]


def _is_image(path: Path) -> bool:
    with suppress(OSError):
        return image_type(path) is not None
    return False
