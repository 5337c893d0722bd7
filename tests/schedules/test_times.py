"""Times as people say them, and the times at which a schedule then runs."""

import time
from datetime import datetime

import pytest

from exf_weixin.base.errors import Mistake, ScheduleError
from exf_weixin.engine.schedules import timing
from exf_weixin.engine.schedules.reading import exactly, repeating, single

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")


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
        ("3天后交稿", "2027-03-06 10:00", "交稿"),
        ("3月20日 9:00 还款", "2027-03-20 09:00", "还款"),
        ("2027-12-01 21:00 续费", "2027-12-01 21:00", "续费"),
        ("明天 9:00 pm 开会", "2027-03-04 21:00", "开会"),
    ],
)
def test_one_time(said, when, rest):
    assert single(said, wednesday()) == (timing.Timing(at(when)), rest)


@pytest.mark.parametrize(
    ("said", "rule", "rest"),
    [
        ("每天 9:00 @红红 整理资讯", "0 9 * * *", "@红红 整理资讯"),
        ("每晚十点半 总结", "30 22 * * *", "总结"),
        ("工作日早上九点 日报", "0 9 * * 1-5", "日报"),
        ("每周一三五 18:00 跑步", "0 18 * * 1,3,5", "跑步"),
        ("每周五到周一 8:00 浇花", "0 8 * * 5,6,0,1", "浇花"),
        ("每月1号 9:00 对账", "0 9 1 * *", "对账"),
        ("*/5 * * * * 看看", "*/5 * * * *", "看看"),
        ("每 2 小时 喝水", 7200, "喝水"),
        ("每2小时 3分析师的报告", 7200, "3分析师的报告"),
        ("每隔半小时喝水", 1800, "喝水"),
        ("每1小时30分钟 喝水", 5400, "喝水"),
    ],
)
def test_a_repeating_time(said, rule, rest):
    when, words = repeating(said, wednesday())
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
        (single, "明天 开会", Mistake.BAD_TIME),
        (single, "3月14日 2:30 开会", Mistake.CLOCKS_CHANGE),
        (exactly, "2027-11-07T01:30", Mistake.CLOCKS_CHANGE),
        (exactly, "2027-11-07", Mistake.BAD_TIME),
        (exactly, "2020-01-01T09:00Z", Mistake.PAST),
        (repeating, "每天 9:00 和 18:00 喝水", Mistake.BAD_TIME),
        (repeating, "每天早上9点、晚上9点 吃药", Mistake.BAD_TIME),
        (repeating, "每3天 9:00 浇花", Mistake.BAD_TIME),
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
