import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from exf_weixin.base.errors import AgentError, Cause, Outcome
from exf_weixin.engine.chat.commands import COMMANDS
from exf_weixin.model import Lane, Reason, Reply, ReplyKind, Status
from exf_weixin.phrases import about_commands, about_jobs
from tests.engine.chat import GUEST, OWNER

pytestmark = pytest.mark.anyio


def test_every_cause_and_reason_has_its_phrase():
    assert (set(about_jobs.CAUSES), set(about_jobs.REASONS)) == (set(Cause), set(Reason))


async def test_help_names_every_command(chat):
    chat.raw["agents"]["m"] = {"provider": "deepseek"}
    shown = await chat.say("/help all")
    assert [name for name in COMMANDS if f"/{name}" not in shown] == []


async def test_status_shows_what_runs_waits_and_is_held_to_its_sender_alone(chat):
    await chat.say("@项项 hold this", "behind", "@红红 lose that", "@dev refuse")
    shown = await chat.say("查状态")
    for part in (
        "正在处理「hold this」",
        "reading files",
        "还有 1 条排队",
        "「lose that」在等你决定",
        "有 1 条消息被搁置",
    ):
        assert part in shown
    assert "hold" not in await chat.say("/status", contact=GUEST)


async def test_new_clears_the_history_for_later_messages_only(chat):
    await chat.say("@dev one")
    await chat.say("hold two", "three", "/new", "four")
    await chat.release()
    await chat.say("five")
    assert [[past.user for past in turn.history] for _, turn in chat.turns[2:]] == [["one", "hold two"], [], ["four"]]
    assert [turn.conversation.session_id for _, turn in chat.turns[2:]] == ["session-1", None, "session-2"]
    assert chat.sessions[0].closed


async def test_cancel_stops_one_turn_and_all_drops_the_rest(chat):
    await chat.say("@dev hold one", "hold two", "three", "@项项 hold other")
    await chat.say("/cancel dev")
    await chat.say("/cancel all dev")
    await chat.release()
    assert [text for agent, text in chat.calls if agent == "dev"] == ["hold one", "hold two"]
    assert [reply.text for reply in chat.replies if "echo" in reply.text] == ["echo: hold other"]


async def test_a_message_cancelled_in_its_own_batch_never_starts(chat):
    await chat.say("@dev oops", "/cancel", "right")
    assert chat.calls == [("dev", "right")]


async def test_cancel_points_to_the_busy_agent_and_leaves_a_held_job_alone(chat):
    await chat.say("@dev hold", "@红红")
    assert "1. 【dev】" in await chat.say("/cancel")
    await chat.say("lose")
    assert "/skip" in await chat.say("/cancel all") and chat.store.jobs.is_held(Lane("owner", "hong"))


async def test_a_number_means_what_it_meant_in_the_list(chat):
    await chat.say("@项项 refuse one", "refuse two", "refuse three")
    await chat.release()
    assert "3. 【项项】「refuse three」" in await chat.say("/retry")
    await chat.say("/retry 1")
    await chat.say("/retry 2")
    assert "要重试哪一条" in await chat.say("/retry 2")
    assert [text for _, text in chat.calls[3:]] == ["refuse one", "refuse two"]


async def test_retry_all_keeps_a_held_job_first_and_touches_nobody_elses(chat):
    await chat.say("@项项 refuse theirs", contact=GUEST)
    await chat.say("@项项 refuse old", "lose held", "waiting")
    await chat.release()
    await chat.say("/retry all")
    assert [text for _, text in chat.calls[3:]] == ["lose held", "waiting", "refuse old"]


async def test_the_bare_words_work_only_right_after_a_notice(chat):
    await chat.say("@项项 lose")
    await chat.say("@红红 something else")
    await chat.say("跳过")
    assert chat.calls[-1] == ("hong", "跳过")
    await chat.say("@项项 behind")
    await chat.say("跳过")
    assert chat.calls[-1] == ("xiang", "behind") and chat.dead_reasons == [Reason.SKIPPED]


