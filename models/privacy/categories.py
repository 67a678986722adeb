"""Which columns of categories are harmless as written, and the stand-ins for the values of the others."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from itertools import compress, count, islice

import polars as pl

from tempoloom.models.privacy import identifiers, standards, vocabulary
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders
from tempoloom.models.privacy.headings import hint_of, words_of

OTHER = "(other)"
"""Stands for all the categories that too few nodes use."""
MOST_CATEGORIES = 1000
WORDS = "common words"
MOST_LETTERS = 10
"""Single letters that may be grades or classes. More are initials."""
BRIEF, BRIEF_WITH_DIGITS = 4, 5
"""Characters in an abbreviation. More would keep more codes, and let short names through as well."""
STRAYS, STRAYS_AMONG_KINDS = 0.1, 0.25
"""The share of unknown values that a column of common words may have, and more under a heading like `type`.
Beyond it the column lists names, and those that are common words are names too."""

_COMMON = frozenset(vocabulary.COMMON.split())
_NAMES = frozenset((vocabulary.INFLECTED_NAMES + vocabulary.SHORT_NAMES).split()) | identifiers.GIVEN_NAMES
_ALSO_NAMES = frozenset(["bill", "bond", "grant", "mark", "page", "price", "target"])
_ENDINGS = ("s", "es", "ed", "ing", "ings", "ly", "ment", "ments", "ion", "ions", "ation", "ations", "able")
_BEGINNINGS = ("", "un", "re", "pre", "non", "sub", "dis", "auto")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_NUMBER = re.compile(r"\d{1,3}|(19|20)\d\d|[1-9]\d?(0+|9+)|\d{1,2}(st|nd|rd|th|am|pm)")
_SYLLABLES = re.compile(r"([^AEIOU]|[BCFGPST][LRH]|S[CKMNPT])?([AEIOUY]+([^AEIOUQ]|[CLMNRST][^AEIOUQ])?)+")


class Reading(IntEnum):
    """What a text is made of, from the plainest to the most doubtful."""

    WORDS = 0
    ABBREVIATION = 1
    PRONOUNCEABLE = 2
    """Four capitals that could be a name."""
    UNKNOWN = 3


def is_made_up(text: str) -> bool:
    """Whether the text is a stand-in, as in a network that is uploaded again."""
    return text == OTHER or bool(re.fullmatch(r"category-\d{1,4}", text))


def commonest(column: pl.Series, at_least: int = 1, at_most: int = MOST_CATEGORIES) -> dict[str, int]:
    """The rows of a column's categories, the commonest first."""
    counts = column.drop_nulls().alias("value").value_counts().filter(pl.col("count") >= at_least)
    return dict(counts.sort("count", "value", descending=True).head(at_most).iter_rows())


def frequent(column: pl.Series, holders: Holders) -> dict[str, int]:
    """The rows of each category that is k-anonymous, the commonest first."""
    counts = commonest(column, at_least=MIN_NODES, at_most=len(column))
    found = column.cast(pl.Enum(list(counts)), strict=False).to_physical()
    holders = holders.take(found.is_not_null().to_numpy())
    group = found.drop_nulls().cast(pl.Int64).to_numpy()
    anonymous = holders.shared(group, len(counts)) & ~holders.owned(group, len(counts))
    return dict(islice(compress(counts.items(), anonymous), MOST_CATEGORIES))


def vocabulary_of(values: Collection[str], heading: str = "") -> str | None:
    """What a column's distinct values are, if they may come out as written. The whole column decides."""
    hint = hint_of(heading) if heading else None
    if hint in ("id", "person", "thing"):
        return None
    if standard := standards.standard_of(values, heading):
        return standard
    strays = len(values) - len(plain(values, heading))
    allowed = (STRAYS_AMONG_KINDS if hint == "kind" else STRAYS) * len(values)
    return WORDS if strays <= allowed and not names_in(values, heading) else None


