"""What only Windows can get wrong."""

import os
import sys
from pathlib import Path

import pytest

from exf_weixin.admin import service
from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.base.files import user_path
from exf_weixin.base.home import Home
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.computers.workspace import Move
from exf_weixin.config import Config
from exf_weixin.engine.core.outgoing import NotSent, stage_from_directory
from tests.support.kit import script

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="about Windows' paths and variables")


@pytest.mark.parametrize(("typed", "meant"), [("/C:/x/a.png", r"C:\x\a.png"), ("D:", "D:\\"), ("D:code", r"D:\code")])
def test_a_drive_means_the_drive(typed, meant):
    assert user_path(typed) == Path(meant)


def test_a_network_share_that_an_agent_names_is_never_looked_at(tmp_path, monkeypatch):
    looked_at = []
    monkeypatch.setattr(LocalWorkspace, "resolve", lambda self, paths: looked_at.extend(paths))
    with pytest.raises(NotSent):
        stage_from_directory(Home(tmp_path / "home"), LocalWorkspace(tmp_path, tmp_path), r"\\share.invalid\x\a.png")
    assert not looked_at


def test_a_models_key_is_withheld_however_its_variable_is_written(monkeypatch):
    monkeypatch.setenv("my_key", "secret")
    assert Config({"m": ModelSpec("m", api_key_env="my_key")}).withheld & os.environ.keys() == {"MY_KEY"}


def test_an_agents_launcher_finds_no_program_in_the_projects_folder(bridge):
    script(bridge, "import os; speak(session, 'set to ' + os.environ['NoDefaultCurrentDirectoryInExePath'])")
    assert bridge.cli("ask", "@dev hi")["replies"][0]["text"] == "set to 1"


def test_an_undo_can_replace_and_remove_read_only_files(tmp_path):
    (project := tmp_path / "project").mkdir()
    for name in ("staged", "changed", "added"):
        (project / name).write_text(name)
        (project / name).chmod(0o444)
    LocalWorkspace(project).remove(["added"])
    LocalWorkspace(project).move([Move("staged", "changed", 0o444)])
    assert {path.name: path.read_text() for path in project.iterdir()} == {"changed": "staged"}


def test_the_service_is_planned_for_the_user_whom_no_variable_names(tmp_path, monkeypatch):
    user = os.environ["USERNAME"]
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    assert f"{user}</UserId>" in service.plan(Home(tmp_path), "windows").definition
