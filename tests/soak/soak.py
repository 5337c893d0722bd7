"""One soak: kill the daemon while it is in use, let a last one finish the work, stop it, and do the accounts."""

import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

import psutil

from tests.soak.accounting import Accounting
from tests.soak.ledger import ACP, GUEST, Ledger
from tests.soak.people import Network, Operator, Phones
from tests.support.bridge import alive, processes_of, until
from tests.support.fakes.ilink import OWNER

_STALL_SECONDS = 120


class Soak:
    """`seed` fixes what each person does; the timing is the machine's own."""

    def __init__(self, bridge, seed):
        self._bridge, self._random = bridge, Random(seed)
        self.ledger = ledger = Ledger()
        self._phones = Phones(bridge.wechat, ledger, self._fork())
        self._network = Network(bridge, ledger, self._fork())
        self._visitor, self._keeper = (Operator(bridge, ledger, self._fork()) for _ in range(2))

    def run(self, kills, after_each=lambda: None):
        """Returns the problems found."""
        self._prepare()
        with self._in_use() as raise_any_failure:
            for _ in range(kills):
                self._live_and_die()
                raise_any_failure()
                after_each()
        self._bridge.cli("start")
        self._finish_the_work()
        self._bridge.cli("stop")
        accounting = Accounting(self._bridge, self.ledger)
        self.ledger.totals.update(accounting.totals())
        return [*self._survivors(), *accounting.problems(), *self._logged_faults()]

    def _fork(self):
        return Random(self._random.random())

    def _prepare(self):
        bridge = self._bridge
        bridge.sign_in()
        bridge.add_acp_agent(ACP, guests=True)
        bridge.configure(allowFrom=[GUEST], staleAfterMinutes=0)
        bridge.start()
        bridge.exchange("/agents")  # `send` needs someone who has written
        bridge.stop()

    @contextmanager
    def _in_use(self):
        done = threading.Event()

        def repeat(act, mean_pause, random):
            while not done.wait(random.expovariate(1 / mean_pause)):
                act()

        def raise_any_failure():
            for thread in threads:
                if thread.done():
                    thread.result()

        habits = {
            self._phones.write: 0.25,
            self._phones.answer_requests: 0.05,
            self._network.fail_once: 5,
            self._visitor.work: 1,
            self._keeper.free_held_jobs: 1,
        }
        with ThreadPoolExecutor(len(habits)) as pool:
            threads = [pool.submit(repeat, act, pause, self._fork()) for act, pause in habits.items()]
            try:
                yield raise_any_failure
            finally:
                done.set()
        raise_any_failure()

    def _live_and_die(self):
        bridge, random = self._bridge, self._random
        moment = random.choices(("in start-up", "in the backlog", "at work", "after an ACP prompt"), (2, 3, 3, 2))[0]
        prompts = len(bridge.acp("prompt"))
        if moment == "in start-up":
            bridge.daemon = bridge.spawn("daemon", "run", stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        else:
            bridge.start()
        if moment == "after an ACP prompt":
            # The ACP agent takes longer to start than most daemons here live.
            with suppress(AssertionError):
                until(lambda: len(bridge.acp("prompt")) > prompts, "a prompt", 6)
        time.sleep(random.uniform(0, {"in the backlog": 0.3, "at work": 2}.get(moment, 0.8)))
        assert bridge.daemon.poll() is None, "the daemon ended by itself"
        bridge.crash()
        self.ledger.totals.update(("kills", f"kills {moment}"))

    def _finish_the_work(self):
        bridge, least, deadline = self._bridge, float("inf"), 0
        while True:
            self._phones.answer_requests()
            drained = bridge.wechat.drained
            left = len(self._keeper.free_held_jobs())
            if replies := bridge.cli("status")["outbox"]["queued"]:
                for contact in (OWNER, GUEST):
                    bridge.wechat.say("/more", contact)
                time.sleep(1)
            elif drained and not left:
                return
            if left + replies < least:
                least, deadline = left + replies, time.monotonic() + _STALL_SECONDS
            assert time.monotonic() < deadline, f"{left} messages and {replies} replies are stuck"

    def _survivors(self):
        for process in processes_of(self._bridge.root):
            with suppress(psutil.Error):
                if alive(process.pid):
                    yield f"{process.cmdline()} still runs after `stop`"

    def _logged_faults(self):
        for log in self._bridge.home.glob("daemon.log*"):
            yield from (line for line in log.read_text(encoding="utf-8").splitlines() if "fault in" in line)
