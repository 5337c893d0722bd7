"""/get, on real directories."""

import pytest

from tests.engine.test_diff import last_file
from tests.engine.test_undo import project as project
from tests.test_key_parts import key_lines

pytestmark = pytest.mark.anyio


async def test_a_key_is_sent_only_for_its_typed_path_and_not_for_a_pick_from_a_list(project):
    key = "".join(key_lines("PRIVATE KEY"))
    project.write({"docs/old.txt": key, "docs/plan.txt": "a plan"})
    assert "1. `docs/old.txt`" in await project.say("@dev /get docs")
    assert "里面有私钥" in await project.say("1") and not any(each.file for each in project.chat.replies)
    await project.say("/get docs")
    await project.say("2")
    assert last_file(project)[1] == b"a plan"
    await project.say("/get docs/old.txt")
    assert last_file(project)[1] == key.encode()


async def test_a_folder_that_is_picked_is_listed(project):
    project.write({"docs/old/plan.txt": "a plan"})
    await project.say("@dev /get docs")
    assert "plan.txt" in await project.say("1")
