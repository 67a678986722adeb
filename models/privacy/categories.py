"""Which columns of categories are harmless as written, and the stand-ins for the values of the others.

Text passes only on evidence that its column is a set of kinds. A wrong guess then costs only readability.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import IntEnum
from functools import lru_cache
from itertools import compress, count, islice
from statistics import fmean
from string import ascii_lowercase

import polars as pl

from tempoloom.models.privacy import identifiers, kinds, standards, vocabulary
from tempoloom.models.privacy.anonymity import MIN_NODES, Holders
from tempoloom.models.privacy.headings import is_vague, promises_key, promises_kinds, says_kinds_of_what
from tempoloom.models.privacy.standards import standard_of

OTHER = "(other)"
"""Stands for all the categories that too few nodes use."""
MOST_CATEGORIES = 1000
WORDS, BANDS = "common words", "ranges of numbers"
MOST_LETTERS = 10
"""Single letters that may be grades or classes. More are initials."""
BRIEF, BRIEF_WITH_DIGITS = 4, 5
"""Characters in an abbreviation. More would keep more codes, and let short names through as well."""
MOST = 0.75
"""The share of a column's values that must be from one vocabulary or, under a heading like `type`, be plain.
The others get stand-ins. A lower one would keep more of mixed columns, and of short lists of names."""
ACTIONS = "actions and states"

_KINDS = {name: frozenset(words.split()) for name, words in kinds.KINDS.items()}
_FIRST_LETTERS = frozenset(ascii_lowercase[:MOST_LETTERS])
_FILLERS, _ALSO_NAMES = frozenset(kinds.FILLERS.split()), frozenset(kinds.ALSO_NAMES.split())
_COMMON = frozenset(vocabulary.COMMON.split()).union(*_KINDS.values()) - _ALSO_NAMES
_NAMES = frozenset((vocabulary.INFLECTED_NAMES + vocabulary.SHORT_NAMES).split()) | identifiers.GIVEN_NAMES
_BAND = re.compile(r"(?i)([<>≤≥]=?|under|over)? ?[$€£]?(\d+)k? ?(?:(?:-|–|to) ?[$€£]?(\d+)k?|(\+))?")
_NAMELIKE_VERBS = frozenset(["bill", "bond", "grant", "mark", "page", "price", "target"])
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
    values = [text for text in values if not is_made_up(text)]
    if promises_kinds(heading) and _are_plain_kinds(values, heading):
        return standard_of(values, heading) or WORDS
    return standard_of(values, heading) or kinds_in(values, heading)


def harmless(values: Collection[str], heading: str = "", vocabulary: str | None = None) -> set[str]:
    """Those of a column's values that come out as written. `vocabulary` is "" if it is known to have none."""
    vocabulary = vocabulary_of(values, heading) if vocabulary is None else vocabulary
    made_up, unmarked = set(filter(is_made_up, values)), _unmarked(values)
    if not vocabulary:
        return made_up
    if vocabulary in standards.STANDARDS:
        return made_up | {
            text for text in values if text in unmarked or standards.is_listed(text, vocabulary)
        }
    if vocabulary == WORDS:
        return made_up | plain(values) | harmless(values, heading, kinds_in(values, heading) or "")
    if vocabulary == BANDS:
        return made_up | {text for text in unmarked if not _telling(text) or _band(text)}
    found = {text: _vocabularies(text) for text in unmarked}
    return made_up | {text for text, own in found.items() if vocabulary in own or (own and _is_witness(text))}


def kinds_in(values: Collection[str], heading: str) -> str | None:
    """The vocabulary of kinds that a column's distinct values are from as a set, if there is one."""
    values = [text for text in values if not is_made_up(text) and _telling(text)]
    is_key = promises_key(heading)
    if not is_key and _are_bands(values):
        return BANDS
    found = {text: _vocabularies(text) for text in _unmarked(values)}
    fitting = {
        name: [text for text in values if name in found.get(text, ())]
        for name in (kinds.MEANS if is_key else _KINDS)
    }
    name = max(fitting, key=lambda name: len(fitting[name]))
    witnessed = any(map(_is_witness, fitting[name]))
    return name if witnessed and len(fitting[name]) >= (1 if is_key else MOST) * len(values) else None


def plain(values: Collection[str]) -> set[str]:
    """Those that are made of common words or are brief abbreviations."""
    readings = {text: max(map(_read, _words(text)), default=Reading.WORDS) for text in _unmarked(values)}
    tally = Counter(readings.values())
    abbreviated = 2 * tally[Reading.ABBREVIATION] > len(values) - tally[Reading.WORDS]
    limit = Reading.PRONOUNCEABLE if abbreviated else Reading.ABBREVIATION
    return {text for text, reading in readings.items() if reading <= limit}


