"""Searches and web pages."""

import re
from collections.abc import Iterable

from exf_weixin.base.errors import Cause
from exf_weixin.base.text import excerpt
from exf_weixin.model.pages import MAX_FETCH_SECONDS, MAX_PAGE_CHARS, Trouble
from exf_weixin.phrases import mention_of

LINKED_FILE = "链接里的文件"
TO_OPEN = "要打开这个网址吗？"
WHY_ASKED = "（它不是你发的，也不是搜到的。网址里的内容会被那个网站看到，所以先问你。）"
_PASTE_IT = "可以把内容复制或截图发来"
_ONLY_TYPED = "这样的地址只有主人亲手发来才会打开"
TROUBLES = {
    Trouble.BAD_ADDRESS: "这不是能打开的网址。只支持 http 和 https，不能带账号密码，也不能太长",
    Trouble.NOT_GIVEN: "这个网址不是你发的，也不是搜到的。想打开的话，请把它直接发来",
    Trouble.NEARBY: f"它指向这台电脑或所在的内网，{_ONLY_TYPED}",
    Trouble.LEADS_NEARBY: f"它跳转到了这台电脑或所在的内网，{_ONLY_TYPED}",
    Trouble.UNREACHABLE: "连不上这个网站。请检查网址和电脑的网络",
    Trouble.CERTIFICATE: "网站的安全证书不可信",
    Trouble.BROKEN_OFF: "网页传到一半就断了。请稍后再试",
    Trouble.TOO_SLOW: f"网站太慢，等了 {MAX_FETCH_SECONDS} 秒还没读完。请稍后再试",
    Trouble.TOO_BIG: "内容太大，超过了上限。请只发需要的部分",
    Trouble.REDIRECTS: f"网页一直在跳转。{_PASTE_IT}",
    Trouble.LOGIN: f"这个网页要登录才能看。{_PASTE_IT}",
    Trouble.REFUSED: f"网站拒绝了访问，可能要登录或验证。{_PASTE_IT}",
    Trouble.MISSING: "网页不存在，或者已被删除",
    Trouble.SERVER_ERROR: "网站出错了。请稍后再试",
    Trouble.BINARY: "链接里是图片、音视频或程序之类的文件，不是文字",
    Trouble.ENCODING: f"认不出它的文字编码。{_PASTE_IT}",
    Trouble.EMPTY: f"里面没有文字，可能要在浏览器里才能显示。{_PASTE_IT}",
    Trouble.SCANNED: "链接里是扫描件，没有文字。请下载后把文件发来",
    Trouble.PASSWORD: "链接里的文件有密码保护",
    Trouble.DAMAGED: "内容已损坏，或者是读不了的格式",
}
_NOT_SEARCHED_FOR = {
    Cause.UNAUTHORIZED: "服务商不让这个密钥搜索，可能要先在它的控制台开通",
    Cause.MISSING_KEY: "没有密钥",
    Cause.NO_BALANCE: "账户余额不足",
    Cause.FREE_QUOTA_SPENT: "免费额度用完了",
    Cause.RATE_LIMITED: "搜索太频繁，被服务商限制了",
    Cause.FILTERED: "搜索词没有通过服务商的内容审核",
    Cause.UNREACHABLE: "连不上搜索服务",
    Cause.CONNECTION_LOST: "搜索服务没有回应",
}


def cannot_open(site: str, trouble: Trouble) -> str:
    return f"（没有读到{f' {site} 的' if site else ''}网页：{TROUBLES[trouble]}。）"


def only_the_start(site: str) -> str:
    return f"（{site} 的网页太长，只读了开头的 {MAX_PAGE_CHARS // 10_000} 万字。）"


def not_searched(cause: Cause) -> str:
    return f"（这次没能联网搜索：{_NOT_SEARCHED_FOR.get(cause, '搜索服务出错了')}。）"


def found_nothing(query: str) -> str:
    return f"（没有搜到{mention_of(query)}的结果。）"


def sources(titles_and_urls: Iterable[tuple[str, str]]) -> str:
    lines = (f"- {_plain(title)} {url}".rstrip() for title, url in titles_and_urls)
    return "\n".join(("来源：", *lines))


def _plain(title: str) -> str:
    """A stranger wrote it, so it gets no links or emphasis of its own."""
    return excerpt(re.sub(r"[\[\]<>*_`#|~]", " ", title), 24)
