"""What all groups of options share: their validation, and seeds."""

import re
import secrets
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tempoloom.models.errors import BadOption

Seed = Annotated[int, Field(ge=0, lt=2**32)]
GIVEN = "given"
"""The context in which pydantic validates what a user gives, as opposed to what was stored."""

_COMPLAINTS = {
    **dict.fromkeys(
        ("int_parsing", "int_from_float", "int_type", "int_parsing_size"), "must be a whole number"
    ),
    **dict.fromkeys(("float_parsing", "float_type", "finite_number"), "must be a number"),
    **dict.fromkeys(("bool_parsing", "bool_type"), "must be true or false"),
    "string_type": "must be text",
    **dict.fromkeys(("list_type", "tuple_type"), 'must be a list, such as ["a", "b"]'),
    **dict.fromkeys(("dict_type", "model_type"), "must be a table of names and values"),
    "literal_error": "must be {expected}",
    "greater_than": "must be more than {gt:.10g}",
    "greater_than_equal": "must be at least {ge:.10g}",
    "less_than": "must be less than {lt:.10g}",
    "less_than_equal": "must be at most {le:.10g}",
    "string_too_long": "may have at most {max_length:,} characters",
    "string_too_short": "may not be empty",
    "string_pattern_mismatch": "does not have the right form",
    "missing": "is required",
    "extra_forbidden": "is not an option here",
}
"""Pydantic's kinds of error, in plain words."""


def refusal(field: str, error: Mapping[str, Any]) -> BadOption:
    """One of pydantic's errors, as a plain sentence."""
    if complaint := _COMPLAINTS.get(error["type"]):
        choices = re.findall("'(.*?)'", error["ctx"]["expected"]) if error["type"] == "literal_error" else []
        hint = suggestion(str(error["input"]), choices) if choices else ""
        return BadOption(f"{field} {complaint.format(**error.get('ctx', {}))}.{hint}", field=field)
    return BadOption(f"{field}: {error['msg']}.", field=field)


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence to add to a refusal, or "" if nothing is close."""
    return "".join(f" Did you mean {name!r}?" for name in get_close_matches(wanted[:100].lower(), known, 1))


def draw_seed() -> int:
    return secrets.randbits(31)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate what a user gave, where None means "not given"."""
        try:
            given = {name: value for name, value in values.items() if value is not None}
            return cls.model_validate(given, context=GIVEN)
        except ValidationError as error:
            first = error.errors()[0]
            refused = refusal(".".join(part for part in first["loc"] if isinstance(part, str)), first)
            refused.field = str(first["loc"][0])
            raise refused from None

    @classmethod
    def among(cls, values: dict[str, Any]) -> Self:
        """Validate this model's share of a larger set of options."""
        return cls.parse(**{name: values.get(name) for name in cls.model_fields})
