import ast
import json
import os
import plistlib
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from exf_weixin.admin import doctor
from exf_weixin.admin import service as services
from exf_weixin.admin.service_definitions import Service, launchd_agent, python_of, systemd_unit, windows_task
from exf_weixin.base.home import Home
from tests.support.bridge import until

pytestmark = pytest.mark.slow

ODD = "项目 100%h %PATH% $HOME ${X} & <b>"
SERVICE = Service(
    "name", f"/opt/{ODD}/python", ["daemon", "run", "--env-file", f"/{ODD}'\"\\"], {"PATH": f'/{ODD}\n"\\'}
)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed")
def test_systemd_reads_odd_paths_as_text(tmp_path):
    (python := tmp_path / ODD / "python").parent.mkdir()
    python.symlink_to(sys.executable)
    (unit := tmp_path / "exf-weixin.service").write_text(systemd_unit(SERVICE._replace(python=str(python))))

    def verify(level):
        environment = os.environ | {"SYSTEMD_LOG_LEVEL": level, "XDG_RUNTIME_DIR": str(tmp_path), "LANG": "C.UTF-8"}
        command = ["systemd-analyze", "--user", "verify", unit]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)

    assert unit.name not in verify("warning").stderr
    assert f"Environment: PATH={SERVICE.environment['PATH']}\n" in verify("debug").stdout


def test_the_unit_turns_off_every_expansion():
    unit = systemd_unit(SERVICE)
    assert 'ExecStart=":/opt/项目 100%%h %%PATH%% $HOME' in unit and "%" not in unit.replace("%%", "")


def test_launchd_reads_odd_paths_as_text():
    agent = plistlib.loads(launchd_agent(SERVICE, f"/{ODD}.log").encode())
    assert agent["ProgramArguments"] == [SERVICE.python, "-P", "-m", "exf_weixin", *SERVICE.arguments]
    assert agent["EnvironmentVariables"] == SERVICE.environment and agent["RunAtLoad"]


def test_the_windows_task_has_nothing_to_expand_in_its_arguments():
    service = SERVICE._replace(arguments=["daemon", "run", "--env-file", f"C:\\{ODD}\\env.json"])
    task = ElementTree.fromstring(windows_task(service, "PC\\我"))
    arguments = task.findtext(".//{*}Arguments")
    assert (
        task.findtext(".//{*}Command") == service.python and task.findtext(".//{*}LogonTrigger/{*}UserId") == "PC\\我"
    )
    assert "%" not in arguments and ast.literal_eval(arguments[arguments.index("[") : -2]) == service.arguments


@pytest.mark.parametrize("python", ["/usr/bin/python3", f'/{ODD}"/python'])
def test_the_interpreter_is_read_back_from_each_definition(python):
    service = SERVICE._replace(python=python)
    definitions = (systemd_unit(service), launchd_agent(service, "log"), windows_task(service, "me"))
    assert list(map(python_of, definitions, services.SYSTEMS)) == [python] * 3
    assert [python_of("<?xml rewritten", system) for system in services.SYSTEMS] == [None] * 3


@pytest.mark.parametrize(
    ("python", "module", "gone"),
    [
        (sys.executable, "supervisor", None),
        (sys.executable, "minder", "admin.minder"),
        ("/gone", "supervisor", "/gone"),
    ],
)
def test_doctor_finds_a_service_that_starts_what_is_gone(tmp_path, monkeypatch, python, module, gone):
    monkeypatch.setattr(services, "this_system", lambda: "windows")
    task = windows_task(SERVICE._replace(python=python), "me").replace("admin.supervisor", f"admin.{module}")
    (tmp_path / "service.xml").write_text(task, encoding="utf-16")
    checks, _ = doctor.examine(Home(tmp_path))
    found = [(check.ok, gone in check.detail, check.fix) for check in checks if check.name == "service"]
    assert found == ([(False, True, "Run `exf-weixin service install` again.")] if gone else [])


@pytest.fixture
def systemctl(bridge):
    """A stand-in that notes its arguments, and fails once the file `refuse` exists."""
    (folder := bridge.root / "bin").mkdir()
    (folder / "systemctl").write_text('#!/bin/sh\necho "$@" >> "$HOME/calls"\ntest ! -e "$HOME/refuse"\n')
    (folder / "systemctl").chmod(0o755)
    bridge.env["PATH"] = f"{folder}:{bridge.env['PATH']}"
    return bridge.root / "calls"


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for systemctl")
def test_secrets_go_into_a_private_file_that_the_daemon_reads(bridge, wechat, model, systemctl):
    bridge.add_agent("ds", kind="openai", baseUrl=model.base_url, model="m", apiKeyEnv="MY_SECRET")
    secrets = {"MY_SECRET": "s3cret", "ANTHROPIC_API_KEY": "s3cret", "https_proxy": "http://me:s3cret@127.0.0.1:9"}
    unit = bridge.root / bridge.cli("service", "install", env=bridge.env | secrets | {"UNRELATED": "1"})["path"]
    variables = bridge.home / "service-env.json"
    assert "s3cret" not in unit.read_text() + bridge.printed and f"enable --now {unit.name}" in systemctl.read_text()
    assert variables.stat().st_mode & 0o777 == 0o600 and secrets.items() <= json.loads(variables.read_text()).items()
    assert "UNRELATED" not in variables.read_text()

    daemon = bridge.spawn("daemon", "run", "--env-file", str(variables), env={"HOME": str(bridge.root)})
    until(lambda: wechat.polls, "the daemon")
    answer = bridge.exchange("@ds hi")
    assert "echo: " in answer and answer.endswith("\nhi")  # below the date
    assert bridge.cli("service", "uninstall")["status"] == "uninstalled"
    assert daemon.wait() == 0 and not unit.exists() and not variables.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for systemctl")
def test_a_failed_install_leaves_nothing_and_the_daemon_running(bridge, systemctl):
    bridge.cli("start")
    (bridge.root / "refuse").touch()
    assert bridge.refused("service", "install")["code"] == "service_failed"
    assert not list(bridge.root.rglob("*.service")) and bridge.cli("status")["daemon"]


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for systemctl")
def test_a_failed_reinstall_keeps_the_service_that_was_there(bridge, systemctl):
    installed = bridge.cli("service", "install", env=bridge.env | {"OLD_API_KEY": "1"})
    assert installed["running"] is False
    (bridge.root / "refuse").touch()
    bridge.refused("service", "install")
    assert (bridge.root / installed["path"]).exists() and "OLD_API_KEY" in (
        bridge.home / "service-env.json"
    ).read_text()
