"""How a text file is laid out: its separator, the lines above the table, and the header."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from tempoloom.models.errors import BadOption
from tempoloom.models.files import limits
from tempoloom.models.files.formats.quotes import DOUBLED, ESCAPED
from tempoloom.models.files.infer import headers
from tempoloom.models.files.recipe import Dialect, Recipe

SEPARATORS = "\t;|, "
"""Of those that fit equally well the first wins, as commas and spaces are often part of a value."""
SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
COMMENT = re.compile(r"\s*(?:[#%]+|//)(?: |\s*$)")
"""The space tells a comment from an id such as #python."""
MARK = re.compile(r"\s*(?:[#%]+|//) *")
LABEL = re.compile(r"\s*(?:[#%]+|//)(?: ?\w+:|\w+)\s+")
"""What stands before the names in "#fields ts from to" and "# Columns: ts, from, to"."""
QUOTED = re.compile(rf"(?<![^{SEPARATORS}\n])(?:{DOUBLED}|{ESCAPED})(?![^{SEPARATORS}\r\n])")
BREAK = "\0"
HEAD_LINES = 300


def sniff(head: str, recipe: Recipe) -> Dialect:
    """The dialect of a file that starts with these lines."""
    skipped = recipe.skip_lines or 0
    filled = {number: line for number, line in _records(head) if number >= skipped and line.strip()}
    comments = {number: line for number, line in filled.items() if COMMENT.match(line)}
    comments |= _preamble(filled) if recipe.edition > 1 else {}
    plain = [number for number in filled if number not in comments][:HEAD_LINES]
    bare = [QUOTED.sub("x", filled[number]) for number in plain]
    separator = _given(recipe.separator) or _separator(bare, recipe.fields)
    most = limits.settings().max_columns
    limits.check(
        "max_columns", max((len(line.split(separator.strip(" ") or None, most)) for line in bare), default=0)
    )
    rows = {number: cells for number in plain if any(cells := split(filled[number], separator))}
    if not rows:
        return Dialect(separator=separator, names=None, width=0, start=0, ignored=0)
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
    ignored = skipped + sum(number < top for number in filled)
    # Asked for a header where the first row is data, a comment's names are still the better one.
    asked = recipe.header and recipe.edition > 1 and not headers.locate(full, None)[1]
    if asked or (names is None and recipe.header is None):
        lines = {number: line for number, line in sorted(comments.items()) if number < top}
        if commented := _commented_names(lines, top, separator, width, recipe):
            names, start, ignored = commented, top, ignored - 1
    return Dialect(separator=separator, names=names, width=width, start=start, ignored=ignored)


def _preamble(lines: dict[int, str]) -> dict[int, str]:
    """The marked lines that open a file, if one of them lists the columns after a label."""
    marked = dict(takewhile(lambda item: MARK.match(item[1]), lines.items()))
    rest = [line for number, line in lines.items() if number not in marked][:1]
    width = len(re.split(f"[{SEPARATORS}]+", rest[0].strip())) if rest else 0
    for line in marked.values():
        label = LABEL.match(line)
        cells = re.split(f"[{SEPARATORS}]+", line[label.end() :].strip()) if label else []
        if 3 <= len(cells) <= width and headers.is_commented_header(cells):
            return marked
    return {}


def _commented_names(
    comments: dict[int, str], top: int, separator: str, width: int, recipe: Recipe
) -> list[str] | None:
    """The column names in a comment: the one just above the table, or one that starts with a label."""
    for number, line in reversed(comments.items()):
        label = LABEL.match(line) if recipe.edition > 1 else None
        cells = split(line[label.end() :] if label else COMMENT.sub("", line, count=1), separator)
        near = number == top - 1 or (recipe.edition > 1 and separator != " ")
        if len(cells) == width and (near or label) and headers.is_commented_header(cells):
            return cells
    return None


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
