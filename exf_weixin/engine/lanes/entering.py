"""A job for a session that is open in a terminal. It ends once its words are in: the answer is the terminal's."""

from exf_weixin.base.errors import AgentError
from exf_weixin.engine.conversations.names import name_at
from exf_weixin.engine.core.context import Tx
from exf_weixin.engine.lanes.claim import Claim
from exf_weixin.engine.lanes.prompts import Prompt
from exf_weixin.engine.queue import outcomes
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Job, Reply, ReplyKind
from exf_weixin.phrases import about_turns


async def enter(claim: Claim, terminal: TerminalSession, prompt: Prompt, on_failure: outcomes.OnFailure) -> None:
    def entered(tx: Tx, job: Job) -> None:
        outcomes.done(tx, job)
        tx.store.briefings.remove(prompt.turn.conversation.id, prompt.last_briefing)
        # The reason for a no has no time of its own, and its writer has been told of it already.
        if was_working and job.written_at is not None:
            lane = terminal.conversation.lane
            tx.post(Reply.of(lane, ReplyKind.NOTICE, about_turns.steered(name_at(tx, lane), [job.text])))

    await claim.start()
    try:
        was_working = await terminal.say(claim.job, prompt.whole.content)
    except AgentError as error:
        failure = error
        await claim.change(lambda tx, job: on_failure(tx, job, failure))
    else:
        await claim.change(entered)
