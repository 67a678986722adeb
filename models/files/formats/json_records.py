"""Where the records of a JSON file are: one a line, in an array, or under a key beside metadata."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.infer import names
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import HEAD, listed

Path = tuple[str, ...]

DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda name: None)
TOO_DEEP = "The file has a value that is nested too deeply."
COMMENT = re.compile(r"^[ \t]*(#|//|```).*", re.MULTILINE)
"""A line of comment, or a code fence. JSON's strings hold no line breaks, so it is never inside one."""
LAST_COMMA = re.compile(r",(?=\s*[\]}][\s,\]}]*\Z)")
"""After the last item, where a file was put together by hand."""
BETWEEN = re.compile(r"[\s,]*")
DEEPEST = 6
"""Keys on the way to the records."""
JUDGED = 50
"""The objects at the top of a file that decide whether they are records or hold them."""
FEWEST_RECORDS = 10
"""With so many, a file's only object is no record itself, whatever the names of its keys."""
WRAPPERS = {"records", "data", "value", "results", "result", "hits", "rows", "logevents"}
"""Keys that say that their list is the content, even of objects that have a time of their own."""


class Found(NamedTuple):
    records: Iterable[Any]
    """Parsed, with None for a line that is no JSON."""
    by_line: bool
    key: str = ""
    """The dotted path of the list that holds them."""
    rivals: tuple[str, ...] = ()
    """Those of other lists that could be events."""


def find(data: bytes, recipe: Recipe) -> Found:
    values, by_line = _values(COMMENT.sub("", data.decode()).rstrip(), recipe)
    first = list(islice(values, JUDGED))
    values = chain(first, values)
    objects = [value for value in first if isinstance(value, dict) and value]
    if recipe.edition > 2 and len(objects) == 1 and (records := _table(objects[0])):
        return Found(records, False)
    if recipe.edition < 3 or not (paths := _wrappers(objects, recipe)):
        return Found(values, by_line)
    key, *rivals = map(".".join, paths)
    return Found(chain.from_iterable(_under(paths[0], value) for value in values), False, key, tuple(rivals))


def _values(text: str, recipe: Recipe) -> tuple[Iterator[Any], bool]:
    """The values at the top of the file or of its arrays, and whether they are its lines."""
    if re.match(r"\s*\[", text):
        return iter(_in_a_row(text)), False
    head = [line for line in text[:HEAD].split("\n")[:-1] if line.strip()]
    if recipe.edition > 2 and not (_are_objects(head[:1]) and _are_objects(head)):
        try:
            return iter(_in_a_row(text)), False
        except BadFile:
            if not _are_objects([line for line in text.split("\n") if line.strip()]):
                raise
    return map(_line, text.split("\n")), True


def _line(line: str) -> Any:
    try:
        return DECODER.decode(line.strip().removesuffix(",") or "{}")
    except (ValueError, RecursionError):
        return None


def _are_objects(lines: list[str]) -> bool:
    return 2 * sum(isinstance(_line(line), dict) for line in lines) >= max(len(lines), 1)