async def test_begin_collects_until_done_and_cancel_drops_it(chat):
    await chat.say("/begin", "@红红 one", "@项项 two")
    await chat.restart()
    assert about_commands.collected(2) in await chat.say("/status") and chat.calls == []
    await chat.say("/done")
    await chat.say("/begin", "dropped", "/cancel", "plain")
    assert chat.calls == [("hong", "one\n\n@项项 two"), ("hong", "plain")]
    assert await chat.say("/done") == about_commands.NOT_BEGUN


async def test_config_applies_from_the_next_message_and_outlives_new(chat):
    assert "small（可选：small、Large）" in await chat.say("@dev", "/config")
    assert "不能设为「huge」" in await chat.say("/config set model huge")
    assert "没有「colour」" in await chat.say("/config set colour red")
    await chat.say("/config set MODEL large", "/new", "go")
    assert chat.last_turn.conversation.options == {"model": "Large"}


async def test_a_messages_directory_is_fixed_when_it_arrives(chat):
    (chat.project / "子 目录").mkdir()
    await chat.say("@dev hold", "waiting", "/cwd “子 目录”", "moved")
    assert "找不到这个目录" in await chat.say("/cwd nowhere")
    await chat.release()
    await chat.say("@dev theirs", contact=GUEST)
    here, there = str(chat.project), str(chat.project / "子 目录")
    assert [turn.conversation.cwd for _, turn in chat.turns] == [here, here, there, here]
    assert len(chat.turns[2][1].history) == 2 and "没有工作目录" in await chat.say("/cwd 项项")


async def test_codex_continues_the_chat_that_had_that_number(chat):
    await chat.say("/config codex set model Large")
    assert "2. title 2" in await chat.say("/codex 1")
    chat.stored_chats.reverse()
    assert await chat.say("7") == about_commands.not_listed("codex", 2)
    await chat.say("2", "1")
    conversation = chat.last_turn.conversation
    assert (chat.calls, conversation.session_id, conversation.pinned) == ([("codex", "1")], "chat-2", True)
    assert conversation.options == {}


async def test_a_command_that_was_received_is_answered_after_a_restart(chat):
    await chat.say("@dev one")
    chat.store.slow_commands.add(Lane("owner", "dev"), 1, "options", ())
    await chat.restart()
    assert "model" in chat.replies[-1].text


ARGUMENTS = st.lists(
    st.sampled_from(["all", "set", "1", "0", "@", "dev", "项项", "~", "\0", "/"]) | st.text(max_size=4), max_size=4
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.sampled_from([name for name in COMMANDS if name not in ("get", "diff")]), words=ARGUMENTS)
async def test_any_command_with_any_argument_gets_a_proper_reply(chat, name, words):
    before = len(chat.replies)
    await chat.say(f"/{name} {' '.join(words)}")
    await chat.until(lambda: not chat.store.slow_commands.lanes())  # some need a thread or a process
    shown = "".join(reply.text or reply.file for reply in chat.replies[before:])
    assert shown and about_commands.not_understood() not in shown


async def test_retry_all_leaves_out_what_was_skipped_and_old_dead_letters_until_they_are_listed(chat):
    await chat.say("@项项 refuse old", "lose skipped")
    chat.store.jobs.save(chat.store.jobs.get("m0")._replace(ended_at=0))
    await chat.say("/skip", "refuse new")
    await chat.release()
    await chat.say("/retry all")
    assert [text for _, text in chat.calls[3:]] == ["refuse new"]
    assert "refuse old" in await chat.say("/retry all")
    await chat.say("/retry all")
    assert [text for _, text in chat.calls[3:]] == ["refuse new", "refuse old"]


