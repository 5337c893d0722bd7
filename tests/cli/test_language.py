"""What a person reads at the computer follows the locale. What programs read, and what is stored, does not."""

import ast
import plistlib
import re
import shlex
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from exf_weixin.base import hints, language
from exf_weixin.base.errors import AgentError, Cause, Mistake, Outcome, ScheduleError
from exf_weixin.base.language import CATALOGUE, PLACEHOLDER, _, locale_is_chinese, translate
from exf_weixin.store.faults import Fault, Unusable, explain
from tests import catalogue
from tests.catalogue import called, is_text, marked, template
from tests.support.bridge import until

ENGLISH = re.compile(r"\b[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}\b")
WORDS = re.compile(r"[A-Za-z]{2,} [a-z]{2,}|[A-Z][a-z]+ \{|^[A-Z][a-z]+\.$|\} [a-z]{2,}|^[A-Z][a-z]+[.:] ")
# Names in `--json`, parts of commands, and the contents of files.
NOT_FOR_PEOPLE = re.compile(
    r"git on|search with|longest bubble|not found$|desk install$|exf-weixin \{version\}|exf-weixin: your AI"
    r"|from exf_weixin|#!|\[Unit\]|<\?xml|The same as `remove`"
)


@pytest.fixture
def chinese(monkeypatch):
    monkeypatch.setenv("LC_ALL", "zh_CN.UTF-8")
    monkeypatch.delenv("LANGUAGE", raising=False)
    monkeypatch.setattr(language, "_reader", language._Reader(is_person=True))
    monkeypatch.setattr(hints, "launcher", lambda: "exf-weixin")


def english_in(text):
    return ENGLISH.findall(re.sub("`[^`]*`", "", text))


def unmarked(tree, whole_file):
    """The sentences in a file, or only in the messages of its `UserError`s, that the catalogue does not know of."""
    exempt = [*marked(tree)]
    for node in ast.walk(tree):
        is_docstring = isinstance(node, ast.Expr) and is_text(node.value)
        is_help = isinstance(node, ast.keyword) and node.arg == "help"
        if (
            is_docstring
            or is_help
            or (isinstance(node, ast.Call) and re.match(r"(_?log|re)\.", ast.unparse(node.func)))
        ):
            exempt.append(node)
        elif isinstance(node, ast.JoinedStr):
            exempt += (part for part in node.values if isinstance(part, ast.Constant))
    known = {inner for node in exempt for inner in ast.walk(node)}
    places = [tree] if whole_file else [*messages(tree)]
    texts = {template(node) for place in places for node in ast.walk(place) if is_text(node) and node not in known}
    return {text for text in texts if WORDS.search(text) and not NOT_FOR_PEOPLE.match(text)}


def messages(tree):
    """With whatever is assigned to the variables in them."""
    given = [node.args[1] for node in ast.walk(tree) if called(node) == "UserError" and len(node.args) > 1]
    names = {node.id for message in given for node in ast.walk(message) if isinstance(node, ast.Name)}
    yield from given
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names:
            yield node.value


def test_the_catalogue_is_sorted_and_has_exactly_the_marked_sentences():
    wanted = catalogue.rendered(catalogue.translations())
    assert CATALOGUE.read_text(encoding="utf-8") == wanted, "Run `python -m tests.catalogue`."


def test_every_sentence_is_translated_with_the_same_placeholders():
    for english, chinese in catalogue.translations().items():
        assert chinese and chinese != english, english
        assert set(PLACEHOLDER.findall(chinese)) == set(PLACEHOLDER.findall(english)), english


def test_what_is_printed_at_once_is_literal_and_gets_each_of_its_values():
    for path, tree in catalogue.sources():
        for call in (node for node in ast.walk(tree) if called(node) == "_"):
            assert isinstance(call.args[0], ast.Constant), f"{path}:{call.lineno}"
            given = {keyword.arg for keyword in call.keywords}
            assert None in given or given == set(PLACEHOLDER.findall(call.args[0].value)), f"{path}:{call.lineno}"


def test_no_sentence_for_a_person_is_unmarked():
    found = {path: unmarked(tree, path.startswith(("cli/", "admin/"))) for path, tree in catalogue.sources()}
    assert {path: texts for path, texts in found.items() if texts} == {}


def test_an_unmarked_sentence_would_be_found():
    tree = ast.parse('why = "It broke."\necho(f"Added {id}.")\nraise UserError("code", why)')
    assert unmarked(tree, whole_file=True) == {"It broke.", "Added {id}."}
    assert unmarked(tree, whole_file=False) == {"It broke."}


def test_every_sentence_that_was_worded_earlier_is_recognised(chinese):
    translations = catalogue.translations()
    for english in (text for text, is_worded_earlier in catalogue.sentences().items() if is_worded_earlier):
        written, wanted = (PLACEHOLDER.sub(r"<\1>", text) for text in (english, translations[english]))
        if "}{" not in english:
            assert translate(written) == wanted


def test_errors_that_are_put_together_are_translated_whole(chinese, tmp_path):
    errors = [
        *(str(AgentError(Outcome.REJECTED, cause, "Error in x. Bye")) for cause in Cause),
        *(str(ScheduleError(mistake)) for mistake in Mistake),
        *(explain(Unusable(fault, "it is empty"), tmp_path) for fault in Fault),
    ]
    assert [shown for shown in map(translate, errors) if english_in(shown)] == []
    assert translate(errors[0]).endswith(" (Error in x. Bye)")


