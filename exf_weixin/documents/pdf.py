"""The text of a PDF, page by page."""

from collections.abc import Iterator
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from exf_weixin.model.documents import CannotRead, Obstacle
from exf_weixin.phrases import for_agents

_WATERMARK_CHARS = 30  # scanner apps put a few words of their own on every page


class Pdf:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.picture_pages = 0

    def pages(self) -> Iterator[str]:
        try:
            # A PDF that only forbids printing or editing has an empty password, which the reader tries by itself.
            for number, page in enumerate(PdfReader(self._path).pages, 1):
                text = page.extract_text().strip()
                if len(text) < _WATERMARK_CHARS and len(page.images):
                    self.picture_pages += 1
                if text:
                    yield f"{for_agents.page(number)}\n{text}"
        except FileNotDecryptedError:
            raise CannotRead(Obstacle.PASSWORD) from None
        except LimitReachedError:
            raise CannotRead(Obstacle.TOO_BIG) from None
