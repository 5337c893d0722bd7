import pytest

from exf_weixin.project import search

FILES = ("report.md", "docs/report.md", "docs/old-report.md", "月 报.xlsx", "src/a.py", "Makefile")
UNSEEN = (".env", ".ssh/report.md", "node_modules/report.md", "../outside/secret.txt")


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
    assert search.by_name(root, name) == (paths, True)


def test_a_search_that_runs_out_of_time_says_so(root, monkeypatch):
    monkeypatch.setattr(search, "SECONDS", -1)
    assert search.by_name(root, "a.py") == ([], False)


def test_a_listing_has_folders_first_and_nothing_hidden(root):
    assert search.listing(root, root) == ["docs/", "node_modules/", "src/", "Makefile", "report.md", "月 报.xlsx"]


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
    assert search.named_in(root, answer.replace("ROOT", str(root))) == paths
