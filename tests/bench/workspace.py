"""/diff's PDF, in a child process, start-up included."""

import asyncio
import json
import statistics
import time

from exf_weixin.documents.writing import run_writer
from tests.bench.rig import within

LINES, ROUNDS = 600, 5


def diff():
    lines = (f"{'+- '[n % 3]}    total = add_tax(cart.items[{n}], rate)  # 按省份计算税费\n" for n in range(LINES))
    given = json.dumps({"title": "改动", "files": [["1. src/cart.py", "@@ -1,400 +1,400 @@\n" + "".join(lines)]]})
    took = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        assert asyncio.run(run_writer("DIFF", given)).startswith(b"%PDF")
        took.append((time.perf_counter() - began) * 1000)
    yield within(f"A diff of {LINES} lines as a PDF", statistics.median(took), 1000)


MEASURES = (diff,)
