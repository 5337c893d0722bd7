"""Ends a yes for the whole turn when the owner has second thoughts, even if their words never reach that turn."""

from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.questions import reading
from exf_weixin.engine.questions.reading import Act
from exf_weixin.engine.questions.ruling import Finding, Ruling
from exf_weixin.model import Lane
from exf_weixin.phrases import about_answers


def after_words(message: Message, services: Services) -> None:
    """They may have to wait for the turn's end, since not every agent can be steered."""
    for lane in message.writes_into:
        _withdraw(message, services, lane)


def after_a_no(message: Message, services: Services, ruling: Ruling, text: str, named: tuple[Lane, ...]) -> list[str]:
    """For a no that has found no open question. Returns what its writer is told."""
    is_a_no = ruling.said.act is Act.NO or reading.is_a_bare_no(text)
    if (
        not is_a_no
        or not (ruling.steps or ruling.keep)
        or any(step.finding is not Finding.ENDED for step in ruling.steps)
    ):
        return []
    numbered = [message.store.questions.lane_of(step.number) for step in ruling.steps if step.number]
    meant = numbered or named or (message.current, message.bubble_above and message.bubble_above.lane)
    own = dict.fromkeys(message.host_of(lane) for lane in meant if lane and lane.contact == message.sender)
    return [
        about_answers.yes_for_turn_ended(message.name_at(lane)) for lane in own if _withdraw(message, services, lane)
    ]


def _withdraw(message: Message, services: Services, lane: Lane) -> bool:
    """False if there was no such yes."""
    head, scope = message.store.jobs.head(lane), services.turns.running.get(lane)
    if head and head.auto:
        message.store.jobs.save(head._replace(auto=False))
    if scope:
        message.tx.after_commit(scope.consent.take_back)  # also after a 都同意 earlier in the same batch
    return bool((head and head.auto) or (scope and scope.consent.yes_for_turn))
