import pytest
from hypothesis import given
from hypothesis import strategies as st

from exf_weixin.config.command_aliases import read_aliases
from exf_weixin.engine.chat.arguments import number
from exf_weixin.engine.chat.commands import COMMANDS, SLASHES, WORDS
from exf_weixin.engine.chat.parsing import parse_command
from exf_weixin.engine.conversations.mentions import Names, address
from tests.chat.manual import PAGE, wanted_page

NAMES = Names([("项项", "xiang"), ("红红", "hong")])
ALIASES = {"/stop": "cancel", "取消": "cancel"}


def parse(text, aliases=ALIASES, spoken=False):
    call = parse_command(text, aliases, address(text, NAMES, spoken=spoken), spoken=spoken)
    return call and (call.command.name, call.argument, *call.mentioned)


def test_the_manual_has_the_table():
    assert PAGE.read_text(encoding="utf-8") == wanted_page(), "run: .venv/bin/python -m tests.chat.manual"


def test_every_spelling_works_typed_spoken_and_after_a_mention():
    for spelling, command in (SLASHES | WORDS).items():
        spoken = spelling.replace("/", "斜杠 ")
        assert parse(spelling, {}) == parse(f"{spoken}。", {}, spoken=True) == (command.name, "")
        assert (
            parse(f"@红红 {spelling}", {}) == parse(f"红红，{spoken}。", {}, spoken=True) == (command.name, "", "hong")
        )


def test_a_users_spelling_wins_over_a_new_one_of_ours():
    aliases = read_aliases({"/status": ["/clear", "帮助"]})
    assert parse("/clear", aliases) == parse("帮助", aliases) == ("status", "")


@pytest.mark.parametrize(
    ("typed", "name", "argument"),
    [
        ("/Agents", "agents", ""),
        ("／ＨＥＬＰ", "help", ""),
        (" /status。", "status", ""),
        ("/use@项项", "use", "@项项"),
        ("/use\u3000Coco 2.0", "use", "Coco 2.0"),
        ("/get ＡＢ/Report.PDF", "get", "ＡＢ/Report.PDF"),
        ("/acp-cancel all", "cancel", "all"),
        ("/acp-prompt-start", "begin", ""),
        ("/stop all", "cancel", "all"),
        ("取消。", "cancel", ""),
        ("查状态！", "status", ""),
        ("Codex 任务。", "codex", ""),
    ],
)
def test_commands_as_people_type_them(typed, name, argument):
    assert parse(typed) == (name, argument)


@pytest.mark.parametrize(
    "typed",
    [
        "/usr/bin 是什么",
        "/newest",
        "/",
        "请 /cancel",
        "取消订单",
        "不同意",
        "2 个",
    ],
)
def test_other_text_is_for_the_agent(typed):
    assert parse(typed) is None


@pytest.mark.parametrize(("word", "value"), [("3", 3), ("#１２。", 12), ("-1", None), ("9" * 5000, None), ("三", None)])
def test_numbers(word, value):
    assert number(word) == value


@given(
    st.lists(st.sampled_from(["/", "／", "@", "红红", " ", "\n", "同意", *COMMANDS]) | st.text(max_size=3)).map("".join)
)
def test_whatever_is_typed_only_its_start_can_be_a_command(typed):
    assert (command := parse(typed)) is None or command[0] in COMMANDS
    assert parse(f"他说 {typed}") is None
