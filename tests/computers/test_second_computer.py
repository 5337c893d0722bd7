import pytest

from exf_weixin.base.errors import Cause
from exf_weixin.computers import places
from exf_weixin.computers.ssh import HostError


def test_a_real_server_is_reached_again_after_it_was_down(box, tmp_path):
    there = places.workspace_at(tmp_path, "box", places.absolute(tmp_path, "box", "~/api"))
    assert there.directory == box.directory and not box.directory.exists()
    box.stop()
    with pytest.raises(HostError) as raised:
        there.look(["."])
    assert raised.value.cause is Cause.HOST_UNREACHABLE
    box.start()
    assert there.look(["."]) != [None]
