import pytest
from hypothesis import given
from hypothesis import strategies as st

from exf_weixin.chat.commands import HANDLERS
from exf_weixin.chat.mentions import Names
from exf_weixin.chat.parsing import Command, Expecting, number, parse_command
from exf_weixin.config.schema import COMMANDS

NAMES = Names({"xiang": ["项项"], "hong": ["红红"]})
ALIASES = {"/stop": "cancel", "取消": "cancel"}
ANYTHING = Expecting(retry=True, approval=True, chat_number=True)


def parse(text, expecting=Expecting()):  # noqa: B008
    return parse_command(text, ALIASES, NAMES, expecting)


def test_a_mention_before_a_command_names_its_agent():
    assert parse("@红红 /cancel all") == Command("cancel", "all", "hong")


def test_every_command_has_a_handler_and_parses():
    assert set(HANDLERS) == set(COMMANDS)
    assert [parse(f"/{name}") for name in COMMANDS] == [Command(name) for name in COMMANDS]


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
    assert parse(typed) == Command(name, argument)


@pytest.mark.parametrize(
    "typed",
    [
        "/usr/bin 是什么",
        "/newest",
        "/",
        "请 /cancel",
        "取消订单",
        "不同意",
        "同意 3",
        "@红红 /approve",
        "@红红 同意",
        "2 个",
    ],
)
def test_other_text_is_for_the_agent(typed):
    assert parse(typed, ANYTHING) is None


@pytest.mark.parametrize(
    ("typed", "moment", "command"),
    [
        ("重试", "retry", Command("retry")),
        ("跳过。", "retry", Command("skip")),
        ("同意。", "approval", Command("approve")),
        ("拒绝", "approval", Command("deny")),
        ("２", "chat_number", Command("codex", "2")),
    ],
)
def test_a_bare_word_is_a_command_only_at_its_moment(typed, moment, command):
    assert parse(typed, Expecting(**{moment: True})) == command
    assert parse(typed, ANYTHING._replace(**{moment: False})) is None


@pytest.mark.parametrize(("word", "value"), [("3", 3), ("#１２。", 12), ("-1", None), ("9" * 5000, None), ("三", None)])
def test_numbers(word, value):
    assert number(word) == value


@given(
    st.lists(st.sampled_from(["/", "／", "@", "红红", " ", "\n", "同意", *COMMANDS]) | st.text(max_size=3)).map("".join)
)
def test_whatever_is_typed_only_its_start_can_be_a_command(typed):
    assert (command := parse(typed, ANYTHING)) is None or command.name in COMMANDS
    assert parse(f"他说 {typed}", ANYTHING) is None
