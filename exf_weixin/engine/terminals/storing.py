"""What is stored of a terminal's session, and what of it goes to the phone.

| A turn ends while | Its answer goes |
|---|---|
| The phone waits: it has written or answered since a person last began a turn at the desk | At once |
| The owner is away | At once, unless the turn was stopped at the desk |
| Neither, and it ran longer than the grace | After the grace, unless a person has written at the desk by then |
"""

from dataclasses import dataclass

from exf_weixin import phrases
from exf_weixin.engine.conversations import names, opening
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.terminals.away import away_since
from exf_weixin.engine.turns import delivery
from exf_weixin.engine.turns.progress import Progress
from exf_weixin.engine.turns.scope import TurnScope
from exf_weixin.model import Answer, Chat, Conversation, Ending, Exchange, Job, Lane, Reply, ReplyKind, TurnRecord
from exf_weixin.phrases import about_desk


@dataclass(eq=False)
class DeskTurn:
    scope: TurnScope
    began_at: float  # by its adapter's clock
    has_prompt: bool = True
    is_leftover: bool = False  # an earlier daemon saw it begin
    begun_by: Job | None = None  # if the phone began it
    added_words: str = ""  # the latest that the phone has steered it with
    stopped_by_phone: bool = False
    progress: Progress | None = None


def open(tx: Tx, program: str, stored: Chat, predecessor: Conversation | None) -> tuple[Conversation, bool]:
    """The session's conversation, and whether it was open already. A window keeps its name from one to the next."""
    owner, conversations = tx.settings().owner or "", tx.store.conversations
    found = opening.session(tx, Lane(owner, program), stored, program)
    conversations.update(found.id, in_terminal=True)
    if predecessor and predecessor.cwd == found.cwd and not found.holds_name:
        conversations.update(found.id, name=predecessor.name)
        if tx.store.contacts.get(owner).lane == predecessor.lane:
            tx.store.contacts.update(owner, agent_id=found.lane.agent_id, track=found.lane.track)
    return names.claim(tx, conversations.get(found.id)), found.in_terminal


def close(tx: Tx, conversation: Conversation, turn: TurnRecord | None, *, is_missed: bool) -> None:
    """Whoever counts on an answer from a terminal that has gone must not wait for ever."""
    if turn:
        tx.store.turns.save(turn._replace(ended_at=tx.now(), ending=Ending.BROKEN_OFF))
    if is_missed:
        tell(tx, conversation, about_desk.CLOSED_MID_TURN)
    tx.store.conversations.update(conversation.id, in_terminal=False)
    names.release(tx, conversation)


def finish(tx: Tx, conversation: Conversation, turn: DeskTurn, answer: Answer, at: float) -> None:
    gathered, grace = turn.scope.delivery(answer), tx.settings().config.desk_grace_seconds
    record, has_words = turn.scope.save_end(tx, gathered), bool(answer.text.strip())
    tx.store.conversations.update(conversation.id, used_at=tx.now())
    if has_words:
        tx.store.turns.remember(record.id, conversation.history_id, Exchange(turn.scope.task, answer.text))
    stopped = answer.ending is Ending.STOPPED
    if conversation.lane.contact != tx.settings().owner or (turn.stopped_by_phone and stopped and not has_words):
        return
    if conversation.phone_waits or (away_since(tx) and not stopped):
        delivery.post(tx, record, gathered)
    elif at - turn.began_at > grace and not stopped and (has_words or answer.ending is not Ending.FINISHED):
        tx.store.turns.forward_at(record.id, tx.now() + grace)


def tell(tx: Tx, conversation: Conversation, line: str) -> None:
    if conversation.lane.contact == tx.settings().owner:
        name = names.name_at(tx, conversation.lane)
        tx.post(Reply.of(conversation.lane, ReplyKind.NOTICE, phrases.label(name) + line))


def running_turn(context: Context, lane: Lane) -> TurnRecord | None:
    return next((turn for turn in context.store.turns.running(lane.contact) if turn.lane == lane), None)


def last_answer(context: Context, lane: Lane) -> str:
    last = context.store.turns.last_with_output(lane)
    return context.store.turns.output(last.id).answer if last else ""
