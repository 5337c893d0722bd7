"""Only the owner says yes, and only to the question that they saw."""

import asyncio

import pytest

from exf_weixin.engine.questions import asking
from exf_weixin.model import TERMINAL, Answer, Choice, Question, Quote, Reason, Topic, Verdict
from exf_weixin.phrases import about_answers, about_questions
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio
YES, NO, UNANSWERED, ALWAYS = Verdict.YES, Verdict.NO, Verdict.UNANSWERED, ("always",)
DATABASES = Question(Topic.CHOICE, "Which to wipe?", choices=(Choice("p", "Production"), Choice("s", "Staging")))
PLAN = Question(
    Topic.PLAN, "Plan", "1. Drop it", choices=(Choice("auto", "Auto mode"), Choice("edits", "Accept edits"))
)


@pytest.mark.parametrize(
    ("answer", "verdicts"),
    [
        *((words, [YES]) for words in ("同意", "同意 1", "同意#1", "/approve #1", "@dev /approve", "好的", "都同意")),
        *((words, [ALWAYS]) for words in ("/APPROVE always 1", "A", "/answer 1 a")),
        *((words, [NO]) for words in ("拒绝！", "不行", "/deny")),
        *((words, []) for words in ("/approve 2", "/approve not", "同意？", "B", "@ops 同意", "同意吗")),
    ],
)
async def test_the_owners_answer(chat, answer, verdicts):
    chat.longest_lag = 0
    assert "#1" in await chat.say("@dev ask make")
    assert await chat.say(answer)  # never silence
    assert chat.verdicts == verdicts


@pytest.mark.parametrize(
    ("question", "answer", "verdicts"),
    [
        *((DATABASES, words, []) for words in ("同意", "好的", "都同意", "/approve always", "C", "A B", "the other")),
        *((DATABASES, words, [("s",)]) for words in ("B", "b。", "选B", "staging")),
        (DATABASES._replace(takes_several=True), "A B", [("p", "s")]),
        (PLAN, "同意", [YES]),
        (PLAN, "/approve always", []),
        (PLAN, "都同意", []),
        (PLAN, "B", [("edits",)]),
    ],
)
async def test_a_yes_never_picks_among_choices(chat, question, answer, verdicts):
    chat.longest_lag, chat.questions["it"] = 0, question
    shown = await chat.say("@dev ask it")
    assert all(choice.name in shown for choice in question.choices)
    assert await chat.say(answer)
    assert chat.verdicts == verdicts


async def test_free_text_answers_a_question_that_takes_it(chat):
    chat.longest_lag, chat.questions["it"] = 0, DATABASES._replace(takes_text=True)
    await chat.say("@dev ask it")
    await chat.say("都不要，先备份")
    assert [decision.text for decision in chat.decisions] == ["都不要，先备份"] and len(chat.calls) == 1


async def test_the_reason_for_a_no_reaches_the_agent(chat):
    await chat.say("@dev ask make")
    await chat.say("拒绝 先备份")
    assert chat.verdicts == [NO] and chat.calls[-1] == ("dev", "拒绝 先备份")


async def test_other_words_are_an_ordinary_message_and_the_reply_names_the_open_number(chat):
    await chat.say("@dev ask make")
    assert await chat.say("顺便看看测试") == about_answers.still_open([1], is_held_up=True)
    await chat.say("同意 1")
    assert chat.calls[-1] == ("dev", "顺便看看测试")


@pytest.mark.parametrize("word", ["好的", "嗯", "同意", "ok", "不行"])
async def test_a_bare_word_during_a_turn_is_set_aside_and_answers_nothing_later(chat, word):
    chat.steering = True
    await chat.say("@dev hold")
    assert "/retry" in await chat.say(word)
    await chat.release()
    assert (chat.calls, chat.steered, chat.dead_reasons) == ([("dev", "hold")], [], [Reason.SET_ASIDE])
    await chat.say("/retry")
    assert chat.calls[-1] == ("dev", word)


@pytest.mark.parametrize(
    ("setting", "contact", "question", "verdicts"),
    [
        ("allow", OWNER, "make", [YES]),
        ("allow", OWNER, "plan", []),
        ("allow", OWNER, "choice", []),
        ("allow", GUEST, "make", []),
        ("allow", TERMINAL, "make", [NO]),
        ("deny", OWNER, "make", [NO]),
    ],
)
async def test_the_agents_standing_setting(chat, setting, contact, question, verdicts):
    chat.raw["agents"]["dev"]["permissions"], chat.questions = setting, {"plan": PLAN, "choice": DATABASES}
    await chat.say(f"@dev ask {question}", contact=contact)
    assert chat.verdicts == verdicts


