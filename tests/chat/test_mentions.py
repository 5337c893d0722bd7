import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from exf_weixin.base.text import fold
from exf_weixin.engine.conversations.mentions import Address, Names, address


def names_of(aliases):
    """As for agents: each id is a name too, and an alias wins over it."""
    return Names([*((id, id) for id in aliases), *((name, id) for id, names in aliases.items() for name in names)])


NAMES = names_of(
    {"xiang": ["项项", "向向"], "hong": ["红红"], "coco": ["Coco"], "coco2": ["Coco 2.0"], "dev": ["Straße"]}
)


@pytest.mark.parametrize(
    ("typed", "agents", "text"),
    [
        ("@Coco 2.0 hi", "coco2", "hi"),
        ("@Coco\u20052.0 hi", "coco2", "hi"),
        ("@Coco 2.0你好", "coco2", "你好"),
        ("@Coco 2.05 is out", "coco", "2.05 is out"),
        ("@Coco 2.0.1 is out", "coco", "2.0.1 is out"),
        ("@Coco 2.0. Go on", "coco2", ". Go on"),
        ("@项项帮我看看", "xiang", "帮我看看"),
        ("＠项项 帮我看看", "xiang", "帮我看看"),
        ("@项项，帮我看看", "xiang", "帮我看看"),
        ("@项项\u2005帮我看看", "xiang", "帮我看看"),
        ("@项项\u2005，帮我看看", "xiang", "帮我看看"),
        ("@项项hello", "xiang", "hello"),
        ("  @ 向向 看看", "xiang", "看看"),
        ("@coco: hi", "coco", "hi"),
        ("@COCO hi", "coco", "hi"),
        ("@ＣＯＣＯ：hi", "coco", "hi"),
        ("@Coco你好", "coco", "你好"),
        ("@Coco :smile:", "coco", ":smile:"),
        ("@STRASSE ß", "dev", "ß"),
        ("@xiang\n    indented\n  ＡＢ", "xiang", "    indented\n  ＡＢ"),
        ("@红红", "hong", ""),
        ("@红红。", "hong", ""),
        ("@红红 ?", "hong", "?"),
        ("@红红 @decorator 是什么", "hong", "@decorator 是什么"),
        ("@项项 @红红 你们怎么看", "xiang hong", "你们怎么看"),
        ("@项项、@红红和@Coco 2.0 看看", "xiang hong coco2", "看看"),
        ("@项项 @dev/utils is broken", "xiang", "@dev/utils is broken"),
        ("@项项 @向向 看看", "xiang", "看看"),
        ("@项项 问问 @红红", "xiang", "问问 @红红"),
        ("mail me@Coco", "", "mail me@Coco"),
        ("红红，写个标题", "", "红红，写个标题"),
    ],
)
def test_a_typed_message(typed, agents, text):
    assert address(typed, NAMES) == Address(tuple(agents.split()), text)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("@Cocoa hi", "Cocoa"), ("@dev-ops go", "dev-ops"), ("@dev_2", "dev_2"), ("@Cocó", "Cocó"), ("@", "")],
)
def test_an_unknown_mention_goes_to_nobody(typed, name):
    assert address(typed, NAMES).name == name


@pytest.mark.parametrize(
    ("spoken", "agents", "text"),
    [
        ("红红，写个标题", "hong", "写个标题"),
        ("向向。看一下", "xiang", "看一下"),
        ("coco 你好", "coco", "你好"),
        ("红红。", "hong", ""),
        ("艾特红红写个标题", "hong", "写个标题"),
        ("艾特是什么意思", "", "艾特是什么意思"),
        ("红红火火过大年", "", "红红火火过大年"),
        ("问一下红红，好吗", "", "问一下红红，好吗"),
    ],
)
def test_in_a_transcript_an_alias_and_a_pause_are_a_mention(spoken, agents, text):
    assert address(spoken, NAMES, spoken=True) == Address(tuple(agents.split()), text)


def test_an_alias_wins_over_another_agents_id():
    assert address("@b hi", names_of({"a": ["b"], "b": ["c"]})) == Address(("a",), "hi")


@pytest.mark.parametrize(
    ("argument", "found"),
    [("dev src", ("dev", "src")), ("dev/src", (None, "dev/src")), ("@红红all", ("hong", "all")), ("", (None, ""))],
)
def test_a_commands_optional_alias(argument, found):
    assert NAMES.leading(argument) == found


ALIASES = st.lists(st.text("ab1项红 .", min_size=1, max_size=5).map(str.strip).filter(bool), min_size=1, unique_by=fold)
WORDS = st.text(st.characters(exclude_categories=["Cs"])).map(lambda text: f"看{text}")


@given(ALIASES, st.data(), WORDS, st.sampled_from("@＠"), st.sampled_from(["", " ", "，", "\u2005", ": ", "\n"]))
def test_each_alias_reaches_its_agent_with_the_words_unchanged(aliases, data, words, at, separator):
    names = names_of({f"#{number}": [alias] for number, alias in enumerate(aliases)})
    alias = data.draw(st.sampled_from(aliases))
    typed = data.draw(st.sampled_from([alias, alias.upper(), alias.replace("a", "ａ")]))
    assert address(f"{at}{typed}{separator}{words}", names) == Address((f"#{aliases.index(alias)}",), words)


@given(ALIASES, st.text("ab1项红 ", max_size=8))
def test_the_longest_alias_that_ends_outside_a_word_wins(aliases, text):
    def ends_inside_word(alias):
        return alias[-1] in "ab1" and text[len(alias) : len(alias) + 1] in ("a", "b", "1")

    fitting = [alias for alias in aliases if text.startswith(alias) and not ends_inside_word(alias)]
    longest = max(fitting, key=len, default=None)
    assert names_of({alias: [] for alias in aliases}).match(text) == (longest and (longest, len(longest)))


@given(
    st.lists(st.sampled_from(["@", "＠", "项项", "Coco", " 2.0", " ", "，", "\n"]) | st.text(max_size=3)), st.booleans()
)
def test_whatever_is_typed_the_words_are_its_end(parts, spoken):
    typed = "".join(parts)
    found = address(typed, NAMES, spoken=spoken)
    assume(isinstance(found, Address))
    assert typed.endswith(found.text)
    assert found.mentioned or found.text == typed
