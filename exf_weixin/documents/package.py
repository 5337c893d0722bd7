"""A zipped document, whose parts are mended before anydoc reads it."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lxml import etree

Element = Any  # lxml has no types
TRUE = ("1", "true")  # as XML writes it
DEEPEST_STYLE = 20  # styles can be based on each other in a circle
_MEDIA = re.compile(r"(?i)(^|/)(media|embeddings|pictures|fonts)/[^/]+$|\.(png|jpe?g|gif|[ot]tf|mp[34])$")
_PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._changed: dict[str, bytes] = {}
        self._linked_as: dict[str, str] = {}  # anydoc would miss a part that its link spells in another case

    def xml(self, part: str) -> Element:
        return etree.fromstring(self.archive.read(part), _PARSER)

    def root_name(self, part: str) -> str:
        with self.archive.open(part) as file:
            return name_of(next(etree.iterparse(file, events=["start"], resolve_entities=False))[1])

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Each of these elements as it ends, so that a huge part need not be read to its end."""
        with self.archive.open(part) as file:
            wanted = [f"{{*}}{tag}" for tag in tags]
            for _, element in etree.iterparse(file, tag=wanted, resolve_entities=False, remove_comments=True):
                yield element

    def links(self, part: str, *kinds: str) -> dict[str, str]:
        """The parts of these kinds that `part` points to, by the link's id. The package itself is the part ""."""
        folder, name = posixpath.split(part.replace("\\", "/"))
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        found = {}
        for link in self.xml(listing) if listing else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))[1:]
            if link.get("Type", "").rpartition("/")[2] in kinds and (stored := self._names.get(target.lower())):
                found[link.get("Id")], self._linked_as[stored] = stored, target
        return found

    def linked(self, part: str, *kinds: str) -> list[str]:
        return list(self.links(part, *kinds).values())

    def replace(self, part: str, content: bytes | Element) -> None:
        self._changed[part] = content if isinstance(content, bytes) else etree.tostring(content, encoding="utf-8")

    def mended(self) -> bytes:
        """Pictures are emptied, since they are not read and can fill the memory."""
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for part in self._names.values():
                if (content := self._changed.get(part)) is None:
                    content = b"" if _MEDIA.search(part) else self.archive.read(part)
                copy.writestr(self._linked_as.get(part, part.replace("\\", "/")), content)
        return file.getvalue()


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """In whichever namespace: strict Office files use others than the usual ones."""
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), default)


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def is_hidden(element: Element) -> bool:
    return element.get("hidden") in TRUE


def like(model: Element, name: str, text: str | None = None) -> Element:
    """A new element in the namespace of `model`."""
    element = model.makeelement(etree.QName(etree.QName(model).namespace, name))
    element.text = text
    return element


def remove(element: Element) -> None:
    """The text that follows it stays."""
    if (parent := element.getparent()) is None:
        return
    if (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + (element.tail or "")
    else:
        parent.text = (parent.text or "") + (element.tail or "")
    parent.remove(element)


def surround(element: Element, before: str, after: str) -> None:
    element.text = before + (element.text or "")
    if len(element):
        element[-1].tail = (element[-1].tail or "") + after
    else:
        element.text += after


def cut_after(element: Element) -> None:
    for each in (element, *element.iterancestors()):
        for later in list(each.itersiblings()):
            later.getparent().remove(later)
