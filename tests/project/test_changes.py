"""What /diff finds. Looking changes nothing and runs nothing."""

import os
import shutil
import subprocess
import sys

import pytest

from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.model.changes import Changed, Outside
from exf_weixin.project import changes, git
from exf_weixin.project.changes import NoRepository
from exf_weixin.project.git import Unreadable

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")


class Tree:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.git("init", "-q")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=n", "-c", "user.email=n@example.test", *arguments]
        subprocess.run(command, cwd=self.root, check=True, capture_output=True)

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files):
        self.write(files)
        self.git("add", ".")
        self.git("commit", "-qm", "start")

    def changes(self, folder=""):
        return changes.uncommitted(
            LocalWorkspace(self.root / folder, self.root), lambda path: path.name == "private.json"
        )


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    return Tree(tmp_path / "tree")


def test_edited_staged_deleted_new_and_binary_files(tree):
    tree.commit({"月 报.md": "旧\n", "gone": "x\n", "logo": b"\0\1", "same": "x\n", ".gitignore": "build\n"})
    (tree.root / "gone").unlink()
    tree.write(
        {"月 报.md": "新\n", "logo": b"\0\2", "staged": "s\n", "new.txt": "一\n二\n".encode("gbk"), "build": "x"}
    )
    tree.git("add", "staged")
    os.utime(tree.root / "same", (1, 1))
    index = (tree.root / ".git" / "index").read_bytes()
    found = tree.changes()
    assert found.files == [
        *(Changed("gone", 0, 1), Changed("logo"), Changed("staged", 1), Changed("月 报.md", 1, 1)),
        Changed("new.txt", 2, is_new=True),
    ]
    assert (
        "-旧\n+新\n" in found.patch
        and found.patch.endswith("+++ b/new.txt\n@@ -0,0 +1,2 @@\n+一\n+二\n")
        and found.whole
    )
    assert (tree.root / ".git" / "index").read_bytes() == index


def test_new_files_that_are_hidden_private_or_links_are_named_and_not_shown(tree, tmp_path):
    (tmp_path / "outside").write_text("secret")
    (tree.root / "link").symlink_to(tmp_path / "outside")
    tree.write(dict.fromkeys((".env", ".ssh/id", "private.json"), "secret"))
    found = tree.changes()
    assert [file.path for file in found.files] == [".env", ".ssh/id", "link", "private.json"] and found.patch == ""


def test_only_the_agents_own_folder_of_a_repository_is_shown(tree):
    tree.commit({"shop/a": "1\n", "other/b": "1\n"})
    tree.write(dict.fromkeys(("shop/a", "other/b", "other/new"), "2\n"))
    assert tree.changes("shop").files == [Changed("a", 1, 1)]


def test_a_huge_change_is_cut_and_says_so(tree, monkeypatch):
    monkeypatch.setattr(git, "MOST_BYTES", 5000)
    tree.commit({"big": ""})
    tree.write({"big": "line\n" * 50_000, "new": "x\n"})
    found = tree.changes()
    assert 4990 < len(found.patch) <= 5000 and found.patch.endswith("+line\n") and not found.whole
    assert found.files == [Changed("big", 50_000), Changed("new", is_new=True)]


def test_outside_git_and_in_a_missing_folder(tree):
    shutil.rmtree(tree.root / ".git")
    with pytest.raises(NoRepository):
        tree.changes()
    with pytest.raises(Unreadable, match="missing"):
        tree.changes("gone")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_no_program_that_the_repository_names_is_run(tree, tmp_path):
    tree.commit({"a": "1\n", "b": "1\n"})
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\n")
    program.chmod(0o700)
    shutil.copy(program, tree.root / ".git" / "hooks" / "post-index-change")
    settings = ("core.fsmonitor", "core.pager", "diff.external", "diff.x.command", "diff.x.textconv")
    for setting in (*settings, "filter.X.y.clean", "filter.z.process"):
        tree.git("config", setting, str(program))
    tree.write({"a": "2\n", "b": "2\n", ".git/info/attributes": "a diff=x filter=X.y\nb filter=z\n"})
    assert tree.changes().files == [Changed("a", 1, 1), Changed("b", 1, 1)] and not (tmp_path / "ran").exists()
    subprocess.run(["git", "diff", "a"], cwd=tree.root, capture_output=True, check=False)
    assert (tmp_path / "ran").exists()


