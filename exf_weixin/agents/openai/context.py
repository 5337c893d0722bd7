"""What a model is sent: its persona, the history and the documents, made smaller until the server takes it."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.prompt import embeddable
from exf_weixin.base.files import image_type
from exf_weixin.documents.reading import read_once
from exf_weixin.model import Json
from exf_weixin.model.documents import CannotRead, Obstacle, Reading
from exf_weixin.phrases import about_documents, about_models, for_agents

_SHORTEST_DOCUMENT = 1000


class Context:
    def __init__(self, spec: ModelSpec, turn: Turn) -> None:
        self._spec, self._turn, self._history = spec, turn, list(turn.history)
        self._documents: dict[Path, str] = {}
        self._document_chars = 0  # of each, as far as they fit
        self._pictures: list[Json] = []
        self.notices: list[str] = []  # for the user, before the model is called
        self.unreadable = False  # every document of this turn has failed, so there is nothing to ask about

    async def read_files(self, cache: Path) -> None:
        turn, failed = self._turn, False
        pictures = [path for path in turn.files if image_type(path)]
        for file in await asyncio.to_thread(embeddable, pictures) if pictures and self._spec.vision else ():
            pictures.remove(file.path)
            self._pictures.append(
                {"type": "image_url", "image_url": {"url": f"data:{file.image_type};base64,{file.content}"}}
            )
        self.notices += (about_models.cannot_see(_name(path)) for path in pictures)
        for path in (path for path in turn.files if not image_type(path)):
            try:
                self._note(path, await read_once(path, cache))
            except CannotRead as error:
                self.notices.append(about_documents.cannot_read(_name(path), error.obstacle))
                failed |= error.obstacle is not Obstacle.UNSUPPORTED
        self.unreadable = failed and not self._documents and not self._pictures
        for path in (Path(file) for past in self._history for file in past.files):
            with suppress(CannotRead):  # the user was told when they sent it
                if not image_type(path):
                    self._documents[path] = (await read_once(path, cache)).text
        self._document_chars = max(map(len, self._documents.values()), default=0)

    def messages(self) -> list[Json]:
        turn = self._turn
        messages: list[Json] = []
        if self._spec.system_prompt:
            messages.append({"role": "system", "content": self._spec.system_prompt})
        for past in self._history:
            messages.append({"role": "user", "content": self._with_documents(list(map(Path, past.files)), past.user)})
            messages.append({"role": "assistant", "content": past.assistant})
        text = self._with_documents(turn.files, turn.content)
        content = [*self._pictures, {"type": "text", "text": text}] if self._pictures else text
        return [*messages, {"role": "user", "content": content}]

    def shrink(self) -> bool:
        """Halve the documents or the history, whichever is larger. False when nothing is left to take away."""
        documents = sum(min(len(text), self._document_chars) for text in self._in_use().values())
        history = sum(len(past.user) + len(past.assistant) for past in self._history)
        if documents > history and self._document_chars > _SHORTEST_DOCUMENT:
            self._document_chars //= 2
        elif self._history:
            del self._history[: (len(self._history) + 1) // 2]
        else:
            return False
        return True

    def what_was_left_out(self) -> tuple[str, ...]:
        cut = (path for path, text in self._in_use().items() if len(text) > self._document_chars)
        dropped = [about_models.TURNS_DROPPED] if len(self._history) < len(self._turn.history) else []
        return (*dropped, *(about_models.did_not_fit(_name(path), self._document_chars) for path in cut))

    def _in_use(self) -> dict[Path, str]:
        paths = (*self._turn.files, *(Path(file) for past in self._history for file in past.files))
        return {path: self._documents[path] for path in paths if path in self._documents}

    def _note(self, path: Path, reading: Reading) -> None:
        self._documents[path] = reading.text
        self.notices += reading.notices
        if not reading.whole:
            self.notices.append(about_documents.past_the_limit(_name(path)))
        if reading.picture_pages:
            self.notices.append(about_documents.picture_pages(_name(path), reading.picture_pages))

    def _with_documents(self, paths: Sequence[Path], words: str) -> str:
        texts = (
            (_name(path), self._documents[path][: self._document_chars]) for path in paths if path in self._documents
        )
        return "\n\n".join((*(for_agents.embedded(*each) for each in texts), words))


def _name(path: Path) -> str:
    """Without the prefix that keeps the inbox's names apart."""
    return re.sub("^[0-9a-f]{12}-", "", path.name)
