import asyncio
import os
from pathlib import Path

import pytest

from exf_weixin.base.home import Home
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.engine.core import workspaces
from exf_weixin.engine.core.outgoing import NotSent, shown_name, stage_from_directory
from exf_weixin.model import MAX_FILE_BYTES, Answer
from exf_weixin.phrases import about_files
from tests.support.marks import needs_links, not_on_windows


@pytest.fixture
def home(tmp_path):
    """A home inside the agent's directory, as when an agent works in ~."""
    home = Home(tmp_path / "work" / ".connector" / "instances" / "b")
    (home.root / "inbox").mkdir(parents=True)
    for path in (home.credentials, home.root.parent.parent / "credentials.json", tmp_path / "private.txt"):
        path.write_text("secret")
    (home.root / "inbox" / "mine.txt").write_text("mine")
    (tmp_path / "work" / "link.txt").symlink_to(tmp_path / "private.txt")
    (tmp_path / "work" / "up").symlink_to(tmp_path)
    return home


def fetch(home, path):
    return stage_from_directory(home, LocalWorkspace(home.root.parents[2], home.root), str(path))


@pytest.mark.parametrize(
    "path",
    [
        "../private.txt",
        "../nothing",
        pytest.param("link.txt", marks=needs_links),
        pytest.param("up/private.txt", marks=needs_links),
        ".connector/credentials.json",
        ".connector/instances/b/credentials.json",
    ],
)
def test_nothing_leaves_from_outside_the_directory_or_from_any_home(home, path):
    with pytest.raises(NotSent) as refusal:
        fetch(home, path)
    assert str(refusal.value) == about_files.file_outside(Path(path).name)


@pytest.mark.parametrize("path", ["nothing", "pipe", ".", "a\0b", "x" * 5000])
@not_on_windows("needs a FIFO")
def test_what_is_no_file_is_refused_without_hanging(home, tmp_path, path):
    os.mkfifo(tmp_path / "work" / "pipe")
    with pytest.raises(NotSent):
        fetch(home, path)


def test_the_limit_is_named(home, tmp_path):
    with (tmp_path / "work" / "big").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(NotSent, match="100 MiB"):
        fetch(home, "big")


def test_a_received_file_can_be_fetched_back(home):
    staged = fetch(home, home.root / "inbox" / "mine.txt")
    assert (shown_name(staged), (home.outbox / staged).read_text()) == ("mine.txt", "mine")


def test_a_trials_files_are_the_users_and_snapshots_are_not(home):
    for folder in ("trials", "snapshots"):
        (home.root / folder / "one").mkdir(parents=True)
        (home.root / folder / "one" / "a.txt").write_text("a")
    trial, store = (LocalWorkspace(home.root / folder / "one", home.root) for folder in ("trials", "snapshots"))
    assert shown_name(stage_from_directory(home, trial, "a.txt")) == "a.txt"
    for workspace, path in ((store, "a.txt"), (trial.at(home.root), "trials/one/../../credentials.json")):
        with pytest.raises(NotSent):
            stage_from_directory(home, workspace, path, hidden_too=True)


def drawing(answer, pictures=1):
    async def draw(host):
        for _ in range(pictures):
            await host.keep(b"PNG", "image/png")
        return answer

    return draw


@pytest.mark.anyio
async def test_an_agents_images_and_links_follow_its_answer(chat):
    (chat.project / "a.csv").write_text("1,2")
    chat.script = drawing(Answer("here", links=(chat.project / "a.csv", Path("a.csv").absolute())))
    await chat.say("@dev do")
    await chat.until(lambda: chat.replies)
    shown = [(chat.home.outbox / reply.file).read_text() if reply.file else reply.text for reply in chat.replies]
    assert shown == ["here", "PNG", "1,2", about_files.file_outside("a.csv")]


@pytest.mark.anyio
async def test_a_picture_that_cannot_be_stored_costs_neither_the_answer_nor_the_lane(chat):
    chat.home.outbox.touch()  # a file in the folder's place fails every write
    chat.script = drawing(Answer("here"))
    await chat.say("@dev do", "next")
    await chat.until(lambda: len(chat.replies) == 3)
    answer, excuse, following = (reply.text for reply in chat.replies)
    assert (answer, following) == ("here", "echo: next") and about_files.PICTURE in excuse


@pytest.mark.anyio
async def test_pictures_past_the_limit_are_counted_and_not_sent(chat):
    chat.script = drawing(Answer("here"), pictures=23)
    await chat.say("@dev do")
    await chat.until(lambda: chat.replies)
    assert (
        sum(bool(reply.file) for reply in chat.replies) == 20 and about_files.too_many_files(3) in chat.replies[0].text
    )


@pytest.mark.anyio
async def test_an_answer_too_long_to_store_as_text_comes_whole_as_a_file(chat):
    chat.answers["flood"] = Answer(text := "开头" + "字" * chat.longest_answer + "结尾")
    await chat.say("@dev flood")
    await chat.until(lambda: len(chat.replies) == 2)
    start, file = chat.replies
    assert start.text.startswith("开头") and start.text.endswith(about_files.SEE_FILE) and len(start.text) < 4000
    assert (chat.home.outbox / file.file).read_text("utf-8-sig") == text


@pytest.mark.anyio
async def test_an_answer_is_kept_if_the_daemon_ends_while_its_files_are_copied(chat, monkeypatch):
    (chat.project / "a.txt").write_text("a")
    chat.answers["report"], copying = Answer("here it is", links=(Path("a.txt"),)), asyncio.Event()

    async def for_ever(work):
        copying.set()
        await asyncio.Future()

    monkeypatch.setattr(workspaces, "call", for_ever)
    await chat.say("@dev report")
    await copying.wait()
    await chat.restart()
    assert chat.replies[0].text.startswith("here it is")
