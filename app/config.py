"""A config: one document of options, of which each command, call and verb takes its share."""

import json
import os
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from tempoloom.app.addresses import for_keeping, is_url
from tempoloom.models.column_names import every_name
from tempoloom.models.errors import BadOption
from tempoloom.models.options.base import GIVEN, Options, refusal, suggestion
from tempoloom.models.options.comparing import Check, CheckOptions, CompareOptions, SyntheticOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.reading import ColumnOptions, ReadOptions
from tempoloom.models.options.stores import DestinationOptions, SourceOptions

if TYPE_CHECKING:
    from tempoloom.models.log import EdgeLog

MAX_BYTES = 1 << 20
INPUTS = ("nodes", "friends", "synthetic")
PATHS = (*INPUTS, "checks", "output", "report", "statement")
"""The options that name a file, relative to the config's folder. A service opens none of them."""
COLUMNS = ("columns", "node_columns")
TABLES = (*COLUMNS, "tables")
"""The options that are TOML tables, and have no flag."""

TYPES: dict[str, Any] = {
    **{
        name: Annotated[each.annotation, Field(), *each.metadata]
        for model in (
            EvaluateOptions,
            CompareOptions,
            SyntheticOptions,
            SampleOptions,
            FitOptions,
            ReadOptions,
            SourceOptions,
            DestinationOptions,
        )
        for name, each in model.model_fields.items()
    },
    **dict.fromkeys((*PATHS, "server", "name", "webhook"), str),
    **dict.fromkeys(("summary", "json", "with_ids", "require_shareable"), bool),
    "report": str | bool,
    "checks": str | list[Check],
    "max_error": Annotated[float, Field(ge=0, le=1)],
    "pace": Annotated[float, Field(gt=0)],
    "format": Literal["csv", "jsonl", "parquet"],
    "formats": list[Literal["csv", "jsonl", "parquet"]],
}
"""Every option that a config may hold: those of the models, then those of the commands and the service."""

UNHEEDED = {
    "epsilon": "Only a fit that is given the config is private.",
    "require_shareable": "Only the command generate enforces it.",
    "max_error": "Only the commands generate and compare enforce it.",
}


def names_of(*models: type[Options]) -> set[str]:
    return {name for model in models for name in model.model_fields}


def with_places(values: Mapping[str, Any], change: Callable[[str], str | None]) -> dict[str, Any]:
    """The options, with each name of a file changed."""
    found = {
        name: change(each) if name in PATHS and isinstance(each, str) else each
        for name, each in values.items()
    }
    if tables := values.get("tables"):
        found["tables"] = {
            title: each | ({"file": change(each["file"])} if "file" in each else {})
            for title, each in tables.items()
        }
    return found


def moved(place: str, move: Callable[[Path], Path | str]) -> str:
    """A path as seen from another folder. An address stays as it is."""
    if place == "-" or is_url(place):
        return place
    return str(move(Path(place).expanduser())) + "/" * place.endswith("/")


