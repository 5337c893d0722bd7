"""What a night costs: the owner in messages and bubbles, and the computer in wake-ups and memory.

Whole nights run in the simulation's virtual time.
"""

import gc
import time
import tracemalloc
from pathlib import Path

import exf_weixin
from tests.bench import rig
from tests.simulation.steps import OWNER, Act, BePatient, Command, Restart, Say, Wait
from tests.simulation.world import World

HOUR = 3600
NIGHT = 8 * HOUR


def _order(*acts, seconds=0, auto=False):
    return Say(OWNER, ("dev",), acts, seconds, auto=auto)


def _says(text):
    return Wait(10), Command(OWNER, text)


# Each with the requests that it must grant, and the most messages and bubbles that it may take.
_SCENES = {
    "A night with 15 requests, under /auto": ([_order(Act.ASK_ALL_NIGHT, seconds=1500, auto=True)], 15, 1, 2),
    "15 requests and 都同意": ([_order(Act.ASK_ALL_NIGHT), *_says("都同意")], 15, 2, 3),
    "A limit under /auto": ([_order(Act.MEET_A_LIMIT, Act.ASK, auto=True)], 1, 1, 3),
    "A limit and A": ([_order(Act.MEET_A_LIMIT), *_says("A")], 0, 2, 3),
    "A restart and 继续": ([_order(seconds=10), Wait(1), Restart(), *_says("继续")], 0, 2, 3),
}


def _play(steps, read):
    """What `read` finds in the record after the steps, before the world is made to settle."""
    world, found = World(), []

    def schedule():
        yield from (BePatient(), *steps)
        found.append(read(world.record))

    world.play(schedule())
    return found[0]


def _scenes():
    def costs(record):
        is_done = record.our_turns[-1].is_finished
        return is_done, sum(each.granted for each in record.requests), len(record.messages), len(record.bubbles)

    for name, (steps, grants, most_typed, most_bubbles) in _SCENES.items():
        is_done, granted, typed, bubbles = _play([*steps, Wait(NIGHT)], costs)
        met = is_done and granted == grants and typed <= most_typed and bubbles <= most_bubbles
        yield name, f"{typed} typed, {bubbles} bubbles", f"≤ {most_typed}, ≤ {most_bubbles}", met

    def waiting(record):
        return len(record.bubbles), [request.ended for request in record.requests] == [None]

    bubbles, is_open = _play([_order(Act.ASK_ALL_NIGHT), Wait(NIGHT)], waiting)
    figure = f"{bubbles} bubble, {'open' if is_open else 'closed'}"
    yield "A request after eight hours", figure, "1 bubble, open", bubbles == 1 and is_open


def _a_simulated_night(*acts):
    """The wake-ups in eight hours, and the bytes that our own code holds on to more at their end."""
    world, readings = World(), []
    ours = tracemalloc.Filter(True, str(Path(exf_weixin.__file__).parent / "*"))

    def schedule():
        yield from (BePatient(), _order(*acts))
        for seconds in (HOUR, NIGHT):
            yield Wait(seconds)
            gc.collect()
            held = sum(trace.size for trace in tracemalloc.take_snapshot().filter_traces([ours]).traces)
            readings.append((world.record.clock.wake_ups, held))

    tracemalloc.start()
    try:
        world.play(schedule())
    finally:
        tracemalloc.stop()
    return [after - before for before, after in zip(*readings, strict=True)]


def _waiting():
    (idle, idle_bytes), (waiting, waiting_bytes) = _a_simulated_night(), _a_simulated_night(Act.ASK)
    yield "Wake-ups in a night of waiting", f"{waiting}", f"≤ {idle}, as when idle", waiting <= idle
    added = (waiting_bytes - idle_bytes) / 1024
    yield "Memory that it adds to an idle night's", f"{added:+.1f} KiB", "< 1 KiB", added < 1
    with rig.running_bridge() as plain, rig.running_bridge() as asking:
        plain.exchange("@dev hi")
        asking.exchange("@dev [[permission make]]")
        time.sleep(10)
        before = rig.mebibytes(asking)
        idle, waiting = rig.wake_ups([plain.daemon.pid, asking.daemon.pid], 2 * rig.REAL_HOLD_SECONDS)
        yield (
            "A real daemon's wake-ups with a request open",
            f"{waiting:.2f} a second",
            f"{idle:.2f} idle",
            waiting < idle + 0.03,
        )
        yield rig.size("Its growth meanwhile", rig.mebibytes(asking) - before, 0.1)


def effort():
    yield from _scenes()
    yield from _waiting()


MEASURES = (effort,)