def _are_plain_kinds(values: Collection[str], heading: str) -> bool:
    """Whether values bear out a heading like `status`: they are plain, and mostly words of kinds or codes.

    A vague heading vouches for less. Most values must be A, B, C, …, or be wholly words of kinds, or have a
    word of the same vocabulary.
    """
    passing = plain(values)
    if is_vague(heading):
        telling = [set(_telling(text)) - _ALSO_NAMES for text in passing]
        tally = Counter(name for words in telling for name in set().union(*map(_of_word, words)))
        lettered = sum(text.lower() in _FIRST_LETTERS for text in values)
        mixed = sum(_is_witness(text) and bool(_vocabularies(text)) for text in passing)
        fitting = max([lettered, mixed, *tally.values()])
        return fitting > 0 and fitting >= MOST * sum(bool(_telling(text)) for text in values)
    initials = sum(len(text) == 2 and text.isalpha() and not _vocabularies(text) for text in values)
    if initials > max(len(values) / 2, 2) or sum(len(text) == 1 for text in values) > MOST_LETTERS:
        return False
    shares = [fmean(map(_suits_kinds, words)) for words in map(_words, passing) if words]
    return len(passing) >= MOST * len(values) and (
        says_kinds_of_what(heading) or 2 * sum(shares) > len(shares)
    )


def _suits_kinds(word: str) -> bool:
    is_code = not word.isalpha() or _read(word) != Reading.WORDS
    return is_code or bool(_of_word(word)) or word.lower() in _FILLERS


def _are_bands(values: Collection[str]) -> bool:
    """Whether they are ranges, such as 18-24 and 25-34. Codes such as 10-17 and 10-42 would overlap."""
    bands = [band for text in values if (band := _band(text))]
    bounds = [bound for band in sorted(bands) for bound in band]
    return len(bands) == len(values) > 1 and bounds == sorted(bounds)


def _band(text: str) -> tuple[int, int] | None:
    if not (found := _BAND.fullmatch(text)) or not any(found.group(1, 3, 4)):
        return None
    return int(found[2]), int(found[3] or found[2])


def _unmarked(values: Collection[str]) -> set[str]:
    """Those that resemble no identifying data."""
    texts = pl.Series(list(values), dtype=pl.String)
    return set(texts.filter(identifiers.resemblance(texts).is_null()))


def _words(text: str) -> list[str]:
    return [word for word in _WORD_BREAK.split(text) if word]


def _telling(text: str) -> list[str]:
    """A text's words in lower case, without those that go with any vocabulary."""
    return [word for word in map(str.lower, _words(text)) if word not in _FILLERS]


def _is_witness(text: str) -> bool:
    """Whether a text of kinds is more than words that are names too."""
    return not _ALSO_NAMES.issuperset(_telling(text))


def _vocabularies(text: str) -> set[str]:
    """Those that have a word of the text, if each of its words is in some. Fillers alone are in all."""
    found = [_of_word(word) for word in _telling(text)]
    return set() if not all(found) else set().union(*found) if found else set(_KINDS)


@lru_cache(4096)
def _of_word(word: str) -> frozenset[str]:
    """The vocabularies that have a word in some form. The participle of a common word is an action."""
    if (word := word.lower()) in _NAMES:
        return frozenset()
    stems = set(_stems(word))
    found = {name for name, words in _KINDS.items() if word in words or words & stems - _ALSO_NAMES}
    is_participle = word.endswith(("ed", "ing")) and any(
        each in _COMMON or each in _NAMELIKE_VERBS for each in stems - {word}
    )
    return frozenset(found | {ACTIONS} if is_participle else found)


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


def _read(word: str) -> Reading:
    lower = word.lower()
    if lower in _COMMON or _NUMBER.fullmatch(lower):
        return Reading.WORDS
    letters = re.sub(r"\d", "", word)
    digits = len(word) - len(letters)
    if letters.lower() in _NAMES or digits > 2:
        return Reading.UNKNOWN
    if not _COMMON.isdisjoint(_stems(lower.rstrip("0123456789"))) and len(letters) > 1:
        return Reading.WORDS
    if lower.endswith(("ed", "ing")) and not _NAMELIKE_VERBS.isdisjoint(_stems(lower)):  # granted, billing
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
