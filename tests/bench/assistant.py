"""What we add to a model's turn, against a server that answers at once."""

import statistics
import time
from itertools import pairwise

from tests.bench import rig
from tests.bench.rig import within
from tests.support.fakes.completions import Provider, calling, completion, piece

TURNS, ROUNDS = 15, 5


def rounds():
    """From one request to the next: storing the round, making and storing its call, and sending the whole history."""
    arrivals, gaps = [], []

    def answer(body):
        arrivals.append(time.perf_counter())
        if len(arrivals) > ROUNDS:
            return completion("echo " + "回答" * 200)
        return calling(piece(name="list_schedules"), thought="想" * 1000)

    with Provider() as provider:

        def add_model(bridge):
            bridge.add_agent("m", kind="openai", baseUrl=f"{provider.url}/v1", model="m")

        with rig.running_bridge(add_model) as bridge:
            provider.answer = lambda body: completion("echo")
            rig.round_trip(bridge.wechat, "@m hello")
            calls, provider.answer = len(provider.bodies), answer
            for _ in range(TURNS):
                arrivals.clear()
                rig.round_trip(bridge.wechat, "@m what is scheduled?")
                gaps += ((later - earlier) * 1000 for earlier, later in pairwise(arrivals))
    yield "Calls of the model for a plain answer", str(calls), "1", calls == 1
    yield within("Added to each round of tool calls", statistics.median(gaps), 30)


MEASURES = (rounds,)
