"""/diff, on real directories."""

import io
import shutil

import pypdfium2
import pytest

from exf_weixin.agents.diffs import unified
from exf_weixin.documents import writing
from exf_weixin.model import Answer
from exf_weixin.model.documents import CannotWrite, Hindrance
from tests.engine.test_undo import project as project
from tests.test_key_parts import key_lines

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]
LONG = "".join(f"a new line of some length, number {n}\n" for n in range(600))


def commit(project, files):
    project.write(files)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "work"]):
        project.git(*arguments)


def last_file(project):
    name = next(each.file for each in reversed(project.chat.replies) if each.file)
    return name, (project.chat.home.outbox / name).read_bytes()


async def test_files_are_numbered_and_picked_by_number_path_folder_or_name(project):
    commit(project, {})
    await project.turn({"b.txt": "wasp\n", "src/my cart.py": "cart\n", "src/tax.py": "tax\n"})
    listed = await project.say("/diff")
    assert all(line in listed for line in ("1. b.txt +1 -1", "2. 新增 src/my cart.py +1", "+wasp", "+tax"))
    project.write({"a.txt": "listed first from now on\n"})
    for text in ("2", "2", "/diff 2", "/diff dev 2", "/diff src/my cart.py", "/diff dev My Cart.py", "/diff turn 2"):
        shown = await project.say(text)
        assert "+cart" in shown and "+tax" not in shown and "+wasp" not in shown, text
    folder = await project.say("/diff ./src/ patch")
    assert "+cart" in folder and "+tax" in folder and "+wasp" not in folder
    assert "1 到 4" in await project.say("/diff 9") and "没有「nope」" in await project.say("/diff nope")


async def test_after_a_commit_the_last_or_the_quoted_turn_or_a_revision(project):
    commit(project, {})
    await project.turn({"one.txt": "first\n"})
    quote = project.chat.quote_of("done")
    await project.turn({"two.txt": "second\n"})
    commit(project, {})
    shown = await project.say("/diff")
    assert "没有未提交" in shown and "+second" in shown and "+first" not in shown
    await project.chat.say("/diff", quote=quote)
    await project.chat.until(lambda: "那一轮改了" in project.chat.replies[-1].text)
    assert "+first" in project.chat.replies[-1].text and "+second" not in project.chat.replies[-1].text
    both, one = await project.say("/diff head～1"), await project.say("/diff HEAD~1 one.txt")
    assert "+first" in both and "+second" in both and "+first" in one and "+second" not in one
    project.write({"mine.txt": "mine\n"})
    assert "+mine" not in await project.say("/diff turn") and "+second" in await project.say("/diff two.txt")


@pytest.mark.parametrize("words", ["--output=made", "-p", "^HEAD", "HEAD..-p", "..", "HEAD:a.txt", "../x", "a\0b"])
async def test_what_is_no_commit_is_refused(project, words):
    commit(project, {})
    before = project.files()
    assert "没有「" in await project.say(f"/diff dev {words}") and project.files() == before


@pytest.mark.parametrize("span", ["", "turn"])
async def test_a_huge_lock_file_is_folded_and_takes_no_room(project, span):
    commit(project, {"web/package-lock.json": "", "uv.lock": "", "z.py": ""})
    await project.turn({"web/package-lock.json": "locked\n" * 400_000, "uv.lock": "pinned\n", "z.py": "code\n"})
    shown = await project.say(f"/diff {span}")
    assert "package-lock.json +400000 -0（锁文件" in shown and "+code" in shown
    assert "+pinned" not in shown and "只取了" not in shown
    assert "+pinned" in await project.say("/diff 1")


@pytest.mark.parametrize("span", ["", "turn"])
async def test_beyond_the_cut_a_file_can_be_picked_but_no_moved_secret(project, span):
    commit(project, {"big": "", ".token": "inner\n", "z.py": ""})
    await project.turn({"big": "line\n" * 500_000, "z.py": "code\n", ".token": None, "token.txt": "inner\n"})
    assert "只取了" in await project.say(f"/diff {span}") and last_file(project)[0].endswith(".txt")
    assert "+code" in await project.say(f"/diff {span} z.py")
    for name in ("token.txt", ".token"):
        shown = await project.say(f"/diff {span} {name}")
        assert "内容不显示" in shown and "inner" not in shown


