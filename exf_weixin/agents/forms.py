"""Asks an elicitation's form, a flat JSON schema, one field at a time. ACP and MCP share the format."""

import math
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from exf_weixin.agents.base import Listener
from exf_weixin.base.text import NUMERALS, as_text, fold, spoken_number
from exf_weixin.model import Choice, Decision, Json, Question, Topic, Verdict
from exf_weixin.phrases import about_forms

MAX_FIELDS = 20
MAX_CHOICES = 25  # one letter each, and one left for skipping
_SKIP = "skip"
_OWN_WORDS = "_custom"  # Claude pairs `question_0` with `question_0_custom` for an answer that it did not list
_NUMERAL = re.compile(rf"(?!.*百[^零十]$)[{NUMERALS}]{{1,5}}")  # 一百五 could be 150 or 105
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
    "boolean": ("", ""),
}


class FormResult(NamedTuple):
    """In the protocol's own words: a no declines, and silence cancels."""

    action: Literal["accept", "decline", "cancel"]
    content: Json | None = None

    def as_json(self) -> Json:
        return {"action": self.action} | ({} if self.content is None else {"content": self.content})


class _Field(NamedTuple):
    key: str
    type: str
    label: str
    description: str
    optional: bool
    values: tuple[Any, ...]  # what each choice stands for
    choices: tuple[Choice, ...]
    least: float | None
    most: float | None
    text_key: str | None  # the field that takes an answer which is none of the choices

    @property
    def rule(self) -> str:
        if self.type == "array":
            return about_forms.count_wanted(self.least, self.most)
        if self.choices or self.type == "boolean":
            return ""
        if self.type == "string":
            return about_forms.length_wanted(self.least, self.most)
        return about_forms.number_wanted(whole=self.type == "integer", least=self.least, most=self.most)

    def content(self, decision: Decision) -> Json:
        """What this answer adds to the form. Raises ValueError if the field does not take it."""
        if decision.choices == (_SKIP,):
            return {}
        if self.type == "boolean":
            return {self.key: decision.verdict is Verdict.YES}
        if self.choices:
            picked = [self.values[int(id)] for id in decision.choices]
            if picked and self.type == "array":
                self._check(len(picked))
            chosen = {self.key: picked if self.type == "array" else picked[0]} if picked else {}
            return chosen | ({self.text_key: decision.text} if self.text_key and decision.text else {})
        if self.type == "string":
            self._check(len(decision.text))
            return {self.key: decision.text}
        number = (int if self.type == "integer" else float)(_in_digits(decision.text))
        self._check(number)
        return {self.key: number}

    def _check(self, size: float) -> None:
        too_small, too_large = self.least is not None and size < self.least, self.most is not None and size > self.most
        if too_small or too_large or not -math.inf < size < math.inf:
            raise ValueError(size)


def _in_digits(text: str) -> str:
    """Voice input writes 十二。, and people add 个."""
    text = fold(text).rstrip("。个 ")
    return str(spoken_number(text)) if _NUMERAL.fullmatch(text) else text


async def fill_form(listener: Listener, message: str, schema: object) -> FormResult:
    """A form with no fields is a yes or no to `message`. One that cannot be shown is declined, with a line."""
    try:
        fields = _fields(schema)
    except (AttributeError, KeyError, TypeError, ValueError):
        await listener.tell(about_forms.CANNOT_SHOW)
        return FormResult("decline")
    if not fields:
        decision = await listener.ask(_question(Topic.CONFIRM, message))
        return FormResult("accept", {}) if decision.verdict is Verdict.YES else _given_up(decision)
    content: Json = {}
    for number, field in enumerate(fields, 1):
        result = await _ask_field(listener, field, _field_question(field, message, number, len(fields)))
        if result.content is None:
            return result
        content |= result.content
    return FormResult("accept", content)


async def _ask_field(listener: Listener, field: _Field, question: Question) -> FormResult:
    asked = question
    while True:
        decision = await listener.ask(asked)
        if decision.verdict is Verdict.UNANSWERED or (decision.verdict is Verdict.NO and field.type != "boolean"):
            return _given_up(decision)
        try:
            return FormResult("accept", field.content(decision))
        except ValueError:
            # A bubble of its own could arrive after the question, which free text would then no longer answer.
            asked = question._replace(title=about_forms.NOT_ACCEPTED + question.title)


