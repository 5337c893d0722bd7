"""What people really type on a phone: no space after a command, a closing 。, an emoji, the same thing twice."""

import json
import time
from datetime import datetime

import pytest

from exf_weixin.agents.forms import fill_form
from exf_weixin.base.errors import ScheduleError
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.config import load_config
from exf_weixin.engine.chat.parsing import parse_command
from exf_weixin.engine.conversations.mentions import Names, address
from exf_weixin.engine.schedules.reading import repeating, single
from exf_weixin.model import Choice, Question, Topic, Verdict
from exf_weixin.phrases import about_agents, about_answers, about_commands, about_forms
from exf_weixin.project.search import by_name
from tests.engine.chat import GUEST, OWNER
from tests.engine.test_questions import DATABASES
from tests.engine.test_team import calling

pytestmark = pytest.mark.anyio
WEDNESDAY = datetime(2027, 6, 16, 10).timestamp()


@pytest.mark.parametrize(
    ("typed", "call"),
    [
        ("/approve7", ("approve", "7")),
        ("／approve＃７", ("approve", "＃７")),
        ("/deny：先备份", ("deny", "先备份")),
        ("/every每天 9:00 看看", ("every", "每天 9:00 看看")),
        ("/at20分钟后关火", ("at", "20分钟后关火")),
        ("/later再跑测试", ("later", "再跑测试")),
        ("/帮助", ("help", "")),
        *((text, None) for text in ("/new页面打不开", "/status接口", "/mode1", "/add接口坏了", "/retry2.py")),
    ],
)
def test_a_command_with_no_space_after_it(typed, call):
    found = parse_command(typed, {}, address(typed, Names([])))
    assert (found and (found.command.name, found.argument)) == call


async def test_only_the_same_words_sent_again_soon_pass_a_suggestion(chat):
    assert await chat.say("@dev /get报告") == about_commands.near_miss("/get", "/get")
    assert "空一格" in await chat.say("@dev /get接口") and chat.calls == []
    chat.engine.core.now = lambda: time.time() + 700
    assert "空一格" in await chat.say("@dev /get接口", age=-700)
    assert await chat.say("@dev /get接口", age=-700) == "echo: /get接口"


@pytest.mark.parametrize(
    ("answer", "verdicts"),
    [
        *(
            (words, [Verdict.YES])
            for words in ("好的 1", "ok 1", "「同意 1」", "同意👍", "同意[OK]", "都同意吧", "/同意")
        ),
        *((words, [("always",)]) for words in ("1 A", "#1A", "选项A", "/answer 1，A", "/answer 1A")),
        *((words, [Verdict.NO]) for words in ("不行 1", "拒绝#1先备份", "拒绝一，先备份")),
        *(
            (words, [])
            for words in ("ok 200", "2 A", "👍", "同意？👍", "拒绝#2先备份", "拒绝二号，先备份", "/deny 2，先备份")
        ),
    ],
)
async def test_more_ways_to_answer(chat, answer, verdicts):
    await chat.say("@dev ask make")
    assert await chat.say(answer)
    assert chat.verdicts == verdicts


async def test_a_number_that_is_not_open_leaves_the_words_a_remark(chat):
    assert await chat.say("@dev ok 200") == "echo: ok 200"


@pytest.mark.parametrize(("answer", "text"), [("@dev 可以", "可以"), ("同意 1", "同意"), ("/approve 1", "同意")])
async def test_a_yes_as_free_text_is_only_the_yes(chat, answer, text):
    chat.longest_lag, chat.questions["it"] = 0, Question(Topic.CHOICE, "Go on?", takes_text=True)
    await chat.say("@dev ask it")
    await chat.say(answer)
    assert [decision.text for decision in chat.decisions] == [text]


async def test_an_answer_that_is_suggested_is_one_that_the_question_takes(chat):
    chat.questions = {"it": DATABASES, "go": Question(Topic.CONFIRM, "Go?", choices=(Choice("a", "All"),))}
    chat.longest_lag = 5
    await chat.say("@dev ask it")
    for wrong in ("同意", "同意", "D"):
        assert "A. Production" in await chat.say(wrong)
    assert (await chat.say("B。")).endswith("/answer 1 B")
    await chat.say("@ops ask go")
    assert (await chat.say("都同意")).endswith("/answer 1 A")
    assert (await chat.say("同意")).endswith("「同意 2」")


async def test_a_stop_said_twice_in_a_burst_starts_no_turn(chat):
    await chat.say("@dev hold")
    await chat.say("停", "停", age=0.1)
    assert chat.calls == [("dev", "hold")]
    assert await chat.say("停", age=-0.1) == "echo: 停"


async def test_a_grunt_that_is_set_aside_names_the_open_question(chat):
    await chat.say("@dev ask make")
    assert about_answers.still_waits([1]) in await chat.say("是的")