@pytest.mark.parametrize(
    ("said", "run"),
    [
        *((said, ["refuse b"]) for said in ("2", "二", "第二个。", "嗯，第2条吧")),
        *((said, ["refuse a", "refuse b"]) for said in ("全部重试", "都重试。", "嗯，全部重试吧。")),
        ("两个", ["两个"]),
    ],
)
async def test_a_list_can_be_answered_as_one_speaks(chat, said, run):
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    assert "要重试哪一条" in await chat.say("重试")
    await chat.say(said)
    assert [text for _, text in chat.calls[2:]] == run


async def test_the_word_for_retrying_all_said_again_and_again_runs_each_once_and_reaches_no_agent(chat):
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    for _ in range(3):
        await chat.say("全部重试")
    assert [text for _, text in chat.calls[2:]] == ["refuse a", "refuse b"]


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_word_under_the_notice_of_one_failure_does_not_settle_an_earlier_one(chat, word):
    await chat.say("@红红 lose deploy")
    await chat.say("@项项 refuse this")
    await chat.release()
    for key, age in (("m0", 900), ("m1", 800)):
        chat.store.jobs.save((job := chat.store.jobs.get(key))._replace(ended_at=job.ended_at - age))
    assert "哪一条" in await chat.say(word)
    assert len(chat.calls) == 2 and chat.store.jobs.count_held() == 1


@pytest.mark.parametrize(
    ("said", "below"),
    [("全部重试", None), ("/retry all", None), ("/retry all", ReplyKind.ANSWER), ("/retry all", ReplyKind.REQUEST)],
)
async def test_all_under_the_list_of_one_conversation_is_what_that_list_shows(chat, said, below):
    await chat.say("@红红 lose deploy")
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    assert "deploy" not in await chat.say("/retry 项项")
    if below:
        await show(chat, Reply(OWNER, below, "the daily report", "ops"))
    await chat.say(said)
    assert [text for _, text in chat.calls[3:]] == ["refuse a", "refuse b"]


@pytest.mark.parametrize("word", ["重试", "全部重试", "跳过"])
async def test_a_word_below_another_agents_answer_settles_no_held_message(chat, word):
    await chat.say("@红红 lose deploy")
    asks = Reply(OWNER, ReplyKind.ANSWER, "要重试还是跳过？", "xiang")
    below = Reply(OWNER, ReplyKind.ASIDE, "its file", "xiang"), Reply(OWNER, ReplyKind.NOTE, "a reminder")
    await chat.engine.core.commit(lambda tx: [tx.post(each) for each in (asks, *below)])
    await chat.until(lambda: not chat.store.outbox.count_waiting())
    for _ in range(2):
        assert "哪一条" in await chat.say(word)
    assert len(chat.calls) == 1 and chat.store.jobs.count_held() == 1
    assert "哪一条" not in await chat.say(word, age=-16)


async def show(chat, *replies):
    await chat.engine.core.commit(lambda tx: [tx.post(each) for each in replies])
    await chat.until(lambda: not chat.store.outbox.count_waiting())


@pytest.mark.parametrize("word", ["重试", "跳过", "继续"])
@pytest.mark.parametrize("below", [(), (Reply(OWNER, ReplyKind.NOTE, "a reminder"),)])
async def test_a_word_that_may_answer_a_question_is_refused_however_often_it_is_sent(chat, word, below):
    await chat.say("@dev lose deploy")
    await chat.ask_as_a_script("备份失败了，怎么办？")
    await show(chat, *below)
    for seconds_later in (0, 0, 60):
        assert "是不是在答 #1" in await chat.say(word, age=-seconds_later)
    assert len(chat.calls) == 1 and chat.store.jobs.count_held() == 1


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_word_below_another_conversations_notice_settles_no_held_message(chat, word):
    await chat.say("@红红 lose deploy")
    await show(chat, Reply(OWNER, ReplyKind.NOTICE, "错过了定时任务", "xiang"))
    assert "哪一条" in await chat.say(word)
    assert len(chat.calls) == 1 and chat.store.jobs.count_held() == 1
    await chat.say("第一个")
    assert len(chat.calls) == 2 if word == "重试" else chat.store.jobs.count_held() == 0


