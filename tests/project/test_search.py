from pathlib import PurePath
from unittest.mock import Mock

import pytest

from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.project import search

FILES = ("report.md", "docs/report.md", "docs/old-report.md", "月 报.xlsx", "src/a.py", "Makefile")
UNSEEN = (".env", ".ssh/report.md", "node_modules/report.md", "../outside/secret.txt")


def at(root):
    return LocalWorkspace(root, root.parent / "storage")


@pytest.fixture
def root(tmp_path):
    root = tmp_path.resolve() / "project"
    for name in FILES + UNSEEN:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "docs" / "out").symlink_to(root.parent / "outside")
    return root


@pytest.mark.parametrize(
    ("name", "paths"),
    [
        ("ＲＥＰＯＲＴ.md", ["report.md", "docs/report.md"]),
        ("docs\\report.md", ["docs/report.md"]),
        ("月", ["月 报.xlsx"]),
        ("env", []),
        ("secret.txt", []),
    ],
)
def test_by_name_shallow_first_and_never_hidden_or_outside(root, name, paths):
    assert search.by_name(at(root), name) == (paths, True)


def test_a_search_that_runs_out_of_time_says_so(root, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", -1)
    assert search.by_name(at(root), "a.py") == ([], False)


def test_a_listing_has_folders_first_and_nothing_hidden(root):
    found = search.listing(at(root), PurePath())
    assert found == ["docs/", "node_modules/", "src/", "Makefile", "report.md", "月 报.xlsx"]


@pytest.mark.parametrize(
    ("answer", "paths"),
    [
        ("已写到docs/report.md里。", ["docs/report.md"]),
        ("改了src/a.py和report.md", ["src/a.py", "report.md"]),
        ("见《月 报.xlsx》和 `Makefile`", ["月 报.xlsx", "Makefile"]),
        ("See [it](ROOT/src/a.py:12), and src/a.py.", ["src/a.py"]),
        ("new-report.md", []),
        ("`.env` `.ssh/report.md` ../outside/secret.txt docs/out/secret.txt `a\0b`", []),
    ],
)
def test_the_files_that_an_answer_names(root, answer, paths):
    assert search.named_in(at(root), answer.replace("ROOT", str(root))) == paths


def test_many_folders_and_names_cost_few_round_trips(root):
    for number in range(300):
        (root / "many" / str(number)).mkdir(parents=True)
    (root / "many" / "299" / "deep.txt").touch()
    workspace = Mock(wraps=at(root), directory=root)
    assert search.by_name(workspace, "deep.txt").paths == ["many/299/deep.txt"] and workspace.children.call_count == 4
    assert search.named_in(workspace, " ".join(f"{n}.txt" for n in range(300)) + " src/a.py") == ["src/a.py"]
    assert workspace.look.call_count + workspace.resolve.call_count == 3
