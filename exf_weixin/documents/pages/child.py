"""The process that reads one page: `SECONDS MEMORY` and a JSON request in, one JSON object out."""

import asyncio
import json
import sys

from exf_weixin.documents.limits import hold_to
from exf_weixin.documents.pages.content import page_in
from exf_weixin.documents.pages.fetching import fetch
from exf_weixin.model import Json
from exf_weixin.model.pages import CannotOpen, Trouble


def answer(request: Json) -> Json:
    try:
        fetching = fetch(request["url"], request["typed"], request["seconds"])
        return page_in(asyncio.run(fetching))._asdict()
    except CannotOpen as error:
        return {"trouble": error.trouble}
    except MemoryError:
        return {"trouble": Trouble.TOO_BIG}
    except Exception:  # a parser can fail in any way
        return {"trouble": Trouble.DAMAGED}


if __name__ == "__main__":
    hold_to(float(sys.argv[1]), int(sys.argv[2]))
    json.dump(answer(json.load(sys.stdin)), sys.stdout)