async def test_a_number_written_before_the_list_was_renumbered_picks_nothing(chat):
    await chat.say("@红红 lose deploy")
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    await chat.say("/retry 项项")
    await chat.say("/retry", "1")
    assert len(chat.calls) == 3
    await chat.say("1")
    assert chat.calls[3:] == [("hong", "lose deploy")]


@pytest.mark.parametrize("said", ["/retry all", "/retry 1"])
async def test_nothing_answers_a_changed_list_that_has_not_reached_the_phone(chat, said):
    await chat.say("@红红 refuse old")
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    chat.store.jobs.save(chat.store.jobs.get("m0")._replace(ended_at=0))
    await chat.say("/retry 项项")
    chat.reachable = False
    await chat.say("/retry")
    await chat.say(said)
    assert len(chat.calls) == 3


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_word_for_an_agent_with_no_failure_reaches_it_whatever_else_is_held(chat, word):
    await chat.say("@红红 lose deploy")
    assert f"echo: {word}" in await chat.say(f"@项项 {word}")
    assert chat.store.jobs.count_held() == 1


@pytest.mark.parametrize("said", ["/retry 1", "/skip 1"])
async def test_a_number_sent_twice_with_no_list_settles_one_message(chat, said):
    await chat.say("@项项 lose a", "@红红 lose b")
    await chat.say(said, said)
    assert chat.store.jobs.get("m1").status is Status.HELD and chat.calls.count(("hong", "lose b")) == 1


@pytest.mark.parametrize("said", ["全部重试", "@项项 全部重试"])
async def test_the_word_for_retrying_all_said_twice_does_not_answer_the_list_of_old_letters(chat, said):
    await chat.say("@项项 refuse old")
    await chat.release()
    chat.store.jobs.save(chat.store.jobs.get("m0")._replace(ended_at=0))
    for _ in range(2):
        assert "refuse old" in await chat.say(said)
    assert len(chat.calls) == 1


@pytest.mark.parametrize("word", ["重试", "跳过"])
async def test_a_word_repeated_without_its_name_leaves_the_other_held_message(chat, word):
    await chat.say("@项项 lose a")
    await chat.say("@红红 lose b")
    await chat.say(f"@项项 {word}", word)
    assert chat.store.jobs.get("m1").status is Status.HELD and chat.calls.count(("hong", "lose b")) == 1


@pytest.mark.parametrize(
    ("word", "calls"),
    [
        *((word, ["lose a", "lose a"]) for word in ("重试", "/retry")),
        *((word, ["lose a", "lose b"]) for word in ("跳过", "/skip")),
    ],
)
async def test_a_repeated_word_settles_no_failure_that_has_not_been_told(chat, word, calls):
    await chat.say("@项项 lose a", "lose b")
    chat.reachable = False
    for _ in range(2):
        await chat.say(word)
    assert [text for _, text in chat.calls] == calls and chat.store.jobs.count_held() == 1


async def test_a_repeated_word_for_skipping_dismisses_no_dead_letter(chat):
    await chat.say("@红红 refuse backup")
    await chat.release()
    await chat.say("@项项 lose deploy")
    await chat.say("跳过", "跳过")
    assert not chat.store.jobs.get("m0").dismissed and chat.store.jobs.count_held() == 0


@pytest.mark.parametrize("kind", [ReplyKind.REQUEST, ReplyKind.DESK])
@pytest.mark.parametrize("said", ["2", "第二个", "1号"])
async def test_a_number_below_a_question_does_not_pick_from_the_list_above_it(chat, said, kind):
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    await chat.say("/retry")
    await chat.engine.core.commit(lambda tx: tx.post(Reply(OWNER, kind, "which database?")))
    await chat.until(lambda: not chat.store.outbox.count_waiting())
    await chat.say(said)
    assert [text for _, text in chat.calls[2:]] == [said]


