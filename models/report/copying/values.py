"""Real ids and screened values in a network, in whichever of its columns."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from scipy.special import bdtrc

from tempoloom.models.attributes.screen import Screen
from tempoloom.models.column_names import names_in
from tempoloom.models.episodes.labels import table_of
from tempoloom.models.files.synthetic import OutsideLog
from tempoloom.models.log import EdgeLog
from tempoloom.models.privacy import categories
from tempoloom.models.report.views.columns import Columns
from tempoloom.models.schema import TABLES

ENDS = ""
"""Stands for the source and the target together, since no column has this name."""

CHANCE = 1e-6
"""How seldom chance may give as many matches. It is small, as each pair of columns is tried."""
NEIGHBOURS = 8
"""The fewest other values that differ from one in a given place."""
LONG, LONG_WORD = 12, 6
"""One match of so many characters is proof, with digits and without. Fewer would accuse a coincidence."""
FEWEST = 3
"""Matches that are proof where they are most of a column."""
SMALL, SMALL_ELSEWHERE = 1000, 10_000
"""Numbers below this may be anyone's count: in the column of the same name, and in another, as a year is."""
PHRASE, MOST_PHRASES = 4, 2000
"""Free text of up to so many common words may be anyone's too. So many matches are looked at."""
COUNTED = r"^(?:row-|id-|category-|new-+)?([1-9]\d*|0)$"
"""How Tempoloom spells a count, and how other tools do."""
VALUE = pl.col("value")


class Secret(NamedTuple):
    """The values of a real column that no network may hold."""

    name: str
    role: str
    values: pl.Series


class Carried(NamedTuple):
    """By a column of the network, those of the real log whose values it has."""

    found: dict[str, list[str]]

    @property
    def same_ids(self) -> bool:
        return ENDS in self.found.get(ENDS, ())

    @property
    def ids(self) -> list[str]:
        """Where the network has ids of real nodes."""
        return [name or "its source and target" for name, real in self.found.items() if ENDS in real]

    @property
    def values(self) -> list[str]:
        """The real columns, besides the ends, that it has values of."""
        return list(dict.fromkeys(name for real in self.found.values() for name in real if name))


def carried(columns: Columns, network: EdgeLog) -> Carried:
    """Look for every secret of the real log in every column of a network from outside."""
    screens = columns.screens.values()
    secrets = [
        Secret(ENDS, "key", _plain(columns.real.ids)),
        *(s for each in screens for s in _secrets(each)),
    ]
    real = {column.name: column for screen in screens for column in screen.real}
    found: dict[str, list[str]] = {}
    for name, column in _columns(network):
        texts = _plain(column)
        if name in real:  # what passes by design proves nothing
            own = [secret.values for secret in secrets if secret.name == name]
            texts = _without(texts, _without(_plain(real[name]), *own))
        readings, spoken_for = (texts, _words(texts)), name == ENDS or name in real
        for secret in secrets:
            if any(_holds(each, secret, name, spoken_for) for each in readings):
                found.setdefault(name, []).append(secret.name)
    return Carried(found)


def unscreened(network: EdgeLog) -> list[str]:
    """The columns of a private network with values that pass only by keep_values. No real log is asked."""
    fitting = network.provenance and network.provenance.fitting
    found = []
    for table, column in ((each, column) for each in TABLES for column in table_of(network, each)):
        if fitting and column.name in names_in(table, fitting.keep_values) and column.dtype == pl.String:
            texts = set(column.drop_nulls().unique()) - {categories.OTHER}
            found += [column.name] * bool(texts and texts - categories.harmless(texts, column.name))
    return found


def _secrets(screen: Screen) -> Iterator[Secret]:
    for column in screen.real:
        role, labels = screen.entries[column.name].role, screen.labels.get(column.name, {})
        passing = [categories.OTHER, *(text for text, label in labels.items() if text == label)]
        if role in ("key", "row id", "reference", "free text"):
            texts = column.cast(pl.String)
            yield Secret(column.name, role, _plain(texts.filter(~texts.is_in(passing))))
        elif hidden := labels.keys() - passing - set(labels.values()):
            yield Secret(column.name, role, _plain(pl.Series(list(hidden))))