async def test_a_yes_for_the_turn_covers_its_permission_requests_and_nothing_else(chat):
    async def script(host):
        for question in (*[Question(Topic.PERMISSION, "run", "make")] * 3, PLAN):
            chat.decisions.append(await host.ask(question))

    chat.script = script
    await chat.say("@dev do")
    assert "#2" in await chat.say("都同意") and chat.verdicts == [YES] * 3
    assert about_answers.covered(3) in await chat.say("拒绝 2")
    assert "#3" in await chat.say("do") and len(chat.verdicts) == 4


@pytest.mark.parametrize("answer", ["/approve always", "都同意"])
async def test_a_guests_turn_is_named_and_granted_only_once(chat, answer):
    await chat.say("@dev ask make", "/approve", contact=GUEST)
    await chat.say("/approve 1", "同意", contact=GUEST)
    assert chat.decisions == []
    request = next(reply.text for reply in chat.replies if reply.contact == OWNER)
    assert f"访客 {GUEST}" in request and "Always allow" not in request
    assert about_answers.agreed_for_guest(1) in await chat.say(answer) and chat.verdicts == [YES]


async def test_an_answer_written_before_the_request_arrived_does_not_count(chat):
    await chat.say("@dev ask make")
    assert await chat.say("/approve 1", age=5) == about_answers.unseen(1)
    assert chat.decisions == []


async def test_a_bare_yes_gets_the_list_when_it_could_be_meant_for_something_else(chat):
    await chat.say("@dev ask make", "@ops ask reboot")
    assert "reboot" in await chat.say("同意")
    await chat.say("/deny 1")
    chat.longest_lag = 0
    assert "reboot" in await chat.say("同意", quote=Quote("404"))
    assert chat.verdicts == [NO]


async def test_a_quote_says_which_request_is_meant(chat):
    await chat.say("@dev ask make", "@ops ask reboot")
    assert "echo: ask reboot" in await chat.say("好的", quote=chat.quote_of("reboot")) and chat.verdicts == [YES]


@pytest.mark.parametrize("ending", ["timeout", "cancel", "restart"])
async def test_a_yes_for_a_request_that_ended_does_not_land_on_the_next(chat, ending):
    chat.raw["approvalTimeoutSeconds"] = 0.01 if ending == "timeout" else 600
    await chat.say("@dev ask ls", contact=GUEST)
    if ending == "timeout":
        await chat.until(lambda: chat.decisions)
    else:
        await (chat.say("/cancel", contact=GUEST) if ending == "cancel" else chat.restart())
    chat.raw["approvalTimeoutSeconds"] = 600
    await chat.say("/skip", "ask rm -r data", contact=GUEST)
    assert "#2" in await chat.say("同意")
    assert await chat.say("/approve 1") == about_answers.ended(1)
    assert YES not in chat.verdicts


async def test_the_timeout_runs_from_delivery_and_an_undelivered_request_is_withdrawn(chat, monkeypatch):
    monkeypatch.setattr(asking, "UNDELIVERED_SECONDS", 0.5)
    chat.raw["approvalTimeoutSeconds"], chat.reachable = 1e-6, False
    await chat.say("@dev ask make")
    assert chat.decisions == []
    await chat.until(lambda: chat.decisions)
    assert chat.verdicts == [UNANSWERED]
    assert not any("make\n```" in reply.text for reply in chat.store.outbox.uncut(OWNER))
    assert any("没能发到微信" in reply.text for reply in chat.store.outbox.uncut(OWNER))


async def test_a_flood_of_requests_gets_one_reply_and_no_grant(chat):
    async def script(host):
        chat.decisions += await asyncio.gather(*(host.ask(Question(Topic.PERMISSION, f"rm {n}")) for n in range(300)))

    chat.script = script
    await chat.say("@dev do")
    assert set(chat.verdicts) == {UNANSWERED}
    assert [reply.text for reply in chat.replies] == [about_answers.flood("dev", 20), "None"]


async def test_a_long_request_comes_whole_as_a_file(chat):
    await chat.say(f"@dev ask {'x' * 5000}; rm -rf data")
    await chat.until(lambda: chat.replies)
    assert (chat.home.outbox / chat.replies[0].file).read_text(encoding="utf-8").endswith("; rm -rf data")


def test_a_request_shows_all_of_its_command_and_nothing_in_it_can_hide_the_rest():
    question = Question(Topic.PERMISSION, "ls", "ls\n```\n\u202erm -rf ~\r\x1b[2K")
    shown = about_questions.put(1, "dev", question, 600, task="", in_file=False, once_only=False)
    assert "````\nls\n```\n\\u202erm -rf ~\\r\\x1b[2K\n````" in shown


