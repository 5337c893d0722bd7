"""The documents and pictures of a conversation, as a model can take them."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from exf_weixin.agents.prompt import embeddable
from exf_weixin.base.files import image_type
from exf_weixin.documents.reading import read_once
from exf_weixin.model.documents import CannotRead, Obstacle, Reading
from exf_weixin.phrases import about_documents, about_models


class Files:
    def __init__(self) -> None:
        self.documents: dict[Path, str] = {}
        self.pictures: dict[Path, str] = {}  # as data URLs
        self.notices: list[str] = []  # about the new files
        self.left_out: list[Path] = []  # earlier files that the model has had, and cannot be given again

    def __contains__(self, path: Path) -> bool:
        return path in self.documents or path in self.pictures

    async def read(self, new: Sequence[Path], earlier: Sequence[Path], cache: Path, *, sees: bool) -> None:
        """Where there is no room for every picture, the latest are taken."""
        paths = list(dict.fromkeys((*new, *reversed(earlier))))
        pictures = [path for path in paths if image_type(path)]
        for file in await asyncio.to_thread(embeddable, pictures) if pictures and sees else ():
            self.pictures[file.path] = f"data:{file.image_type};base64,{file.content}"
        for path in paths:
            if path not in pictures:
                await self._read_document(path, cache, is_new=path in new)
            elif path not in self.pictures and path in new:
                self.notices.append((about_models.too_large_to_see if sees else about_models.cannot_see)(name_of(path)))
            elif path not in self.pictures and sees:
                self.left_out.append(path)

    async def _read_document(self, path: Path, cache: Path, *, is_new: bool) -> None:
        try:
            reading = await read_once(path, cache)
        except CannotRead as error:
            if is_new:
                self.notices.append(about_documents.cannot_read(name_of(path), error.obstacle))
            elif error.obstacle is Obstacle.MISSING:  # of any other, the user was told when they sent it
                self.left_out.append(path)
            return
        self.documents[path] = reading.text
        if is_new:
            self._note(name_of(path), reading)

    def _note(self, name: str, reading: Reading) -> None:
        self.notices += reading.notices
        if not reading.whole:
            self.notices.append(about_documents.past_the_limit(name))
        if reading.picture_pages:
            self.notices.append(about_documents.picture_pages(name, reading.picture_pages))


def name_of(path: Path) -> str:
    """Without the prefix that keeps the inbox's names apart."""
    return re.sub("^[0-9a-f]{12}-", "", path.name)
