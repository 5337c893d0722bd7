import json

import pytest
from hypothesis import HealthCheck, given, settings

from exf_weixin.base.errors import UserError
from exf_weixin.base.home import Home
from exf_weixin.config import ConfigFollower, editing_config, load_config
from tests.support.strategies import damaged, json_values

FULL = {
    "agents": {
        "xiang": {"name": "项项", "alias": "项项", "aliases": ["向向"]},
        "shop": {"kind": "acp", "preset": "claude", "cwd": "~/code/shop"},
        "dev": {"command": ["my-agent", "--key", "s3cret"], "env": {"KEY": "s3cret"}, "permissions": "ask"},
        "codex": {"preset": "codex", "cwd": "api", "guests": False},
        "ds": {"kind": "openai", "baseUrl": "http://me:s3cret@127.0.0.1:1/v1", "model": "qwen3", "apiKeyEnv": "DS_KEY"},
    },
    "defaultAgent": "shop",
    "allowFrom": ["guest"],
    "apiKey": "s3cret",
    "pendingMaxAttempts": 10,
    "inboxDir": "inbox",
    "commandAliases": {"/acp-cancel": ["/STOP", "取消"]},
}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def loaded(home, content):
    home.config.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return load_config(home)


def test_the_defaults_are_safe(home):
    config = loaded(home, FULL)
    assert {id: (spec.kind, spec.guests) for id, spec in config.agents.items()} == {
        "xiang": ("exflower", True),
        "shop": ("acp", False),
        "dev": ("acp", False),
        "codex": ("codex", False),
        "ds": ("openai", True),
    }
    assert config.agents["codex"].cwd == str(home.root / "api") and config.agents["shop"].permissions == "ask"
    assert config.command_aliases == {"/stop": "cancel", "取消": "cancel"}
    assert "s3cret" not in json.dumps([spec.public() for spec in config.agents.values()])


def test_a_value_with_one_meaning_is_read_however_it_is_written(home):
    config = loaded(home, {"pendingMaxAttempts": "5", "maxSessions": 2.0, "agents": {"a": {"preset": " Claude"}}})
    assert (
        json.dumps([config.pending_max_attempts, config.max_sessions, config.agents["a"].preset]) == '[5, 2, "claude"]'
    )


def test_there_is_a_default_agent_only_if_set_or_alone(home):
    assert loaded(home, {"agents": {"a": {}}}).default_agent == "a"
    assert loaded(home, {"agents": {"a": {}, "b": {}}}).default_agent is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_each_of_notepads_unicode_encodings_loads(home, encoding):
    text = json.dumps(FULL, ensure_ascii=False, indent=2).replace("\n", "\r\n")
    assert loaded(home, text.encode(encoding)) == loaded(home, FULL)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"[]", "one JSON object"),
        ('{"a": "项项"}'.encode("gbk"), "not UTF-8"),
        ('{"a"： 1}'.encode(), "line 1, column 5 has '：'"),
        (b'{"a": 1,\n}', "comma"),
        (b"{ // mine\n}", "starts a comment"),
        (b'{"inboxDir": "C:\\Users"}', "single backslash"),
        ({"pendingMaxAttempts": 1.5}, "pendingMaxAttempts must be a whole number"),
        ({"pendingMaxAgeHours": float("nan")}, "pendingMaxAgeHours must be"),
        ({"allowFrom": "guest"}, "allowFrom must be a list"),
        ({"exflowerUrl": "127.0.0.1:4000"}, "exflowerUrl must be a URL"),
        ({"defaultAgent": "gone"}, "no such agent"),
        ({"agents": {"a": {"kind": "apc"}}}, "agents.a.kind must be one of"),
        ({"agents": {"a": {"kind": "acp"}}}, "needs a preset or a command"),
        ({"agents": {"a": {"command": "x", "guests": "false"}}}, "agents.a.guests must be true or false"),
        ({"agents": {"a": {"kind": "openai", "apiKeyEnv": "sk-s3cret"}}}, "not the key itself"),
        ({"agents": {"a": {"alias": "Coco"}, "b": {"aliases": ["ＣＯＣＯ"]}}}, "belongs to both a and b"),
        ({"commandAliases": {"/nope": ["x"]}}, "no command"),
        ({"commandAliases": {"/approve": ["/deny"]}}, "two meanings"),
    ],
)
def test_a_bad_config_names_the_file_and_the_cause(home, content, cause):
    with pytest.raises(UserError) as caught:
        loaded(home, content)
    assert "config.json" in str(caught.value) and cause in str(caught.value) and "s3cret" not in str(caught.value)


def test_an_edit_keeps_unknown_keys_and_a_bad_one_writes_nothing(home):
    loaded(home, {"mine": 1, "agents": {"a": {"note": "项"}}})
    with editing_config(home) as raw:
        raw["maxSessions"] = 2
    with pytest.raises(UserError), editing_config(home) as raw:
        raw["maxSessions"] = 0
    assert json.loads(home.config.read_bytes()) == {"mine": 1, "agents": {"a": {"note": "项"}}, "maxSessions": 2}


def test_the_last_good_settings_outlive_a_bad_or_half_saved_edit(home):
    good, follower = loaded(home, FULL), ConfigFollower(home)
    for spoil in (lambda: home.config.write_text("{"), home.config.unlink):
        spoil()
        assert follower.current() == good and "config.json" in follower.problem
    assert loaded(home, {}) == follower.current() and follower.problem is None


@settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(raw=damaged(FULL, json_values(["kind", "command", "cwd", "alias", "env"], ["acp", "openai", "@"])))
def test_any_damage_gives_usable_settings_or_a_clear_error(home, raw):
    try:
        config = loaded(home, raw)
    except UserError as error:
        assert error.code == "bad_config"
    else:
        assert json.dumps([spec.public() for spec in config.agents.values()], ensure_ascii=False).encode()
        assert config.default_agent is None or config.default_agent in config.agents
