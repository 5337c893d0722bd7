import pytest
from hypothesis import given
from hypothesis import strategies as st

from exf_weixin.base.files import replacing, safe_name


@pytest.mark.parametrize(
    ("given_name", "saved"),
    [
        ("月报 一.pdf", "月报 一.pdf"),
        ("../../config.json", "config.json"),
        ("..\\x.txt", "x.txt"),
        ("..", "file"),
        ("a:b?\n\u202e.exe ", "a_b_.exe"),
        ("长" * 200 + ".pdf", "长" * 48 + ".pdf"),
    ],
)
def test_file_names(given_name, saved):
    assert safe_name(given_name) == saved


@given(st.text(st.characters()) | st.text("./\\ 长a", max_size=300))
def test_any_name_becomes_one_short_harmless_component(name):
    safe = safe_name(name)
    assert 0 < len(safe.encode()) <= 150 and safe.strip(". ") == safe and not set(safe) & set('/\\:*?"<>|\0\n')


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "config.json").write_text("old")
    with pytest.raises(OSError), replacing(path) as file:
        file.write(b"half")
        raise OSError
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]
