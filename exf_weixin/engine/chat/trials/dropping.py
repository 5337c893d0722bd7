"""Removes a trial on the owner's word, after a yes if anything would be lost."""

import hashlib

from exf_weixin.engine.chat.slow_commands import Conclusion, Work, slow_work
from exf_weixin.engine.chat.trials import copies, pending
from exf_weixin.engine.chat.waiting import wait_for_quiet
from exf_weixin.engine.core.context import Tx
from exf_weixin.model.snapshots import Gap
from exf_weixin.model.trials import Trial
from exf_weixin.phrases import about_trials
from exf_weixin.project.snapshots.repository import NoSnapshot, gap_for


@slow_work("trial-drop", may_ask=True)
async def drop(work: Work) -> Conclusion:
    """Its argument, after a yes, stands for the state that the owner was shown."""
    trial, confirmations = copies.trial_of(work), work.commands.confirmations
    await wait_for_quiet(work.turns, work.conversation)
    loss, state = await _loss(work, trial)
    title = about_trials.drop_title(work.name, has_changed=bool(work.arguments))

    def on_yes(tx: Tx) -> None:
        work.commands.store(tx, work.lane, work.conversation_id, drop, state)

    def conclude(tx: Tx) -> None:
        name = work.name
        if copies.is_in_use(tx, work.lane):
            work.say(tx, about_trials.still_working(name))
        elif loss and work.arguments != (state,):
            confirmations.ask(tx, "drop", work.conversation, title, loss, on_yes)
        else:
            text = about_trials.dropped(name, is_half_kept=bool(copies.unfinished_merge(tx, trial)))
            work.say(tx, text + copies.close(tx, work, trial))

    if confirmations.is_open(work.lane, title, loss):
        return work.pointing_back(about_trials.ASKED_ALREADY)
    return conclude


async def _loss(work: Work, trial: Trial) -> tuple[str, str]:
    """In words, which are empty if there is none; and something that differs once there is more."""
    files, state = await _loss_of_files(work, trial)
    awaiting = pending.texts(work.core, trial.lane)
    loss = "\n".join(filter(None, (about_trials.never_to_run(awaiting), files)))
    return loss, hashlib.sha256(ascii((state, awaiting)).encode()).hexdigest()


async def _loss_of_files(work: Work, trial: Trial) -> tuple[str, object]:
    turn = work.core.store.turns.latest(trial.lane)
    try:
        changes = await copies.changes_in(work, trial)
    except (NoSnapshot, OSError) as failure:
        gap = gap_for(failure)
        is_gone = gap is Gap.GONE and not trial.top
        return "" if is_gone else about_trials.unknown_loss(gap), turn and turn.id
    return "" if changes.is_empty else about_trials.loss(changes), (changes, turn and turn.id)
