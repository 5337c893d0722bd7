"""Reading what is behind a link. Every server is on loopback, and every name is resolved by a stub."""

import asyncio
import gzip
import io
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace

import docx
import pytest
from fpdf import FPDF

from exf_weixin.documents.pages import addresses, fetching
from exf_weixin.documents.pages.content import page_in
from exf_weixin.documents.pages.fetching import Fetched, fetch
from exf_weixin.documents.pages.reading import read_page
from exf_weixin.model.pages import MAX_PAGE_BYTES, MAX_PAGE_CHARS, CannotOpen, Trouble
from tests.support.fakes.server import DROP, Response
from tests.support.fakes.site import Site

pytestmark = pytest.mark.anyio

NEWS = "今年的咖啡豆涨价三成，主要原因是产区干旱，预计明年春天才会回落。"


@pytest.fixture
def site():
    with Site() as server:
        yield server


def shown(data, media_type="text/html", charset=""):
    return page_in(Fetched("http://site.test/a", media_type, charset, data.encode() if isinstance(data, str) else data))


async def trouble_of(reading):
    with pytest.raises(CannotOpen) as caught:
        await reading
    return caught.value.trouble


def moved(to):
    return Response(b"", 302, {"Location": to, "Set-Cookie": "seen=1"})


async def test_the_child_reads_an_article_without_its_menus(site):
    site.pages["/a"] = f"""<title>行情</title><style>p {{ color: red }}</style><nav>首页</nav><h1>咖啡</h1>
        <p><a href="/x">{NEWS}</a><p hidden>暗话<table><tr><td>豆<td>30</table><footer>备案</footer>"""
    page = await read_page(url := f"{site.url}/a", [url])
    assert (page.title, page.text) == ("行情", f"# 咖啡\n{NEWS}\n豆 | 30")


def test_a_wechat_article_is_read_though_its_script_has_not_shown_it():
    assert shown(f'<p>扫码登录</p><div id="js_content" style="visibility: hidden"><p>{NEWS}</div>').text == NEWS


def test_a_small_article_does_not_displace_the_page():
    assert NEWS in shown(f"<div>{NEWS}</div><article>相关阅读</article>").text


