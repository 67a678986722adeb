"""How a text file is laid out: its separator, the lines above the table, and the header."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tempoloom.models.errors import BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats.quotes import DOUBLED, ESCAPED
from tempoloom.models.files.infer import headers
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.settings import Settings

SEPARATORS = "\t;|, "
"""Of those that fit equally well the first wins, as commas and spaces are often part of a value."""
SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
COMMENT = re.compile(r"\s*(?:[#%]+|//)(?: |\s*$)")
"""The space tells a comment from an id such as #python."""
QUOTED = re.compile(rf"(?<![^{SEPARATORS}\n])(?:{DOUBLED}|{ESCAPED})(?![^{SEPARATORS}\r\n])")
BREAK = "\0"
HEAD_LINES = 300


class Dialect(NamedTuple):
    separator: str
    names: list[str] | None
    width: int
    start: int
    """How many lines stand above the first row of data."""
    ignored: int
    """How many of those are titles or comments."""


def sniff(head: str, recipe: Recipe) -> Dialect:
    """The dialect of a file that starts with these lines."""
    skipped = recipe.skip_lines or 0
    filled = {number: line for number, line in _records(head) if number >= skipped and line.strip()}
    comments = {number: line for number, line in filled.items() if COMMENT.match(line)}
    plain = [number for number in filled if number not in comments][:HEAD_LINES]
    bare = [QUOTED.sub("x", filled[number]) for number in plain]
    separator = _given(recipe.separator) or _separator(bare, recipe.fields)
    most = Settings().max_columns
    limits.check(
        "max_columns", max((len(line.split(separator.strip(" ") or None, most)) for line in bare), default=0)
    )
    rows = {number: cells for number in plain if any(cells := split(filled[number], separator))}
    if not rows:
        return Dialect(separator, None, 0, 0, 0)
    widths = Counter(map(len, rows.values()))
    fields = min(recipe.fields, widths.most_common(1)[0][0])
    full = {number: cells for number, cells in rows.items() if sum(map(bool, cells)) >= fields} or rows

    top, has_header = headers.locate(full, recipe.header)
    if recipe.skip_lines is not None and top != min(rows):
        top, has_header = min(rows), bool(recipe.header)
    elif not has_header:  # rows with blanks may come before the first full one
        while len(above := rows.get(top - 1, [])) == len(rows[top]) and sum(map(bool, above)) > 1:
            top -= 1
    names = rows[top] if has_header else None
    start = top + 1 + filled[top].count(BREAK) if has_header else top
    width = _width([cells for number, cells in rows.items() if number >= start], names)
    if names is None and recipe.header is None and top - 1 in comments:
        cells = split(COMMENT.sub("", comments[top - 1], count=1), separator)
        if len(cells) == width and headers.is_commented_header(cells):
            names, top = cells, top - 1
    return Dialect(separator, names, width, start, skipped + sum(number < top for number in filled))


def _records(text: str) -> Iterator[tuple[int, str]]:
    """Each line and its number, where a line break inside quotes ends no line."""
    number = 0
    for record in QUOTED.sub(lambda field: field[0].replace("\n", BREAK), text).split("\n"):
        yield number, record
        number += 1 + record.count(BREAK)


def split(line: str, separator: str) -> list[str]:
    line = line.replace(BREAK, "\n")
    if separator == " ":
        cells = re.findall(rf"{DOUBLED}|\S+", line)
    else:
        mark = re.escape(separator)
        cells = re.findall(f"( *{DOUBLED} *|[^{mark}]*){mark}", line + separator)
    cells = [cell.strip() for cell in cells]
    return [cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell for cell in cells]


def _given(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = SPELT_OUT.get(separator.lower(), separator)
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise BadOption("separator must be one ASCII character, tab or space.", field="separator")
    return separator


def _separator(lines: list[str], fields: int) -> str:
    def fit(separator: str, needed: int) -> float:
        if separator == " ":  # titles and dates have spaces too, so these must fit clearly better
            return 0.7 * sum(len(line.split(maxsplit=needed)) >= needed for line in lines)
        return sum(line.count(separator) + 1 >= needed for line in lines)

    for needed in range(fields, 1, -1):
        fits = {separator: fit(separator, needed) for separator in SEPARATORS}
        best = max(SEPARATORS, key=fits.__getitem__)
        if fits[best] >= len(lines) / 4:
            return best
    return ","


def _width(rows: list[list[str]], names: list[str] | None) -> int:
    """The number of columns. A few rows that are wider than the rest are faults, not columns."""
    widths = sorted(map(len, rows)) or [0]
    return max(len(names), widths[len(widths) // 4]) if names else widths[int(0.9 * (len(widths) - 1))]
