"""What the launcher says before anything is installed."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SCRIPTS = Path(__file__).parents[1] / "scripts"
LAUNCHER = runpy.run_path(str(SCRIPTS / "_venv.py"))


def test_every_sentence_is_used_and_has_its_chinese():
    used = re.findall(r"""_words\(["'](\w+)""", (SCRIPTS / "_venv.py").read_text(encoding="utf-8"))
    assert set(used) == set(LAUNCHER["SENTENCES"])
    for english, chinese in LAUNCHER["SENTENCES"].values():
        assert english.isascii() and re.search("[\u4e00-\u9fff]", chinese) and "://" not in english + chinese
        assert re.findall(r"\{\w+\}", english) == re.findall(r"\{\w+\}", chinese)


def test_progress_counts_what_pip_names(capsys):
    progress = LAUNCHER["_Progress"](20)
    for line in ("Collecting a==1", "Downloading a.whl") * 10:
        progress.follow(line)
    assert re.findall(r"\d+", capsys.readouterr().err) == ["10", "20"]


def test_a_failed_download_ends_with_how_to_name_a_mirror(tmp_path):
    shutil.copytree(SCRIPTS, tmp_path / "scripts")
    (tmp_path / "requirements.lock").write_text(f"absent==1 --hash=sha256:{'0' * 64}\n")
    environment = os.environ | {"LC_ALL": "zh_CN.UTF-8", "LANGUAGE": "", "PIP_NO_INDEX": "1", "PYTHONUTF8": "1"}

    def launch(*arguments):
        command = [sys.executable, tmp_path / "scripts" / "exf-weixin", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8", check=False)

    done = launch("start")
    assert done.returncode == 1 and "镜像" in done.stderr and "PIP_INDEX_URL" in done.stderr.splitlines()[-1]
    failure = json.loads(launch("start", "--json").stdout)
    assert failure["code"] == "install_failed" and "mirror" in failure["error"] and "absent" in failure["error"]