def _in_a_row(text: str) -> list[Any]:
    """Values that follow each other, wherever their lines break. An array stands for its items."""
    found: list[Any] = []
    text, at = text[:-200] + LAST_COMMA.sub("", text[-200:]), 0
    try:
        while (at := BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            limits.check_time()
            value, at = DECODER.raw_decode(text, at)
            found += value if isinstance(value, list) else [value]
    except json.JSONDecodeError as error:
        raise BadFile(
            f"The file starts like JSON, but line {error.lineno} is not valid JSON: {error.msg}.",
            line=error.lineno,
        ) from None
    except RecursionError:
        raise BadFile(TOO_DEEP) from None
    return found


def _wrappers(objects: list[dict[str, Any]], recipe: Recipe) -> list[Path]:
    """The path of the records, then its rivals. Orders with their items are records themselves, with none."""
    lists: dict[Path, list[Any]] = {}
    holders = Counter[Path]()
    for each in objects:
        found = list(_lists(each, recipe))
        holders.update({path for path, _ in found})
        for path, records in found:
            lists.setdefault(path, []).extend(records)
    if recipe.sheet is not None:
        known = {".".join(path): path for path in lists}
        if known and recipe.sheet not in known:
            message = (
                f"sheet: there are no records under {recipe.sheet!r}. There are under {listed([*known])}."
            )
            raise BadOption(message, field="sheet")
        return [known[recipe.sheet]] if known else []
    timed = {path: _have_times(records[:JUDGED], recipe) for path, records in lists.items()}
    common = [path for path in lists if 2 * holders[path] >= len(objects) and lists[path]]
    if (best := max(common, key=lambda path: (timed[path], len(lists[path])), default=None)) is None:
        return []
    alone = len(objects) == 1 and len(lists[best]) >= FEWEST_RECORDS
    if _have_times(objects, recipe):
        content = len(objects) == 1 or best[-1].casefold() in WRAPPERS
        wraps = content and timed[best] and len(lists[best]) > len(objects)
    else:
        wraps = timed[best] or max(map(len, objects)) < recipe.fields
    return [best, *(path for path in common if timed[path] and path != best)] if alone or wraps else []


def _lists(value: dict[str, Any], recipe: Recipe, path: Path = ()) -> Iterator[tuple[Path, list[Any]]]:
    """Each list of records in an object, also inside records that have no time."""
    for key, inner in value.items() if len(path) < DEEPEST else ():
        if (records := _records(inner, value.get("columns"))) is None:
            parents = [inner]
        else:
            yield (*path, key), records
            parents = [] if _have_times(records[:JUDGED], recipe) else records
        for parent in parents:
            yield from _lists(parent, recipe, (*path, key)) if isinstance(parent, dict) else ()


def _records(value: Any, columns: Any = None) -> list[Any] | None:
    """A list of objects, from one of them, from rows and the names of their `columns`, or from a table."""
    if isinstance(value, dict):
        return _table(value)
    if not isinstance(value, list):
        return None
    if isinstance(columns, list):
        keys = [str(each.get("name") if isinstance(each, dict) else each) for each in columns]
        value = [
            dict(zip(keys, row, strict=True)) if isinstance(row, list) and len(row) == len(keys) else row
            for row in value
        ]
    return value if 2 * sum(isinstance(each, dict) for each in value) >= len(value) else None


def _table(value: dict[str, Any]) -> list[Any] | None:
    """The records of an object with one for each id, or with a list or an object for each column."""
    parts = list(value.values())
    if len(parts) < 3 or {type(part) for part in parts} not in ({list}, {dict}):
        return None
    if isinstance(parts[0], dict) and len(parts) >= FEWEST_RECORDS and not any(map(names.as_time, value)):
        return parts
    columns = [[*part.values()] if isinstance(part, dict) else part for part in parts]
    if {len(column) for column in columns} != {len(columns[0])} or len(columns[0]) < FEWEST_RECORDS:
        return None
    return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]


def _under(path: Path, value: Any) -> list[Any]:
    """An object's records. A page may have none, and what is no object counts as one broken record."""
    if not isinstance(value, dict):
        return [None]
    inner = value.get(path[0])
    records = _records(inner, value.get("columns"))
    if len(path) == 1:
        return records or []
    parents = [inner] if records is None else records
    return [each for parent in parents if isinstance(parent, dict) for each in _under(path[1:], parent)]


def _have_times(objects: list[Any], recipe: Recipe) -> bool:
    """Whether most have the key that the option `time` gives or, without it, one that names a time."""

    def has_time(value: Any, path: Path) -> bool:
        if isinstance(value, dict):
            return (
                len(path) < DEEPEST
                and not _table(value)
                and any(has_time(each, (*path, key)) for key, each in value.items())
            )
        if recipe.time and not recipe.time.isdigit():
            return ".".join(path).casefold() == recipe.time.casefold()
        return bool(path) and isinstance(value, str) and names.as_time(path[-1]) is not None

    return 2 * sum(has_time(each, ()) for each in objects) > len(objects)
