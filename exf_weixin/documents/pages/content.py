"""The text in what was fetched: a page without its menus, or a document."""

import codecs
import io
import re
from contextlib import suppress
from pathlib import PurePosixPath

import httpx
from lxml import etree, html

from exf_weixin.base.text import decode, excerpt, printable, well_formed
from exf_weixin.documents import formats, marks, office
from exf_weixin.documents.findings import Findings
from exf_weixin.documents.pages.fetching import Fetched
from exf_weixin.model.documents import CannotRead, Obstacle
from exf_weixin.model.pages import MAX_PAGE_CHARS, CannotOpen, Page, Trouble
from exf_weixin.phrases import about_documents, about_web

_DOCUMENTS = (b"%PDF-", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")
_TROUBLES = {
    Obstacle.SCANNED: Trouble.SCANNED,
    Obstacle.EMPTY: Trouble.EMPTY,
    Obstacle.PASSWORD: Trouble.PASSWORD,
    Obstacle.TOO_BIG: Trouble.TOO_BIG,
    Obstacle.TOO_MANY_FILES: Trouble.TOO_BIG,
    Obstacle.UNSUPPORTED: Trouble.BINARY,
    Obstacle.ENCODING: Trouble.ENCODING,
}
_META_CHARSET = re.compile(rb"(?i)<meta[^<>]+charset\s*=\s*[\"']?([\w-]+)")
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs"}  # what pages that name the former really use
_SERVER_DEFAULTS = ("iso8859-1", "cp1252", "ascii")  # named for pages in any encoding
_NEVER_TEXT = ("script", "style", "noscript", "template", "svg", "iframe", "img")
_FURNITURE = "//nav | //body/footer | //*[@role='navigation' or @role='banner' or @role='contentinfo']"
_MAIN_PARTS = ("//*[@id='js_content']", "//main | //*[@role='main']", "//article")  # the first is WeChat's
_SHORT_CHARS = 300  # a page with less may be only a wall
_LOGIN = re.compile(
    r"(?i)请先?登[录陆]|登[录陆]后(才|即)?[可能]?(查看|阅读|继续|访问)|扫码登录"
    r"|(log|sign) ?in to (continue|view|read|see)|please (log|sign) ?in"
)
_ROBOT_CHECK = re.compile(
    r"(?i)环境异常|[安人][全机]验证|完成验证|请在微信客户端打开|you are (a )?human|just a moment\."
)
_WANTS_SCRIPT = re.compile(r"(?i)(enable|启用|开启) ?javascript|^\W*(loading|(正在)?加载中?)\W*$")


def page_in(fetched: Fetched) -> Page:
    """Raises CannotOpen."""
    try:
        page = _document(fetched) if fetched.data.startswith(_DOCUMENTS) else _page(fetched)
    except CannotRead as error:
        raise CannotOpen(_TROUBLES.get(error.obstacle, Trouble.DAMAGED)) from None
    if not page.text.strip():
        raise CannotOpen(Trouble.EMPTY)
    whole = page.whole and len(page.text) <= MAX_PAGE_CHARS
    return page._replace(text=well_formed(page.text[:MAX_PAGE_CHARS]), whole=whole)


def _document(fetched: Fetched) -> Page:
    file_name = PurePosixPath(httpx.URL(fetched.url).path).name
    # Our lines name the file, and must not carry a stranger's words.
    name = about_web.LINKED_FILE + (".zip" if file_name.lower().endswith(".zip") else "")
    reading = formats.extract_from(io.BytesIO(fetched.data), name)
    scans = [about_documents.picture_pages(name, reading.picture_pages)] if reading.picture_pages else []
    return Page(excerpt(printable(file_name), 80), reading.text, reading.whole, (*reading.notices, *scans))


def _page(fetched: Fetched) -> Page:
    text = printable(_decoded(fetched))
    if "html" in fetched.media_type or re.match(r"(?i)\s*<(!doctype html|html)", text):
        return _article(text)
    return Page("", text)


def _decoded(fetched: Fetched) -> str:
    """Servers often name a wrong encoding, so each one is believed only if the bytes bear it out."""
    meta = _META_CHARSET.search(fetched.data[:4096])
    for name in ("utf-8-sig", meta[1].decode() if meta else "", fetched.charset):
        with suppress(LookupError, ValueError):
            if (encoding := codecs.lookup(name).name) not in _SERVER_DEFAULTS:
                text = fetched.data.decode(_WIDER.get(encoding, encoding), "replace")
                if _is_legible(text):
                    return text
    guessed = decode(fetched.data)
    if guessed and _is_legible(guessed):
        return guessed
    is_text = fetched.media_type.startswith("text/") and b"\0" not in fetched.data
    raise CannotOpen(Trouble.ENCODING if is_text else Trouble.BINARY)


def _is_legible(text: str) -> bool:
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") <= beyond_ascii // 50 and text.count("\0") <= len(text) // 1000


def _article(source: str) -> Page:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = html.document_fromstring(source.encode(), parser)
    except etree.ParserError:
        raise CannotOpen(Trouble.EMPTY) from None
    title = root.findtext(".//title") or root.xpath("string(//meta[@property='og:title']/@content)")
    etree.strip_elements(root, *_NEVER_TEXT, with_tail=False)
    etree.strip_tags(root, "a")  # their addresses would be half of the text
    for element in root.xpath(_FURNITURE):
        if element is not root:
            element.drop_tree()
    main = _main_part(root)
    main.attrib.clear()  # WeChat hides an article until its script has run
    lines = office.web_page(html.tostring(main, encoding="unicode", with_tail=False), Findings())
    text = "\n".join(map(marks.resolved, lines)).strip()
    if len(text) < _SHORT_CHARS:
        _refuse_a_wall(text, has_password=bool(main.xpath(".//input[@type='password']")))
    return Page(excerpt(title, 80), text)


def _main_part(root: html.HtmlElement) -> html.HtmlElement:
    """What the page marks as its content, if that holds much of its text. In doubt, a menu is better than a loss."""
    for path in _MAIN_PARTS:
        parts = root.xpath(path)
        if len(parts) == 1 and (path == _MAIN_PARTS[0] or 2 * _length(parts[0]) > _length(root)):
            return parts[0]
    return root


def _length(element: html.HtmlElement) -> int:
    return len("".join(element.text_content().split()))


def _refuse_a_wall(text: str, *, has_password: bool) -> None:
    if has_password or _LOGIN.search(text):
        raise CannotOpen(Trouble.LOGIN)
    if _ROBOT_CHECK.search(text):
        raise CannotOpen(Trouble.REFUSED)
    if _WANTS_SCRIPT.search(text):
        raise CannotOpen(Trouble.EMPTY)
