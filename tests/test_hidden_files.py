import pytest

from exf_weixin.base.home import Home
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.engine.core.outgoing import NotSent, stage_from_directory
from exf_weixin.phrases import about_files


@pytest.fixture
def work(tmp_path):
    """An agent's directory that itself lies in a hidden folder."""
    work = tmp_path / ".projects" / "shop"
    for name in (".env", ".ssh/id_ed25519", "src/.secrets/key.pem", "src/a.txt", ".received/a.pdf", ".received/.env"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(name)
    return work


def sent(work, path, **options):
    home = Home(work.parents[1] / "home")
    return (home.outbox / stage_from_directory(home, LocalWorkspace(work, home.root), path, **options)).read_text()


@pytest.mark.parametrize("path", [".env", ".ssh/id_ed25519", "src/.secrets/key.pem"])
def test_only_the_owners_exact_path_sends_a_hidden_file(work, path):
    with pytest.raises(NotSent) as refusal:
        sent(work, f"src/../{path}")
    assert str(refusal.value) == about_files.file_hidden(path) and sent(work, path, hidden_too=True) == path


def test_a_link_with_a_plain_name_does_not_uncover_one(work):
    try:
        (work / "notes.txt").symlink_to(work / ".env")
        (work / "notes.txt").readlink()
    except OSError:
        pytest.skip("this account cannot make symbolic links")
    with pytest.raises(NotSent, match="隐藏文件"):
        sent(work, "notes.txt")


def test_neither_the_directorys_own_path_nor_the_inboxs_counts(work):
    assert sent(work, "src/a.txt") == "src/a.txt"
    assert sent(work, ".received/a.pdf", inbox=work / ".received") == ".received/a.pdf"
    with pytest.raises(NotSent):
        sent(work, ".received/.env", inbox=work / ".received")
