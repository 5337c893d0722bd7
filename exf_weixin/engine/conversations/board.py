"""How each of a contact's conversations stands, read from the store. `status` loads this: import nothing heavy."""

from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from exf_weixin.engine.conversations import opening
from exf_weixin.engine.conversations.names import name_of
from exf_weixin.engine.core.context import Context
from exf_weixin.model import Job, Lane, Origin, Status, TurnRecord


class State(StrEnum):
    """In the order of the board."""

    WAITING = "waiting"  # for the answer to a question
    HELD = "held"
    WORKING = "working"
    IDLE = "idle"


class Standing(NamedTuple):
    lane: Lane
    name: str
    directory: str | None
    state: State
    jobs: list[Job]  # the one that runs or is held, and those behind it
    turn: TurnRecord | None  # the running one, or else the last
    questions: list[int]
    shell: Job | None = None  # the owner's command, which runs beside them
    host: str = ""

    @property
    def running_turn(self) -> TurnRecord | None:
        return self.turn if self.turn and self.turn.ended_at is None else None


def standings(context: Context, contact: str, also: Iterable[Lane] = (), *, is_running: bool = True) -> list[Standing]:
    """Those that work or wait, and `also`. Unless a daemon `is_running`, turns and questions are leftovers."""
    store = context.store
    jobs: dict[Lane, list[Job]] = defaultdict(list)
    shells: dict[Lane, Job] = {}
    for job in store.jobs.live_of(contact):
        if job.origin is Origin.SHELL:
            shells[job.lane] = job
        elif not job.joined or job.lane not in jobs:  # words that were steered into a turn are a part of it
            jobs[job.lane].append(job)
    questions: dict[Lane, list[int]] = defaultdict(list)
    for question in store.questions.open() if is_running else ():
        if question.contact == contact and question.agent_id:
            questions[Lane(contact, question.agent_id, question.track)].append(question.number)
    running = {turn.lane: turn for turn in (store.turns.running(contact) if is_running else ())}

    def standing(lane: Lane) -> Standing:
        conversation = opening.outline_at(context, lane)
        state = _state(jobs.get(lane, []), lane in questions, lane in running or lane in shells)
        turn = running.get(lane) or store.turns.latest(lane)
        name = name_of(context, conversation)
        work = jobs.get(lane, []), turn, questions.get(lane, []), shells.get(lane)
        return Standing(lane, name, conversation.cwd, state, *work, conversation.host)

    found = map(standing, dict.fromkeys((*jobs, *questions, *running, *shells, *also)))
    return sorted(found, key=lambda each: list(State).index(each.state))


def _state(jobs: list[Job], asks: bool, runs: bool) -> State:
    if asks:
        return State.WAITING
    if jobs and jobs[0].status is Status.HELD:
        return State.HELD
    return State.WORKING if jobs or runs else State.IDLE