def test_values_and_foreign_words_stay_as_they_are(chinese):
    assert _("Removed {id}.", id="{id} `exf-weixin start` none") == "已移除 {id} `exf-weixin start` none。"
    for foreign in ("Error in main.", "none", "a: b; c. " * 2000):
        assert translate(foreign) == foreign


@pytest.mark.parametrize(
    ("variables", "wanted"),
    [
        ("LANG=zh_CN.UTF-8", True),
        ("LANG=zh_TW.UTF-8", True),
        ("LANG=zh_CN.UTF-8 LC_ALL=C", False),
        ("LANG=zh_CN.UTF-8 LC_MESSAGES=en_US.UTF-8", False),
        ("LANG=en_US.UTF-8 LC_MESSAGES=zh_CN", True),
        ("LANG=en_US.UTF-8 LANGUAGE=de:zh_CN:en", True),
        ("LANG=zh_CN.UTF-8 LANGUAGE=en:zh", False),
        ("LANG=C LANGUAGE=zh", False),
        ("LANG=de_DE LC_ALL=", False),
    ],
)
def test_the_locale_is_read_as_gettext_reads_it(variables, wanted):
    assert locale_is_chinese(dict(each.split("=") for each in variables.split())) is wanted


def test_a_mac_without_variables_follows_its_first_language(tmp_path):
    path = tmp_path / "preferences.plist"
    assert not language.mac_prefers_chinese(path)
    for languages, wanted in ((["zh-Hans-CN", "en"], True), (["en", "zh-Hans"], False), ([], False)):
        path.write_bytes(plistlib.dumps({"AppleLanguages": languages}, fmt=plistlib.FMT_BINARY))
        assert language.mac_prefers_chinese(path) is wanted


def test_commands_speak_chinese_and_their_json_stays(bridge):
    bridge.add_agent("x", kind="acp", command=["no-such-program"])
    for command in ("status", "pending", "desk", "away", "stats", "status extra", "agents remove q", "pending show"):
        bridge.env["LANG"] = "C.UTF-8"
        in_english = bridge.run(*command.split(), "--json").stdout
        bridge.env["LANG"] = "zh_CN.UTF-8"
        assert bridge.run(*command.split(), "--json").stdout == in_english
        done = bridge.run(*command.split())
        assert not (shown := done.stdout + done.stderr).isascii() and not english_in(shown), shown
    assert not english_in(bridge.run("doctor").stdout)
    assert "no-such-program is missing." in bridge.refused("doctor")["error"]
    (bridge.home / "config.json").write_text('{"a"：1}', encoding="utf-8")
    assert "不是正确的 JSON：第 1 行第 5 列" in bridge.run("status").stderr


def test_json_does_not_load_the_catalogue(bridge):
    bridge.env |= {"LANG": "zh_CN.UTF-8", "PYTHONPROFILEIMPORTTIME": "1"}
    assert "polib" in bridge.run("status").stderr
    assert "polib" not in bridge.run("status", "--json").stderr


def test_the_daemon_stores_english_and_status_shows_it_in_chinese(bridge):
    bridge.env["LANG"] = "zh_CN.UTF-8"
    bridge.add_agent("x", kind="acp", command=["no-such-program"])
    bridge.start()
    bridge.cli("inject", "--text", "@x hi")
    assert Cause.MISSING_PROGRAM in until(lambda: bridge.cli("status")["lastError"], "the error")["message"]
    assert "找不到助手的程序" in bridge.run("status").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="it runs the hint as a POSIX shell would")
def test_a_hint_names_a_command_that_works_and_keeps_the_instance(fresh):
    hint = re.search("`([^`]*) start`", fresh.run("--instance", "shop", "status").stdout)[1]
    words = shlex.split(hint)
    assert words[-2:] == ["--instance", "shop"]
    done = subprocess.run([*words, "status"], env=fresh.env, capture_output=True, encoding="utf-8", check=True)
    assert "instances/shop" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="TZ does not set the zone there")
def test_status_shows_a_person_the_local_time(bridge):
    bridge.env["TZ"] = "CST-8"
    bridge.start()
    until(lambda: bridge.cli("status")["weixin"]["lastPollAt"], "a poll")
    shown = datetime.fromisoformat(re.search("last answer (.*)", bridge.run("status").stdout)[1] + "+08:00")
    assert abs(datetime.now(UTC) - shown).total_seconds() < 600


@pytest.mark.skipif(sys.platform == "win32", reason="TZ does not set the zone there")
def test_pending_shows_a_person_the_local_day_of_a_dead_letter(bridge):
    bridge.add_agent("e", kind="echo")
    bridge.cli("pending", "discard", "--yes", "--key", bridge.cli("inject", "--text", "@e hello")["key"])
    at = datetime.fromisoformat(bridge.cli("pending")["deadLetters"][0]["deadAt"])
    hours_ahead = 12 if at.hour >= 12 else -12  # where it is another day
    bridge.env["TZ"] = f"FAR{-hours_ahead}"
    assert f"{at + timedelta(hours=hours_ahead):%Y-%m-%d}" in bridge.run("pending").stdout
