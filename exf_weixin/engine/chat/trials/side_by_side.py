"""The one bubble that sets the trials of a /try side by side, once all have ended."""

from exf_weixin.engine.chat.slow_commands import Conclusion, SlowCommands, Work, slow_work
from exf_weixin.engine.chat.trials import copies
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Context, Tx
from exf_weixin.engine.queue import going_on
from exf_weixin.engine.turns.scope import Turns
from exf_weixin.model import Ending, Lane, Reply, ReplyKind, Status
from exf_weixin.model.trials import Trial
from exf_weixin.phrases import about_trials
from exf_weixin.project.snapshots.repository import NoSnapshot, gap_for


class SideBySide:
    def __init__(self, turns: Turns, commands: SlowCommands) -> None:
        self._turns, self._core, self._commands = turns, turns.core, commands

    def look_at_all(self) -> None:
        for trial in self._core.store.trials.uncompared():
            self.look_at(trial.lane)

    def look_at(self, lane: Lane) -> None:
        """Call when the lane has come to rest."""
        trial = self._core.store.trials.get(lane) if lane.track else None
        if trial and _due(self._core, trial.batch):
            self._turns.tasks.spawn(self._core.commit(lambda tx: self._begin(tx, trial.batch)))

    def _begin(self, tx: Tx, batch: str) -> None:
        if trials := _due(tx, batch):
            for trial in trials:
                tx.store.trials.update(trial.lane, is_compared=True)
            self._commands.store(tx, Lane(trials[0].lane.contact, ""), 0, _compare, batch)


def _due(context: Context, batch: str) -> list[Trial]:
    trials = context.store.trials.of_batch(batch)
    return trials if all(each.base and not each.is_compared and _has_ended(context, each) for each in trials) else []


def _has_ended(context: Context, trial: Trial) -> bool:
    head = context.store.jobs.head(trial.lane)
    return not head or (head.status is Status.HELD and not going_on.waits_for_a_limit(head))


@slow_work("trial-compare")
async def _compare(work: Work) -> Conclusion:
    store = work.core.store
    trials, results = store.trials.of_batch(work.arguments[0]), []
    for trial in trials:
        turn, is_held = store.turns.latest(trial.lane), store.jobs.is_held(trial.lane)
        ending = Ending.BROKEN_OFF if is_held else turn and turn.ending
        result = about_trials.Result(name_at(work.core, trial.lane), ending)
        try:
            results.append(result._replace(changes=await copies.changes_in(work, trial)))
        except (NoSnapshot, OSError) as failure:
            results.append(result._replace(gap=gap_for(failure)))
    if not trials:
        return lambda tx: None
    # A command's reply would overtake the answers that still wait to be sent.
    summary = Reply.of(work.lane, ReplyKind.NOTICE, about_trials.side_by_side(trials[0].task, results))
    return lambda tx: tx.post(summary)
