import io
import json

import pypdfium2
import pytest

from exf_weixin.documents.writers import diff
from exf_weixin.model.documents import CannotWrite, Hindrance


def written(patch):
    return diff.write(json.dumps({"title": "changes", "files": [["1. a.py", f"--- a/a.py\n+++ b/a.py\n{patch}"]]}))


def test_every_character_of_a_line_is_on_the_page_and_stays_text():
    lines = ["x" * 300, '\t\t#read("/etc/passwd") $a$ *b* ' + "some_words, " * 20, "-- a comment", "++ b"]
    page = pypdfium2.PdfDocument(io.BytesIO(written("@@ -7 +7,4 @@\n" + "".join(f"+{line}\n" for line in lines))))[0]
    inside_the_margin = "".join(page.get_textpage().get_text_bounded(right=page.get_width() - 4).split())
    assert all(f"{number}+{''.join(line.split())}" in inside_the_margin for number, line in enumerate(lines, 7))


def test_what_would_reorder_a_line_is_spelled_out():
    page = pypdfium2.PdfDocument(io.BytesIO(written("@@ -1 +1 @@\n+a\u202eb\r\n")))[0]
    assert "a\\u202eb" in page.get_textpage().get_text_range()


def test_too_many_lines_are_refused():
    with pytest.raises(CannotWrite, match=Hindrance.TOO_BIG):
        written("+x\n" * 7000)