@pytest.mark.parametrize("edited", [12, 27])
async def test_no_line_of_a_key_shows_once_its_file_is_gone(project, edited):
    lines = key_lines("PRIVATE KEY")
    commit(project, {"deploy": "".join(lines)})
    await project.turn({"deploy": "".join((*lines[:edited], "\n", *lines[edited:]))})
    commit(project, {})
    project.write({"deploy": None})
    for what in ("turn", "HEAD~1..HEAD"):
        shown = await project.say(f"/diff {what}")
        assert "***" in shown and not any(line[:24] in shown for line in lines[1:-1])


async def test_a_long_diff_is_a_narrow_pdf_without_secrets_or_text_if_asked(project):
    key = "-----BEGIN PRIVATE KEY-----\ninner\n"
    await project.turn({"big.py": LONG + 'k = "sk-inner000000000"\n', ".env": "A=inner\n", "deploy": key})
    if "没有中文字体" in await project.say("/diff"):
        pytest.skip("no Chinese font")
    pages = pypdfium2.PdfDocument(io.BytesIO(last_file(project)[1]))
    text = " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())
    assert pages[0].get_width() < 300 and "number 599" in text and ".env" in text and "inner" not in text
    await project.say("/diff turn patch")
    assert b"+a new line of some length, number 599\n" in last_file(project)[1]


async def test_with_no_font_it_comes_as_text(project, monkeypatch):
    async def lacking(*arguments):
        raise CannotWrite(Hindrance.NO_CHINESE_FONT)

    monkeypatch.setattr(writing, "run_writer", lacking)
    await project.turn({"big.py": LONG})
    assert "没有中文字体" in await project.say("/diff") and b"number 599" in last_file(project)[1]


async def test_with_no_git_the_reported_edits_and_why(project, monkeypatch):
    monkeypatch.setenv("PATH", "")
    paths = (str(project.root / "a.py"), ".env")
    diffs = f"{unified(paths[0], 'old', 'new')}\n{unified('.env', '', 'A=inner')}"
    project.chat.answers["work"] = Answer("done", diffs=diffs, edited=paths)
    await project.say("@dev work", "done")
    shown = await project.say("/diff")
    assert all(part in shown for part in ("git 2.38", "1. a.py +1 -1", "2. .env（内容不显示）", "+new"))
    assert "inner" not in shown and "+new" in await project.say("1")


async def test_a_directory_that_is_gone(project):
    await project.turn({"c.txt": "sea\n"})
    await project.say("/diff")
    shutil.rmtree(project.root)
    for what in ("", "turn", "1", "c.txt", "HEAD~1", "HEAD~1..HEAD"):
        assert "目录不见了" in await project.say(f"/diff {what}"), what


async def test_a_turn_that_changed_only_an_ignored_file_names_it(project):
    commit(project, {".gitignore": "out.txt\n"})

    async def script(host):
        project.write({"out.txt": "inner\n"})
        return Answer("done", edited=(str(project.root / "out.txt"),))

    project.chat.script = script
    await project.say("@dev do it", "done")
    for text in ("/diff", "/diff turn"):
        shown = await project.say(text)
        assert shown.count("out.txt") == 1 and "inner" not in shown


async def test_a_turn_that_only_committed_gives_way_to_the_last_that_changed_something(project):
    commit(project, {})
    await project.turn({"one.txt": "first\n", "two.txt": "second\n"})
    commit(project, {})
    await project.turn({})
    shown = await project.say("/diff")
    assert "更早的" in shown and "+first" in shown and "diff --git" not in shown
    assert "+second" in await project.say("2") and "+first" not in await project.say("/diff turn")


async def test_between_two_commits_nothing_later_shows_and_no_secret(project):
    commit(project, {})
    commit(project, {"one.txt": "first\n", "other.txt": "beside\n", ".env": "KEY=tulips\n"})
    commit(project, {"one.txt": "second\n"})
    project.write({"one.txt": "mine\n"})
    for words in ("HEAD~2..HEAD~1", "head～2...head～1"):
        shown = await project.say(f"@dev /diff {words}")
        assert "+first" in shown and not any(word in shown for word in ("second", "mine", "tulips"))
    for text in ("2", "@dev /diff HEAD~2..HEAD~1 one.txt"):
        shown = await project.say(text)
        assert "+first" in shown and "beside" not in shown
    assert "+second" in await project.say("@dev /diff HEAD~1..")
