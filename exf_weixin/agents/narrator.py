"""Puts an agent's last words above each of its questions."""

from exf_weixin.agents.base import Listener
from exf_weixin.agents.words import Words
from exf_weixin.model import Decision, Question, Verdict


class Narrator(Listener):
    def __init__(self, listener: Listener, words: Words) -> None:
        self._listener, self._words = listener, words
        self.was_refused = False  # its last question got a no, or no answer

    async def ask(self, question: Question) -> Decision:
        place, narration = self._words.narration()
        decision = await self._listener.ask(question._replace(why="\n".join(filter(None, (narration, question.why)))))
        self.was_refused = decision.verdict in (Verdict.NO, Verdict.UNANSWERED)
        if decision.shown:
            self._words.forget(place, narration)
        return decision

    async def tell(self, line: str) -> None:
        await self._listener.tell(line)