def _columns(network: EdgeLog) -> Iterator[tuple[str, pl.Series]]:
    """Of a file also the rows that were skipped, since they are handed over with the others."""
    if isinstance(network, OutsideLog):
        ends = [network.layout.name_of("source"), network.layout.name_of("target")]
        both = pl.concat([network.ids, *network.cells.select(ends).cast(pl.String)])
        tables = [network.cells.drop(ends)]
    else:
        both, tables = network.ids, [table_of(network, table) for table in TABLES]
    yield ENDS, both
    yield from ((column.name, column) for table in tables for column in table)


def _plain(column: pl.Series) -> pl.Series:
    """The distinct values, in one spelling."""
    texts = column.drop_nulls().unique().cast(pl.String).str.strip_chars().str.to_lowercase()
    texts = texts.str.replace(r"^(\d+)\.0+$", "${1}").unique().alias("value")
    return texts.filter(texts.str.contains(r"\w"))


def _without(texts: pl.Series, *others: pl.Series) -> pl.Series:
    for each in others:
        texts = texts.filter(~texts.is_in(each.implode()))
    return texts


def _words(texts: pl.Series) -> pl.Series:
    """What could be an id inside a sentence or a list."""
    parted = texts.filter(texts.str.contains(r"[\s,;|<>/]"))
    words = parted.str.extract_all(r"[\w@.+-]*\w").explode(empty_as_null=False).drop_nulls().unique()
    return words.filter(words.str.contains(r"[\d@]"))


def _holds(texts: pl.Series, secret: Secret, name: str, spoken_for: bool) -> bool:
    """Whether a column has values of a secret that chance does not explain.

    A column that is `spoken_for` has a namesake in the real log, and may have been made up in its image.
    """
    matches = texts.filter(texts.is_in(secret.values.implode()))
    if secret.role == "free text":
        matches = _uncommon(matches)
    if matches.is_empty():
        return False
    own = name == secret.name
    if (own and secret.role == "category") or _beats_neighbours(texts, len(matches), secret.values):
        return True
    limit = max(SMALL if own else SMALL_ELSEWHERE, 2 * len(texts))
    matches, texts = (_without_counts(each, limit) for each in (matches, texts))
    length = matches.str.len_chars()
    telling = (length >= LONG_WORD) & ~matches.str.contains(r"\d") | matches.str.contains("@")
    if own or not spoken_for:
        telling |= length >= LONG
        if len(matches) >= max(len(texts) / 2, FEWEST):
            return True
    return telling.any() and _neighbours(_without(texts, matches), secret.values) == 0


def _uncommon(texts: pl.Series) -> pl.Series:
    texts = texts.sort().head(MOST_PHRASES)
    brief = texts.filter(texts.str.count_matches(r"\S+") <= PHRASE)
    return texts.filter(~texts.is_in([text for text in brief if categories.plain([text])]))


def _without_counts(texts: pl.Series, limit: int) -> pl.Series:
    number = texts.str.extract(COUNTED).cast(pl.Float64)
    return texts.filter((number >= limit).fill_null(True) & (texts.str.len_chars() > 1))


def _beats_neighbours(texts: pl.Series, matches: int, real: pl.Series) -> bool:
    """Whether the values are real far more often than those that differ from them in one place."""
    return bool(bdtrc(matches - 1, matches + _neighbours(texts, real), 1 / (1 + NEIGHBOURS)) < CHANCE)


def _neighbours(texts: pl.Series, real: pl.Series) -> int:
    """The sum, over the texts, of the real values that differ from one in one place.

    That is its last digit other than 0, or else its last character, or the one before if it has more. So
    counts, round numbers and dense codes have as many as their matches call for.
    """
    counts = []
    for place in (r"[1-9]([^1-9]*)$|.$", r".([1-9][^1-9]*$|.$)"):
        pattern = VALUE.str.replace(place, "\0${1}")
        known = real.to_frame().group_by(pattern).len()
        found = texts.to_frame().select(pattern).join(known, "value", "left", maintain_order="left")
        counts.append(found["len"].fill_null(0).alias(place))
    most = pl.DataFrame(counts).max_horizontal()
    return int(most.cast(pl.Int64).sum()) - int(texts.is_in(real.implode()).sum())
