import json
import subprocess
import sys
from pathlib import Path

from skills_ref import validate

from exf_weixin import __version__


def test_the_installed_skill_is_valid_and_finds_its_command(fresh):
    (fresh.root / ".claude").mkdir()
    (path,) = map(Path, fresh.cli("skill", "install")["paths"])
    assert path == fresh.root / ".claude" / "skills" / "weixin-connector" and validate(path) == []
    launched = subprocess.run(
        [sys.executable, path / "scripts" / "exf-weixin", "--json", "-V"], capture_output=True, check=True
    )
    assert json.loads(launched.stdout) == {"version": __version__}


def test_a_checkout_that_serves_as_the_skill_is_left_alone(fresh):
    (fresh.root / "weixin-connector" / "exf_weixin").mkdir(parents=True)
    fresh.cli("skill", "install", "--dir", ".")
    assert not (fresh.root / "weixin-connector" / "scripts").exists()
