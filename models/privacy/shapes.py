"""Ids in the shape of real ones, which are unique and never real.

A shape is an alphabet per character. Its first characters spell a number, which comes from an arithmetic
progression that no real id falls on. So neither the real ids nor any test for them has to be stored.
"""

import re
import string
from collections import Counter
from math import gcd, log, prod
from typing import Annotated, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field, model_validator

from tempoloom.models.graph.arrays import Ints
from tempoloom.models.graph.splitmix import INCREMENT, scramble
from tempoloom.models.layout import Frozen
from tempoloom.models.privacy.anonymity import MIN_NODES
from tempoloom.models.privacy.categories import plain

Words = NDArray[np.uint64]
Alphabets = tuple[str, ...]

DIGITS, LOWER, UPPER = string.digits, string.ascii_lowercase, string.ascii_uppercase
HEX = DIGITS + "abcdef"
ALPHABETS = (DIGITS, HEX, HEX.upper(), string.hexdigits, LOWER, UPPER, DIGITS + LOWER, DIGITS + UPPER)
ANY = DIGITS + UPPER + LOWER
TEMPLATES = {
    r"^[^@\s]+@[^@\s]+$": "????????????@example.com",
    r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$": "%%%%%%%%-%%%%-4%%%-&%%%-%%%%%%%%%%%%",
    r"^\d{1,3}(\.\d{1,3}){3}$": "10.1##.1##.1##",
}
"""Formats with rules of their own: a reserved domain, version 4 UUIDs, and a private network."""
PLACEHOLDERS = {"?": LOWER, "%": HEX, "&": "89ab", "#": DIGITS}
LONGEST, LONGEST_PREFIX, SAMPLE = 200, 4, 4096
CAPACITY = 2**40
"""How many ids a shape can make. Where the real length has too few, the later ones are longer."""
COUNTED = 2**56
"""The most numbers that the counting characters spell. The other characters are random."""


