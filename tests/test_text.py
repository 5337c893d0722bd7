import pytest

from exf_weixin.base.text import without_echoes


@pytest.mark.parametrize(
    ("error", "message", "shown"),
    [
        ("invalid content: 我的密码是 123456 请保密", "我的密码是\n123456\n请保密，谢谢", "invalid content: …"),
        ("bad input: the start of a lo…", "the start of a long message", "bad input: …"),
        ("cannot run 删库", "删库", "cannot run …"),
        ("this is too long", "hi", "this is too long"),
    ],
)
def test_an_error_keeps_its_own_words_and_none_of_the_message(error, message, shown):
    assert without_echoes(error, message) == shown
