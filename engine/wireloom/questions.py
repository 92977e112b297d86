"""What a question for a person takes as its answer, however that was typed or clicked."""

import json
from typing import Any, Literal

from wireloom.errors import InputError, WireloomError, suggest
from wireloom.events import Asked
from wireloom.values import to_text

Form = Literal["text", "draft", "choice", "yes or no", "data"]
_TRUTHS = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


def form_of(question: Asked) -> Form:
    schema = question.schema or {}
    if "enum" in schema:
        return "choice"
    if schema.get("type") == "boolean":
        return "yes or no"
    if schema and schema.get("type") != "string":
        return "data"
    return "draft" if question.default else "text"


def choices_of(question: Asked) -> list[Any]:
    return list((question.schema or {}).get("enum", ()))


def _choose(text: str, choices: list[Any]) -> Any:
    """A choice by its own spelling, else by its number."""
    spelled = {to_text(choice).casefold(): choice for choice in choices}
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    if text in choices:
        return text
    if (key := text.strip().casefold()) in (known := numbered | spelled):
        return known[key]
    hint = suggest(text, map(to_text, choices), "They are")
    raise InputError(f"'{text}' is not one of the choices.{hint}")


def _read(question: Asked, text: str) -> Any:
    form = form_of(question)
    if not text.strip() and question.default is not None:
        return question.default
    if form == "choice":
        return _choose(text, choices_of(question))
    if form == "yes or no":
        if text.strip().casefold() not in _TRUTHS:
            raise InputError("Answer yes or no.")
        return _TRUTHS[text.strip().casefold()]
    if form != "data":
        return text
    try:
        return json.loads(text)
    except ValueError:
        from wireloom.formats import parse_yaml
        from wireloom.settings import Limits
        from wireloom.values import unspell

        try:
            return unspell(parse_yaml(text, Limits()))
        except WireloomError as error:
            raise InputError(f"Write the answer as JSON: {error}") from None


def accept(question: Asked, answer: Any) -> Any:
    """The answer as data. Empty text takes the default. Raises InputError if it does not fit."""
    value = _read(question, answer) if isinstance(answer, str) else answer
    if not question.schema:
        return to_text(value)
    if reason := misfit(value, question.schema):
        raise InputError(f"That does not fit: {reason}.")
    return value


def misfit(value: Any, schema: Any) -> str:
    """Why a value does not fit a JSON Schema, or "" if it does. No `$ref` is ever fetched."""
    import jsonschema
    import referencing

    validator = jsonschema.validators.validator_for(schema)(schema, registry=referencing.Registry())
    error = jsonschema.exceptions.best_match(validator.iter_errors(value))
    if error is None:
        return ""
    place = ".".join(map(str, error.absolute_path))
    return f"at {place}, {error.message}" if place else str(error.message)
