from exf_weixin.store import Store
from tests.support.bridge import until


def test_clear_leaves_nothing_of_the_turns_but_the_replies(bridge):
    bridge.start()
    bridge.exchange("@红红 房租多少")
    until(lambda: bridge.cli("history", "--agent", "hong")["turns"], "the turn")
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        store.turn_index.catch_up()
        store._db.execute("UPDATE replies SET text = ''")
        store._db.execute("UPDATE pieces SET text = ''")
    assert bridge.cli("history", "clear") == {"deleted": 1}
    assert bridge.cli("history", "--agent", "hong")["turns"] == []
    assert not any("房租".encode() in path.read_bytes() for path in bridge.home.glob("state.db*"))
    assert "没有找到" in bridge.exchange("/search 房租")