@dataclass(frozen=True)
class Config:
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Each is valid by itself, and plain JSON."""
    path: Path | None = None

    @classmethod
    def of(cls, source: "ConfigSource") -> "Config":
        if isinstance(source, Config):
            return source
        if source is None or isinstance(source, Mapping):
            return cls(_checked(source or {}))
        path = Path(source).expanduser()
        with path.open("rb") as stream:
            values = dict(cls.parse(stream.read(MAX_BYTES + 1)).values)
        return cls(with_places(values, lambda place: moved(place, lambda own: path.parent / own)), path)

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """From TOML or from a JSON object, which no TOML begins like."""
        if len(data) > MAX_BYTES:
            raise _refused(f"it may have at most {MAX_BYTES:,} bytes.")
        try:
            text = data.decode("utf-8-sig")
            document = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise _refused(f"it is not TOML in UTF-8. {error}.") from None
        return cls(_checked(document))

    def under(self, given: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
        """The options that are `given`, and the config's among `names` where they leave room.

        Columns to drop add up, so that naming one more does not let the others through.
        """
        given = {name: value for name, value in given.items() if value is not None}
        idle = self._overruled(given, names)
        own = {name: value for name, value in self.values.items() if name in names and name not in idle}
        if "report" in own:
            own["report"] = own["report"] is not False  # the name of a file asks for one
        merged = own | given
        if isinstance(dropped := given.get("drop"), list | tuple):
            merged["drop"] = list(dict.fromkeys([*own.get("drop", []), *map(str, dropped)]))
            for option in (own.keys() - given.keys()) & {"keep_values", "public"}:
                merged[option] = [name for name in own[option] if name not in dropped]
        as_text = given["as_text"] if isinstance(given.get("as_text"), list | tuple) else ()
        for name in own.keys() & COLUMNS:
            if isinstance(stated := given.get(name, {}), Mapping):
                no_numbers = [each for each in as_text if own[name].get(each, {}).get("role") == "number"]
                merged[name] = {**own[name], **{each: {} for each in no_numbers}, **stated}
        return merged

    def _overruled(self, given: Mapping[str, Any], names: Collection[str]) -> set[str]:
        """The options that are there for other steps, or that cannot go with what is given."""
        compares, samples_a_file = "same_ids" in names, "generator_id" in names and "file" in given
        idle = {"audit"} if compares or samples_a_file or given.get("report") in (False, "false") else set()
        if samples_a_file or given.get("report") in (False, "false"):
            idle |= {"checks"}
        if "synthetic" in given:
            idle |= {"augment", "oversample", "duration"}
        if "augment" in given:
            idle |= {"synthetic"}
        return idle

    def unheeded(self, *names: str) -> list[str]:
        """A warning for each of these safeguards that the config has, from a step that cannot apply them."""
        wanted = [name for name in names if self.values.get(name, False) is not False]
        return [f"The config's {name} does not apply to this step. {UNHEEDED[name]}" for name in wanted]

    def check_has_nodes(self, nodes: object) -> None:
        is_joined = self.values.keys() & {"table", "tables"}  # then the ends may name a table
        if nodes is None and ("nodes" in self.values or ("node_columns" in self.values and not is_joined)):
            raise BadOption("nodes: the config is for a log with a node table. Give that too.", field="nodes")

    def check_generator(self, fitted: FitOptions, columns: Iterable[str]) -> None:
        """Refuse a generator with these columns if it was fitted without a safeguard of the config."""
        again = "Fit it again with the config."
        if (epsilon := self.values.get("epsilon")) is not None:
            if fitted.epsilon is None or fitted.epsilon > epsilon:
                had = "is not private" if fitted.epsilon is None else f"has ε = {fitted.epsilon:g}"
                raise _refused(f"it has epsilon = {epsilon:g}, but the generator {had}. {again}")
            if self.values.get("protect") == "node" and fitted.protect != "node":
                raise _refused(f"it has protect = node, but the generator hides only ties. {again}")
        self._check_dropped(columns, "generator", again)

    def for_log(self, log: "EdgeLog") -> "Config":
        """The config without its reading options, for a log that is read already and must agree with them."""
        layout, again = log.layout, "Give the config to `read` too."
        columns = every_name(layout)
        self._check_dropped(columns, "log", again)
        facts = {"undirected": not layout.directed, "bipartite": layout.bipartite, "label": layout.label}
        facts |= {
            role: layout.name_of(role)
            for role in ("source", "target", "time")
            if self.values.get(role) in columns
        }
        for name, fact in facts.items():
            if self.values.get(name, fact) != fact and getattr(log.read_with, name) is None:
                raise _refused(f"the log was read with another {name}. {again}")
        for entry in log.schema.entries if log.schema else ():
            option = COLUMNS[entry.table == "nodes"]
            role = self.values.get(option, {}).get(entry.name, {}).get("role", entry.role)
            if role != entry.role and entry.name not in getattr(log.read_with, option):
                raise _refused(f"{entry.name!r} has the role {role}, but was read as {entry.role}. {again}")
        return self.without("nodes", *ReadOptions.model_fields)

    def without(self, *names: str) -> "Config":
        return Config({name: value for name, value in self.values.items() if name not in names}, self.path)

    def for_service(self) -> dict[str, Any]:
        """The values without what only a connection of the client's needs, such as a password."""
        own = self.without("query", *names_of(DestinationOptions)).values
        return with_places(own, lambda place: for_keeping(place) if is_url(place) else place)

    def _check_dropped(self, columns: Iterable[str], holder: str, advice: str) -> None:
        dropped = {name.strip().casefold() for name in self.values.get("drop", [])}
        for name in columns:
            if name.casefold() in dropped:
                raise _refused(f"it drops {name!r}, but the {holder} has that column. {advice}")


ConfigSource = Config | Mapping[str, Any] | str | os.PathLike[str] | None
"""The path of a TOML file, or what such a file would hold."""


def _refused(reason: str) -> BadOption:
    return BadOption(f"config: {reason}", field="config")


def _checked(document: Mapping[str, Any]) -> dict[str, Any]:
    values = {str(name): _value(str(name), value) for name, value in document.items() if value is not None}
    return {name: value for name, value in values.items() if value not in ([], {})}


def _value(name: str, value: Any) -> Any:
    if name not in TYPES:
        hint = suggestion(name, TYPES) or " `tempoloom generate --help` lists them, with - in place of _."
        raise _refused(f"there is no option {name[:50]!r}.{hint}")
    if name in COLUMNS and isinstance(value, Mapping):
        _check_columns(name, value)
    if name == "checks" and not isinstance(value, str | os.PathLike):
        value = CheckOptions.of(value).checks  # for its plainer refusals
    if isinstance(value, date | os.PathLike):
        value = value.isoformat() if isinstance(value, date) else os.fspath(value)
    adapter = TypeAdapter(TYPES[name], config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))
    try:
        strict = isinstance(value, bool)  # true is no number
        valid = adapter.validate_python(value, strict=strict, context=GIVEN)
    except ValidationError as error:
        first = error.errors()[0]
        where = first["loc"] if name in TABLES else ()
        raise _refused(str(refusal(".".join(map(str, [name, *where])), first))) from None
    return adapter.dump_python(valid, mode="json", exclude_none=True)


def _check_columns(option: str, columns: Mapping[str, Any]) -> None:
    """Name the two mistakes that TOML invites: a misspelt key, and an option below a table's heading."""
    for column, about in columns.items():
        for key in about if isinstance(about, Mapping) else {column} & TYPES.keys():
            if key in TYPES and not isinstance(about, ColumnOptions):
                raise _refused(f"{key} stands in the table {option}. Move it above the first [heading].")
            if isinstance(about, Mapping) and key not in ColumnOptions.model_fields:
                hint = suggestion(str(key), ColumnOptions.model_fields) or " Quote a name that has a dot."
                raise _refused(f"{option}.{column} takes role and owner, but not {key!r}.{hint}")
