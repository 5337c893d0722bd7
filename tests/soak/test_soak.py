import pytest

from tests.soak.accounting import Accounting
from tests.soak.ledger import Ledger, Message
from tests.soak.soak import Soak
from tests.support.fakes.ilink import OWNER
from tests.support.marks import not_on_windows

pytestmark = pytest.mark.slow


@not_on_windows("Wine fails to start a process now and then, and the soak starts hundreds")
def test_every_message_is_accounted_for_after_a_few_kills(fresh):
    soak = Soak(fresh, seed=0)
    assert soak.run(kills=4) == []
    assert soak.ledger.totals["agent runs"]


def test_the_accounting_finds_a_loss_a_repeat_and_a_swap(bridge):
    bridge.start()
    for tag in ("m2.", "m1.", "m1."):
        bridge.exchange(f"@xiang {tag}")
    bridge.stop()
    ledger = Ledger([Message(tag, OWNER, "xiang") for tag in ("m1.", "m2.", "m3.")])
    assert set(Accounting(bridge, ledger).problems()) == {
        f"{OWNER} read 'echo: m1.' 2 times, not 1",
        f"{OWNER} read 'echo: m3.' 0 times, not 1",
        "xiang got m1. 1 times unasked",
        "xiang got m1. after a later message",
    }
