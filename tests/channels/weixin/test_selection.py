import hashlib

import pytest

from exf_weixin.channels.weixin.selection import selected_in
from exf_weixin.model.people import Selection

TEXT = "【项项】\n先备份表，再删除旧表，再建**新**表。"


def md5(text):
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        (Selection("再", "表", 0, 1), "再删除旧表"),
        (Selection("再", "表", 0, 0), "再删除旧表"),
        (Selection("再", "表", 0, 1, md5("再删除旧表，再建**新**表")), "再删除旧表，再建**新**表"),
        (Selection("再", "表", 1, 2, md5("再建新表")), "再建新表"),
        (Selection("再", "表", 7, 7, md5("再删除旧表")), "再删除旧表"),
        (Selection("删", "删"), "删"),
        (Selection("再", "表", 0, 1, md5("别的话")), ""),
        (Selection("再", "表", 10**19, 0), ""),
        (Selection("", "表"), ""),
    ],
)
def test_the_selected_words_are_rebuilt_and_never_guessed(selection, words):
    assert selected_in(TEXT, selection) == words
