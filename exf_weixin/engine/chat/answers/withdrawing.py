"""Ends a yes for the whole turn when the owner has second thoughts, even if their words never reach that turn.

In doubt it is ended, since that costs only one more question. The owner is always told.
"""

from collections.abc import Callable, Collection

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.reading import Act, Form
from exf_weixin.engine.questions.ruling import Finding, Ruling
from exf_weixin.engine.queue import going_on
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Lane, Reason, Status
from exf_weixin.phrases import about_answers


def after_words(message: Message, services: Services) -> None:
    """They are also about a run of their agent, if they stand below that."""
    if not (lanes := message.writes_into) or not _may_have_a_yes(message, services):
        return
    above = _lane_above(message)
    meant = {*lanes, above} if above and above.chat in lanes else set(lanes)
    if names := _withdraw(message, services, meant.__contains__):
        message.say(about_answers.yes_for_turn_ended(names, by_words=True))


def after_a_no(message: Message, services: Services, ruling: Ruling, text: str, named: tuple[Lane, ...]) -> str:
    """For a no, or a yes with a condition, that has decided no question. Returns what its writer is told."""
    said = ruling.said
    objects = said.act in (Act.NO, Act.HEDGE) or reading.is_a_bare_no(text)
    # A slight no that goes on to an idle agent answers that agent.
    is_for_us = ruling.steps or ruling.keep or named or (said.act is Act.NO and said.form is Form.EXPLICIT)
    if not objects or not is_for_us or any(step.decision for step in ruling.steps):
        return ""
    meant: list[Lane | None] = [message.store.questions.lane_of(step.number) for step in ruling.steps if step.number]
    # A number may be a slip, or part of the words, as in 不同意 2 点迁移.
    has_a_stray_number = finds_nothing_open(ruling) and (said.text or None in meant)
    if has_a_stray_number or not (said.numbers or named):
        meant = []  # it may be about any yes
    return on_request(message, services, [*meant, *named])


def on_request(message: Message, services: Services, meant: Collection[Lane | None]) -> str:
    """With none meant, from every conversation. An agent also stands for its runs and tasks."""
    names = _withdraw(message, services, lambda lane: not meant or lane in meant or lane.chat in meant)
    if _withdraw_from_unsent(message):
        names.append(about_answers.UNSENT)
    return about_answers.yes_for_turn_ended(names, by_words=False) if names else ""


def finds_nothing_open(ruling: Ruling) -> bool:
    return all(step.finding is Finding.ENDED for step in ruling.steps)


def _lane_above(message: Message) -> Lane | None:
    """The last conversation that had a bubble. Our replies to earlier attempts at a no have none."""
    return next((each.lane for each in reversed(message.timeline) if each.lane), None)


def _may_have_a_yes(message: Message, services: Services) -> bool:
    """A turn whose request still waits may have got its yes earlier in the same batch."""
    consents = (scope.consent for scope in services.turns.running.values())
    return any(each.yes_for_turn or each.waiting for each in consents) or bool(
        message.store.jobs.with_auto(message.sender)
    )


def _withdraw(message: Message, services: Services, is_meant: Callable[[Lane], bool]) -> list[str]:
    """From turns that run or wait, and from their tasks. Returns the names of the conversations that had a yes."""
    jobs, tasks = message.store.jobs, set()
    for job in jobs.live_of(message.sender):  # a task comes after its asker
        if job.asker and (asker := jobs.get(job.asker)) and (is_meant(asker.lane) or asker.lane in tasks):
            tasks.add(job.lane)
    agreed = [job for job in jobs.with_auto(message.sender) if is_meant(job.lane)]
    for job in agreed:
        jobs.save(job._replace(auto=False))
    # A turn that has broken off has lost its yes already, unless it only waits for a limit to end.
    lanes = [job.lane for job in agreed if job.status is not Status.HELD or going_on.waits_for_a_limit(job)]
    for lane, scope in services.turns.running.items():
        if lane.contact == message.sender and (is_meant(lane) or lane in tasks):
            lanes += [lane] if scope.consent.yes_for_turn else []
            message.tx.after_commit(scope.consent.take_back)  # also after a 都同意 earlier in the same batch
    untold = [lane for lane in dict.fromkeys(lanes) if lane not in message.withdrawn_from]
    message.withdrawn_from.update(untold)
    return list(map(message.name_at, untold))


def _withdraw_from_unsent(message: Message) -> bool:
    """An /auto that waits for its writer to say whom it is for. That may be any conversation."""
    jobs = message.store.jobs
    kept = (job for job in jobs.retriable(message.sender, MAX_WAITING_PER_CONTACT) if job.reason is Reason.UNADDRESSED)
    agreed = [job for each in kept if each.auto and (job := jobs.get(each.key))]
    for job in agreed:
        jobs.save(job._replace(auto=False))
    return bool(agreed)