def test_no_secret_file_is_shown_whatever_became_of_it(tree):
    key = "-----BEGIN PRIVATE KEY-----\n" + "".join(f"inner{n}\n" for n in range(20))
    hidden = {name: f"{name}=inner\n" for name in (".env", ".gone", ".moved", ".staged", '.a "b"', "id_rsa")}
    tree.commit({**hidden, "deploy": key, "a.py": "x = 1\n", ".gitignore": ".env.local\n"})
    tree.git("mv", ".staged", "staged.txt")
    tree.git("rm", "-q", ".gone")
    (tree.root / ".moved").rename(tree.root / "moved.txt")
    tree.write(dict.fromkeys((".env", '.a "b"', "id_rsa", "new.pem", "private.json"), "inner again\n"))
    tree.write(dict.fromkeys((".env.local", "copy.txt"), "LOCAL=inner\n"))
    tree.write({"deploy": key + "inner\n", "a.py": 'x = 2\nkey = "sk-inner000000000"\n', 'b "c"': "b\n"})
    tree.git("add", "private.json", 'b "c"')
    found = tree.changes()
    assert "inner" not in found.patch and "+x = 2\n" in found.patches["a.py"]
    assert list(found.patches) == ["a.py", 'b "c"']
    assert {".env", ".gone", "staged.txt", "moved.txt", "copy.txt", "deploy"} < {file.path for file in found.files}


def test_a_touched_picture_has_not_changed_and_a_filtered_one_is_unknown(tree):
    tree.commit({"logo": b"\0\1", "stored": b"\0\2"})
    os.utime(tree.root / "logo", (1, 1))
    assert tree.changes().files == []
    tree.write({"stored": b"\0\3\4", ".git/info/attributes": "stored filter=lfs\n"})
    assert tree.changes().files == [Changed("stored", is_unknown=True)]


def test_a_submodules_files_and_commit_are_compared(tree):
    inner = Tree(tree.root / "lib")
    inner.commit({"a.py": "1\n", ".env": "inner\n"})
    tree.commit({"b": "1\n"})
    assert tree.changes().files == []
    inner.write({"a.py": "2\n", ".env": "inner2\n", "new": "3\n"})
    found = tree.changes()
    assert found.files == [Changed("lib/.env"), Changed("lib/a.py", 1, 1), Changed("lib/new", 1, is_new=True)]
    assert "+++ b/lib/a.py" in found.patch and "inner" not in found.patch
    inner.commit({})
    assert tree.changes().files == [Changed("lib", 1, 1)]


def test_what_git_ignores_is_not_called_clean(tree):
    tree.commit({".gitignore": "out/\n", "a": "1\n"})
    tree.write({"out/x": "1\n"})
    with pytest.raises(NoRepository) as outside:
        tree.changes("out")
    assert outside.value.why is Outside.IGNORED
    reported = ["a", str(tree.root / "out" / "x"), "../elsewhere"]
    assert changes.uncommitted(LocalWorkspace(tree.root, tree.root), lambda path: False, reported).ignored == ["out/x"]


def test_code_that_only_mentions_a_key_is_shown(tree):
    header, line = '"-----BEGIN PRIVATE KEY-----"', "inner" * 13
    tree.commit({"check.py": "x = 1\n"})
    tree.write({"check.py": f"is_key = text.startswith({header})\nx = 2\n"})
    tree.write({"lines.py": f'[{header},\n"{line}"]\n', "parts.py": f'BODY = "{line}"\nHEAD = {header}\n'})
    found = tree.changes()
    assert f"({header})\n+x = 2\n" in found.patches["check.py"] and "inner" not in found.patch


@pytest.mark.parametrize("folder", ["", "src"])
def test_a_file_that_is_back_after_git_rm_has_not_changed(tree, folder):
    tree.commit({"src/[a].txt": "one\n"})
    tree.git("rm", "-r", "src")
    tree.write({"src/[a].txt": "one\n"})
    assert tree.changes(folder).files == [] and not tree.changes(folder).patches
    tree.write({"src/[a].txt": "two\n"})
    assert tree.changes(folder).files