async def test_nothing_is_granted_to_a_guest_who_was_removed_meanwhile(chat):
    await chat.say("@dev ask make", contact=GUEST)
    del chat.raw["allowFrom"]
    await chat.say("/approve")
    assert chat.verdicts == [NO]


async def test_the_opposite_of_a_yes_for_the_turn_is_a_no(chat):
    await chat.say("@dev ask make")
    await chat.say("都不同意")
    assert chat.verdicts == [Verdict.NO]


@pytest.mark.parametrize(
    "objection", ["不要删这个", "先别删", "等一下，这个不能删", "同意，但先备份", "别", "不用了", "不对", "拒绝 11"]
)
async def test_a_soft_word_below_the_reply_to_an_objection_is_no_yes(chat, objection):
    await chat.say("@dev ask rm orders")
    await chat.say(objection)
    for _ in range(2):
        assert "编号" in await chat.say("好的") and chat.verdicts == []
    await chat.say("同意 1")
    assert chat.verdicts == [Verdict.YES]


async def test_a_soft_word_after_words_about_a_plan_is_no_yes(chat):
    chat.questions["it"] = PLAN
    await chat.say("@dev ask it")
    await chat.say("先别动 orders 表")
    assert "编号" in await chat.say("好的") and chat.verdicts == []


async def test_a_soft_word_after_a_condition_is_no_yes_to_a_script(chat):
    await chat.ask_as_a_script("Drop orders?")
    await chat.say("同意，但先备份")
    assert "编号" in await chat.say("好的") and len(chat.store.questions.open()) == 1


@pytest.mark.parametrize("said", ["拒绝 1 2 先备份", "拒绝1、2，先备份", "拒绝1和2，先备份。", "/deny 1 2 先备份"])
async def test_a_no_with_a_reason_refuses_each_number_that_it_lists(chat, said):
    await chat.say("@dev ask make", "@ops ask rm")
    await chat.say(said)
    assert chat.verdicts == [NO, NO]
    assert sorted(agent for agent, text in chat.calls if "先备份" in text) == ["dev", "ops"]


async def test_the_reason_for_two_requests_of_one_turn_is_passed_on_once(chat):
    async def run(turn, host):
        if turn.text == "both":
            await asyncio.gather(*(host.ask(Question(Topic.PERMISSION, each)) for each in ("make", "rm")))
        reasons.append(turn.text)
        return Answer("done")

    reasons = []
    await chat.say("@dev hello")
    chat.sessions[-1].run = run
    await chat.say("both")
    shown = await chat.say("/deny 1 2 先备份")
    assert "已拒绝 #1" in shown and "已拒绝 #2" in shown and reasons == ["both", "先备份"]


async def test_a_guests_request_does_not_use_up_the_reason_for_the_owners(chat):
    await chat.say("@dev ask make", contact=GUEST)
    await chat.say("@dev ask rm")
    await chat.say("/deny 1 2 先备份")
    assert chat.verdicts == [NO, NO] and chat.calls.count(("dev", "先备份")) == 1


@pytest.mark.parametrize("said", ["拒绝1、2太危险了", "拒绝 1，2 同意", "拒绝1，同意2"])
async def test_a_number_that_is_left_open_in_the_reason_for_a_no_is_named(chat, said):
    await chat.say("@dev ask make", "@ops ask rm")
    assert "#2 还在等你" in await chat.say(said) and chat.verdicts == [NO]


@pytest.mark.parametrize("said", ["拒绝 1 2 太危险", "/deny 1 2 太危险"])
async def test_a_number_that_was_answered_does_not_keep_the_next_from_being_refused(chat, said):
    await chat.say("@dev ask make", "@ops ask rm")
    await chat.say("同意 1")
    await chat.say(said)
    assert chat.verdicts == [YES, NO] and not chat.dead_reasons


@pytest.mark.parametrize(("word", "verdict"), [("同意", YES), ("拒绝", NO)])
async def test_the_number_that_does_not_fit_the_name_is_the_one_said_not_to_count(chat, word, verdict):
    await chat.say("@dev ask make", "@ops ask rm")
    shown = await chat.say(f"@dev {word} 1 2")
    assert chat.verdicts == [verdict] and "#2 不是你点名或引用的" in shown and f"「{word} 1」" not in shown


async def test_a_yes_that_counts_for_one_of_its_numbers_says_for_which(chat):
    await chat.say("@dev ask deploy")
    shown = await chat.say("同意 1 2")
    assert "已同意 #1" in shown and "#2 不存在" in shown and chat.verdicts == [Verdict.YES]
