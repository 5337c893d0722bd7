import shutil
import subprocess

import pytest

from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.project.changes import uncommitted


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_a_patch_is_readable_whatever_each_file_is_saved_as(tmp_path):
    for encoding in ("gbk", "utf-8"):
        (tmp_path / encoding).write_bytes("改了\n".encode(encoding))
    for command in (["init"], ["add", "."]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True, capture_output=True)
    assert uncommitted(LocalWorkspace(tmp_path, tmp_path), lambda path: False).patch.count("+改了\n") == 2
