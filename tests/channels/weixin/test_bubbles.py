import pytest

from exf_weixin.base.home import Home
from exf_weixin.channels.weixin.bubbles import Bubbles
from exf_weixin.config import Config
from exf_weixin.engine.core import outgoing
from exf_weixin.engine.core.context import Channel, Core
from exf_weixin.engine.core.settings import Settings
from exf_weixin.model import Event, Reason, Reply, ReplyKind, Window
from exf_weixin.store import Store


def test_a_reply_that_cannot_be_cut_is_kept_and_blocks_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(outgoing, "MAX_FILE_BYTES", 1000)
    settings = Settings(Config(), "owner")
    with Store.empty() as store, Core(Home(tmp_path), store, lambda: settings, Channel()).transaction() as tx:
        store.delivery.set_window("owner", Window("token"))
        for text in ("x" * 30_000, "next"):
            tx.post(Reply("owner", ReplyKind.ANSWER, text))
        bubble = Bubbles(tx).fix_next("owner", {})
        dead = store.jobs.get(store.jobs.dead()[0].key)
    assert bubble.item["text_item"] == {"text": "next"} and (dead.reason, len(dead.text)) == (
        Reason.UNDELIVERABLE,
        30_000,
    )


@pytest.mark.parametrize("maybe_sent", [True, False])
def test_a_bubble_whose_repeat_is_refused_may_still_stand_between_a_request_and_a_yes(tmp_path, maybe_sent):
    settings = Settings(Config(), "owner")
    with Store.empty() as store, Core(Home(tmp_path), store, lambda: settings, Channel()).transaction() as tx:
        store.delivery.set_window("owner", Window("token"))
        tx.post(Reply("owner", ReplyKind.ANSWER, "要我写个 README 吗？"))
        Bubbles(tx).refused(Bubbles(tx).fix_next("owner", {}), 0, "throttled", maybe_sent=maybe_sent)
        seen = [(each.event, each.kind) for each in store.timeline.recent("owner")]
    assert seen == [(Event.SHOWN, ReplyKind.ANSWER)] * maybe_sent
