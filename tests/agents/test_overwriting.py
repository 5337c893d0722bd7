"""A request to write a file shows what would be lost, and never what a hidden file or a key holds."""

import os

import pytest

from exf_weixin.agents import diffs
from exf_weixin.agents.acp.calls import Call, Edit
from exf_weixin.agents.acp.permissions import question_for
from exf_weixin.agents.codex.approvals import FILES, approval_for
from exf_weixin.computers.places import workspace_at
from exf_weixin.phrases import about_files
from tests.support.marks import needs_links, not_on_windows

OLD, NEW = "KEPT=tulip\nLOST=rose\nALSO=lily\n", "KEPT=tulip\ntodo\n"
HUNKS = "@@\n KEPT=tulip\n-LOST=rose\n-ALSO=lily\n+todo"
KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\n"


@pytest.fixture(params=["", "box"])
def at(request, tmp_path):
    """Gives a directory's workspace, here and on a host."""
    if request.param:
        request.getfixturevalue("pretend_ssh")
    return lambda directory: workspace_at(tmp_path / "connector", request.param, str(directory))


def acp(call, place):
    return question_for(call, "", [], place).detail


def codex(path, place, diff, **kind):
    item = {"changes": [{"path": path, "kind": kind, "diff": diff}]}
    return approval_for(FILES, {}, item, place, may_write_rules=True).question.detail


WAYS = {
    "whole": lambda path, place: diffs.overwriting(path, NEW, place),
    "no old text": lambda path, place: acp(Call("Write", "edit", edits=(Edit(path, None, NEW),)), place),
    "empty old text": lambda path, place: acp(Call("Write", "edit", edits=(Edit(path, "", NEW),)), place),
    "old text": lambda path, place: acp(Call("Edit", "edit", edits=(Edit(path, OLD, NEW),)), place),
    "write without a diff": lambda path, place: acp(Call("Write", "edit", {"path": path, "content": NEW}), place),
    "edit without a diff": lambda path, place: acp(
        Call("Edit", "edit", {"file_path": path, "old_string": OLD, "new_string": NEW}), place
    ),
    "hunks without a diff": lambda path, place: acp(
        Call("Edit", "edit", {"filepath": path, "diff": f"Index: {path}\n--- {path}\n+++ {path}\n{HUNKS}"}), place
    ),
    "add": lambda path, place: codex(path, place, NEW, type="add"),
    "update": lambda path, place: codex(path, place, HUNKS, type="update"),
}


@pytest.mark.parametrize("way", WAYS)
def test_what_would_be_lost_is_shown_even_in_a_project_inside_a_hidden_folder(way, at, tmp_path):
    (project := tmp_path / ".work").mkdir()
    (project / "ledger.txt").write_text(OLD)
    shown = WAYS[way](str(project / "ledger.txt"), at(project))
    assert "-LOST=rose\n-ALSO=lily\n+todo" in shown and diffs.NOWHERE not in shown


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", [".env", ".ssh/config", "id_rsa", "tls/site.PEM", "prod.env", "../.netrc"])
def test_of_a_hidden_file_or_a_key_only_the_number_of_lines_is_shown(way, name, at, tmp_path):
    path = tmp_path / "project" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(OLD)
    shown = WAYS[way](name, at(tmp_path / "project"))
    assert f"{about_files.secret_lines_lost(2)}\n+todo" in shown
    assert not any(word in shown for word in ("tulip", "rose", "lily"))


@pytest.mark.parametrize("way", WAYS)
def test_a_key_is_known_by_its_content(way, at, tmp_path):
    (tmp_path / "deploy").write_text(KEY + OLD)
    assert "rose" not in WAYS[way]("deploy", at(tmp_path))


@needs_links
def test_a_link_to_a_hidden_file_is_as_secret(at, tmp_path):
    (tmp_path / ".env").write_text(OLD)
    (tmp_path / "notes").symlink_to(".env")
    assert "rose" not in diffs.overwriting("notes", NEW, at(tmp_path))


def test_a_hidden_file_too_long_to_compare_shows_no_unchanged_line(at, tmp_path):
    (tmp_path / ".env").write_text(old := "".join(f"K{number}=tulip\n" for number in range(4000)))
    assert diffs.overwriting(".env", old + "todo", at(tmp_path)).endswith(f"{about_files.secret_lines_lost(0)}\n+todo")


def test_deleting_a_hidden_file_and_moving_onto_a_file_show_the_loss(at, tmp_path):
    (tmp_path / "ledger.txt").write_text(OLD)
    assert codex(".env", at(tmp_path), OLD, type="delete").endswith(about_files.secret_lines_lost(3))
    assert "-LOST=rose" in codex("draft.txt", at(tmp_path), "", type="update", move_path="ledger.txt")


def test_a_new_file_is_shown_as_new(at, tmp_path):
    assert diffs.overwriting("a.txt", "todo", at(tmp_path)) == "--- /dev/null\n+++ a.txt\n@@ -0,0 +1 @@\n+todo"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda path: path.write_bytes(b"\0\1\2" * 100), about_files.overwrites_binary(300)),
        (lambda path: path.write_bytes(b"line\n" * 2**20), about_files.overwrites_large(5 * 2**20)),
        (lambda path: path.mkdir(), about_files.OVERWRITES_SPECIAL),
        pytest.param(getattr(os, "mkfifo", None), about_files.OVERWRITES_SPECIAL, marks=not_on_windows("no FIFO")),
        pytest.param(lambda path: path.symlink_to(path), about_files.OVERWRITES_UNREADABLE, marks=needs_links),
    ],
)
def test_what_has_no_text_to_show_is_named(make, said, at, tmp_path):
    make(tmp_path / "odd")
    assert diffs.overwriting("odd", "todo", at(tmp_path)) == f"--- odd\n+++ odd\n{said}\n+todo"


@pytest.mark.parametrize(
    ("old", "said"),
    [("\0\1\n", about_files.overwrites_binary(3)), ("line\n" * 2**17, about_files.overwrites_large(5 * 2**17))],
    ids=["binary", "large"],
)
def test_old_text_that_the_agent_supplies_does_not_flood_either(old, said, at, tmp_path):
    assert diffs.editing("odd", old, "todo", at(tmp_path)) == f"--- odd\n+++ odd\n{said}\n+todo"


def test_what_is_lost_on_a_host_is_read_there_and_never_guessed(box, tmp_path):
    box.run("echo LOST=rose > ledger.txt; echo LOST=rose > .env; ln -s .env notes")
    there = workspace_at(tmp_path / "connector", "box", str(box.directory))
    assert "-LOST=rose" in diffs.overwriting("~/api/ledger.txt", NEW, there)
    assert about_files.secret_lines_lost(1) in diffs.overwriting("notes", NEW, there)
    box.stop()
    assert about_files.OVERWRITES_UNREADABLE in diffs.overwriting("ledger.txt", NEW, there)
    assert "rose" not in diffs.editing("notes", OLD, NEW, there)
