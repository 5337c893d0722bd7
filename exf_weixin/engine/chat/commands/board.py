"""/status and /log: how the conversations stand, and what a turn did."""

from collections.abc import Sequence

from exf_weixin import phrases
from exf_weixin.engine.chat import looking
from exf_weixin.engine.chat.arguments import plain
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.conversations.board import Standing, State, standings
from exf_weixin.engine.questions.asking import OpenQuestion
from exf_weixin.engine.queue import going_on, in_turn
from exf_weixin.model import Invoke, Job, Lane, Origin, Report, Status, Topic, TurnRecord
from exf_weixin.phrases import (
    about_board,
    about_going_on,
    about_questions,
    about_shell,
    about_team,
    about_trials,
    about_turns,
)

_ROOM_FOR_THE_REST = 200  # of a bubble: the line that ends a budget, and what a command puts before the board
_SET_ASIDE_LOOKED_AT = 20


def _something_works(message: Message, services: Services) -> bool:
    """Otherwise 进度 is a question for the agent. After a turn that broke off, that would take the place of 继续."""
    meant = [message.host_of(lane) for lane in message.singled_out]
    at_work = [each.lane for each in standings(message.tx, message.sender) if each.state is not State.HELD]
    at_work += [lane for lane in meant or filter(None, [message.current]) if going_on.broken_off(message.tx, lane)]
    return not message.in_draft and any(lane in meant or not meant for lane in at_work)


@command(
    "status",
    "[NAME]",
    words=("查状态",),
    timely_words=("进度", "到哪了", "到哪一步了", "好了没", "好了没有", "好了吗", "进度怎么样"),
    when=_something_works,
    daily=True,
    help="看进度，说「查状态」也行",
    manual="[The board](wechat.md#the-board). All words but the first count only while something works.",
)
def status(message: Message, argument: str, services: Services) -> None:
    named, rest = message.leading(argument)
    if plain(rest):
        raise message.unknown(argument)
    wanted = message.mentioned or tuple(filter(None, [named or message.quoted.lane]))
    only = [message.addressee(lane).lane for lane in wanted]
    message.say(board(message, services, only), about=only[0] if len(only) == 1 else None)


def board(message: Message, services: Services, only: Sequence[Lane] = ()) -> str:
    """`only` are the conversations that were asked about, if not all were."""
    store, sender = message.store, message.sender
    open = {each.number: each for each in services.questions.open_for(message.tx, sender)}
    servers = services.sessions.left_running(sender) if message.is_owner else {}
    ended = store.turns.lanes_ended_since(sender, message.contact.wrote_at or 0)
    trials = [each.lane for each in store.trials.of(sender)]
    found = standings(message.tx, sender, only or (*_left_unfinished(message), *ended, *servers, *trials))
    entries = [
        _entry(message, services, each, open, servers.get(each.lane, ()))
        for each in found
        if each.lane in only or not only
    ]
    elsewhere = [each for each in open.values() if not each.lane.agent_id and not only]
    footer = about_board.footer(
        [_question(each, phrases.label(each.asker.name)) for each in elsewhere],
        0 if only else store.jobs.count_set_aside(sender),
        store.drafts.size(sender),
        any_held=any(job.status is Status.HELD for each in found for job in each.jobs[:1]),
    )
    current = message.current and message.name_at(message.host_of(message.current))
    picks = [number for number, each in open.items() if each.question.topic is Topic.CHOICE]
    room = message.settings.config.bubble_chars - _ROOM_FOR_THE_REST
    return about_board.board(current, entries, footer, room, picks)


def _left_unfinished(message: Message) -> list[Lane]:
    """A turn that lapsed waits for the owner's word too, however long ago that was. A run gives way to the next."""
    jobs = message.store.jobs.retriable(message.sender, _SET_ASIDE_LOOKED_AT)
    lanes = dict.fromkeys(job.lane for job in jobs if not job.dismissed and job.origin is not Origin.SCHEDULE)
    return [lane for lane in lanes if going_on.broken_off(message.tx, lane)]


def _entry(
    message: Message, services: Services, standing: Standing, open: dict[int, OpenQuestion], servers: Sequence[str]
) -> about_board.Entry:
    scope, job, now = services.turns.running.get(standing.lane), next(iter(standing.jobs), None), message.tx.now()
    turn: TurnRecord | None = scope.record if scope else standing.turn
    if job and job.status is Status.HELD and not scope:
        head, turn = _held(message, job), turn if turn and turn.began_at >= job.queued_at else None
    elif turn and (scope or turn.ended_at is None):
        head = about_board.running(turn.task, now - turn.began_at)
    elif standing.shell:
        head, turn = "", None
    elif job and (ahead := in_turn.awaited_by(message.tx, job, lambda other: other.invoke is Invoke.CALLING)):
        head, turn = about_team.waits_for(job.text, message.name_at(ahead.lane)), None
    elif job:
        head, turn = about_board.queued(job.text, job.attempts), None
    elif turn and standing.lane in _left_unfinished(message):
        head = about_board.unfinished(turn.task, standing.name)
    elif turn and turn.ending and not standing.questions:
        head = about_board.ended(turn.task, turn.ending, now - (turn.ended_at or now))
    else:
        head, turn = about_board.ASKS if standing.questions else about_board.IDLE, None
    if standing.state is State.IDLE and message.store.trials.get(standing.lane):
        head += about_trials.on_the_board(standing.name)
    if standing.shell:
        head = about_shell.running(standing.shell.text, head)
    asker = message.store.jobs.get(job.asker) if job and job.asker else None
    is_head_running = bool(
        job
        and not (standing.shell and job.status is Status.QUEUED and not scope)
        and (job.status is Status.HELD or not scope or scope.record.job_key == job.key)
    )
    return about_board.Entry(
        standing.name,
        head,
        sent_by=message.name_at(asker.lane) if asker else "",
        behind=len(standing.jobs) - is_head_running,
        report=turn.report if turn and message.is_owner else Report(),  # it names commands and paths
        is_over=bool(turn and turn.ended_at),
        questions=[(number, _question(open[number])) for number in standing.questions if number in open],
        servers=servers,
        host=standing.host if message.is_owner else "",
    )


def _held(message: Message, job: Job) -> str:
    if going_on.waits_for_a_limit(job):
        return about_going_on.waiting(job.text, job.next_retry_at)
    return about_board.held(job.text, can_go_on=bool(going_on.broken_off(message.tx, job.lane)))


def _question(open: OpenQuestion, whose: str = "") -> str:
    return about_board.question(open.number, whose, about_questions.gist(open.question))


@command(
    "log",
    "[NAME]",
    for_each=True,
    owner_only=True,
    help="看这一轮做了哪些步骤、同意过什么",
    manual="The steps of the running, last or quoted turn, and what was granted",
)
def log(message: Message, argument: str, services: Services) -> None:
    addressee, turn, rest, _ = looking.subject_of(message, argument, needs_directory=False)
    if plain(rest):
        raise message.unknown(argument)
    if not turn:
        scope = services.turns.running.get(addressee.lane)
        is_running = scope and not scope.record.is_command
        turn = scope.record if scope and is_running else looking.last_turn(message.tx, addressee.conversation)
    text = about_turns.log(addressee.name, turn) if turn else about_turns.no_log(addressee.name)
    message.say(text, about=addressee.lane)
