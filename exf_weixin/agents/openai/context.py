"""What a model is sent: its persona, the history, the files and the steps, made smaller until the server takes it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from exf_weixin.agents.base import Turn
from exf_weixin.agents.openai import steps
from exf_weixin.agents.openai.files import Files, name_of
from exf_weixin.model import Exchange, Json
from exf_weixin.phrases import about_models, for_agents, for_models

_SHORTEST_TEXT = 1000  # of a document or a tool's result


class Context:
    def __init__(self, persona: str, notes: str, turn: Turn, files: Files) -> None:
        self._persona, self._turn, self._files = persona, turn, files
        self._today = (for_models.now(datetime.now().astimezone()), notes)
        self.steps: list[Json] = []  # of this turn
        self.restore()

    def restore(self) -> None:
        """Takes back all shrinking."""
        self._history = list(self._turn.history)
        self._pictures = dict(self._files.pictures)
        self._document_chars = max(map(len, self._files.documents.values()), default=0)  # of each, as far as they fit
        self._result_chars: int | None = None  # of each of this turn's results
        self._has_earlier_steps = True

    @property
    def has_steps(self) -> bool:
        return bool(self.steps) or any(map(steps.steps_of, self._turn.history))

    def messages(self, *, with_tools: bool) -> list[Json]:
        """All that changes from turn to turn is in the user's last message, so that a provider's cache holds."""
        system = for_models.system_prompt(self._persona, with_tools=with_tools)
        messages: list[Json] = [{"role": "system", "content": system}]
        for past in self._history:
            messages.append(self._from_user(files_of([past]), past.user))
            earlier = steps.steps_of(past) if with_tools and self._has_earlier_steps else ()
            said = steps.last_words_of(past) if earlier else past.assistant
            messages += steps.as_messages(earlier)
            messages.append({"role": "assistant", "content": said, "reasoning_content": past.thinking})
        gone = [for_agents.not_given(name_of(path)) for path in (*self._aged_out(), *self._crowded_out())]
        results = [] if with_tools else steps.as_text(self.steps, self._result_chars)
        words = "\n\n".join((*gone, *results, self._turn.content))
        messages.append(self._from_user(self._turn.files, words, self._today))
        return messages + (steps.as_messages(self.steps, self._result_chars) if with_tools else [])

    def shrink(self) -> bool:
        """Cuts the largest part. False when nothing is left to take away."""
        if self._drop_earlier_pictures():
            return True
        documents = [min(len(text), self._document_chars) for text in self._documents_in_use().values()]
        results = [len(step["content"][: self._result_chars]) for step in self.steps if step["role"] == "tool"]
        earlier_steps = sum(len(str(step)) for past in self._history for step in steps.steps_of(past))
        sizes = {
            "history": sum(len(past.user) + len(past.assistant) + 1 for past in self._history),
            "earlier steps": earlier_steps if self._has_earlier_steps else 0,
            "documents": sum(documents) if max(documents, default=0) > _SHORTEST_TEXT else 0,
            "results": sum(results) if max(results, default=0) > _SHORTEST_TEXT else 0,
        }
        match max(sizes, key=sizes.__getitem__) if any(sizes.values()) else None:
            case "history":
                del self._history[: (len(self._history) + 1) // 2]
            case "earlier steps":
                self._has_earlier_steps = False
            case "documents":
                self._document_chars = max(documents) // 2
            case "results":
                self._result_chars = max(results) // 2
            case _:
                return self._halve_scans()
        return True

    def drop_pictures(self) -> bool:
        """False if only those are left that the message is about."""
        return self._drop_earlier_pictures() or self._halve_scans()

    def what_was_left_out(self) -> tuple[str, ...]:
        lines = [about_models.TURNS_DROPPED] if len(self._history) < len(self._turn.history) else []
        if self._result_chars or not self._has_earlier_steps:
            lines.append(about_models.RESULTS_CUT)
        if aged_out := self._aged_out():
            lines.append(about_models.aged_out([name_of(path) for path in aged_out]))
        unseen = (path for path in self._files.pictures if path not in self._pictures)
        if left_out := dict.fromkeys((*self._files.left_out, *unseen, *self._crowded_out())):
            lines.append(about_models.not_given_again([name_of(path) for path in left_out]))
        for path, pictures in self._pictures.items():
            if len(pictures) < (count := self._files.scanned_pages.get(path, 0)):
                lines.append(about_models.scan_cut(name_of(path), len(pictures), count))
        cut = (path for path, text in self._documents_in_use().items() if len(text) > self._document_chars)
        return (*lines, *(about_models.did_not_fit(name_of(path), self._document_chars) for path in cut))

    def _drop_earlier_pictures(self) -> bool:
        count = len(self._pictures)
        self._pictures = {path: pictures for path, pictures in self._pictures.items() if path in self._turn.files}
        return len(self._pictures) < count

    def _halve_scans(self) -> bool:
        halved = {path: pages[: len(pages) // 2] for path, pages in self._pictures.items() if len(pages) > 1}
        self._pictures |= halved
        return bool(halved)

    def _in_use(self) -> list[Path]:
        return [*self._turn.files, *files_of(self._history)]

    def _documents_in_use(self) -> dict[Path, str]:
        return {path: self._files.documents[path] for path in self._in_use() if path in self._files.documents}

    def _aged_out(self) -> list[Path]:
        return [path for path in self._turn.aged_out if path not in self._in_use()]

    def _crowded_out(self) -> list[Path]:
        """The files of the turns that did not fit."""
        in_use = self._in_use()
        return [path for path in files_of(self._turn.history) if path in self._files and path not in in_use]

    def _from_user(self, paths: Sequence[Path], words: str, heading: Sequence[str] = ()) -> Json:
        about_files = (text for path in paths for text in self._as_text(path))
        text = "\n\n".join(filter(None, (*heading, *about_files, words)))
        pictures = (picture for path in paths for picture in self._pictures.get(path, ()))
        parts = [{"type": "image_url", "image_url": {"url": picture.url}} for picture in pictures]
        return {"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text}

    def _as_text(self, path: Path) -> list[str]:
        name, texts = name_of(path), []
        if (text := self._files.documents.get(path)) is not None:
            rest = for_agents.REST_LEFT_OUT if len(text) > self._document_chars else ""
            texts.append(for_agents.embedded(name, text[: self._document_chars] + rest))
        if path not in self._pictures:
            return texts or [for_agents.not_given(name)]
        if count := self._files.scanned_pages.get(path):
            pages = [picture.page for picture in self._pictures[path]]
            texts.append(for_models.scanned_pages(name, pages, are_all=len(pages) == count))
        return texts


def files_of(history: Sequence[Exchange]) -> list[Path]:
    return [Path(file) for past in history for file in past.files]
