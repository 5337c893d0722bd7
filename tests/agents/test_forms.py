"""A form is asked field by field, and only what the owner said goes into it."""

import pytest

from exf_weixin.agents.base import Listener
from exf_weixin.agents.forms import FormResult, fill_form
from exf_weixin.model import Decision, Topic, Verdict
from exf_weixin.phrases import about_forms

pytestmark = pytest.mark.anyio
YES, NO, SILENCE = Decision(Verdict.YES), Decision(Verdict.NO), Decision(Verdict.UNANSWERED)
DATABASES = [{"const": "pg", "title": "Postgres", "description": "a server"}, {"const": "lite", "title": "SQLite"}]


class Owner(Listener):
    """Answers with a Decision, with the names of choices in a list, or with free text."""

    def __init__(self, *answers):
        self.answers, self.asked, self.told = list(answers), [], []

    async def ask(self, question):
        self.asked.append(question)
        answer = self.answers.pop(0)
        if isinstance(answer, list):
            return Decision(Verdict.CHOSEN, tuple(choice.id for choice in question.choices if choice.name in answer))
        return Decision(Verdict.CHOSEN, text=answer) if isinstance(answer, str) else answer

    async def tell(self, line):
        self.told.append(line)


def form(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@pytest.mark.parametrize(
    ("answer", "content"), [(["SQLite"], {"question_0": "lite"}), ("DuckDB", {"question_0_custom": "DuckDB"})]
)
async def test_claudes_pair_of_fields_is_one_question(answer, content):
    owner = Owner(answer)
    schema = form(question_0={"type": "string", "title": "DB", "oneOf": DATABASES}, question_0_custom={})
    assert await fill_form(owner, "Which database?", schema) == FormResult("accept", content)
    (question,) = owner.asked
    assert (question.topic, question.title, question.takes_text) == (Topic.CHOICE, "Which database?", True)
    assert [choice[1:] for choice in question.choices] == [("Postgres", "a server"), ("SQLite", "")]


async def test_every_type_of_field():
    schema = form(
        ["name", "port"],
        name={"type": "string"},
        port={"type": "integer", "minimum": 1},
        ratio={"type": "number"},
        backup={"type": "boolean"},
        size={"type": "string", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
        stores={"type": "array", "items": {"anyOf": DATABASES}},
        note={"type": "string"},
    )
    owner = Owner("shop", "很多", "0", "８０", "nan", "0.5", NO, ["Large"], ["Postgres", "SQLite"], [about_forms.SKIP])
    content = {"name": "shop", "port": 80, "ratio": 0.5, "backup": False, "size": "l", "stores": ["pg", "lite"]}
    assert (await fill_form(owner, "Set up", schema)).as_json() == {"action": "accept", "content": content}
    assert sum(about_forms.NOT_ACCEPTED in each.title for each in owner.asked) == 3 and not owner.told
    assert (owner.asked[0].title, owner.asked[0].detail, owner.asked[0].choices) == ("（1/7）name", "Set up", ())


@pytest.mark.parametrize(
    ("answer", "result"), [(YES, ("accept", {})), (NO, ("decline", None)), (SILENCE, ("cancel", None))]
)
async def test_a_form_without_fields_is_a_yes_or_no(answer, result):
    owner = Owner(answer)
    assert await fill_form(owner, "Go on?", {"type": "object"}) == result
    assert owner.asked[0].topic is Topic.CONFIRM


async def test_a_no_halfway_hands_over_nothing():
    assert await fill_form(Owner("shop", NO), "", form(a={}, b={})) == ("decline", None)


@pytest.mark.parametrize(
    "schema",
    [
        None,
        form(a={"type": "object"}),
        form(a={"type": "array", "items": {"type": "string"}}),
        form(a={"type": "integer", "minimum": "one"}),
        form(a={"enum": list(range(300))}),
        form(a={"oneOf": [{"type": "string"}]}),
        form(a="text"),
        form(**{f"field{n}": {} for n in range(300)}),
    ],
)
async def test_a_form_that_cannot_be_shown_gets_one_line(schema):
    owner = Owner()
    assert await fill_form(owner, "Fill this in", schema) == ("decline", None)
    assert (owner.asked, owner.told) == ([], [about_forms.CANNOT_SHOW])
