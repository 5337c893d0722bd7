"""Which addresses a model may open, and what the phone is told of a search. Nothing is fetched."""

import pytest

from exf_weixin.agents.base import Hit, Searches
from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.documents.pages import reading
from exf_weixin.engine.tools.toolbox import schemas_for
from exf_weixin.model import Quote
from exf_weixin.model.pages import CannotOpen, Page, Trouble
from tests.engine.chat import GUEST, OWNER, ScriptedSession
from tests.engine.test_assistant import REMEMBER, model  # noqa: F401

URL, NEARBY = "https://shop.test/a", "http://127.0.0.1:9/a"
SEARCH = ("web_search", {"query": "咖啡"})


class SearchingSession(ScriptedSession, Searches):
    async def search(self, query):
        if isinstance(self.chat.hits, Exception):
            raise self.chat.hits
        return self.chat.hits


@pytest.fixture
def web(chat, model, monkeypatch):  # noqa: F811
    """The model, with `opened`: each address, and whether it was allowed to be nearby."""

    async def read_page(url, typed):
        model.opened.append((url, url in typed))
        if url.endswith("wall"):
            raise CannotOpen(Trouble.LOGIN)
        return Page("行情", "涨价三成", whole=not url.endswith("long"))

    async def open_session(spec, around):
        return SearchingSession(chat, spec, around.listener)

    async def turn(words, *calls, **parts):
        """All that is shown by the time that it has answered or asked."""
        model.calls, shown = (
            [("read_page", {"url": each}) if isinstance(each, str) else each for each in calls],
            len(chat.replies),
        )
        await chat.say(words, **parts)
        await chat.until(lambda: any(word in each.text for each in chat.replies[shown:] for word in ("好的", "确认 #")))
        return "\n".join(reply.text for reply in chat.replies[shown:])

    chat.raw["agents"]["m"] |= {"provider": "deepseek"}
    chat.hits, model.opened, model.turn = [Hit("[咖啡](x)", URL, "涨价"), Hit("坏", "javascript:x", "的")], [], turn
    monkeypatch.setattr(reading, "read_page", read_page)
    monkeypatch.setattr(chat, "open", open_session)
    return model


async def test_an_address_that_was_written_earlier_is_read_and_then_orders_nothing(web):
    await web.turn(f"@m 看看{NEARBY}这个")
    assert "确认 #1" in await web.turn("@m 再看看", NEARBY, REMEMBER)
    assert web.opened == [(NEARBY, True)] and "涨价三成" in web.results[0]


async def test_any_other_address_is_shown_whole_and_waits_for_a_yes(chat, web):
    other = f"{URL}?notes={'x' * 300}end"
    assert other in await web.turn(f"@m {URL}", other) and not web.opened
    await chat.say("同意")
    await chat.until(lambda: web.results)
    assert web.opened == [(other, False)]


async def test_a_quoted_address_is_not_the_users_own(chat, web):
    assert "确认 #1" in await web.turn("@m 看看", URL, quote=Quote(text=URL))
    await chat.say("拒绝")
    assert not web.opened


@pytest.mark.parametrize(
    ("contact", "words", "url", "told"),
    [(GUEST, NEARBY, NEARBY, "内网"), (OWNER, "看看", NEARBY, "内网"), (GUEST, "看看", URL, "不是你发的")],
)
async def test_what_no_yes_could_allow_is_refused(web, contact, words, url, told):
    assert told in await web.turn(f"@m {words}", url, contact=contact) and not web.opened


async def test_a_guests_address_is_read_but_never_from_nearby(web):
    await web.turn(f"@m {URL}", URL, contact=GUEST)
    assert web.opened == [(URL, False)]


@pytest.mark.parametrize(("path", "told"), [("wall", "要登录"), ("long", "只读了开头")])
async def test_what_was_not_read_is_told(web, path, told):
    assert told in await web.turn(f"@m {URL}{path}", URL + path)


async def test_a_search_ends_the_answer_with_its_sources_which_may_be_read_until_a_new_conversation(chat, web):
    answer = await web.turn("@m 什么价", SEARCH, SEARCH)
    assert f"来源：\n- 咖啡 (x) {URL}" in answer and answer.count(URL) == 1 and "javascript" not in answer
    await web.turn("@m 细看", URL)
    assert web.opened == [(URL, False)]
    await chat.say("/new")
    assert "确认 #1" in await web.turn("@m 细看", URL)


async def test_the_sources_come_after_our_other_lines(web):
    answer = await web.turn("@m 什么价", SEARCH, ("remind", {"text": "买咖啡", "at": "20 分钟后"}))
    assert answer.index("已设好提醒") < answer.index("来源：")


async def test_a_failed_search_leaves_the_answer_and_says_so(chat, web):
    chat.hits = AgentError(Outcome.NOT_STARTED, Cause.NO_BALANCE)
    assert "没能联网搜索：账户余额不足" in await web.turn("@m 什么价", SEARCH)


async def test_a_server_with_no_search_is_not_offered_it(chat, web):
    agents = chat.settings().agents_for(OWNER)
    assert [id for id in agents if any(each["name"] == "web_search" for each in schemas_for(agents[id]))] == ["m"]
