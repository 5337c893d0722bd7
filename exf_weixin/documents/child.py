"""The process that reads one document: `PATH SECONDS MEMORY` in, one JSON object out."""

import json
import sys
from pathlib import Path

from exf_weixin.documents.formats import extract
from exf_weixin.documents.limits import hold_to
from exf_weixin.model.documents import CannotRead


def main(path: str, seconds: str, memory: str) -> None:
    hold_to(float(seconds), int(memory))
    try:
        json.dump(extract(Path(path))._asdict(), sys.stdout)
    except CannotRead as error:
        json.dump({"obstacle": error.obstacle}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
