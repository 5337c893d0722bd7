import pytest

from exf_weixin.engine.chat import quotes
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Lane, Quote
from exf_weixin.model.people import Selection
from exf_weixin.phrases import about_commands, about_files
from tests.engine.chat import OWNER

pytestmark = pytest.mark.anyio
LOST = Quote("123")


@pytest.mark.parametrize("before", [(), ("first",)])
async def test_a_draft_with_a_lost_quote_waits_for_retry(chat, before):
    await chat.say("@红红", "/begin", *before)
    assert about_files.QUOTE_LOST_IN_DRAFT in await chat.say("delete those", quote=LOST)
    await chat.restart()
    assert about_files.QUOTE_UNRESOLVED in await chat.say("/done") and chat.calls == []
    await chat.say("/retry")
    assert chat.calls == [("hong", "\n\n".join((*before, "delete those")))]


@pytest.mark.parametrize(("begin", "done"), [("@红红 /begin", "/done"), ("/begin", "@红红 /done")])
async def test_a_name_leaves_no_doubt_about_a_draft(chat, begin, done):
    await chat.say("@项项", begin)
    await chat.say("delete those", quote=LOST)
    await chat.say(done)
    assert [agent for agent, _ in chat.calls] == ["hong"]


async def test_a_draft_for_nobody_is_kept_until_it_gets_a_name(chat):
    await chat.say("/begin")
    await chat.say("delete those", quote=LOST)
    assert await chat.say("/done") == about_commands.DRAFT_NEEDS_A_NAME
    await chat.say("@红红 /done")
    assert chat.calls == [("hong", "delete those")]


@pytest.mark.parametrize("quoting", ["/begin", "/done"])
async def test_a_quote_on_a_bare_command_is_a_part_of_the_draft(chat, quoting):
    for text in ("/begin", "@红红 translate", "/done"):
        await chat.say(text, quote=Quote(text="the rent is due") if text == quoting else None)
    job = chat.store.jobs.get(chat.store.contacts.get(OWNER).message_key)
    assert chat.calls == [("hong", "translate")] and "the rent is due" in job.quoted


async def test_a_draft_keeps_its_quotes_when_done_quotes_a_session(chat, monkeypatch):
    await chat.say("@dev hello")
    await chat.say("/begin translate", quote=Quote(text="the rent is due"))
    its_own = quotes.Quoted("its own words", Lane(OWNER, "dev"), from_a_session=True)
    monkeypatch.setattr(quotes, "resolve", lambda tx, message: its_own)
    await chat.say("/done")
    assert "the rent is due" in chat.store.jobs.get(chat.store.contacts.get(OWNER).message_key).quoted


async def test_a_selection_that_was_not_found_is_said(chat):
    quote = Quote(text="all of it", selection=Selection("x", "y"))
    assert about_files.QUOTE_PART_LOST in await chat.say("@红红 skip that", quote=quote)


async def test_only_the_request_shows_a_token(chat, monkeypatch):
    step = TurnScope.step
    monkeypatch.setattr(TurnScope, "step", lambda scope, _: step(scope, f"{'x' * 90} {token}"))
    token = "sk-madeup0000000000"
    assert token in await chat.say(f"@dev ask login {token}")
    shown = await chat.say("/status") + await chat.say("/log")
    await chat.say("同意 1")
    shown += await chat.say("/log") + await chat.say("hold on") + await chat.say("/log")
    assert "x ***" in shown and "次同意" in shown and "sk-m" not in shown
