"""Mends web pages and e-books. anydoc reads HTML only inside an e-book, so a page is made into one."""

import io
import re
import zipfile

from lxml import etree, html

from exf_weixin.base.text import decode, printable
from exf_weixin.documents import marks
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.package import Package, remove, surround
from exf_weixin.model.documents import CannotRead, Gap, Obstacle

_CONTAINER = """<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="book.opf" media-type="application/oebps-package+xml"/></rootfiles></container>"""
_BOOK = """<package xmlns="http://www.idpf.org/2007/opf" version="3.0"><metadata/>
<manifest><item id="page" href="page.xhtml" media-type="application/xhtml+xml"/></manifest>
<spine><itemref idref="page"/></spine></package>"""
_XML_NAME = re.compile(r"[A-Za-z][\w-]*")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_LOOKS = (
    ("sup", re.compile(r"vertical-align\s*:\s*super"), marks.RAISED),
    ("sub", re.compile(r"vertical-align\s*:\s*sub"), marks.LOWERED),
)
_CLASS_RULE = re.compile(r"\.([\w-]+)\s*\{([^{}]*)\}")


def as_book(page: str, found: Findings) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr("META-INF/container.xml", _CONTAINER)
        book.writestr("book.opf", _BOOK)
        book.writestr("page.xhtml", _mended(page, "", found))
    return file.getvalue()


def mend_book(package: Package, found: Findings) -> None:
    names, read = package.archive.namelist(), package.archive.read
    css = "".join(decode(read(name)) or "" for name in names if name.endswith(".css"))
    locks = read("META-INF/encryption.xml") if "META-INF/encryption.xml" in names else b""
    if re.search(rb"\.x?html?[\"']", locks):  # fonts alone are locked in many free books
        raise CannotRead(Obstacle.PASSWORD)
    for name in names:
        if name.lower().endswith((".xhtml", ".html", ".htm")) and (page := decode(read(name))):
            # To an HTML parser, <title/> is a title that never ends.
            package.replace(name, _mended(re.sub(r"<(title|script|style)\b[^<>]*/>", "", page), css, found))


def _mended(page: str, css: str, found: Findings) -> bytes:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = html.document_fromstring(printable(page).encode(), parser)
    rules = dict(_CLASS_RULE.findall(css + "".join(style.text or "" for style in root.iter("style"))))
    for element in list(root.iter(etree.Element)):
        if not _XML_NAME.fullmatch(element.tag):  # Word writes <o:p>
            element.tag = element.tag.rpartition(":")[2] if re.fullmatch(r"\w+:[a-z]+", element.tag) else "span"
        kept = {key: value for key, value in element.items() if _XML_NAME.fullmatch(key) and key != "xmlns"}
        element.attrib.clear()
        element.attrib.update(kept)
        style = "".join(rules.get(name, "") for name in kept.get("class", "").split()) + kept.get("style", "")
        if element.tag in ("script", "template"):
            remove(element)
        elif element.tag not in ("html", "body") and ("hidden" in kept or _HIDDEN.search(kept.get("style", ""))):
            if element.text_content().strip():
                found.gaps.add(Gap.HIDDEN_TEXT)
            remove(element)
        elif element.tag == "input":
            element.tag, element.text = "span", _filled_in(kept)
        elif element.tag == "select":
            chosen = element.findall(".//option[@selected]") or element.findall(".//option")[:1]
            element.tag, element.text = "span", " ".join(option.text_content() for option in chosen)
            del element[:]
        for tag, declaration, mark in _LOOKS:
            if element.tag == tag or (element.tag == "span" and declaration.search(style)):
                surround(element, mark, marks.END)
    root.set("xmlns", "http://www.w3.org/1999/xhtml")
    return bytes(etree.tostring(root, encoding="utf-8"))


def _filled_in(attributes: dict[str, str]) -> str:
    match attributes.get("type", "").lower():
        case "checkbox" | "radio":
            return "☑" if "checked" in attributes else "☐"
        case "hidden" | "password":
            return ""
    return f" {attributes.get('value', '')} "
