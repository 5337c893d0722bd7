"""/search on a home that has been in use for a year."""

import random
import time

from exf_weixin.model import Conversation, Ending, Exchange, Lane, TurnOutput, TurnRecord
from exf_weixin.store import Store
from tests.bench import rig
from tests.bench.rig import ratio, within
from tests.support.bridge import until
from tests.support.fakes.ilink import OWNER

TURNS, TODAY, YEAR = 100_000, 500, 364 * 86_400
QUERIES = {
    "a word in every turn": ("今天", "10. "),
    "a word in the oldest turn": ("税率", "百分之三"),
    "a word that is nowhere": ("鳄梨", "没有找到"),
    "a Latin word that is nowhere": ("interest", "没有找到"),
    "a letter that is nowhere": ("z", "没有找到"),
    "a letter that is everywhere, with signs": ("e++", "没有找到"),
}


def _a_years_use(bridge):
    now, chance = time.time(), random.Random(0)
    chinese = ["".join(chr(0x4E00 + chance.randrange(2500)) for _ in range(2)) for _ in range(5000)]
    latin = ["".join(chance.choices("etaoinshrdlu", k=6)) + " " for _ in range(500)]
    words = chinese + latin
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        chat = store.conversations.open(Conversation(lane=Lane(OWNER, "dev")))
        for number in range(TURNS):
            at = now - YEAR * (1 - number / TURNS)
            id = store.turns.save(TurnRecord(chat.lane, chat.id, at, ended_at=at, ending=Ending.FINISHED))
            answer = "".join(chance.choices(words, k=100)) if number else "税率是百分之三"
            store.turns.keep_output(id, TurnOutput(answer))
            store.turns.remember(id, chat.history_id, Exchange("今天" + "".join(chance.choices(words, k=10)), ""))
            while number == TURNS - TODAY and store.turn_index.catch_up():
                pass


def search():
    def asking(words, expected):
        def measure():
            seen, began = len(bridge.wechat.bubbles), time.perf_counter()
            bridge.wechat.say(f"/search {words}")
            bubble = until(lambda: bridge.wechat.bubbles[seen:], "the reply")[0]
            assert expected in bubble.text, bubble.text
            time.sleep(rig.GAP_SECONDS)
            return (bubble.at - began) * 1000

        return measure

    with rig.running_bridge(_a_years_use) as bridge, rig.running_bridge() as empty:
        took = rig.medians({name: asking(*query) for name, query in QUERIES.items()}, 10)
        pair = {"empty": empty, "used": bridge}
        trip = rig.medians({name: rig.spaced(each.wechat, "@dev hi") for name, each in pair.items()}, 20)
    for name, milliseconds in took.items():
        yield within(f"`/search` over {TURNS:,} turns, {name}", milliseconds, 300)
    yield ratio("Round trip there, to empty", trip["used"], trip["empty"], 1.2)


MEASURES = (search,)