def harmless(values: Collection[str], heading: str = "", vocabulary: str | None = None) -> set[str]:
    """Those of a column's values that come out as written. `vocabulary` is "" if it is known to have none."""
    vocabulary = vocabulary_of(values, heading) if vocabulary is None else vocabulary
    if vocabulary == WORDS:
        return plain(values, heading)
    kinds = identifiers.resemblance(pl.Series(list(values), dtype=pl.String))
    return {
        text
        for text, kind in zip(values, kinds, strict=True)
        if is_made_up(text) or (vocabulary and (not kind or standards.is_listed(text, vocabulary)))
    }


def names_in(values: Collection[str], heading: str) -> str | None:
    """What a column's distinct values read like, if that is names or issued codes and not kinds."""
    values = [text for text in values if not is_made_up(text)]
    codes = [
        re.sub(r"\d", "0", re.sub(r"[^\W\d]", "a", text))
        for text, reading in _readings(values, heading).items()
        if reading != Reading.WORDS and re.fullmatch(r"[A-Z\d]{2,5}|[a-z\d]{2,3}|\w\w\d", text)
    ]
    shapes, half = Counter(codes), len(values) / 2
    if heading and hint_of(heading) in ("kind", "calendar"):
        return "initials" if shapes["aa"] > max(half, 2) else None
    if sum(len(shape) <= 3 for shape in codes) > half or max(shapes.values(), default=0) > 1.5 * half:
        return "initials or issued codes"
    if sum(len(text) == 1 for text in values) > MOST_LETTERS:
        return "initials"
    phrases = [text for text in values if re.search(r"[^\W\d],? [^\W\d]", text) and text != text.capitalize()]
    words = [word for text in phrases for word in text.split()]
    # Kinds are built of the same few words, and a sentence's capitals, as in "Out of stock", are no name's.
    built = not any(map(str.istitle, phrases)) and len(set(words)) <= 0.75 * len(words)
    return "proper names" if len(phrases) >= max(half, 1) and not built else None


def plain(values: Collection[str], heading: str = "") -> set[str]:
    """Those that are made of common words or are brief abbreviations."""
    readings = _readings(values, heading)
    tally = Counter(readings.values())
    abbreviated = tally[Reading.ABBREVIATION] > tally[Reading.PRONOUNCEABLE] + tally[Reading.UNKNOWN]
    limit = Reading.PRONOUNCEABLE if abbreviated else Reading.ABBREVIATION
    return {text for text, reading in readings.items() if reading <= limit or is_made_up(text)}


def _readings(values: Collection[str], heading: str) -> dict[str, Reading]:
    words = {text: [word for word in _WORD_BREAK.split(text) if word] for text in values}
    present = {word.lower() for each in words.values() for word in each} | {*words_of(heading)}
    vouched = {
        word
        for ambiguous, witnesses in vocabulary.ALSO_NAMES.items()
        if present.intersection(witnesses.split())
        for word in ambiguous.split()
    }
    kinds = identifiers.resemblance(pl.Series(list(words), dtype=pl.String))
    return {
        text: Reading.UNKNOWN if kind else max((_read(word, vouched) for word in each), default=Reading.WORDS)
        for (text, each), kind in zip(words.items(), kinds, strict=True)
    }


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


def _read(word: str, vouched: set[str]) -> Reading:
    lower = word.lower()
    if lower in _COMMON or lower in vouched or _NUMBER.fullmatch(lower):
        return Reading.WORDS
    letters = re.sub(r"\d", "", word)
    digits = len(word) - len(letters)
    if letters.lower() in _NAMES or digits > 2:
        return Reading.UNKNOWN
    if not _COMMON.isdisjoint(_stems(lower.rstrip("0123456789"))) and len(letters) > 1:
        return Reading.WORDS
    if lower.endswith(("ed", "ing")) and not _ALSO_NAMES.isdisjoint(_stems(lower)):  # granted, billing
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
