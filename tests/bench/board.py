"""The board and the commands that read turns, on a home that has been in use for a year."""

import time

from exf_weixin.model import Conversation, ConversationKind, Ending, Exchange, Lane, Report, TurnOutput, TurnRecord
from exf_weixin.store import Store
from tests.bench import rig
from tests.bench.rig import ratio, within
from tests.support.bridge import EXF_WEIXIN, until
from tests.support.fakes.ilink import OWNER

CONVERSATIONS, TURNS, YEAR = 50, 100_000, 364 * 86_400
REPORT = Report(tuple(f"step {number} " * 8 for number in range(25)), 40, edited=("src/a.py", "src/b.py"))


def fill_with_conversations(bridge):
    now = time.time()
    with Store.open(bridge.home / "state.db") as store, store.transaction():
        sessions = []
        for number in range(2000):  # of which all but the last have closed
            lane, name = Lane(OWNER, "dev", f"track-{number}"), f"project{number}"
            like = Conversation(cwd=str(bridge.project), lane=lane, kind=ConversationKind.SESSION, name=name)
            sessions.append(store.conversations.open(like._replace(session_id=name, used_at=now)))
        for session in sessions[-CONVERSATIONS:]:
            store.conversations.update(session.id, holds_name=True)
        for number in range(TURNS):
            session, at = sessions[-1 - number % CONVERSATIONS], now - YEAR * (1 - number / TURNS)
            turn = TurnRecord(session.lane, session.id, at, "an earlier task", session.cwd, False, at, Ending.FINISHED)
            id = store.turns.save(turn._replace(report=REPORT))
            store.turns.keep_output(id, TurnOutput("an earlier answer " * 50))
            store.turns.remember(id, session.history_id, Exchange(turn.task, ""))
            store.turns.mark_posted(id)


def board():
    def asking(text):
        def measure():
            with Store.open(bridge.home / "state.db") as store:  # as if they had all ended since the last message
                store.contacts.update(OWNER, wrote_at=time.time() - 7 * 86_400)
            seen, began = len(bridge.wechat.bubbles), time.perf_counter()
            bridge.wechat.say(text)
            bubble = until(lambda: bridge.wechat.bubbles[seen:], "the reply")[0]
            assert "project" in bubble.text, bubble.text
            time.sleep(rig.GAP_SECONDS)
            return (bubble.at - began) * 1000

        return measure

    with rig.running_bridge(fill_with_conversations) as bridge, rig.running_bridge() as empty:
        took = rig.medians({text: asking(text) for text in ("/status", "/log project1999", "/agents")}, 20)
        pair = {"empty": empty, "used": bridge}
        trip = rig.medians({name: rig.spaced(each.wechat, "@dev hi") for name, each in pair.items()}, 40)
        cli = rig.medians({name: rig.timed_command(b, *EXF_WEIXIN, "status", "--json") for name, b in pair.items()}, 20)
    for text, milliseconds in took.items():
        yield within(f"`{text}`, {CONVERSATIONS} conversations and {TURNS:,} turns", milliseconds, 300)
    yield ratio("Round trip there, to empty", trip["used"], trip["empty"], 1.2)
    yield ratio("`status --json` there, to empty", cli["used"], cli["empty"], 2)


MEASURES = (board,)
