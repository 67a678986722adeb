"""Which categories are harmless as written, and the stand-ins that take the place of the others."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from itertools import count

import polars as pl

from tempoloom.models.privacy import identifiers, vocabulary

OTHER = "(other)"
"""Stands for all the categories that too few nodes use."""
MOST_CATEGORIES = 1000
BRIEF, BRIEF_WITH_DIGITS = 4, 5
"""Characters in an abbreviation. More would keep more codes, and let short names through as well."""
MOST_UNKNOWN = 2 / 3
"""Where more of a column's categories are unknown, it lists names, and its short ones are names too."""

_COMMON = frozenset(vocabulary.COMMON.split())
_NAMES = frozenset((vocabulary.INFLECTED_NAMES + vocabulary.SHORT_NAMES).split()) | identifiers.GIVEN_NAMES
_ENDINGS = ("s", "es", "ed", "ing", "ings", "ly", "ment", "ments", "ion", "ions", "ation", "ations", "able")
_BEGINNINGS = ("", "un", "re", "pre", "non", "sub", "dis", "auto")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_NUMBER = re.compile(r"\d{1,3}|(19|20)\d\d|[1-9]\d?(0+|9+)|\d{1,2}(st|nd|rd|th|am|pm)")
_SYLLABLES = re.compile(r"([^AEIOU]|[BCFGPST][LRH]|S[CKMNPT])?([AEIOUY]+([^AEIOUQ]|[CLMNRST][^AEIOUQ])?)+")


class Reading(IntEnum):
    """What a text is made of, from the plainest to the most doubtful."""

    WORDS = 0
    ABBREVIATION = 1
    TITLE = 2
    """Common words with capitals, as in "Credit Card" and in "General Motors"."""
    PRONOUNCEABLE = 3
    """Four capitals that could be a name."""
    UNKNOWN = 4


def is_made_up(text: str) -> bool:
    """Whether the text is a stand-in, as in a network that is uploaded again."""
    return text == OTHER or bool(re.fullmatch(r"category-\d{1,4}", text))


def commonest(column: pl.Series, at_least: int = 1, at_most: int = MOST_CATEGORIES) -> dict[str, int]:
    """The rows of a column's categories, the commonest first."""
    counts = column.drop_nulls().alias("value").value_counts().filter(pl.col("count") >= at_least)
    return dict(counts.sort("count", "value", descending=True).head(at_most).iter_rows())


def harmless(categories: Collection[str], heading: str = "") -> set[str]:
    """Those of one column's categories that are made of common words or are brief abbreviations."""
    words = {text: [word for word in _WORD_BREAK.split(text) if word] for text in categories}
    present = {word.lower() for each in words.values() for word in each} | {*identifiers.words_of(heading)}
    vouched = {
        word
        for ambiguous, witnesses in vocabulary.ALSO_NAMES.items()
        if present.intersection(witnesses.split())
        for word in ambiguous.split()
    }
    kinds = identifiers.resemblance(pl.Series(list(words), dtype=pl.String))
    readings = {
        text: Reading.UNKNOWN if kind else _read(each, vouched)
        for (text, each), kind in zip(words.items(), kinds, strict=True)
    }
    tally = Counter(readings.values())
    if tally[Reading.UNKNOWN] + tally[Reading.PRONOUNCEABLE] > MOST_UNKNOWN * len(readings):
        limit = Reading.WORDS
    elif tally[Reading.ABBREVIATION] > tally[Reading.PRONOUNCEABLE] + tally[Reading.UNKNOWN]:
        limit = Reading.PRONOUNCEABLE
    else:
        limit = Reading.TITLE
    return {text for text, reading in readings.items() if reading <= limit or is_made_up(text)}


def stand_ins(hidden: Iterable[Mapping[str, float]], taken: Collection[str]) -> dict[str, str]:
    """A stand-in for each hidden category, from each column's frequencies. None is among `taken`.

    They are numbered by falling frequency, which a network shows anyway. Columns that share a category are
    numbered together, so that two stand-ins in them are equal where the real values are.
    """
    families: list[Counter[str]] = []
    for frequencies in filter(None, hidden):
        related = [family for family in families if not family.keys().isdisjoint(frequencies)]
        families = [family for family in families if family not in related]
        families.append(sum(related, Counter(frequencies)))
    found: dict[str, str] = {}
    for family in families:
        names = (name for number in count(1) if (name := f"category-{number}") not in taken)
        found |= zip((text for text, _ in family.most_common()), names, strict=False)
    return found


def _read(words: list[str], vouched: set[str]) -> Reading:
    reading = max((_read_word(word, vouched) for word in words), default=Reading.WORDS)
    is_title = sum(word.istitle() and word.isalpha() for word in words) > 1
    return max(reading, Reading.TITLE) if is_title else reading


def _read_word(word: str, vouched: set[str]) -> Reading:
    lower = word.lower()
    if lower in _COMMON or lower in vouched or _NUMBER.fullmatch(lower):
        return Reading.WORDS
    letters = re.sub(r"\d", "", word)
    digits = len(word) - len(letters)
    if letters.lower() in _NAMES or digits > 2:
        return Reading.UNKNOWN
    if not _COMMON.isdisjoint(_stems(lower.rstrip("0123456789"))) and len(letters) > 1:
        return Reading.WORDS
    if not word.isascii() or len(word) > (BRIEF_WITH_DIGITS if digits else BRIEF):
        return Reading.UNKNOWN
    if len(letters) == BRIEF and _SYLLABLES.fullmatch(letters):
        return Reading.PRONOUNCEABLE
    unspoken = len(letters) <= 2 or not re.search("[aeiouy]", lower)
    return Reading.ABBREVIATION if letters.isupper() or unspoken else Reading.UNKNOWN


def _stems(word: str) -> Iterator[str]:
    """The words that this one could be a form of. A short stem would find one in many a name."""
    yield word
    for beginning in filter(word.startswith, _BEGINNINGS):
        rest = word.removeprefix(beginning)
        stems = [rest]
        for ending in filter(rest.endswith, _ENDINGS):
            stem = rest.removesuffix(ending)
            stems += [stem, re.sub("ie?$", "y", stem), re.sub(r"(.)\1$", r"\1", stem)]
            stems += [stem + "e"] * (ending[0] in "aei")
        yield from (stem for stem in stems if len(stem) > (3 if beginning else 2))
