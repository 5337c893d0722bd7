"""Ends a yes for the whole turn when the owner has second thoughts, even if their words never reach that turn.

In doubt it is ended, since that costs only one more question. The owner is always told.
"""

from collections.abc import Callable, Collection

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.reading import Act
from exf_weixin.engine.questions.ruling import Finding, Ruling
from exf_weixin.model import Lane
from exf_weixin.phrases import about_answers


def after_words(message: Message, services: Services) -> None:
    """They are also about the tasks that their conversation waits for, and about its run if they stand below that."""
    if not (lanes := message.writes_into) or not _may_have_a_yes(message, services):
        return
    jobs, meant = message.store.jobs, set(lanes)
    if (above := _lane_above(message)) and above.chat in lanes:
        meant.add(above)
    for job in jobs.live_of(message.sender):  # a task comes after its asker
        if job.asker and (asker := jobs.get(job.asker)) and asker.lane in meant:
            meant.add(job.lane)
    if names := _withdraw(message, services, meant.__contains__):
        message.say(about_answers.yes_for_turn_ended(names, by_words=True))


def after_a_no(message: Message, services: Services, ruling: Ruling, text: str, named: tuple[Lane, ...]) -> str:
    """For a no, or a yes with a condition, that has decided no question. Returns what its writer is told."""
    objects = ruling.said.act in (Act.NO, Act.HEDGE) or reading.is_a_bare_no(text)
    if not objects or not (ruling.steps or ruling.keep) or any(step.decision for step in ruling.steps):
        return ""
    meant: list[Lane | None] = [message.store.questions.lane_of(step.number) for step in ruling.steps if step.number]
    if not ruling.said.numbers and not named and not finds_nothing_open(ruling):
        meant.append(_lane_above(message))  # more likely it was for the open question, so the others stand
    return on_request(message, services, meant or named)


def on_request(message: Message, services: Services, meant: Collection[Lane | None]) -> str:
    """With none meant, from every conversation. An agent also stands for its runs and tasks."""
    names = _withdraw(message, services, lambda lane: not meant or lane in meant or lane.chat in meant)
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
    """From the turns that run and from those that wait. Returns the names of the conversations that had a yes."""
    agreed = [job for job in message.store.jobs.with_auto(message.sender) if is_meant(job.lane)]
    for job in agreed:
        message.store.jobs.save(job._replace(auto=False))
    lanes = [job.lane for job in agreed]
    for lane, scope in services.turns.running.items():
        if lane.contact == message.sender and is_meant(lane):
            lanes += [lane] if scope.consent.yes_for_turn else []
            message.tx.after_commit(scope.consent.take_back)  # also after a 都同意 earlier in the same batch
    return [message.name_at(lane) for lane in dict.fromkeys(lanes)]
