"""The process that reads one document: `PATH SECONDS MEMORY` in, one JSON object out."""

import faulthandler
import json
import sys
from pathlib import Path

from exf_weixin.documents.formats import extract
from exf_weixin.model.documents import CannotRead


def main(path: str, seconds: str, memory: str) -> None:
    # The parent enforces both limits. These hold if it has died, or if memory grows faster than it looks.
    faulthandler.dump_traceback_later(float(seconds) + 1, exit=True)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
    try:
        json.dump(extract(Path(path))._asdict(), sys.stdout)
    except CannotRead as error:
        json.dump({"obstacle": error.obstacle}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
