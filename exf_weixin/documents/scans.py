"""The process that draws a PDF's pages: `PATH PREFIX SECONDS MEMORY` and their numbers in, PNG files and JSON out."""

import json
import sys
from pathlib import Path

import pypdfium2
from liteparse import LiteParse

from exf_weixin.base.files import replacing
from exf_weixin.documents.limits import hold_to
from exf_weixin.model.documents import MAX_SCANNED_PAGES

_LONG_SIDE_PIXELS = 1600  # small print is still legible, and providers scale larger pictures down
_POINTS_IN_AN_INCH = 72


def main(path: str, prefix: str, seconds: str, memory: str) -> None:
    """With no pages named, all are wanted."""
    hold_to(float(seconds), int(memory))
    document = pypdfium2.PdfDocument(data := Path(path).read_bytes())
    wanted = json.load(sys.stdin) or range(1, len(document) + 1)
    with replacing(copy := Path(f"{prefix}.pdf")) as output:  # LiteParse goes by a file's name
        output.write(data)
    drawn = []
    for number in wanted[:MAX_SCANNED_PAGES]:
        dpi = _LONG_SIDE_PIXELS * _POINTS_IN_AN_INCH / max(document.get_page_size(number - 1))
        (picture,) = LiteParse(ocr_enabled=False, quiet=True, dpi=dpi).screenshot(copy, page_numbers=[number])
        with replacing(Path(file := f"{prefix}-{number}.png")) as output:
            output.write(picture.image_bytes)
        drawn.append((number, file))
    copy.unlink(missing_ok=True)
    json.dump({"pages": drawn, "count": len(wanted)}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
