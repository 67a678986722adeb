"""Options as form fields, from their models."""

from contextlib import suppress
from typing import Any, NamedTuple

import tomlkit

from tempoloom.models.errors import BadOption
from tempoloom.models.generators.outline import WORDS, split_duration
from tempoloom.models.options.base import Options
from tempoloom.workers.findings import Facts

BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}


class Option(NamedTuple):
    name: str
    label: str
    description: str
    range: str
    """A sentence, or "" if it has no bounds."""
    type: str
    """Of its input."""
    default: object
    choices: list[tuple[object, str]]
    """Values and their labels, if it has few."""

    @property
    def hint(self) -> str:
        return f"{self.description} {self.range}".strip()


def describe(model: type[Options]) -> dict[str, Option]:
    schemas = model.model_json_schema()["properties"]
    return {
        name: _option(name, field.title, schemas[name] | schemas[name].get("anyOf", [{}])[0])
        for name, field in model.model_fields.items()
    }


def _option(name: str, title: str | None, schema: dict[str, Any]) -> Option:
    kind, default = schema.get("type"), schema.get("default")
    choices: list[tuple[object, str]] = [(choice, str(choice)) for choice in schema.get("enum", ())]
    if kind == "boolean":
        choices = [(True, "Yes"), (False, "No")]
    bounds = " and ".join(f"{words} {schema[key]:,.12g}" for key, words in BOUNDS.items() if key in schema)
    return Option(
        name,
        label=title or name.replace("_", " ").capitalize(),
        description=schema.get("description", ""),
        range=bounds and f"{bounds.capitalize()}.",
        type="number" if kind in ("number", "integer") else "text",
        default=default,
        choices=[("", "The default"), *choices] if choices and default is None else choices,
    )


def duration_field(duration: str | None, facts: Facts | None) -> tuple[str, str, dict[str, str]]:
    """A duration's number and unit, and the labels of the units that suit the log."""
    has_dates = facts is None or facts.outline.clock.ticks_per_second
    amount, unit = duration or "", "d" if has_dates else "x"
    with suppress(BadOption):  # what is no duration stands as it was typed
        number, unit = split_duration(amount)
        amount = f"{float(number):.12g}"
    units = {name: f"{word}s" for name, word in WORDS.items() if has_dates} | {"x": "times the log's span"}
    if not (has_dates and unit and facts):
        units[""] = "in the log's own unit"
    return amount, unit, units


def checks_field(checks: list[dict[str, Any]]) -> str:
    """A job's checks as they are typed."""
    return tomlkit.dumps({"checks": checks}) if checks else ""
