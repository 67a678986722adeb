"""Writing what was understood of a log as a config, in commented TOML that quotes none of its values."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import tomlkit
from pydantic import PrivateAttr
from tomlkit.items import Item

from tempoloom.app.addresses import for_keeping, is_url
from tempoloom.app.columns import DROPPED, Described, describe
from tempoloom.app.config import COLUMNS, Config, moved, with_places
from tempoloom.app.terminal import printable
from tempoloom.models.errors import BadOption
from tempoloom.models.inspection import Inspection
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import DEFAULT
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.outputs import atomic
from tempoloom.models.schema import MEANINGS

INTRODUCTION = """\
# Options for Tempoloom. Give this file as --config to any command, or as `config` to the API or the library.
# Any option may stand here, spelt with underscores, and a flag wins over it. It holds no value from the log.
"""
HINTS = {
    "drop": ["COLUMN"],
    "epsilon": 1.0,
    "protect": "tie",
    "method": DEFAULT.name,
    "seed": 1,
    "scale": 10,
    "duration": "4x",
    "start": "2030-01-01",
    "id_style": "like",
}
"""The options that are most often wanted, each with an example."""
FIELDS = {**FitOptions.model_fields, **SampleOptions.model_fields, **ReadOptions.model_fields}
EMPTY = "it is empty"
"""The reason that is given for the role of a column without values."""
SAFEGUARDS = ("drop", "epsilon", "require_shareable")


class Inspected(Inspection):
    """How a log was read, which can be saved as a config."""

    _given: Mapping[str, Any] = PrivateAttr(default={})

    @classmethod
    def of(cls, seen: Inspection, options: ReadOptions, config: Config, nodes: object = None) -> Self:
        """What else the `config` that it was read with holds is kept."""
        made = cls(**dict(seen))
        made._given = {**config.values, **options.model_dump(mode="json", exclude_defaults=True)}
        if isinstance(nodes, str | os.PathLike):
            made._given |= {"nodes": os.fspath(nodes)}
        return made

    def config(self, folder: str | Path = ".") -> str:
        """The text of a config, to be kept in `folder`, that reads this log and its later exports alike."""

        def kept(place: str) -> str:
            return (
                for_keeping(place) if is_url(place) else moved(place, partial(os.path.relpath, start=folder))
            )

        given = with_places(self._given, kept)
        return "\n".join(_lines(self, given)) + "\n"

    def save_config(self, path: str | Path) -> None:
        """Write `config` to a file. It will not replace one that has a safeguard which it lacks."""
        path = Path(path).expanduser()
        text, old = self.config(path.parent), Config()
        with suppress(BadOption):
            old = Config.of(path) if path.is_file() else old
        new = Config.parse(text.encode()).values
        for name in SAFEGUARDS:
            had = old.values.get(name)
            if had and not (set(had) <= set(new.get(name, [])) if name == "drop" else new.get(name)):
                raise BadOption(
                    f"{path} has a choice of {name} that would be lost. Give it as the config too, "
                    "or choose another name."
                )
        with atomic(path) as stream:
            stream.write(text.encode())


def _lines(seen: Inspection, given: dict[str, Any]) -> Iterator[str]:
    """There are no [headings], so that an option may be added on any line."""
    options = {name: value for name, value in _settled(seen, given).items() if name not in COLUMNS}
    yield INTRODUCTION
    yield "# How the log is read"
    yield from (_option(name, options[name]) for name in ReadOptions.model_fields if name in options)
    yield ""
    yield "# What each column is. Its owner is the key, or the pair of columns, for which it has one value."
    yield from (f"#   {role}: {meaning}" for role, meaning in MEANINGS.items())
    yield from (_column(column, given) for column in describe(seen))
    if others := [name for name in options if name not in ReadOptions.model_fields]:
        yield ""
        yield from (_option(name, options[name]) for name in others if name != "tables")
    for title, table in options.get("tables", {}).items():
        yield _option(
            tomlkit.key(["tables", title]).as_string(), {key: each for key, each in table.items() if each}
        )
    yield ""
    yield "# More options. Take away the # to use one."
    for name, example in HINTS.items():
        if name not in options:
            yield "# " + _option(name, example)


def _settled(seen: Inspection, given: dict[str, Any]) -> dict[str, Any]:
    """The options that are given, and the guesses that hold for any export of this table.

    A guess that only says what this export happens to lack, such as accents or lists, is left open.
    """
    guessed: dict[str, Any] = {"undirected": not seen.directed, "bipartite": seen.bipartite}
    if recipe := seen.recipe:
        is_plain = (recipe.encoding or "ascii").startswith(("ascii", "utf"))
        guessed |= {
            "time_format": None if "as %Y-%m-%d" in seen.time_format else recipe.time_format,
            "time_zone": recipe.time_zone,
            "list_separator": None if recipe.list_separator == "none" else recipe.list_separator,
            "encoding": None if is_plain else recipe.encoding,
            "header": None if seen.header else False,
            "decimal_comma": set(recipe.decimal_commas.values()) == {True} or None,
            "node_id": recipe.nodes and recipe.nodes.node_id,
        }
    named = {role: seen.roles[role] for role in ("source", "target", "time")}
    columns = describe(seen)
    kept = {each.name.casefold() for each in columns if not each.is_dropped}
    gone = [each for each in columns if each.is_dropped]
    dropped = [each.option_name if each.name.casefold() in kept else each.name for each in gone]
    named_too = {"drop": list(dict.fromkeys(dropped)) or None, "label": seen.label}
    options = guessed | {"exact_columns": True} | given | named | named_too
    return {name: value for name, value in options.items() if value is not None}


def _option(name: str, value: Any) -> str:
    about = FIELDS[name].description if name in FIELDS else None
    if about and isinstance(value, bool):
        about = f"If true: {about[0].lower()}{about[1:]}"
    return f"{name} = {_inline(value).as_string()}{_comment(about)}"


def _inline(value: Any) -> Item:
    if not isinstance(value, Mapping):
        return tomlkit.item(value)  # type: ignore[no-any-return]
    (table := tomlkit.inline_table()).update({name: _inline(each) for name, each in value.items()})
    return table


def _column(column: Described, given: dict[str, Any]) -> str:
    """A column that is empty in this export gets no role, since the next may fill it with anything."""
    option, about = COLUMNS[column.table == "nodes"], tomlkit.inline_table()
    found = {"role": column.role, "owner": list(column.owner)} if column.reason != EMPTY else {}
    stated = given.get(option, {}).get(column.name, {})
    about.update(stated | {name: value for name, value in found.items() if value})
    key = tomlkit.key([option, column.name]).as_string()
    return f"{key} = {about.as_string()}{_comment(column.reason or column.fate * (column.fate == DROPPED))}"


def _comment(text: str | None) -> str:
    return f"  # {printable(' '.join(text.split()))}" if text else ""