@pytest.mark.parametrize("real", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("named", ["", "utf-8", "gb2312", "iso-8859-1", "nonsense", "hex"])
def test_a_wrongly_named_encoding_is_seen_through(real, named):
    assert shown(f"<html><p>{NEWS}</p>".encode(real), charset=named).text == NEWS


def test_documents_go_to_their_readers_whatever_they_are_called():
    (word := docx.Document()).add_paragraph(NEWS)
    word.save(file := io.BytesIO())
    assert shown(file.getvalue()).text == NEWS
    (pdf := FPDF()).add_page()
    pdf.set_font("helvetica")
    pdf.cell(text="The rent is due")
    assert "The rent is due" in shown(bytes(pdf.output()), "application/octet-stream").text


def test_a_long_page_is_cut_and_says_so():
    page = shown(f"<p>{NEWS}</p>" * 2000)
    assert (len(page.text), page.whole) == (MAX_PAGE_CHARS, False)


@pytest.mark.parametrize(
    ("data", "trouble"),
    [
        ("<form>账号<input><input type=password></form>", Trouble.LOGIN),
        ("<p>登录后查看全文</p>", Trouble.LOGIN),
        ("<p>当前环境异常，完成验证后即可继续访问</p>", Trouble.REFUSED),
        ("<div id=app></div><script>start()</script>", Trouble.EMPTY),
        ("", Trouble.EMPTY),
        (bytes(range(256)) * 20, Trouble.BINARY),
        (b"%PDF-1.7 and no more", Trouble.DAMAGED),
    ],
    ids=range(7),
)
def test_what_is_no_article_names_its_cause(data, trouble):
    with pytest.raises(CannotOpen) as caught:
        shown(data)
    assert caught.value.trouble is trouble


def test_an_article_beside_a_login_box_is_read():
    assert NEWS in shown(f"<input type=password><p>{NEWS * 12}</p>").text


@pytest.mark.parametrize(
    ("response", "trouble"),
    [
        (Response(b"", 401), Trouble.LOGIN),
        (Response(b"", 403), Trouble.REFUSED),
        (Response(b"", 404), Trouble.MISSING),
        (Response(b"", 503), Trouble.SERVER_ERROR),
        (Response(b"x", 200, {"Content-Type": "video/mp4"}), Trouble.BINARY),
        (Response(gzip.compress(b" " * (MAX_PAGE_BYTES + 1)), 200, {"Content-Encoding": "gzip"}), Trouble.TOO_BIG),
        (moved("/a"), Trouble.REDIRECTS),
        (moved("ftp://site.test/a"), Trouble.BAD_ADDRESS),
        (DROP, Trouble.BROKEN_OFF),
    ],
)
async def test_a_failed_fetch_names_its_cause(site, response, trouble):
    site.faults["a"].extend([response] * 20)
    assert await trouble_of(fetch(url := f"{site.url}/a", [url], 20)) is trouble


@pytest.mark.parametrize(
    ("chunk", "pause", "seconds", "trouble"), [(1, 0.05, 0.5, Trouble.TOO_SLOW), (2**16, 0, 20, Trouble.TOO_BIG)]
)
async def test_a_page_that_never_ends_is_given_up(chunk, pause, seconds, trouble):
    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n")
            while not threading.Event().wait(pause):
                connection.sendall(b"x" * chunk)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        assert await trouble_of(read_page(url, [url], seconds)) is trouble


@pytest.fixture
async def names(monkeypatch):
    """Each name's answers, one for each look-up."""
    answers = {}

    async def resolve(host, *_, **__):
        return [(0, 0, 0, "", (ip, 0)) for ip in answers[host].pop(0)]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", resolve)
    return answers


async def test_a_name_that_leads_here_is_opened_only_if_typed(site, names):
    site.pages["/a"], names["shop.test"] = NEWS, [["127.0.0.1"]] * 2
    url = f"http://shop.test:{site.port}/a"
    assert await trouble_of(fetch(url, [f"{url}b"], 5)) is Trouble.NEARBY
    assert not site.visits
    assert (await fetch(url, [url], 5)).data == NEWS.encode()


async def test_a_typed_address_does_not_vouch_for_where_it_leads(site):
    site.pages |= {"/a": moved("/private"), "/private": NEWS}
    assert await trouble_of(read_page(url := f"{site.url}/a", [url])) is Trouble.LEADS_NEARBY
    assert [visit.path for visit in site.visits] == ["/a"]


async def test_each_hop_is_looked_up_once_checked_and_sent_no_cookie(site, names, monkeypatch):
    monkeypatch.setattr(fetching, "is_nearby", lambda ip: ip != "127.0.0.1")  # our server plays the internet
    site.pages |= {"/a": moved("/b"), "/b": moved("/c"), "/c": NEWS}
    names["shop.test"] = [["127.0.0.1"], ["127.0.0.1"], ["127.0.0.1", "127.0.0.2"]]
    assert await trouble_of(fetch(f"http://shop.test:{site.port}/a", [], 5)) is Trouble.LEADS_NEARBY
    assert [(visit.path, visit.headers["Host"], visit.headers["Cookie"]) for visit in site.visits] == [
        (path, f"shop.test:{site.port}", None) for path in ("/a", "/b")
    ]


def test_what_counts_as_nearby(monkeypatch):
    own = SimpleNamespace(family=socket.AF_INET6, address="2408:1:2:3::5", netmask=None)
    monkeypatch.setattr(addresses.psutil, "net_if_addrs", lambda: {"wifi": [own]})
    nearby = "127.0.0.1 0.0.0.0 10.1.2.3 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 ::1 fe80::1 fd00::1"
    assert all(map(addresses.is_nearby, f"{nearby} ::ffff:127.0.0.1 64:ff9b::a00:1 2408:1:2:3::1".split()))
    assert not any(map(addresses.is_nearby, ["93.184.216.34", "2408:1:2:4::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize(
    ("words", "url"),
    [
        ("看看https://shop.test/a?b=1这个", "https://shop.test/a?b=1"),
        ("https://shop.test/item/咖啡，总结一下", "https://shop.test/item/%E5%92%96%E5%95%A1"),
        ("(see HTTPS://Shop.test:443/a#top).", "https://shop.test/a"),
        ("https://shop.test/a_(b).", "https://shop.test/a_(b)"),
        ("打开www.shop.test看看", "https://www.shop.test/"),
        ("localhost:8080/a 是什么", "http://localhost:8080/a"),
    ],
)
def test_an_address_is_found_in_a_sentence(words, url):
    assert addresses.normal(url) in addresses.written_in(words)


def test_a_part_of_a_written_address_was_not_written():
    written = addresses.written_in("https://shop.test/go?to=http://127.0.0.1:81/a")
    assert written == {"https://shop.test/go?to=http://127.0.0.1:81/a"}


@pytest.mark.parametrize("url", ["", "file:///a", "http://me:pw@shop.test/", "http://shop.test:99999/", "http://a b/"])
def test_only_a_plain_web_address_is_taken(url):
    with pytest.raises(CannotOpen):
        addresses.normal(url)
