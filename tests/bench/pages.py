"""Reading a web page, the start of its process included."""

import asyncio
import statistics
import time

from exf_weixin.documents.pages.reading import read_page
from tests.bench.rig import within
from tests.support.fakes.site import Site

ROUNDS = 5
_PARAGRAPH = "<p>今年的咖啡豆涨价三成，主要原因是<a href='/drought'>产区干旱</a>，预计明年春天才会回落。</p>"


async def _read(url):
    """Milliseconds in all, and of this process's own work."""
    began, worked = time.perf_counter(), time.thread_time()
    assert "产区干旱" in (await read_page(url, [url])).text
    return (time.perf_counter() - began) * 1000, (time.thread_time() - worked) * 1000


def pages():
    with Site() as site:
        for what, paragraphs, most in (("an article", 50, 1000), ("a page of 2 MB", 16_000, 3000)):
            site.pages["/a"] = f"<html><nav>首页</nav><article>{_PARAGRAPH * paragraphs}</article></html>"
            rounds = [asyncio.run(_read(f"{site.url}/a")) for _ in range(ROUNDS)]
            took, own = map(statistics.median, zip(*rounds, strict=True))
            yield within(f"Reading {what}", took, most)
            yield within(f"The daemon's own work for {what}", own, 30)


MEASURES = (pages,)
