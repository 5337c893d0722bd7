"""The documents and pictures of a conversation, as a model can take them."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exf_weixin.agents.prompt import embeddable
from exf_weixin.base.files import image_type
from exf_weixin.documents.reading import draw_once, read_once
from exf_weixin.model.documents import CannotRead, Obstacle, Reading, Scan
from exf_weixin.phrases import about_documents, about_models, for_agents


class Picture(NamedTuple):
    url: str  # a data URL
    page: int = 0  # of a scan


class Files:
    def __init__(self) -> None:
        self.documents: dict[Path, str] = {}
        self.pictures: dict[Path, list[Picture]] = {}
        self.scanned_pages: dict[Path, int] = {}  # how many each PDF has, given or not
        self.notices: list[str] = []  # about the new files
        self.left_out: list[Path] = []  # earlier files that the model has had, and cannot be given again

    def __contains__(self, path: Path) -> bool:
        return path in self.documents or path in self.pictures

    async def read(
        self, new: Sequence[Path], earlier: Sequence[Path], cache: Path, find_eyes: Callable[[], Awaitable[bool]]
    ) -> None:
        """`find_eyes` is called only if there is something to see. Where room is short, the latest are taken."""
        paths = list(dict.fromkeys((*new, *reversed(earlier))))
        readings = {path: await _reading_of(path, cache) for path in paths if not image_type(path)}
        visual = [path for path in paths if path not in readings or _has_scanned_pages(path, readings[path])]
        if sees := bool(visual) and await find_eyes():
            await self._embed(visual, readings, cache)
        for path in paths:
            if path in readings:
                self._take_document(path, readings[path], is_new=path in new)
            elif path not in self.pictures and path in new:
                self.notices.append((about_models.too_large_to_see if sees else about_models.cannot_see)(name_of(path)))
            elif path not in self.pictures and sees:
                self.left_out.append(path)

    async def _embed(self, paths: Sequence[Path], readings: dict[Path, Reading | Obstacle], cache: Path) -> None:
        sources: dict[Path, tuple[Path, int]] = {}  # for each picture: the file that the user sent, and its page
        for path in paths:
            if path not in readings:
                sources[path] = path, 0
            elif scan := await _scan_of(path, readings[path], cache):
                self.scanned_pages[path] = scan.page_count
                sources |= {picture: (path, page) for page, picture in scan.pages}
        for file in await asyncio.to_thread(embeddable, list(sources)):
            path, page = sources[file.path]
            self.pictures.setdefault(path, []).append(Picture(f"data:{file.image_type};base64,{file.content}", page))

    def _take_document(self, path: Path, reading: Reading | Obstacle, *, is_new: bool) -> None:
        name, is_seen = name_of(path), path in self.pictures
        if isinstance(reading, Reading):
            self.documents[path] = reading.text
            if is_new:
                self._note(name, reading, is_seen=is_seen)
        elif is_new and not is_seen:
            self.notices.append(about_documents.cannot_read(name, reading))
        elif not is_seen and (reading is Obstacle.MISSING or path in self.scanned_pages):
            self.left_out.append(path)  # of any other obstacle, the user was told when they sent it

    def _note(self, name: str, reading: Reading, *, is_seen: bool) -> None:
        self.notices += reading.notices
        if not reading.whole:
            self.notices.append(about_documents.past_the_limit(name))
        if reading.picture_pages and not is_seen:
            self.notices.append(about_documents.picture_pages(name, reading.picture_pages))


async def _reading_of(path: Path, cache: Path) -> Reading | Obstacle:
    try:
        return await read_once(path, cache)
    except CannotRead as error:
        return error.obstacle


def _has_scanned_pages(path: Path, reading: Reading | Obstacle) -> bool:
    """Those of a PDF inside an archive are not drawn."""
    if reading is Obstacle.SCANNED or (isinstance(reading, Reading) and _picture_pages(reading)):
        with suppress(OSError), path.open("rb") as file:
            head = file.read(1024)
            return b"%PDF-" in head and not head.startswith(b"PK")
    return False


def _picture_pages(reading: Reading) -> list[int]:
    if not reading.picture_pages:
        return []
    heading = re.escape(for_agents.page(0)).replace("0", r"(\d+)")
    return [
        int(page) for page in re.findall(rf"(?m)^{heading}\n{re.escape(about_documents.PICTURE_PAGE)}", reading.text)
    ]


async def _scan_of(path: Path, reading: Reading | Obstacle, cache: Path) -> Scan | None:
    try:
        return await draw_once(path, _picture_pages(reading) if isinstance(reading, Reading) else [], cache)
    except CannotRead:
        return None


def name_of(path: Path) -> str:
    """Without the prefix that keeps the inbox's names apart."""
    return re.sub("^[0-9a-f]{12}-", "", path.name)
