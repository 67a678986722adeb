"""Command-line parameters: the shared ones, and those that are made from the option models."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from tempoloom.models.errors import TempoloomError
from tempoloom.models.options.base import Options

Command = TypeVar("Command", bound=Callable[..., None])


def input_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, exists=True, dir_okay=False)


def input_option(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help, exists=True, dir_okay=False)


def output_option(help: str) -> Any:
    return typer.Option("-o", "--output", metavar="FILE", help=help)


Log = Annotated[Path, input_argument("LOG", "The edge log: CSV, Parquet, xlsx or JSON Lines.")]
Nodes = Annotated[Path | None, input_option("A table of node labels and features.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Run on this service. Its key, if any, is TEMPOLOOM_API_KEY."),
]
NetworkOutput = Annotated[
    Path, output_option("The network: .csv or .jsonl (also .gz), .parquet, or - for stdout.")
]


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def as_flags(error: TempoloomError) -> str:
    """An error's message, with the option that settles it spelled as it is typed here."""
    message = str(error)
    options = {name for model in Options.__subclasses__() for name in model.model_fields}
    if error.field is None or error.field not in options:
        return message
    spelled = flag(error.field)
    if message.startswith((f"{error.field}:", f"{error.field} ")) or "_" in error.field:
        message = message.replace(error.field, spelled, -1 if "_" in error.field else 1)
    return message if spelled in message else f"{message} (Option: {spelled})"


def takes(*models: type[Options]) -> Callable[[Command], Command]:
    """Give a command a flag for each field of the models. They reach it through its `**options`."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        fields = {name: field for model in models for name, field in model.model_fields.items()}
        flat = {name: field for name, field in fields.items() if get_origin(field.annotation) is not dict}
        parameters = own + [_parameter(name, field) for name, field in flat.items()]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """A flag that is None unless given, which leaves defaults and validation to the model."""
    kind = _plain(field.annotation)
    names = flag(name)
    if kind is bool and field.default is None:
        names += "/" + flag(f"no_{name}")
    shown = isinstance(field.default, str | int | float) and kind is not bool
    option = typer.Option(names, help=field.description, show_default=shown and str(field.default))
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _plain(annotation: Any) -> Any:
    """The type without None or constraints, and with a Literal as the enumeration that typer wants."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Annotated):
        return _plain(next(argument for argument in arguments if argument is not NoneType))
    if origin is Literal:
        return StrEnum("Choice", [(choice, choice) for choice in arguments])
    return annotation
