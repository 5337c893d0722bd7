"""An agent's words in one turn, in bounded memory."""

from exf_weixin.base.text import well_formed
from exf_weixin.phrases.about_questions import WHY_CHARS

MOST_CHARS = 10_000_000


class Words:
    def __init__(self) -> None:
        self._paragraphs: list[list[str]] = []  # each as it came, in chunks
        self._is_open = False
        self._told = 0  # the paragraphs before this one came before an earlier question
        self._room = MOST_CHARS

    def add(self, text: str) -> None:
        if text and self._room > 0:
            if not self._is_open:
                self._paragraphs.append([])
            self._paragraphs[-1].append(text[: self._room])
            self._is_open = True
        self._room -= len(text)

    def end_paragraph(self) -> None:
        self._is_open = False

    def narration(self) -> tuple[int, str]:
        """The last words before a question, with their place for `forget`."""
        place, self._told, self._is_open = max(len(self._paragraphs) - 1, self._told), len(self._paragraphs), False
        text = "".join(self._paragraphs[place]).strip() if place < len(self._paragraphs) else ""
        return place, text if len(text) <= WHY_CHARS else "…" + text[-WHY_CHARS:]

    def forget(self, place: int, narration: str) -> None:
        """Leave a paragraph out of the answer, if a question has shown all of it."""
        if narration and "".join(self._paragraphs[place]).strip() == narration:
            self._paragraphs[place] = []

    @property
    def last_message(self) -> str:
        said = ("".join(chunks).strip() for chunks in reversed(self._paragraphs))
        return well_formed(next(filter(None, said), ""))

    @property
    def overflowed(self) -> bool:
        return self._room < 0

    def __str__(self) -> str:
        parts: list[str] = []
        for text in filter(None, map("".join, self._paragraphs)):
            parts += ("\n\n" if parts and not parts[-1].endswith("\n\n") else "", text)
        return well_formed("".join(parts))
