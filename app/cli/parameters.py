"""Command-line parameters: the shared ones, and those that are made from the option models."""

import inspect
import shlex
from collections.abc import Callable, Mapping
from enum import StrEnum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from tempoloom.app.addresses import has_wildcard, is_url
from tempoloom.app.config import INPUTS, TABLES, TYPES, Config
from tempoloom.models.errors import Choice, TempoloomError
from tempoloom.models.options.base import Options
from tempoloom.models.options.methods import OPTIONAL, MethodName, installed, takers

Command = TypeVar("Command", bound=Callable[..., None])


def input_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, exists=True, dir_okay=False)


def input_option(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help, exists=True, dir_okay=False)


def _place(text: str) -> str:
    """A source stays text, as a Path would mangle an address."""
    if not (text == "-" or is_url(text) or has_wildcard(text) or Path(text).exists()):
        raise typer.BadParameter(f"File {text!r} does not exist.")
    return text


def source_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, parser=_place)


def source_option(help: str) -> Any:
    return typer.Option(metavar="FILE", help=help, parser=_place)


def output_option(help: str, metavar: str = "FILE") -> Any:
    return typer.Option("-o", "--output", metavar=metavar, help=help)


Log = Annotated[
    str,
    source_argument(
        "LOG",
        "The edge log: CSV, Parquet, xlsx or JSON Lines, a folder or glob of them, - for stdin, "
        "or the URL of a bucket or a database.",
    ),
]
Nodes = Annotated[str | None, source_option("A table of node labels and features.")]
Json = Annotated[bool, typer.Option("--json/--no-json", help="Print the result as JSON.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Run on this service. Its key, if any, is TEMPOLOOM_API_KEY."),
]
Webhook = Annotated[
    str | None, typer.Option(metavar="URL", help="With --server: the service calls this when the job ends.")
]
NetworkOutput = Annotated[
    str,
    output_option(
        "The network: .csv or .jsonl (also .gz), .parquet, a folder/, - for stdout, "
        "or the URL of a bucket or a database.",
        "PLACE",
    ),
]


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def flags(options: Mapping[str, str | bool]) -> str:
    """Options as they are typed in a shell."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        else:
            words += [flag(name), value]
    return shlex.join(words)


def as_flags(error: TempoloomError) -> str:
    """An error's message, with the option or the choices that settle it spelled as they are typed here."""
    message = str(error)
    spelled = flag(error.field) if error.field and error.field in TYPES.keys() - TABLES else ""
    if (
        error.field
        and spelled
        and (message.startswith((f"{error.field}:", f"{error.field} ")) or "_" in error.field)
    ):
        message = message.replace(error.field, spelled, -1 if "_" in error.field else 1)
    if error.choices:
        return f"{message} Add " + ", or ".join(map(_offered, error.choices)) + "."
    return message if spelled in message else f"{message} (Option: {spelled})"


def _offered(choice: Choice) -> str:
    speaks_for_itself = all(str(value) in choice["label"] for value in choice["options"].values())
    return f"`{flags(choice['options'])}`" + ("" if speaks_for_itself else f" ({choice['label']})")


def takes(*models: type[Options], output: bool = False) -> Callable[[Command], Command]:
    """Give a command --config, and a flag for each field of the models. They reach it in its `**options`.

    The config also gives the defaults of its own options, and with `output` that of -o.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        fields = {name: field for model in models for name, field in model.model_fields.items()}
        configurable = {p.name for p in own if p.default is not p.empty or p.name == "output"}
        parameters = [
            *own,
            _config(configurable - (set() if output else {"output"})),
            *(_parameter(name, field) for name, field in fields.items() if name not in TABLES),
        ]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _config(own: set[str]) -> inspect.Parameter:
    """--config, which is read before any other option, so that it can give the defaults of the `own` ones."""

    def load(context: typer.Context, path: str | None) -> Config:
        config = Config.of(path)
        defaults = {name: config.values[name] for name in own & config.values.keys() - {*INPUTS, "checks"}}
        if isinstance(defaults.get("report"), bool):
            defaults.setdefault("summary", defaults["report"])
            del defaults["report"]
        context.default_map = defaults
        return config

    help = "A TOML file of options, as `inspect --config-out` writes. Flags win over it."
    option = typer.Option(metavar="FILE", help=help, is_eager=True, callback=load)
    annotation = Annotated[str | None, option]
    return inspect.Parameter("config", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """A flag that is None unless given, which leaves defaults and validation to the model."""
    kind = _plain(field.rebuild_annotation())
    names = flag(name) + ("/" + flag(f"no_{name}")) * (kind is bool)
    shown = isinstance(field.default, str | int | float) and kind is not bool
    help = f"{field.description} Only for {takers(name)}." if name in OPTIONAL else field.description
    option = typer.Option(names, help=help, show_default=shown and str(field.default))
    if get_origin(kind) is dict:
        kind, option = (
            str,
            typer.Option(names, help=field.description, metavar="NAME=VALUE,...", parser=_pairs),
        )
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _pairs(text: str) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in text.split(",")]
    if not all(name and value for name, _, value in pairs):
        raise typer.BadParameter("write it as NAME=VALUE, with commas between several.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _plain(annotation: Any) -> Any:
    """The type without None or constraints, and with a Literal as the enumeration that typer wants."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation == MethodName:
        origin, arguments = Literal, tuple(installed())
    if origin in (Union, UnionType, Annotated):
        return _plain(next(argument for argument in arguments if argument is not NoneType))
    if origin is Literal:
        return StrEnum("Choice", [(choice, choice) for choice in arguments])
    return annotation
