import pytest
from hypothesis import given

from exf_weixin.channels.weixin.messages import parse_message
from exf_weixin.model import Incoming, Quote, Unreadable
from tests.support.strategies import damaged, json_values

MEDIA = {"encrypt_query_param": "q", "aes_key": "k", "full_url": "u"}
TEXT = {"type": 1, "text_item": {"text": "hi"}}
MESSAGE = {
    "message_id": 2**64 - 1,
    "from_user_id": "Ab@im",
    "create_time_ms": 5000,
    "context_token": "t",
    "item_list": [TEXT],
}
EVERYTHING = MESSAGE | {
    "item_list": [
        TEXT | {"ref_msg": {"svr_id": 7, "title": "t", "message_item": {"type": 2, "image_item": {"media": MEDIA}}}},
        {"type": 3, "voice_item": {"text": "said"}},
        {"type": 4, "file_item": {"media": MEDIA, "file_name": "a.pdf", "len": "12", "md5": "m"}},
    ]
}


def parsed(**changes):
    return parse_message(MESSAGE | changes, now=99).message


def test_a_text_message():
    assert parse_message(MESSAGE, now=99, skew=60) == (Incoming("18446744073709551615", "Ab@im", 65, "hi"), "t", None)


@pytest.mark.parametrize(
    "change", [{"group_id": "g"}, {"message_type": 2}, {"from_user_id": None}, {"from_user_id": "terminal"}]
)
def test_what_is_not_heard(change):
    assert parse_message(MESSAGE | change, now=0) is None


def test_without_an_id_a_copy_still_has_the_same_key_and_the_same_words_later_do_not():
    assert parsed(message_id=None).key == parsed(message_id=0).key != parsed(message_id=None, create_time_ms=5001).key


@pytest.mark.parametrize(
    ("reference", "quote"),
    [
        ({"svr_id": 7}, Quote("7")),
        ({"message_item": {"msg_id": "8"}}, Quote("8")),
        ({"title": "short", "message_item": TEXT}, Quote(None, "hi")),
    ],
)
def test_quotes(reference, quote):
    assert parsed(item_list=[TEXT | {"ref_msg": reference}]).quote == quote


@pytest.mark.parametrize(
    ("items", "kind"),
    [
        ([{"type": 99}], Unreadable.UNKNOWN_KIND),
        (None, Unreadable.UNKNOWN_KIND),
        ([{"type": 3}], Unreadable.NO_TRANSCRIPT),
    ],
)
def test_what_cannot_be_read(items, kind):
    assert parsed(item_list=items).unreadable == (kind,)


@given(damaged(EVERYTHING, json_values()))
def test_a_damaged_message_is_either_not_heard_or_has_something_to_answer(raw):
    if received := parse_message(raw, now=99):
        message = received.message
        assert message.text or message.media or message.unreadable
        assert (message.key + message.contact + message.text + received.context_token).encode()


def test_a_copy_under_a_new_id_is_known_and_the_same_words_again_are_no_copy():
    def twin(**changes):
        return parse_message(MESSAGE | {"client_id": "c"} | changes, now=99).twin_key

    assert twin() == twin(message_id=5, context_token="newer") is not None
    assert twin() not in (twin(client_id="d"), twin(create_time_ms=5001))
