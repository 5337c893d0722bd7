"""The first run's prompts, as somebody with a Chinese keyboard answers them."""

import click
import pytest
from click.testing import CliRunner

from exf_weixin.admin.doctor import _config, _guarded
from exf_weixin.base.home import Home
from exf_weixin.cli import first_model
from exf_weixin.cli.output import Invocation


def typing(lines, action):
    result = CliRunner().invoke(click.command()(lambda: click.echo(f"\n{action()}")), input=lines)
    return result.output.splitlines()[-1]


@pytest.mark.parametrize(("lines", "answer"), [("是\n", True), ("Ｎ\n", False), ("\n", True), ("what\n不要\n", False)])
def test_yes_and_no(lines, answer):
    assert typing(lines, lambda: Invocation().confirm("Add it?", default=True)) == str(answer)


def test_only_a_key_is_tried_and_only_with_the_provider_that_takes_one(monkeypatch):
    tried = []
    monkeypatch.setattr(first_model, "_add", lambda run, name, key: tried.append((name, key)))
    typing("9\n３\n5\nsk-1\n\n", lambda: first_model.offer(Invocation()))
    assert tried == [("ollama", None), ("kimi", "sk-1")]


def test_doctor_fails_where_start_would_for_a_config_file_that_is_gone(tmp_path):
    check = _guarded("config", Home.locate(None, str(tmp_path / "gone.json")), _config)
    assert not check.ok and "gone.json does not exist" in check.detail


def test_the_chosen_providers_page_opens_only_when_asked(monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "stand-in")
    monkeypatch.setattr("webbrowser.open", opened.append)
    typing("2\n3\nＯ\n\n", lambda: first_model.offer(Invocation()))
    assert opened == [first_model.PROVIDERS["kimi"].key_page]
