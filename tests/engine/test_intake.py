"""Where a message goes, and with what."""

import pytest

from exf_weixin.engine.chat import attachments
from exf_weixin.engine.chat.commands import SLASHES
from exf_weixin.model import MAX_FILE_BYTES, Answer, Lane, Media, Quote, Reason, Unreadable
from exf_weixin.phrases import about_agents, about_commands, about_files, about_jobs, for_agents
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio


async def test_the_current_agent_then_the_default_then_the_list(chat):
    assert "@项项" in await chat.say("nobody")
    chat.raw["defaultAgent"] = "红红"
    await chat.say("default", "@项项 named", "current", "@nobody lost", "/use dev", "switched")
    assert sorted(chat.calls) == [("dev", "switched"), ("hong", "default"), ("xiang", "current"), ("xiang", "named")]


async def test_one_of_several_mentioned_agents_failing_never_repeats_the_other(chat):
    await chat.say("@项项 lose first")
    await chat.say("@红红 @项项 both", "next")
    await chat.release()
    await chat.say("/retry")
    assert [text for agent, text in chat.calls if agent == "hong"] == ["both", "next"]
    assert chat.calls[-1] == ("xiang", "both")


async def test_a_guest_learns_nothing_of_closed_agents_or_of_this_computer(chat):
    assert "ops" not in await chat.say("/agents", "/help", contact=GUEST)
    assert await chat.say("@ops hi", contact=GUEST) == about_agents.unknown_agent("ops", ["项项", "红红", "dev"])
    await chat.say("@dev @ops hi", "/pass ops hi", "/use ops", contact=GUEST)
    assert chat.calls == [("dev", "@ops hi")]  # as for a name that does not exist
    assert "/secret/path" not in await chat.say("@dev refuse", contact=GUEST)
    assert "/secret/path" in await chat.say("@dev refuse")
    for command in ("/cwd", "/get a", "/codex", "/approve", "/deny", "/config set model Large"):
        assert await chat.say(command, contact=GUEST) == about_commands.OWNER_ONLY


async def test_history_is_whole_and_keeps_the_persons_own_words(chat):
    chat.answers["long"] = Answer("答" * 7000)
    await chat.say("@项项 long")
    await chat.say("/pass 红红 shorten it")
    assert "答" * 7000 in chat.last_turn.context
    await chat.say("again", "@项项 again")
    handed, own = (
        next(turn for id, turn in reversed(chat.turns) if id == agent).history[0] for agent in ("hong", "xiang")
    )
    assert own.assistant == "答" * 7000 and own.assistant in handed.user and handed.user.endswith("shorten it")


async def test_stale_messages_get_one_notice_and_a_stale_retry_runs_nothing(chat):
    shown = await chat.say("@项项 deploy", "@红红 publish", age=7200)
    assert shown == about_jobs.stale(["deploy", "publish"]) and chat.dead_reasons == [Reason.STALE] * 2
    assert await chat.say("/retry all", age=7200) == about_commands.stale_command("retry")
    chat.raw["staleAfterMinutes"] = 0
    await chat.say("@dev old", age=7200)
    assert chat.calls == [("dev", "old")]


async def test_the_limits_are_named(chat):
    assert await chat.say("@项项 " + "x" * 10**6) == about_commands.TEXT_TOO_LONG
    assert "100 MiB" in await chat.say("", media=(Media("big", {}, MAX_FILE_BYTES + 1),))
    assert await chat.say("@项项 hold", *["more"] * 1000) == about_commands.QUEUE_FULL
    assert chat.store.jobs.count_live() == 1000


async def test_a_fault_in_one_message_costs_no_other(chat, monkeypatch):
    def broken(speaker, argument, parts):
        speaker.switch_to(speaker.agents["hong"])
        raise KeyError

    monkeypatch.setitem(SLASHES, "/help", SLASHES["/help"]._replace(run=broken))
    assert about_commands.not_understood() in await chat.say("@项项 one", "/help", "two")
    assert chat.calls == [("xiang", "one"), ("xiang", "two")]


@pytest.mark.parametrize("kind", Unreadable)
async def test_what_cannot_be_read_is_said_to_be_so(chat, kind):
    assert await chat.say("", unreadable=(kind, kind)) == about_files.UNREADABLE[kind]


async def test_a_quote_goes_to_its_author_and_is_never_a_command(chat):
    chat.answers["draft"] = Answer("/cancel all and the rest")
    await chat.say("@项项 draft")
    quote = chat.quote_of("and the rest")
    await chat.say("@红红")
    await chat.say("shorter", quote=quote)
    assert chat.calls[-1] == ("xiang", "shorter") and "/cancel all and the rest" in chat.last_turn.context
    await chat.say("@红红", quote=quote)
    assert chat.calls[-1] == ("hong", "") and "the rest" in chat.last_turn.content


async def test_a_quote_never_crosses_to_another_contact(chat):
    await chat.say("@项项 private")
    shown = await chat.say("@红红 repeat it", "/pass 红红", contact=GUEST, quote=Quote("m0"))
    assert (
        about_files.QUOTE_LEFT_OUT in shown
        and about_files.QUOTE_NEEDED in shown
        and "private" not in shown + chat.last_turn.content
    )


async def test_with_a_lost_quote_and_no_mention_nobody_is_guessed(chat):
    await chat.say("@项项")
    for needs_its_quote in ("/new", "@红红"):
        assert await chat.say(needs_its_quote, quote=Quote("404")) == about_files.QUOTE_NEEDED
    assert await chat.say("delete that", quote=Quote("404")) == about_files.QUOTE_UNRESOLVED
    assert chat.calls == []
    await chat.say("/more", "重试")
    assert chat.calls == [("xiang", "delete that")]


async def test_files_wait_for_words_for_half_an_hour(chat, monkeypatch):
    monkeypatch.setattr(attachments, "QUIET_SECONDS", 0.05)
    await chat.say("", media=(Media("old.pdf", {}),), age=1900)
    await chat.say("", media=(Media("a.pdf", {}), Media("b.pdf", {})))
    await chat.until(lambda: chat.replies)
    await chat.say("@项项 read them")
    assert chat.calls == []
    for id, change in ((2, {"path": "/inbox/a.pdf"}), (3, {"failed": True})):
        chat.store.attachments.save(chat.store.attachments.get(id)._replace(**change))
    chat.engine.refresh()
    await chat.say("and now")
    first, second = (turn for _, turn in chat.turns)
    assert (
        first.context == f"{for_agents.attached('/inbox/a.pdf')}\n{for_agents.not_attached('b.pdf')}"
        and not second.files
    )


async def test_with_no_inbox_no_file_is_kept(chat):
    chat.raw["inboxDir"] = None
    assert await chat.say("", media=(Media("a.pdf", {}),)) == about_files.NO_INBOX
    assert chat.store.attachments.unsettled() == []


async def test_thoughts_and_diffs_show_only_when_switched_on(chat):
    chat.answers["work"] = Answer("done", thinking="hmm" * 5000, diffs="+new line")

    async def work():
        seen = len(chat.replies)
        await chat.say("@dev work")
        await chat.until(lambda: chat.replies[seen:])  # diffs are checked for secrets in a thread
        return "\n".join(reply.text for reply in chat.replies[seen:])

    assert await work() == "done"
    chat.raw |= {"showThoughts": True, "showDiffs": True}
    shown = await work()
    assert shown.index("hmm") < shown.index("done") < shown.index("+new line") and len(shown) < 3200
    assert chat.store.outbox.latest_answer(Lane(OWNER, "dev")).text == "done"
