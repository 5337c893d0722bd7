"""OpenCode 2's forms, which carry both its question tool and its MCP servers' dialogs."""

from exf_weixin.agents.base import Listener
from exf_weixin.agents.forms import MAX_CHOICES, MAX_FIELDS, ask_choices, fill_form
from exf_weixin.model import Json

_TYPES = ("string", "number", "integer", "boolean", "multiselect")
_SAME_IN_A_SCHEMA = ("title", "description", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def can_be_asked(form: Json) -> bool:
    """A link to open, or a field that depends on another, is left to the desk."""
    return len(form["fields"]) <= MAX_FIELDS and all(
        field["type"] in _TYPES
        and not (field.get("when") or field.get("hidden"))
        and len(field.get("options") or ()) <= MAX_CHOICES
        for field in form["fields"]
    )


def asker_and_message(form: Json) -> tuple[str, str]:
    metadata = form.get("metadata") or {}
    described = (field["description"] for field in form["fields"] if field.get("description"))
    return metadata.get("server") or "", metadata.get("message") or next(described, form["title"])


async def ask(listener: Listener, form: Json) -> Json | None:
    """The value of each field, by its key. None if the form was not filled in."""
    fields = form["fields"]
    if (form.get("metadata") or {}).get("kind") != "question":
        schema = {
            "properties": {field["key"]: _property(field) for field in fields},
            "required": [field["key"] for field in fields if field.get("required")],
        }
        return (await fill_form(listener, ": ".join(filter(None, asker_and_message(form))), schema)).content
    questions = [
        field | {"question": field.get("description") or field["title"], "multiple": field["type"] == "multiselect"}
        for field in fields
    ]
    if not (answers := await ask_choices(listener, questions)):
        return None
    return {field["key"]: _value(field, labels) for field, labels in zip(fields, answers, strict=True)}


def _value(field: Json, labels: list[str]) -> str | list[str]:
    values = {option["label"]: option["value"] for option in field.get("options") or ()}
    chosen = [values.get(label, label) for label in labels]
    return chosen if field["type"] == "multiselect" else ", ".join(chosen)


def _property(field: Json) -> Json:
    schema = {key: field[key] for key in _SAME_IN_A_SCHEMA if key in field}
    options = [
        {"const": option["value"], "title": option["label"], "description": option.get("description")}
        for option in field.get("options") or ()
    ]
    if field["type"] == "multiselect":
        return schema | {"type": "array", "items": {"anyOf": options}}
    return schema | {"type": field["type"], "oneOf": options}
