"""Which two columns are the source and the target. Paired names propose, and the values decide."""

from itertools import combinations, pairwise

from tempoloom.models.errors import Choice
from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.evidence import Evidence, Pair

CLEAR_OVERLAP = 0.4
"""Columns that share this much of their values hold the same nodes."""
TEXT_OVERLAP = 0.1
"""Enough for text, which unlike small numbers does not overlap by chance."""
MOST_COLUMNS, MOST_PAIRS = 30, 100
"""Looking at more finds ends further into a wide table, and takes longer."""
SURE = 3
"""The rank from which names alone settle the ends. See `names.endpoint_pairs`."""


def by_name(seen: Evidence, free: list[str], source: str | None, target: str | None) -> Pair | None:
    """The best of the pairs that are named like ends. One end may be given."""
    ranks = names.endpoint_pairs([name for name in seen.table.names if name in (source, target, *free)])
    if source or target:  # naming the target as the source turns the pair round
        ranks |= {(b, a): rank for (a, b), rank in ranks.items() if b == source or a == target}
        ranks = {(a, b): rank for (a, b), rank in ranks.items() if a == source or b == target}
    ranked = sorted(ranks, key=lambda pair: (-ranks[pair], not names.are_twins(*pair)))[:MOST_PAIRS]
    pairs = [pair for pair in ranked if ranks[pair] >= SURE or not any(map(seen.is_measure, pair))]

    def merit(pair: Pair) -> tuple[int, ...]:
        """Values tell sender and recipient from a "source" that holds web or mobile."""
        shared, small = seen.shared(pair), [*map(seen.is_vocabulary, pair)]
        usable = not (all(small) if shared else any(small))
        if ranks[pair] >= SURE:
            return usable, shared > 0, ranks[pair], shared
        signs = names.are_twins(*pair), usable, all(map(names.names_an_id, pair)), seen.is_text(pair[0])
        return False, False, ranks[pair], *signs, shared

    if not pairs:
        return None
    best = max(pairs, key=merit) if pairs[1:] else pairs[0]
    return best if ranks[best] >= SURE or source or target else _finest(seen, best, free)


def _finest(seen: Evidence, named: Pair, free: list[str]) -> Pair:
    """The pair that the named one only groups, as banks do accounts, or else the named one."""
    finer = [
        pair
        for found in _sharing(seen, [name for name in free if name not in named])
        for pair in (found, found[::-1])
        if seen.size(pair) > 1.5 * seen.size(named) and seen.determines(pair, named)
    ]
    return max(finer, key=seen.shared, default=named)


def _sharing(seen: Evidence, free: list[str]) -> list[Pair]:
    """The pairs of columns that could hold ids, and have several in common."""
    columns = [name for name in free[:MOST_COLUMNS] if not seen.is_measure(name)] if free[1:] else []
    return [pair for pair in combinations(columns, 2) if seen.shared(pair) > 2]


def by_value(seen: Evidence, free: list[str], source: str | None, target: str | None, timed: bool) -> Pair:
    """The pair that most clearly shares its values. `timed` says that the time is not among the `free`."""
    missing = "target" if source else "source"
    free = [name for name in free if seen.values(name) and seen.look(name) != "time of day"]
    if source or target:
        pairs = [(source or name, target or name) for name in free]
    else:
        pairs = [*pairwise(free), *_apart(seen, free, timed)]
    if not pairs:
        raise seen.unclear(missing, f"No column is left to be the {missing}", [])
    # Two columns of classes overlap too, but in few values.
    best = max(pairs, key=lambda pair: seen.shared(pair) * seen.overlap(pair))
    words = all(map(seen.is_text, best)) and not any(map(seen.is_vocabulary, best))
    clear = seen.overlap(best) >= (TEXT_OVERLAP if words else CLEAR_OVERLAP)
    if seen.table.header and pairs[1:] and not clear:
        raise seen.unclear(missing, "Neither names nor values show the source and the target", [])
    return (
        best if seen.table.header or (clear and seen.overlap(best) > 2 * seen.overlap(pairs[0])) else pairs[0]
    )


def _apart(seen: Evidence, free: list[str], timed: bool) -> list[Pair]:
    """Pairs that are not adjacent: text, or numbers around a smaller set, as in subject, verb, object."""
    pairs = []
    for pair in _sharing(seen, free) if free[2:] else []:
        between = free[free.index(pair[0]) + 1 : free.index(pair[1])]
        fewest = min(len(seen.values(name)) for name in pair)
        around = len(between) == 1 and len(seen.values(between[0])) < fewest / 2 and (timed or len(free) > 3)
        if between and (around or all(map(seen.is_text, pair))):
            pairs.append(pair)
    return pairs


def alternatives(seen: Evidence, free: list[str], chosen: Pair) -> list[Choice]:
    """The pairs of other columns that could be the ends too, apart from other names for the same nodes."""
    ranks = names.endpoint_pairs(free) if seen.table.header else {}
    pairs = [pair for pair, rank in ranks.items() if rank >= SURE or names.are_twins(*pair)][:MOST_PAIRS]
    pairs = [pair for pair in pairs if not any(map(seen.is_measure, pair)) and seen.shared(pair)]
    named = {name for pair in pairs for name in pair}
    unnamed = _sharing(
        seen, [name for name in free[:MOST_COLUMNS] if name not in named and seen.is_text(name)]
    )
    pairs += [pair for pair in unnamed if seen.overlap(pair) >= CLEAR_OVERLAP]
    pairs = [pair for pair in pairs if not any(map(seen.is_vocabulary, pair))]
    others = [
        pair
        for pair in sorted(pairs, key=lambda pair: -seen.shared(pair))[:3]
        if not (seen.determines(pair, chosen) and seen.determines(chosen, pair))
    ]
    return [Choice(label=f"{a} and {b}", options={"source": a, "target": b}) for a, b in others]
