"""Times as people say them, and the times at which a schedule then runs."""

import time
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.engine.schedules import timing
from exf_weixin.engine.schedules.reading import exactly, repeating, single

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
AFTER_A_TIME_OF_DAY = (
    "十楼开会",
    "十五开会",
    " 15 开会",
    "多开会",
    "之前交稿",
    "到四点开会",
    "半导体例会",
    "北京时间 开会",
    "纽约时间提醒我开会",
    "（伦敦）提醒我开会",
    "提前10分钟提醒我开会",
    "开会，提前半小时提醒我",
    "的会提前一刻钟提醒我",
    "和后天早上8点 提醒我吃药",
    "，后天也提醒我",
    "提醒我吃药，后天早上8点提醒我复查",
    "提醒我吃药，晚上8点吃药",
    "提醒我吃药，每天",
)
LIMITS = (
    "，仅工作日",
    "，连续7天",
    "，到下午5点为止",
    "，从下周一开始",
    "，晚上不用",
    "（9点到18点）",
)


@pytest.fixture(autouse=True)
def new_york():
    """Its clocks go forward on 2027-03-14 and back on 2027-11-07."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


def at(written):
    return datetime.fromisoformat(written).timestamp()


def wednesday():
    return at("2027-03-03 10:00")


@pytest.mark.parametrize(
    ("said", "when", "rest"),
    [
        ("明天 8:30 开会", "2027-03-04 08:30", "开会"),
        ("明天８：３０，开会", "2027-03-04 08:30", "开会"),
        ("明早九点半叫我", "2027-03-04 09:30", "叫我"),
        ("今晚八点一刻 看球", "2027-03-03 20:15", "看球"),
        ("下午三点整理资讯", "2027-03-03 15:00", "整理资讯"),
        ("下午三点十分 提醒", "2027-03-03 15:10", "提醒"),
        ("下午3点5分 提醒", "2027-03-03 15:05", "提醒"),
        ("中午12点 吃饭", "2027-03-03 12:00", "吃饭"),
        ("20 分钟后 关火", "2027-03-03 10:20", "关火"),
        ("一个半小时后关火", "2027-03-03 11:30", "关火"),
        ("1小时30分钟后 关火", "2027-03-03 11:30", "关火"),
        ("3天后 9:00 交稿", "2027-03-06 09:00", "交稿"),
        ("下周一 9:00 周会", "2027-03-08 09:00", "周会"),
        ("周五下午5点 周报", "2027-03-05 17:00", "周报"),
        ("周5下午5点 周报", "2027-03-05 17:00", "周报"),
        ("下周7 9:00 爬山", "2027-03-14 09:00", "爬山"),
        ("一个月后提醒我复查", "2027-04-03 10:00", "提醒我复查"),
        ("半年后提醒我体检", "2027-09-03 10:00", "提醒我体检"),
        ("一年半以后的下午3点 续费", "2028-09-03 15:00", "续费"),
        ("月底早上9点提醒我发工资", "2027-03-31 09:00", "提醒我发工资"),
        ("下个月月底 9:00 交租", "2027-04-30 09:00", "交租"),
        ("10个月后的下午3点 续费", "2028-01-03 15:00", "续费"),
        ("3天后交稿", "2027-03-06 10:00", "交稿"),
        ("3月20日 9:00 还款", "2027-03-20 09:00", "还款"),
        ("2027-12-01 21:00 续费", "2027-12-01 21:00", "续费"),
        ("明天 9:00 pm 开会", "2027-03-04 21:00", "开会"),
        ("明天下午三点差十分 开会", "2027-03-04 14:50", "开会"),
        ("下午三点过五分开会", "2027-03-03 15:05", "开会"),
        ("下午三点十五提醒我开会", "2027-03-03 15:15", "提醒我开会"),
        ("下午三点一起吃饭", "2027-03-03 15:00", "一起吃饭"),
        ("下午三点 十楼开会", "2027-03-03 15:00", "十楼开会"),
        ("明年1月5日 9:00 续费", "2028-01-05 09:00", "续费"),
        ("3月5日（周五）下午3点 开会", "2027-03-05 15:00", "开会"),
        ("三月五日周五下午3点 开会", "2027-03-05 15:00", "开会"),
        ("一周后下午3点 复诊", "2027-03-10 15:00", "复诊"),
        ("过两天下午3点 复诊", "2027-03-05 15:00", "复诊"),
        ("明天 9:00 提醒我收拾行李，下午3点的飞机", "2027-03-04 09:00", "提醒我收拾行李，下午3点的飞机"),
        ("明天 9:00 提醒我提前半小时出门", "2027-03-04 09:00", "提醒我提前半小时出门"),
        ("明天 8:00 提醒我开会（9点到11点）", "2027-03-04 08:00", "提醒我开会（9点到11点）"),
    ],
)
def test_one_time(said, when, rest):
    assert single(said, wednesday()) == ([timing.Timing(at(when))], rest)


@pytest.mark.parametrize(
    ("said", "rule", "rest"),
    [
        ("每天 9:00 @红红 整理资讯", "0 9 * * *", "@红红 整理资讯"),
        ("每晚十点半 总结", "30 22 * * *", "总结"),
        ("工作日早上九点 日报", "0 9 * * 1-5", "日报"),
        ("每周一三五 18:00 跑步", "0 18 * * 1,3,5", "跑步"),
        ("每周五到周一 8:00 浇花", "0 8 * * 5,6,0,1", "浇花"),
        ("每周1到周5 9:00 日报", "0 9 * * 1,2,3,4,5", "日报"),
        ("每周1、周3 9:00 跑步", "0 9 * * 1,3", "跑步"),
        ("每周1,3,5 18:00 跑步", "0 18 * * 1,3,5", "跑步"),
        ("每周1、3、7早上8点跑步", "0 8 * * 1,3,0", "跑步"),
        ("每周1,3:00 跑步", "0 3 * * 1", "跑步"),
        ("每月1号 9:00 对账", "0 9 1 * *", "对账"),
        ("*/5 * * * * 看看", "*/5 * * * *", "看看"),
        ("每 2 小时 喝水", 7200, "喝水"),
        ("每2小时 3分析师的报告", 7200, "3分析师的报告"),
        ("每隔半小时喝水", 1800, "喝水"),
        ("每1小时30分钟 喝水", 5400, "喝水"),
        ("每两周 写总结", 14 * 86_400, "写总结"),
        ("每天 9:00 和 18:00 喝水", "0 9,18 * * *", "喝水"),
        ("每天早上9点，晚上9点 吃药", "0 9,21 * * *", "吃药"),
        ("每天早上9点、晚上9点吃药", "0 9,21 * * *", "吃药"),
        ("每年3月5日 9:00 提醒我生日", "0 9 5 3 *", "提醒我生日"),
        ("每月最后一天 18:00 对账", "0 18 L * *", "对账"),
        ("每月1号和15号 9:00 对账", "0 9 1,15 * *", "对账"),
        ("每天上午9点、下午2点、4点 喝水", "0 9,14,16 * * *", "喝水"),
        ("每天 9:00 统计销量，到昨天为止", "0 9 * * *", "统计销量，到昨天为止"),
    ],
)
def test_a_repeating_time(said, rule, rest):
    (when,), words = repeating(said, wednesday())
    assert (when.cron or when.interval, words) == (rule, rest)


@pytest.mark.parametrize(
    ("read", "said", "mistake"),
    [
        (single, "明天九点 开会", Mistake.AMBIGUOUS),
        (single, "晚上12点 关机", Mistake.AMBIGUOUS),
        (single, "今天 9:00 开会", Mistake.PAST),
        (single, "周三 9:00 周会", Mistake.PAST),
        (single, "3月1日 9:00 开会", Mistake.PAST),
        (single, "2月30日 9:00 开会", Mistake.BAD_TIME),
        (single, "明天 25:00 开会", Mistake.BAD_TIME),
        (single, "明天 开会", Mistake.NO_TIME_OF_DAY),
        (single, "3月14日 2:30 开会", Mistake.CLOCKS_CHANGE),
        (exactly, "2027-11-07T01:30", Mistake.CLOCKS_CHANGE),
        (exactly, "2027-11-07", Mistake.NO_TIME_OF_DAY),
        (exactly, "2020-01-01T09:00Z", Mistake.PAST),
        (single, "一两个小时后 看构建", Mistake.VAGUE),
        (single, "二三十分钟后 看构建", Mistake.VAGUE),
        (single, "一两个月后 复查", Mistake.VAGUE),
        (single, "一个月后的第一个周一 复查", Mistake.NO_TIME_OF_DAY),
        (repeating, "每周3次 9:00 跑步", Mistake.BAD_TIME),
        (repeating, "每周15:00 跑步", Mistake.BAD_TIME),
        (repeating, "每周1,3,5 跑步", Mistake.NO_TIME_OF_DAY),
        (single, "月底提醒我发工资", Mistake.NO_TIME_OF_DAY),
        (single, "月底前提醒我发工资", Mistake.NO_TIME_OF_DAY),
        (single, "一两年后提醒我换证", Mistake.VAGUE),
        (repeating, "每年3月5日 9:00 续费，提前一个月提醒我", Mistake.UNCLEAR_END),
        (single, "明天半夜两点 发布", Mistake.AMBIGUOUS),
        *((single, f"明天下午三点{rest}", Mistake.UNCLEAR_END) for rest in AFTER_A_TIME_OF_DAY),
        (single, "3天后的下午 交稿", Mistake.UNCLEAR_END),
        (repeating, "分析昨天的日志 每天 9:00", Mistake.BAD_TIME),
        (repeating, "天气预报 每天 9:00", Mistake.BAD_TIME),
        (repeating, "每隔一天 浇花", Mistake.VAGUE),
        (repeating, "每天晚上8点和9:30 吃药", Mistake.AMBIGUOUS),
        (repeating, "每天 9:00 到 18:00 喝水", Mistake.UNCLEAR_END),
        (repeating, "每天 9:00 周末除外 日报", Mistake.UNCLEAR_END),
        (repeating, "每天 9:00 日报，周末除外", Mistake.UNCLEAR_END),
        (repeating, "每天早上9点提醒我吃药，晚上9点也提醒", Mistake.UNCLEAR_END),
        (repeating, "每 2 小时 从 9:00 开始 喝水", Mistake.UNCLEAR_END),
        (repeating, "每小时两次 看看", Mistake.UNCLEAR_END),
        (repeating, "每周一 9:00 和每周五 18:00 周报", Mistake.UNCLEAR_END),
        *((repeating, f"每小时提醒我喝水{limit}", Mistake.UNCLEAR_END) for limit in LIMITS),
        (repeating, "每小时的第5分钟 看服务", Mistake.UNCLEAR_END),
        (single, "10分钟后、半小时后 提醒我看锅", Mistake.UNCLEAR_END),
        (repeating, "每天早上8点和6点 吃药", Mistake.AMBIGUOUS),
        (repeating, "0 0 9 * * ? 写日报", Mistake.BAD_CRON),
        (single, "八月十五晚上8点 赏月", Mistake.LUNAR),
        (repeating, "每年3月5日 9:00 提醒我妈妈生日（农历）", Mistake.LUNAR),
        (single, "3月5日周四下午3点 开会", Mistake.WRONG_WEEKDAY),
        (repeating, "每 30 秒 看看", Mistake.TOO_OFTEN),
        (repeating, "0 9 30 2 * 看看", Mistake.NEVER),
        (repeating, "61 9 * * * 看看", Mistake.BAD_CRON),
    ],
)
def test_what_is_refused_has_its_cause(read, said, mistake):
    with pytest.raises(ScheduleError) as caught:
        read(said, wednesday())
    assert caught.value.mistake is mistake


@pytest.mark.parametrize(
    ("cron", "now", "times"),
    [
        ("0 9 * * *", "2027-03-13 08:00", ["2027-03-13 09:00-05", "2027-03-14 09:00-04"]),
        ("30 2 * * *", "2027-03-13 08:00", ["2027-03-14 03:00-04", "2027-03-15 02:30-04"]),
        ("30 1 * * *", "2027-11-06 08:00", ["2027-11-07 01:30-04", "2027-11-08 01:30-05"]),
        ("30 1 * * *", "2027-11-07 01:10-05", ["2027-11-08 01:30-05", "2027-11-09 01:30-05"]),
    ],
)
def test_a_daily_time_comes_once_when_the_clocks_change(cron, now, times):
    first = timing.by_cron(cron, at(now))
    assert [first.next_at, timing.following(first, first.next_at)] == list(map(at, times))


def test_an_interval_keeps_its_beat_after_sleep_and_one_time_has_no_next():
    assert timing.following(timing.by_interval(3600, 0), 8.5 * 3600) == 9 * 3600
    assert timing.following(timing.Timing(5), 5) is None


def test_a_morning_named_in_the_evening_is_tomorrows():
    assert single("早上7点提醒我起床", at("2027-03-03 22:00")).timings == [timing.Timing(at("2027-03-04 07:00"))]
    with pytest.raises(ScheduleError):
        single("早上7点提醒我起床", wednesday())


def test_times_of_day_with_different_minutes_are_two_rules():
    timings, words = repeating("每天 8:30、12:00、18:30 喂猫", wednesday())
    assert ([each.cron for each in timings], words) == (["30 8,18 * * *", "0 12 * * *"], "喂猫")


@pytest.mark.parametrize(
    ("said", "times"),
    [
        ("每两周的周一 9:00 例会", ["2027-03-08 09:00", "2027-03-22 09:00", "2027-04-05 09:00"]),
        ("每6天 9:00 浇花", ["2027-03-04 09:00", "2027-03-10 09:00", "2027-03-16 09:00"]),
        ("每月最后一天 9:00 对账", ["2027-03-31 09:00", "2027-04-30 09:00", "2027-05-31 09:00"]),
    ],
)
def test_a_rule_keeps_its_time_of_day_over_summer_time(said, times):
    (when,), _ = repeating(said, wednesday())
    for expected in times:
        assert when.next_at == at(expected)
        when = when._replace(next_at=timing.following(when, when.next_at))


def spoken(number):
    tens, ones = divmod(number, 10)
    return ("", "十", "二十", "三十", "四十", "五十")[tens] + " 一二三四五六七八九"[ones].strip()


@st.composite
def times_of_day(draw):
    hour, minute, write = draw(st.integers(5, 23)), draw(st.integers(0, 59)), draw(st.sampled_from([str, spoken]))
    part = "早上" if hour < 12 else "中午" if hour == 12 else "下午" if hour < 19 else "晚上"
    in_words = f"{part}{write((hour - 1) % 12 + 1)}点"
    forms = [f"{hour}:{minute:02}", in_words + (f"{write(minute)}分" if minute else "")]
    return draw(st.sampled_from(forms + ([in_words + "半"] if minute == 30 else []))), hour, minute


PLAIN_WORDS = [
    "提醒我交房租",
    "整理资讯",
    "分析昨天的日志",
    "@红红 写日报",
    "点外卖",
    "日报",
    "一起吃饭",
    "开会，带上 3 份合同",
]
TIME_LIKE_WORDS = [
    "十楼开会",
    "3号线接人",
    "半导体例会",
    "分店盘点",
    "前端评审",
    "20 个订单发货",
    "天气预报",
    "10点的会要开了",
]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(times_of_day(), st.sampled_from(["", " ", "，"]), st.sampled_from(PLAIN_WORDS + TIME_LIKE_WORDS), st.booleans())
def test_a_time_and_its_words_come_back_or_are_refused(clock, pause, words, repeats):
    written, hour, minute = clock
    try:
        (when,), rest = (repeating if repeats else single)(
            f"{'每天' if repeats else '明天'}{written}{pause}{words}", wednesday()
        )
    except ScheduleError:
        assert words in TIME_LIKE_WORDS or (not pause and written[-1] in "分点" and words[0] in "分点")
        return
    assert rest == words and datetime.fromtimestamp(when.next_at).strftime("%H:%M") == f"{hour:02}:{minute:02}"
