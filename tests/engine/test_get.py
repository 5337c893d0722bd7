"""/get, on real directories."""

import shutil

import pytest

from tests.engine.test_diff import last_file
from tests.engine.test_undo import project as project
from tests.test_key_parts import key_lines

pytestmark = pytest.mark.anyio


async def fetched(project, text):
    seen = len(project.chat.replies)
    await project.chat.say(text)
    await project.chat.until(lambda: any(each.file for each in project.chat.replies[seen:]))
    return last_file(project)[1]


@pytest.mark.parametrize(
    ("name", "key"), [("old.txt", "".join(key_lines("PRIVATE KEY")).encode()), ("cert.p12", b"\x30\x82\x09\x01")]
)
async def test_a_key_is_sent_only_for_its_typed_path_and_not_for_a_pick_from_a_list(project, name, key):
    project.write({f"docs/{name}": key, "docs/plan.txt": "a plan"})
    assert f"1. `docs/{name}`" in await project.say("@dev /get docs")
    assert "没有发送" in await project.say("1") and not any(each.file for each in project.chat.replies)
    await project.say("@dev /get docs")
    assert await fetched(project, "2") == b"a plan"
    assert await fetched(project, f"@dev /get docs/{name}") == key


async def test_a_folder_that_is_picked_is_listed(project):
    project.write({"docs/old/plan.txt": "a plan"})
    await project.say("@dev /get docs")
    assert "plan.txt" in await project.say("1")


async def test_a_directory_that_is_gone_is_named_as_the_cause(project):
    shutil.rmtree(project.root)
    assert all("目录不见了" in shown for shown in [await project.say(f"@dev /get {what}") for what in (".", "a.txt")])
