"""What a model is sent: its persona, the history and the files, made smaller until the server takes it."""

from collections.abc import Sequence
from pathlib import Path

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai.files import Files, name_of
from exf_weixin.model import Exchange, Json
from exf_weixin.phrases import about_models, for_agents

_SHORTEST_DOCUMENT = 1000


class Context:
    def __init__(self, persona: str, turn: Turn) -> None:
        self._persona, self._turn, self._history = persona, turn, list(turn.history)
        self._files = Files()
        self._document_chars = 0  # of each, as far as they fit

    async def read_files(self, cache: Path, *, sees: bool) -> None:
        await self._files.read(self._turn.files, _files_of(self._history), cache, sees=sees)
        self._document_chars = max(map(len, self._files.documents.values()), default=0)

    @property
    def notices(self) -> list[str]:
        """For the user, before the model is called."""
        return [*map(about_models.never_arrived, self._turn.lost_files), *self._files.notices]

    @property
    def has_nothing_to_ask_about(self) -> bool:
        """The message came with files, and the model can be given none of them."""
        turn = self._turn
        return bool(turn.files or turn.lost_files) and not any(path in self._files for path in turn.files)

    def messages(self) -> list[Json]:
        messages: list[Json] = [{"role": "system", "content": self._persona}] if self._persona else []
        for past in self._history:
            messages.append(self._from_user(_files_of([past]), past.user))
            messages.append({"role": "assistant", "content": past.assistant})
        gone = (*self._aged_out(), *self._crowded_out())
        words = "\n\n".join((*(for_agents.not_given(name_of(path)) for path in gone), self._turn.content))
        return [*messages, self._from_user(self._turn.files, words)]

    def shrink(self) -> bool:
        """Halve the documents or the history, whichever is larger. False when nothing is left to take away."""
        if self.drop_earlier_pictures():
            return True
        documents = sum(min(len(text), self._document_chars) for text in self._documents_in_use().values())
        history = sum(len(past.user) + len(past.assistant) for past in self._history)
        if documents > history and self._document_chars > _SHORTEST_DOCUMENT:
            self._document_chars //= 2
        elif self._history:
            del self._history[: (len(self._history) + 1) // 2]
        else:
            return False
        return True

    def drop_earlier_pictures(self) -> bool:
        """False if there are none."""
        earlier = [path for path in self._files.pictures if path not in self._turn.files]
        for path in earlier:
            del self._files.pictures[path]
        self._files.left_out += earlier
        return bool(earlier)

    def what_was_left_out(self) -> tuple[str, ...]:
        lines = [about_models.TURNS_DROPPED] if len(self._history) < len(self._turn.history) else []
        if aged_out := self._aged_out():
            lines.append(about_models.aged_out([name_of(path) for path in aged_out]))
        if left_out := (*self._files.left_out, *self._crowded_out()):
            lines.append(about_models.not_given_again([name_of(path) for path in left_out]))
        cut = (path for path, text in self._documents_in_use().items() if len(text) > self._document_chars)
        return (*lines, *(about_models.did_not_fit(name_of(path), self._document_chars) for path in cut))

    def _in_use(self) -> list[Path]:
        return [*self._turn.files, *_files_of(self._history)]

    def _documents_in_use(self) -> dict[Path, str]:
        return {path: self._files.documents[path] for path in self._in_use() if path in self._files.documents}

    def _aged_out(self) -> list[Path]:
        return [path for path in self._turn.aged_out if path not in self._in_use()]

    def _crowded_out(self) -> list[Path]:
        """The files of the turns that did not fit."""
        in_use = self._in_use()
        return [path for path in _files_of(self._turn.history) if path in self._files and path not in in_use]

    def _from_user(self, paths: Sequence[Path], words: str) -> Json:
        pictures = self._files.pictures
        text = "\n\n".join((*(self._as_text(path) for path in paths if path not in pictures), words))
        parts = [{"type": "image_url", "image_url": {"url": pictures[path]}} for path in paths if path in pictures]
        return {"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text}

    def _as_text(self, path: Path) -> str:
        if (text := self._files.documents.get(path)) is None:
            return for_agents.not_given(name_of(path))
        rest = for_agents.REST_LEFT_OUT if len(text) > self._document_chars else ""
        return for_agents.embedded(name_of(path), text[: self._document_chars] + rest)


def _files_of(history: Sequence[Exchange]) -> list[Path]:
    return [Path(file) for past in history for file in past.files]
