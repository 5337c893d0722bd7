import pytest

from exf_weixin.channels.weixin.messages import text_item
from exf_weixin.channels.weixin.quoting import with_quote_found
from exf_weixin.model import Incoming, Quote, Reply, ReplyKind
from exf_weixin.store import Store

THEN = 1_798_700_000
SENT = {"first": 0, "second": 10, "third": 11.5, "no receipt": 20}


def id_made_at(seconds):
    return str(int((THEN + seconds) * 1000) << 22)


@pytest.fixture
def quoted():
    def find(quote, contact="owner", skew=0):
        found = with_quote_found(store, Incoming("key", contact, THEN, "this", quote=quote), skew)
        return [store.outbox.get(id).text for id in found.quote.reply_ids]

    with Store.empty() as store:
        for text, seconds in SENT.items():
            reply = store.outbox.get(store.outbox.post(Reply("owner", ReplyKind.ANSWER, text)))
            store.delivery.cut(reply, [(text, None)])
            pieces = store.delivery.waiting("owner")
            bubble = store.delivery.fix("owner", text, text_item(text), pieces, None, THEN + seconds)
            if text != "no receipt":
                store.delivery.mark_sent(bubble, THEN + seconds + 0.1, f"id-{text}", confirmed=True)
        yield find


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        (Quote("id-second", "first"), ["second"]),
        (Quote("unknown", "first"), ["first"]),
        (Quote(id_made_at(10.05)), ["second"]),
        (Quote(id_made_at(-0.8)), ["first"]),
        (Quote(id_made_at(25)), ["no receipt"]),
        (Quote(id_made_at(11)), []),
        (Quote(id_made_at(5)), []),
        (Quote("9" * 5000), []),
    ],
)
def test_a_quote_is_found_by_id_text_or_time_and_never_guessed_or_shared(quoted, quote, found):
    assert quoted(quote) == found and quoted(quote, "guest") == []


def test_the_time_in_an_id_is_wechats(quoted):
    assert quoted(Quote(id_made_at(-300)), skew=300) == ["first"]


def test_sends_from_before_the_clock_was_set_back_are_not_counted_against_a_new_message():
    with Store.empty() as store:
        for seconds in (3600, 1):
            bubble = store.delivery.fix("owner", str(seconds), text_item("x"), [], None, THEN + seconds)
            store.delivery.mark_sent(bubble, THEN + seconds, None, confirmed=True)
        assert store.delivery.count_sent_since("owner", THEN, now=THEN + 2) == 1