async def test_a_number_that_quotes_a_scripts_question_does_not_pick_from_the_list(chat):
    await chat.say("@项项 refuse a", "refuse b")
    await chat.release()
    await chat.ask_as_a_script("how many workers?")
    await chat.say("/retry")
    await chat.say("2", quote=chat.quote_of("how many workers?"))
    assert chat.calls.count(("xiang", "refuse b")) == 1


async def test_a_bare_number_picks_after_a_notice_but_not_after_an_answer(chat):
    await chat.say("@项项 hold", "/codex")
    await chat.release()
    await chat.say("1")
    assert chat.calls[-1] == ("xiang", "1")
    await chat.say("/codex")
    await chat.engine.core.commit(lambda tx: tx.post(Reply(OWNER, ReplyKind.NOTICE, "a notice")))
    assert "title 1" in await chat.say("/more", "1")


async def test_passing_an_answer_of_which_only_a_preview_is_kept_says_so(chat):
    chat.longest_answer = 100
    await chat.say("@dev " + "长" * 200)
    await chat.until(lambda: not chat.store.jobs.live())
    assert "只转了开头" in await chat.say("/pass ops")


async def test_all_includes_what_has_failed_below_the_list(chat):
    async def fail_later(host):
        await chat.released.wait()
        raise AgentError(Outcome.REJECTED, Cause.CRASHED)

    chat.script = fail_later
    await chat.say("@项项 refuse a", "refuse b", "@红红 do c")
    await chat.say("/retry")
    await chat.release()
    before = len(chat.calls)
    await chat.say("/retry all")
    assert sorted(text for _, text in chat.calls[before:]) == ["do c", "refuse a", "refuse b"]


@pytest.mark.parametrize("others", [(), ("@ops hold on",)])
@pytest.mark.parametrize("said", ["/cancel all dev", "全部停", "@dev 全部停"])
async def test_stopping_everything_drops_what_waits_behind_a_held_turn(chat, others, said):
    await chat.say("@dev lose it", "/auto drop the table", *others)
    shown = await chat.say(said)
    assert "已取消【dev】的「drop the table」" in shown and "/skip" in shown
    await chat.say("/skip dev")
    assert ("dev", "drop the table") not in chat.calls and not chat.store.jobs.head(Lane("owner", "dev"))


@pytest.mark.parametrize("advice", ["dev，全部停", "/cancel dev all"])
async def test_the_advice_for_dropping_the_rest_names_its_conversation(chat, advice):
    await chat.say("@dev hold one", "hold two", "three", "@ops hold other")
    assert advice in await chat.say("@dev 停")
    await chat.say(advice, spoken=not advice.startswith("/"))
    assert [job.text for job in chat.store.jobs.live()] == ["hold other"]


@pytest.mark.parametrize("quoted", ["echo: working", "echo: idle"])
async def test_a_quote_does_not_narrow_a_stop_for_everything(chat, quoted):
    await chat.say("@红红 idle", "@dev working")
    await chat.say("@dev hold one", "@ops hold two")
    await chat.say("全部停", quote=chat.quote_of(quoted))
    assert chat.store.jobs.live() == [] and ("hong", "全部停") not in chat.calls


@pytest.mark.parametrize("said", ["全部停吧", "嗯，全部停。"])
async def test_a_filler_does_not_narrow_a_stop_for_everything(chat, said):
    await chat.say("@dev hold one", "@ops hold two")
    await chat.say(said, spoken=True)
    assert chat.store.jobs.live() == []


@pytest.mark.parametrize("said", ["停", "全部停"])
async def test_a_stop_counts_while_a_draft_is_open_and_keeps_the_draft(chat, said):
    await chat.say("@dev hold one", "/begin", "first part", "算了")
    assert "/cancel" not in await chat.say(said, said)  # which would drop the draft
    assert chat.store.jobs.live() == []
    await chat.say("/done")
    assert chat.calls[-1] == ("dev", "first part\n\n算了")