async def ask_choices(listener: Listener, questions: Sequence[Json]) -> list[list[str]] | None:
    """The question tool that Claude, Codex, Qwen and OpenCode each have: `question`, and `options` with a `label`.

    Returns the labels or words that answer each, or None if one got no answer.
    """
    answers: list[list[str]] = []
    if len(questions) > MAX_FIELDS or any(len(each.get("options") or ()) > MAX_CHOICES for each in questions):
        await listener.tell(about_forms.CANNOT_SHOW)
        return None
    for number, each in enumerate(questions, 1):
        options = each.get("options") or ()
        question = _question(
            Topic.CHOICE, about_forms.position(number, len(questions)) + str(each["question"])
        )._replace(
            choices=tuple(
                Choice(str(one["label"]), str(one["label"]), str(one.get("description") or "")) for one in options
            ),
            takes_several=bool(each.get("multiSelect") or each.get("multiple")),
            takes_text=each.get("custom") is not False,
        )
        if (decision := await listener.ask(question)).verdict is not Verdict.CHOSEN:
            return None
        answers.append([*decision.choices, *filter(None, [decision.text])])
    return answers


def _given_up(decision: Decision) -> FormResult:
    return FormResult("decline" if decision.verdict is Verdict.NO else "cancel")


def _question(topic: Topic, text: str) -> Question:
    title, _, detail = text.strip().partition("\n")
    return Question(topic, title or about_forms.UNTITLED, detail.strip())


def _field_question(field: _Field, message: str, number: int, count: int) -> Question:
    label = about_forms.position(number, count) + field.label
    if count == 1:
        # Claude's label only abridges its message. OpenCode has the question in the description.
        is_repeated = field.text_key and message and field.description in message
        lines = [message, "" if is_repeated else label]
    else:
        lines = [label, message if number == 1 and not field.text_key else ""]
    text = "\n".join(filter(None, (*lines, field.rule)))
    if field.type == "boolean":
        return _question(Topic.CONFIRM, text)
    skips = field.optional and (count > 1 or not field.text_key)
    return _question(Topic.CHOICE, text)._replace(
        choices=field.choices + ((Choice(_SKIP, about_forms.SKIP),) if skips else ()),
        takes_several=field.type == "array",
        takes_text=bool(field.text_key or not field.choices),
    )


def _fields(schema: Any) -> list[_Field]:
    """Raises one of several errors for what is no flat form."""
    properties, required = schema.get("properties") or {}, schema.get("required") or ()
    text_keys = {key: key + _OWN_WORDS for key in properties if key + _OWN_WORDS in properties}
    text_keys = {key: text_key for key, text_key in text_keys.items() if _listed(properties[key])}
    keys = [key for key in properties if key not in text_keys.values()]
    if len(keys) > MAX_FIELDS or schema.get("type", "object") != "object":
        raise ValueError(len(keys))
    return [_field(key, properties[key], key not in required, text_keys.get(key)) for key in keys]


def _field(key: str, schema: Json, optional: bool, text_key: str | None) -> _Field:
    listed, type = _listed(schema), schema.get("type", "string")
    if len(listed) > MAX_CHOICES or (type == "array" and not listed):
        raise ValueError(key)
    least, most = (schema[name] + 0 if schema.get(name) is not None else None for name in _BOUNDS[type])
    label = "：".join(dict.fromkeys(filter(None, (schema.get("title"), schema.get("description"))))) or key
    choices = tuple(
        Choice(str(index), as_text(entry.get("title") or entry["const"]), as_text(entry.get("description") or ""))
        for index, entry in enumerate(listed)
    )
    values = tuple(entry["const"] for entry in listed)
    return _Field(key, type, label, schema.get("description") or "", optional, values, choices, least, most, text_key)


def _listed(schema: Json) -> list[Json]:
    """A field's choices, each with a `const`, whichever way they were written."""
    schema = schema.get("items") or schema
    names = dict(enumerate(schema.get("enumNames") or ()))
    plain = [{"const": value, "title": names.get(index)} for index, value in enumerate(schema.get("enum") or ())]
    return list(schema.get("oneOf") or schema.get("anyOf") or plain)
