"""Questions from scripts on this computer: `confirm` and `weixin_ask`."""

import asyncio

from exf_weixin.engine.questions.askers import Asker
from exf_weixin.engine.questions.asking import Questions
from exf_weixin.gate.server import Caller
from exf_weixin.model import Choice, Json, Question, Topic
from exf_weixin.phrases import about_answers, about_questions

SERVICE = "questions"


class Scripts:
    def __init__(self, questions: Questions) -> None:
        self._questions = questions
        self._asker = Asker(about_questions.SCRIPT, ending=about_answers.SCRIPT_LEFT)

    async def serve(self, caller: Caller) -> None:
        """The question is withdrawn when its script hangs up."""
        if request := await caller.receive():
            asking = asyncio.ensure_future(self._questions.ask(self._asker, _question(request), request["seconds"]))
            if decision := await caller.unless_gone(asking):
                caller.send({"verdict": decision.verdict, "choices": decision.choices, "reason": decision.text})


def _question(request: Json) -> Question:
    choices = tuple(Choice(name, name) for name in request["choices"])
    title, _, detail = request["text"].strip().partition("\n")
    return Question(Topic.CHOICE if choices else Topic.CONFIRM, title, detail, choices=choices, takes_reason=True)