async def test_each_of_two_names_is_answered_for_and_neither_is_advised_again(chat):
    shown = await chat.say("@dev @ops /continue")
    assert "【dev】" in shown and "【ops】" in shown
    await chat.say("@dev hold one")
    shown = await chat.say("@dev @ops 停")
    assert "已取消【dev】" in shown and "【ops】现在没有任务" in shown and "/cancel" not in shown


@pytest.mark.parametrize("said", [("/begin", "the docs", "/done"), ("/pass dev",), ("/auto the docs",), ("/later x",)])
async def test_a_task_that_waits_behind_a_request_is_said_to_wait(chat, said):
    await chat.say("@ops hello", "@dev ask deploy")
    assert "#1 还在等你" in await chat.say(*said)


async def test_a_repeated_stop_names_the_task_that_runs_on(chat):
    chat.longest_lag = 5
    await chat.say("@dev hold one", "/later hold two")
    await chat.say("停")
    assert "接下来是「hold two」" in await chat.say("停")
    await chat.say("@dev 停")
    assert chat.store.jobs.live() == []


async def test_a_stop_that_is_kept_up_reaches_the_next_task(chat):
    chat.longest_lag = 5
    await chat.say("@dev hold one", "/later hold two")
    await chat.say("停")
    now = chat.engine.core.now
    for seconds, left in ((3, 1), (6, 0)):
        chat.engine.core.now = lambda seconds=seconds: now() + seconds
        await chat.say("停", age=-seconds)
        assert len(chat.store.jobs.live()) == left


async def test_a_stop_by_name_that_is_sent_twice_is_no_task_and_switches_to_nobody(chat):
    chat.longest_lag = 5
    await chat.say("@dev hold one", "@ops hello")
    await chat.say("@dev 停")
    for _ in range(2):
        assert "没有任务" in await chat.say("@dev 停")
    assert chat.calls == [("dev", "hold one"), ("ops", "hello")] and chat.store.contacts.get(OWNER).agent_id == "ops"


@pytest.mark.parametrize("said", ["dev停", "Dev 停。", "dev：停 一下", "让dev停下吧", "dev stop"])
async def test_a_name_and_a_word_for_stop_need_no_at_sign(chat, said):
    await chat.say("@dev hold one", "@ops hold two")
    assert "已取消【dev】" in await chat.say(said)
    assert [job.text for job in chat.store.jobs.live()] == ["hold two"]


@pytest.mark.parametrize("said", ["dev停车场在哪", "dev取消", "dev别改了", "devstop"])
async def test_other_words_after_a_bare_name_stop_nothing(chat, said):
    await chat.say("@dev hold one", "@ops hello", said)
    assert chat.calls[-1] == ("ops", said) and len(chat.store.jobs.live()) == 1


async def test_a_stop_after_the_bare_name_of_an_idle_agent_reaches_no_other(chat):
    await chat.say("/auto @ops hold two")
    shown = await chat.say("dev停")
    assert "【dev】现在没有任务" in shown and "没有交给【ops】" in shown
    assert [job.text for job in chat.store.jobs.live()] == ["hold two"] and chat.store.jobs.with_auto(OWNER)


async def test_a_bare_name_and_a_word_for_stop_are_only_words_in_a_draft_or_under_a_quote(chat):
    await chat.say("@dev hold one", "@ops hello")
    await chat.say("dev先停", quote=chat.quote_of("echo: hello"))
    await chat.say("/begin", "first", "dev 停止", "/done")
    assert chat.calls[-2:] == [("ops", "dev先停"), ("ops", "first\n\ndev 停止")] and len(chat.store.jobs.live()) == 1


@pytest.mark.parametrize("said", ["dev和ops停", "dev、ops 都停", "dev停\nops别改了"])
async def test_a_stop_after_several_bare_names_stops_each(chat, said):
    await chat.say("@dev hold one", "@ops hold two")
    await chat.say(*said.splitlines())
    assert chat.store.jobs.live() == []