async def test_the_owner_is_told_when_a_guest_takes_a_request_back(chat):
    await chat.say("@dev ask make", contact=GUEST)
    await chat.say("停", contact=GUEST)
    assert [reply.text for reply in chat.replies if reply.contact == OWNER][-1] == about_answers.withdrawn(1, "dev", "")


async def test_a_form_by_voice(chat):
    async def script(host):
        fields = {"count": {"type": "integer", "maximum": 200}, "note": {"type": "string"}}
        return json.dumps((await fill_form(host, "", {"properties": fields, "required": ["count"]})).content)

    chat.longest_lag, chat.script = 0, script
    await chat.say("@dev do")
    await chat.say("一百五。")
    assert chat.replies[-1].question == 2 and about_forms.NOT_ACCEPTED in chat.replies[-1].text
    await chat.say("十二个。")
    assert '{"count": 12}' in await chat.say("跳过。")


async def test_adding_the_same_agent_again_says_that_it_is_there(chat):
    chat.raw["agents"] = {"m": {"kind": "openai", "baseUrl": "http://model.invalid", "model": "m"}}
    chat.home.config.write_text(json.dumps(chat.raw))
    assert await chat.say("/persona 老师 教我") == about_agents.persona_added("老师", "m")
    chat.raw = json.loads(chat.home.config.read_bytes())
    assert await chat.say("/persona 老师 教我") == about_agents.already_there("老师")
    assert await chat.say("/persona m 考我") == about_agents.alias_taken("m")
    assert list(load_config(chat.home).agents) == ["m", "老师"]


async def test_a_closing_stop_is_no_part_of_a_path(chat):
    (chat.project / "报告.md").write_text("x")
    await chat.say("@dev /get 报告.md。")
    await chat.until(lambda: chat.replies)
    assert chat.replies[0].file.endswith("报告.md")
    assert by_name(LocalWorkspace(chat.project, chat.home.root), "*.MD").paths == ["报告.md"]


async def test_passing_to_somebody(chat):
    await chat.say("@dev hello")
    await chat.say("/pass给红红，看看")
    assert chat.calls[-1] == ("hong", "看看")


@pytest.mark.parametrize("words", ["/every 每 2 小时 喝水", "/at 20 分钟后 关火"])
async def test_a_schedule_that_is_sent_twice_is_set_once(chat, words):
    await chat.say(f"@dev {words}")
    chat.engine.core.now = lambda: time.time() + 3
    await chat.say(f"@dev {words}")
    assert len(chat.store.schedules.all()) == 1


async def test_an_agent_is_not_made_to_propose_a_schedule_that_exists(chat):
    await chat.say("/every 每天 9:00 @dev news")
    calling(chat, "schedule", text="news", cron="0 9 * * *")
    assert (await chat.say("@dev do")).endswith("09:00, local time.")


@pytest.mark.parametrize(
    ("said", "when"),
    [
        ("1.5小时后", (6, 16, 11, 30)),
        ("过20分钟", (6, 16, 10, 20)),
        ("一刻钟后", (6, 16, 10, 15)),
        ("两周后", (6, 30, 10, 0)),
        ("下下周一 9:00", (6, 28, 9, 0)),
        ("20号 9:00:00", (6, 20, 9, 0)),
        ("15号早上九点左右", (7, 15, 9, 0)),
        ("下个月20号 9:00。", (7, 20, 9, 0)),
        ("2027.7.5 9:00", (7, 5, 9, 0)),
    ],
)
def test_more_ways_to_say_a_time(said, when):
    (timing,), rest = single(f"{said} 开会", WEDNESDAY)
    assert (datetime.fromtimestamp(timing.next_at), rest) == (datetime(2027, *when), "开会")


@pytest.mark.parametrize(
    "said", ["每天 9:00-18:00", "每天 9:00 除了周末", "每小时30分", "每小时的15分", "每周", "每周一"]
)
def test_a_rule_that_would_be_half_obeyed_is_refused(said):
    with pytest.raises(ScheduleError):
        repeating(f"{said} 看看", WEDNESDAY)


async def test_one_word_stops_every_conversation(chat):
    await chat.say("@dev hold on", "@ops hold it", "/later and then", "@codex")
    said = await chat.say("全部停", "全部停")
    assert "【dev】" in said and "【ops】" in said and not chat.store.jobs.live() and len(chat.calls) == 2


async def test_a_stop_right_after_a_retry_finds_that_work(chat):
    await chat.say("@dev hold on", "@ops")
    await chat.restart()
    await chat.say("/retry")
    assert "已取消【dev】" in await chat.say("停")


async def test_a_yes_that_is_sent_twice_is_not_said_to_have_failed(chat):
    await chat.say("@dev ask make")
    assert "#1 已经答复过了" in await chat.say("同意 1", "同意 1") and chat.verdicts == ["yes"]
    for number in (2, 10**14, 10**30):
        assert "答复过了" not in await chat.say(f"/approve {number}")
