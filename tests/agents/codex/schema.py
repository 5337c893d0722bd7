"""Checks our messages against the JSON schema that Codex prints."""

import json

from jsonschema import Draft7Validator


class Schema:
    def __init__(self, folder):
        self._folder = folder
        self._calls, self._requests = self._load("ClientRequest"), self._load("ServerRequest")

    @property
    def server_requests(self):
        return list(_params_by_method(self._requests))

    def check_call(self, message):
        if "id" not in message:
            Draft7Validator(self._load("ClientNotification")).validate(message)
            return
        name = _params_by_method(self._calls)[message["method"]]["$ref"].rpartition("/")[2]
        definitions = self._calls["definitions"]
        _check(message["params"], definitions[name] | {"definitions": definitions})

    def check_answer(self, method, answer):
        name = _params_by_method(self._requests)[method]["$ref"].rpartition("/")[2]
        _check(answer, self._load(name.removesuffix("Params") + "Response"))

    def _load(self, name):
        return json.loads((self._folder / f"{name}.json").read_text(encoding="utf-8"))


def _params_by_method(schema):
    return {case["properties"]["method"]["enum"][0]: case["properties"].get("params") for case in schema["oneOf"]}


def _check(value, schema):
    # Codex ignores a field that it does not know, so a misspelt one would otherwise pass.
    Draft7Validator(schema | {"additionalProperties": False}).validate(value)
