"""The methods of generation, as each declares itself. Nothing here loads the code of one."""

import logging
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated

from pydantic import AfterValidator, GetJsonSchemaHandler, GetPydanticSchema, ValidationInfo
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticKnownError

from tempoloom.models.errors import Unsuitable
from tempoloom.models.options.base import GIVEN, Options

ENTRY_POINTS = "tempoloom.methods"
"""The group in which another package lists its `Method`."""
OPTIONAL = ("duration", "start", "until", "after", "hub_growth", "novelty", "effort")
"""The fields of `SampleOptions` that only some methods take."""


@dataclass(frozen=True, kw_only=True)
class Method:
    """What is known of a method without importing it."""

    name: str
    """As options and saved generators spell it."""
    title: str
    summary: str
    """One sentence, to choose it by."""
    module: str
    """The name of the module that is its `Implementation`."""
    holds_log: bool
    """Whether the fitted state contains the real events. If so, a sampled node k stands for node k % n."""
    options: tuple[str, ...] = ()
    """Those of `OPTIONAL` that it takes."""
    own_options: type[Options] = Options
    """The model of its `method_options`, for what `SampleOptions` has no field for."""
    uses_gpu: bool = False
    keeps_histories: bool = False
    """Whether a table's series and sessions are recombined beside it, which needs Weave's `options`."""
    can_resume: bool = False
    """Whether `sample` returns an iterator that goes on past its period and can be pickled."""
    can_be_private: bool = False
    """Whether it can be fitted with `epsilon`, which gives it a surrogate in place of the log."""

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z][a-z0-9-]{0,39}", self.name):
            raise ValueError(
                "a name has up to 40 small letters, digits and hyphens, and starts with a letter"
            )
        if not set(self.options) <= set(OPTIONAL):
            raise ValueError(f"options must be among {', '.join(OPTIONAL)}: others go in own_options")
        if any(field.is_required() for field in self.own_options.model_fields.values()):
            raise ValueError("each of own_options needs a default, which audits and evaluations use")
        if self.holds_log and self.can_be_private:
            raise ValueError("a method that holds the log cannot be private")


WEAVE = Method(
    name="weave",
    title="Weave",
    summary="Weave is close to the log without copying it.",
    module="tempoloom.models.generators.weave",
    holds_log=False,
    options=("duration", "start", "until", "after", "hub_growth", "effort"),
    keeps_histories=True,
    can_resume=True,
    can_be_private=True,
)
TAGGEN = Method(
    name="taggen",
    title="TagGen",
    summary="TagGen edits real walks, so it copies.",
    module="tempoloom.models.generators.taggen",
    holds_log=True,
    options=("novelty",),
    uses_gpu=True,
)
BUILT_IN = {method.name: method for method in (WEAVE, TAGGEN)}
DEFAULT = WEAVE


@cache
def installed() -> dict[str, Method]:
    """The built-in methods and those of other packages, by name. A broken one is logged and left out."""
    methods = dict(BUILT_IN)
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            method = entry.load()
            if not isinstance(method, Method) or method.name != entry.name:
                raise ValueError(f"{entry.value} is not a Method of that name")
            if methods.setdefault(method.name, method) is not method:
                raise ValueError("another method has that name")
        except (Exception, SystemExit) as error:
            logging.getLogger(__name__).warning("The method %r is left out: %r", entry.name, error)
    return methods


def find_method(name: str) -> Method | None:
    """The method, or None if it is not installed. Asking for a built-in one runs no other package's code."""
    return BUILT_IN.get(name) or installed().get(name)


def method_named(name: str) -> Method:
    """The method, for work that needs it. Only through here does a name lead to code."""
    if method := find_method(name):
        return method
    raise Unsuitable(
        f"This needs the method {name[:40]!r}, which is not installed here. "
        f"Install the package that has it, or fit a new generator with {_choices()}."
    )


def title_of(name: str) -> str:
    """The method's title, or its name if it is not installed."""
    return method.title if (method := find_method(name)) else name


def takers(option: str) -> str:
    """The methods that take one of `OPTIONAL`, in words."""
    return " or ".join(method.title for method in installed().values() if option in method.options)


def _choices() -> str:
    *others, last = map(repr, installed())
    return f"{', '.join(others)} or {last}"


def _installed_if_given(name: str, info: ValidationInfo) -> str:
    if info.context == GIVEN and not find_method(name):
        raise PydanticKnownError("literal_error", {"expected": _choices()})
    return name


def _with_choices(schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
    return handler(schema) | ({"enum": list(installed())} if handler.mode == "validation" else {})


MethodName = Annotated[
    str, AfterValidator(_installed_if_given), GetPydanticSchema(get_pydantic_json_schema=_with_choices)
]
"""A user can give only an installed method. What is stored, or what a service answers, may name any."""
