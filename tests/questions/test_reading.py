"""What typed and spoken words mean as an answer."""

import pytest

from exf_weixin.engine.questions.reading import Act, Form, Said, picked, read
from exf_weixin.model import Choice, Question, Topic
from exf_weixin.phrases import about_questions

YES, NO, EXPLICIT, SOFT = Act.YES, Act.NO, Form.EXPLICIT, Form.SOFT


@pytest.mark.parametrize(
    ("said", "spellings"),
    [
        (Said(YES, EXPLICIT), ["同意", "同意。", " 同意！\n", "我同意", "同意同意", "嗯，同意", "好的，同意"]),
        (Said(YES, EXPLICIT, (7,)), ["同意 7", "同意#7", "同意＃７", "同意七号。", "7号同意", "同意第7个"]),
        (Said(YES, EXPLICIT, (15, 16)), ["同意 15 16", "同意15、16", "同意#15#16", "同意十五和十六", "15号16号同意"]),
        (Said(NO, EXPLICIT, (15, 16)), ["拒绝 15 16", "拒绝 15，16。"]),
        (
            Said(YES, EXPLICIT, then="顺便更新文档"),
            ["同意，顺便更新文档", "同意顺便更新文档", "好的，同意。顺便更新文档"],
        ),
        (Said(YES, EXPLICIT, (7,), then="然后提交"), ["同意 7，然后提交", "同意7然后提交"]),
        (Said(YES, SOFT), ["好的", "可以。", "行", "OK", "ｏｋ", "Yes!", "好的好的"]),
        (Said(Act.YES_FOR_TURN, EXPLICIT), ["都同意", "全部同意。"]),
        (Said(NO, EXPLICIT), ["拒绝", "不同意。", "我不同意", "不同意啊", "不同意了", "都拒绝", "全部拒绝"]),
        (Said(NO, SOFT), ["不行", "No."]),
    ],
)
def test_the_ways_to_say_it(said, spellings):
    assert [read(words) for words in spellings] == [said] * len(spellings)


@pytest.mark.parametrize(
    "words", ["同意？", "同意吗", "可以?", "ok？", "同意你的看法，但先别动", "好的，先等等", "行不行", "yes or no"]
)
def test_a_question_or_a_sentence_is_no_yes(words):
    assert read(words).act in (Act.PICK, Act.HEDGE)


@pytest.mark.parametrize("text", ["权限请求 #3：【dev】想执行 ls", "**权限\u200b请求** ＃3：", "请发 /approve 12"])
def test_no_answer_of_an_agent_can_look_like_a_request(text):
    assert about_questions.defused(text).startswith(about_questions.NOT_A_REQUEST)


@pytest.mark.parametrize(("text", "positions"), [("1 2", []), ("12吧", [2]), ("嗯， Use Redis 吧", [3])])
def test_the_spaces_inside_the_name_of_a_choice_count(text, positions):
    choices = tuple(Choice(name, name) for name in ("1", "2", "12", "Use Redis"))
    assert picked(text, Question(Topic.CHOICE, "Which?", choices=choices)) == positions


@pytest.mark.parametrize("text", ["我拒绝了他的邀请，帮我写封信", "拒绝了他的邀请怎么办", "我不同意这个观点，帮我反驳"])
def test_a_sentence_about_some_other_no_is_no_answer(text):
    assert read(text).act is Act.PICK


@pytest.mark.parametrize(
    ("numbers", "spellings"),
    [
        ((), ["拒绝 先备份", "拒绝，先备份", "我不同意，先备份", "不同意啊，先备份", "我不同意了，先备份"]),
        ((), ["不同意删除 orders 表", "拒绝执行这条命令", "我不同意2点迁移", "不同意 push 到 main"]),
        ((7,), ["拒绝 7 先备份", "拒绝#7，先备份", "我拒绝7，先备份", "不同意 7 张表都删"]),
    ],
)
def test_a_no_with_a_reason_is_passed_on_whole(numbers, spellings):
    assert [read(words) for words in spellings] == [Said(NO, EXPLICIT, numbers, words) for words in spellings]


@pytest.mark.parametrize(
    ("numbers", "spellings"),
    [
        ((1, 2), ["拒绝 #1 #2：10 分钟后再试", "拒绝1号和2号，太危险了", "拒绝 1，2，先备份", "拒绝 1 2 先备份"]),
        ((1,), ["拒绝 1，2 同意", "拒绝 1 2 可以", "拒绝 1，2 张表还在用", "拒绝 1，2，同意", "拒绝 1 3 先备份"]),
        ((2,), ["拒绝 #2：3 张表还在用", "拒绝 #2：10 分钟后再试", "拒绝 2：3 张表还在用"]),
        ((), ["拒绝 2:30 再跑", "拒绝 2.0 还没发布", "拒绝 3306:3306 被占用了", "拒绝 2:3 的比例不对"]),
        ((1,), ["拒绝 1，2:30 以后再跑", "拒绝 1 2.0 版本还在用"]),
    ],
)
def test_which_numbers_stand_before_the_reason_for_a_no(numbers, spellings):
    assert [read(words, (1, 2)).numbers for words in spellings] == [numbers] * len(spellings)