class Tier(Frozen):
    """Ids of one length, whose counting characters spell first, first + stride, and so on."""

    alphabets: tuple[Annotated[str, Field(pattern=r"^[ -~]{1,62}$")], ...] = Field(max_length=2 * LONGEST)
    first: int = Field(ge=0)
    stride: int = Field(gt=0)
    points: int = Field(gt=0)

    @model_validator(mode="after")
    def _can_be_spelt(self) -> Self:
        if self.first + self.stride * (self.points - 1) >= prod(_counting(self.alphabets).values()):
            raise ValueError("an id has too few characters for its numbers")
        return self

    @classmethod
    def missing(cls, ids: pl.Series, alphabets: Alphabets, rng: np.random.Generator) -> Self | None:
        """The roomiest progression found that misses all `ids`: every m-th number, or unused first digits."""
        space, taken = prod(_counting(alphabets).values()), _numbers(ids, alphabets)
        stride = int((1 + rng.random()) * len(taken) / log(len(taken) + 2)) + 1
        while gcd(stride, 210) > 1 or not len(
            free := np.flatnonzero(np.bincount(taken % stride, None, stride) == 0)
        ):
            stride += 1 + (gcd(stride, 210) == 1) * stride // 4
        first = int(rng.choice(free))
        options = [(first, stride, (space - first + stride - 1) // stride)]
        if options[0][2] < CAPACITY and space > 1:
            blocks = next(iter(_counting(alphabets).values()))
            used = np.array([-1, *np.unique(taken // (space // blocks)), blocks])
            widest = int(np.diff(used).argmax())
            start, stop = (int(block) * (space // blocks) for block in (used[widest] + 1, used[widest + 1]))
            options.append((start, 1, stop - start))
        first, stride, points = max(options, key=lambda option: option[2])
        return cls(alphabets=alphabets, first=first, stride=stride, points=points) if points > 0 else None

    def spell(self, index: Words, key: np.uint64, *, in_order: bool) -> pl.Series:
        index = index if in_order else _permuted(index, self.points, key)
        number = (index * np.uint64(self.stride) + np.uint64(self.first)).astype(np.int64)
        counting = _counting(self.alphabets)
        text = np.empty((len(self.alphabets), len(index)), np.uint8)
        spare: list[NDArray[np.uint8]] = []
        for place, alphabet in reversed(list(enumerate(self.alphabets))):
            letters = np.frombuffer(alphabet.encode(), np.uint8)
            if len(letters) == 1:
                text[place] = letters[0]
            elif place in counting:
                rest = number // len(letters)
                text[place], number = letters[number - rest * len(letters)], rest
            else:
                if not spare:
                    spare = list(_hash(index + key + np.uint64(place << 56)).view(np.uint8).reshape(-1, 8).T)
                text[place] = np.resize(letters, 256)[spare.pop()]
        return pl.Series(np.ascontiguousarray(text.T)).cast(pl.List(pl.UInt8)).cast(pl.Binary).cast(pl.String)


class Shape(Frozen):
    tiers: tuple[Tier, ...] = Field(min_length=1)

    @classmethod
    def of(cls, ids: pl.Series, rng: np.random.Generator, avoid: pl.Series | None = None) -> Self:
        """The commonest shape among `ids`. It never spells one of `avoid`, which they are by default."""
        ids = ids.drop_nulls().cast(pl.String).unique(maintain_order=True)
        alphabets, tiers = _alphabets(ids), list[Tier]()
        while sum(tier.points for tier in tiers) < CAPACITY:
            tiers += filter(None, [Tier.missing(ids if avoid is None else avoid, alphabets, rng)])
            last = max(
                (place for place, each in enumerate(alphabets) if len(each) > 1), default=len(alphabets) - 1
            )
            alphabets = (*alphabets[: last + 1], DIGITS, *alphabets[last + 1 :])
            if prod(map(len, alphabets)) > 2**20 * COUNTED and tiers:
                break  # more characters would only be random ones
        return cls(tiers=tuple(tiers))

    def overlaps(self, other: "Shape") -> bool:
        """Whether the two could spell the same id."""
        pairs = ((a.alphabets, b.alphabets) for a in self.tiers for b in other.tiers)
        return any(
            len(a) == len(b) and all(set(x) & set(y) for x, y in zip(a, b, strict=True)) for a, b in pairs
        )

    def spell(self, numbers: Ints, seed: int, *, in_order: bool = False) -> pl.Series:
        """An id for each number from 0. With `in_order`, ids rise with their numbers."""
        key = _hash(np.array([seed % 2**64], np.uint64))[0]
        starts = np.cumsum([0, *(tier.points for tier in self.tiers[:-1])])
        tier_of = np.searchsorted(starts, numbers, "right") - 1
        rows = [np.flatnonzero(tier_of == tier) for tier in range(tier_of.max(initial=0) + 1)]
        parts = [
            tier.spell(
                (numbers[where] - start).astype(np.uint64) % np.uint64(tier.points), key, in_order=in_order
            )
            for tier, start, where in zip(self.tiers, starts, rows, strict=False)
            if len(where)
        ]
        ids = pl.concat(parts or [pl.Series(dtype=pl.String)])
        return ids.gather(np.argsort(np.concatenate(rows), kind="stable")) if len(parts) > 1 else ids


def _alphabets(ids: pl.Series) -> Alphabets:
    """A harmless prefix and the punctuation are kept. Any other character gives only its alphabet."""
    some = ids.gather_every(len(ids) // SAMPLE + 1).str.head(LONGEST).str.replace_all("[^ -~]", "x")
    for pattern, template in TEMPLATES.items():
        if some.str.contains(pattern).sum() > len(some) / 2:
            return tuple(PLACEHOLDERS.get(character, character) for character in template)
    prefix, count = Counter(some.str.extract("^(0x|[A-Za-z]*)")).most_common(1)[0] if len(some) else ("", 0)
    if count < max(len(some) / 2, MIN_NODES) or not (prefix and plain([prefix])):
        prefix = ""
    rests = [text.removeprefix(prefix) for text in some if text.startswith(prefix)] or ["1"]
    masks = [re.sub("[A-Za-z0-9]", "x", rest) for rest in rests]
    mask = Counter(masks).most_common(1)[0][0]
    alike = [rest for rest, own in zip(rests, masks, strict=True) if own == mask]
    seen = [set(characters) for characters in zip(*alike, strict=True)]
    mixed = any(characters & set(DIGITS) and characters - set(DIGITS) for characters in seen)
    choices = ALPHABETS if mixed else (DIGITS, LOWER, UPPER, LOWER + UPPER)
    alphabets = [
        next((each for each in choices if characters <= set(each)), ANY) if kind == "x" else kind
        for characters, kind in zip(seen, mask, strict=True)
    ]
    if alphabets[:1] == [DIGITS] and "0" not in seen[0]:
        alphabets[0] = DIGITS[1:]
    for place, characters in enumerate(seen[:LONGEST_PREFIX] if len(alike) >= 2 * MIN_NODES else []):
        roomy = prod(map(len, alphabets[place + 1 :])) >= 10**6 * len(ids) ** 0.5
        if not (len(characters) == 1 and roomy) or min(characters).isalpha():
            break
        alphabets[place] = min(characters)
    return *prefix, *alphabets


def _counting(alphabets: Alphabets) -> dict[int, int]:
    """The places of the characters that spell the number, each with its base."""
    bases: dict[int, int] = {}
    for place, alphabet in enumerate(alphabets):
        if len(alphabet) > 1 and prod(bases.values()) <= COUNTED // len(ANY):
            bases[place] = len(alphabet)
    return bases


def _numbers(ids: pl.Series, alphabets: Alphabets) -> Ints:
    """The numbers that the ids of this shape spell."""
    ids = ids.filter(ids.str.len_bytes() == len(alphabets))
    text = np.frombuffer(ids.str.join().item().encode(), np.uint8).reshape(len(ids), len(alphabets))
    numbers, fits, counting = np.zeros(len(ids), np.int64), np.ones(len(ids), bool), _counting(alphabets)
    for place, alphabet in enumerate(alphabets):
        digit = np.array([alphabet.find(chr(code)) for code in range(256)], np.int8)[text[:, place]]
        fits &= digit >= 0
        if place in counting:
            numbers = numbers * len(alphabet) + digit
    return numbers[fits]


def _hash(words: Words) -> Words:
    mixed = scramble(words * INCREMENT + INCREMENT)
    return mixed ^ (mixed >> np.uint64(31))


def _permuted(index: Words, size: int, key: np.uint64) -> Words:
    """A keyed permutation of the numbers below `size`: one of a power of two, repeated until inside."""
    bits = max((size - 1).bit_length(), 2)
    mask, shift = np.uint64(2**bits - 1), np.uint64(bits // 2)
    result, outside = index.copy(), np.arange(len(index))
    while len(outside):
        words = result[outside]
        for addend in _hash(key + np.arange(3, dtype=np.uint64)):
            words = (words * INCREMENT + addend) & mask
            words ^= words >> shift
        result[outside] = words
        outside = outside[words >= size]
    return result