@pytest.mark.parametrize(
    ("said", "left"),
    [("dev和ops都停", 0), ("dev 都停", 2), ("dev和ops全部停", 0), ("让dev和ops都停一下", 0), ("@dev @ops 都停止", 0)],
)
async def test_stopping_all_after_bare_names_drops_what_waits_there_too(chat, said, left):
    await chat.say("@dev hold one", "@dev /later next", "@ops hold two", "@ops /later next")
    await chat.say(said)
    assert [job.agent_id for job in chat.store.jobs.live()] == ["ops"] * left


async def test_a_stop_after_the_bare_name_of_the_current_agent_reaches_it_as_words_while_it_is_idle(chat):
    await chat.say("@dev hello")
    await chat.say("dev别改了")
    assert chat.calls[-1] == ("dev", "dev别改了")


@pytest.mark.parametrize("said", ["dev停", "dev别改了"])
async def test_a_stop_after_a_bare_name_counts_under_a_quote_of_that_agent(chat, said):
    await chat.say("@dev hello")
    await chat.say("@dev hold one", "@ops")
    assert "已取消【dev】" in await chat.say(said, quote=chat.quote_of("echo: hello"))


async def test_a_stop_by_name_that_is_sent_twice_suggests_stopping_nobody_else(chat):
    chat.longest_lag = 5
    await chat.say("@dev hold one", "@ops hold two")
    await chat.say("dev停")
    assert await chat.say("dev停") == "【dev】现在没有任务。"


async def test_a_stop_after_a_bare_name_counts_under_a_quote_of_the_board(chat):
    await chat.say("@dev hold one", "@ops")
    await chat.say("/status")
    assert "已取消【dev】" in await chat.say("dev停", quote=chat.quote_of("正在处理"))


@pytest.mark.parametrize("said", ["算了", "取消"])
async def test_never_mind_below_another_agents_request_does_not_cancel_the_current_turn_unasked(chat, said):
    await chat.say("@dev ask rm", "@ops hold two")
    for _ in range(2):
        assert "「拒绝 1」" in await chat.say(said) and len(chat.store.jobs.live()) == 2
    await chat.say("拒绝 1")
    assert [job.text for job in chat.store.jobs.live()] == ["hold two"]


@pytest.mark.parametrize(("own", "quotes"), [("ops", False), ("dev", False), ("dev", True)])
async def test_never_mind_below_a_guests_request_does_not_cancel_the_owners_turn(chat, own, quotes):
    chat.raw["agents"]["dev"]["guests"] = True
    await chat.say(f"@{own} hold two")
    await chat.say("@dev ask rm", contact=GUEST)
    shown = await chat.say("算了", quote=chat.quote_of("权限请求") if quotes else None)
    assert "「拒绝 1」" in shown and len(chat.store.jobs.live()) == 2


async def test_never_mind_takes_back_a_task_that_was_sent_after_another_agents_request(chat):
    await chat.say("@dev ask rm")
    await chat.say("@ops hold two")
    assert "已取消【ops】" in await chat.say("算了")


@pytest.mark.parametrize("said", ["停", "算了", "/cancel all", "/cancel 。"])
@pytest.mark.parametrize("is_answered", [False, True])
async def test_a_stop_that_quotes_a_guests_request_leaves_the_owners_turn(chat, said, is_answered):
    chat.raw["agents"]["dev"]["guests"] = True
    await chat.say("@dev hold mine")
    await chat.say("@dev ask rm", contact=GUEST)
    quote = chat.quote_of("权限请求")
    if is_answered:
        await chat.say("拒绝 1")
    assert "「@dev 停」" in await chat.say(said, quote=quote)
    assert chat.store.jobs.live()[0].text == "hold mine"


async def test_a_cancel_that_names_its_agent_counts_under_a_quote_of_a_guests_request(chat):
    chat.raw["agents"]["dev"]["guests"] = True
    await chat.say("@dev hold mine")
    await chat.say("@dev ask rm", contact=GUEST)
    assert "已取消【dev】" in await chat.say("/cancel dev", quote=chat.quote_of("权限请求"))
