"""Which two columns are the source and the target. Names propose, and the roles of the values decide.

Three kinds of pair are tried in turn: columns that are named as ends, columns that hold the same ids, and two
keys of which one acts on the other. An amount, a row number or a group such as an invoice is never an end.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise, product

from tempoloom.models.errors import BadFile, Choice
from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.evidence import FEWEST_ROWS, Evidence, Pair
from tempoloom.models.files.infer.sides import are_two_sides
from tempoloom.models.files.table import listed

CLEAR_OVERLAP = 0.4
"""Columns that share this much of their values hold the same nodes."""
TEXT_OVERLAP = 0.1
"""Enough for text, which unlike small numbers and initials does not overlap by chance."""
MOST_COLUMNS, MOST_PAIRS, MOST_CHOICES = 60, 100, 5
"""Looking at more finds ends further into a wide table, and takes longer."""
SURE = 3
"""The rank from which names alone settle the ends. See `names.endpoint_pairs`."""


@dataclass
class Ends:
    seen: Evidence
    free: list[str]
    """The columns that have no role yet."""
    source: str | None
    target: str | None
    """Each if it is given."""
    time: str | None

    def by_name(self) -> Pair | None:
        """The best of the pairs that are named like ends."""
        seen, given = self.seen, (self.source, self.target)
        ranks = names.endpoint_pairs([name for name in seen.table.names if name in (*given, *self.free)])
        if any(given):  # naming the target as the source turns the pair round
            ranks |= {(b, a): rank for (a, b), rank in ranks.items() if b == self.source or a == self.target}
        ranked = sorted(
            filter(self._fits, ranks), key=lambda pair: (-ranks[pair], not names.are_twins(*pair))
        )

        def allowed(name: str, rank: int) -> bool:
            if name in given or rank > SURE or (rank == SURE and not self.free[2:]):
                return True
            if self.free[2:] and seen.profile(name).hint == "kind" and seen.role(name) == "category":
                return False  # from_status and to_status
            return not seen.is_measure(name) if rank == SURE else self._is_possible(name)

        def merit(pair: Pair) -> tuple[int, ...]:
            """Values tell sender and recipient from a "source" that holds web or mobile."""
            shared, small = seen.shared(pair), [*map(seen.is_vocabulary, pair)]
            usable = not (all(small) if shared else any(small))
            if ranks[pair] >= SURE:
                return usable, shared > 0, ranks[pair], shared
            signs = names.are_twins(*pair), usable, all(map(names.names_an_id, pair)), seen.is_text(pair[0])
            return False, False, ranks[pair], *signs, shared

        pairs = [pair for pair in ranked[:MOST_PAIRS] if all(allowed(n, ranks[pair]) for n in pair)]
        if not pairs:
            return self._sides(named=True)
        best = max(pairs, key=merit) if pairs[1:] else pairs[0]
        kinds = self.free[2:] and all(seen.role(name) == "category" for name in best)
        doubtful = ranks[best] < SURE and not (names.are_twins(*best) or seen.shared(best) > 2)
        letters = all(len(name) == 1 for name in best)  # x and y may be coordinates
        weak = kinds or doubtful or (self.free[2:] and (letters or not merit(best)[0]))
        # A customer and a product win over a source of "web" and a destination of "France".
        if weak and (clear := self._sides(named=True)):
            return clear
        if ranks[best] >= SURE:
            return best
        return best if any(given) else self._finest(best)

    def by_value(self) -> Pair:
        """The pair that the values show, or a refusal that offers the likely ones."""
        seen = self.seen
        if not seen.table.header:
            return self._by_place()
        same = max(filter(self._is_clear, self._sharing(self.possible)), key=self._likeness, default=None)
        if same and all(seen.role(name) == "key" for name in same) and not all(map(seen.counts_up, same)):
            return same
        # Counts and amounts share values too, so other numbers are ends only where no key competes.
        size = seen.size(same) if same else 0
        others = (name for name in self.possible if name not in (same or ()))
        rivals = [name for name in others if seen.role(name) == "key" or len(seen.values(name)) > 3 * size]
        if pair := (None if rivals else same) or self._sides(named=False):
            return pair
        pairs = self._pairs(self.possible)
        if len(pairs) == 1 and len(self.free) <= 2:
            return pairs[0]
        raise self._question()

    def alternatives(self, chosen: Pair) -> list[Choice]:
        """The pairs of other columns that could be the ends too, but for other names of the same nodes."""
        seen, free = self.seen, [name for name in self.free if name not in chosen]
        if len(free) < 2:
            return []
        free = [name for name in self.possible if name in free]
        ranks = names.endpoint_pairs(free) if seen.table.header else {}
        pairs = [pair for pair, rank in ranks.items() if rank >= SURE or names.are_twins(*pair)][:MOST_PAIRS]
        named = {name for pair in pairs if seen.shared(pair) for name in pair}
        unnamed = self._sharing([name for name in free if name not in named and seen.is_text(name)])
        pairs += [pair for pair in unnamed if seen.overlap(pair) >= CLEAR_OVERLAP]
        pairs = [pair for pair in pairs if seen.shared(pair) and not any(map(seen.is_vocabulary, pair))]
        return [
            _choice(pair)
            for pair in sorted(dict.fromkeys(pairs), key=lambda pair: -seen.shared(pair))[:3]
            if not (seen.determines(pair, chosen) and seen.determines(chosen, pair))
        ]

    @cached_property
    def possible(self) -> list[str]:
        dropped = set(map(self.seen.table.find, self.seen.recipe.drop))
        return [name for name in self.free[:MOST_COLUMNS] if name not in dropped and self._is_possible(name)]

    def _is_possible(self, name: str) -> bool:
        seen = self.seen
        if not seen.values(name) or seen.is_measure(name):
            return False
        if seen.table.header and names.side_of(name) == "source":  # a customer may come only once
            return True
        if self._is_group(name):
            return False
        if seen.table.sample.height < FEWEST_ROWS:
            return True
        if not self.free[2:]:  # each of two columns may well have a new id in every row
            return seen.role(name) != "row id" or not seen.profile(name).rises
        return seen.role(name) not in ("row id", "free text")

    def _is_group(self, name: str) -> bool:
        """Whether each of its values has one time, as an invoice does."""
        seen = self.seen
        telling = seen.table.header or len(self.free) > 2
        return telling and self.time is not None and seen.owns(name, self.time)

    def _fits(self, pair: Pair) -> bool:
        return self.source in (None, pair[0]) and self.target in (None, pair[1])

    def _pairs(self, columns: list[str]) -> list[Pair]:
        if self.source or self.target:
            return [(self.source or name, self.target or name) for name in columns]
        return list(combinations(columns, 2))

    def _sharing(self, columns: list[str]) -> list[Pair]:
        """The pairs that have several ids in common, and not merely because both count from 1."""
        seen, fewest = self.seen, 2 if self.seen.table.sample.height >= FEWEST_ROWS else 0
        pairs = (pair for pair in self._pairs(columns) if seen.shared(pair) > fewest)
        return [pair for pair in pairs if not are_two_sides(seen, pair)]

    def _likeness(self, pair: Pair) -> float:
        """Two columns of classes overlap too, but in few values."""
        return self.seen.shared(pair) * self.seen.overlap(pair)

    def _is_clear(self, pair: Pair) -> bool:
        seen = self.seen
        words = all(map(seen.is_text, pair)) and not any(map(seen.is_vocabulary, pair))
        telling = words and any(len(text) > 2 for text in seen.values(pair[0]) & seen.values(pair[1]))
        return seen.overlap(pair) >= (TEXT_OVERLAP if telling else CLEAR_OVERLAP)

    def _finest(self, named: Pair) -> Pair:
        """The pair that the named one only groups, as banks do accounts, or else the named one."""
        seen = self.seen
        finer = [
            pair
            for found in self._sharing([name for name in self.possible if name not in named])
            for pair in (found, found[::-1])
            if seen.size(pair) > 1.5 * seen.size(named) and seen.determines(pair, named)
        ]
        return max(finer, key=seen.shared, default=named)

    def _by_place(self) -> Pair:
        """Without a header: the first two columns that can be ends, unless others share far more values."""
        seen, free = self.seen, [name for name in self.free if self.seen.values(name)]
        free = self.possible if len(self.possible) >= 2 + (self.time is None) else free
        free = [name for name in free if seen.look(name) != "time of day"]
        keys = [name for name in free if seen.role(name) == "key"]
        free = [name for name in free if not seen.is_vocabulary(name) or name in keys] if keys[1:] else free
        larger = [name for name in free if not seen.is_small_scale(name)]
        free = larger if len(larger) >= 2 + (self.time is None) else free
        pairs = self._pairs(free) if self.source or self.target else list(pairwise(free))
        if not pairs:
            raise self._question()
        for pair in self._sharing(free) if free[2:] and not (self.source or self.target) else []:
            between = free[free.index(pair[0]) + 1 : free.index(pair[1])]
            fewest = min(len(seen.values(name)) for name in pair)
            verb = len(between) == 1 and len(seen.values(between[0])) < fewest / 2
            if (verb and (self.time or free[3:])) or all(map(seen.is_text, pair)):
                pairs.append(pair)
        best = max(pairs, key=self._likeness)
        best = best if self._is_clear(best) and seen.overlap(best) > 2 * seen.overlap(pairs[0]) else pairs[0]
        if self._is_in_doubt(best):
            raise self._question()
        return best

    def _is_in_doubt(self, pair: Pair) -> bool:
        """Whether another column of a file without a header could as well be an end as one of this pair."""
        seen, table = self.seen, self.seen.table
        spare = [name for name in self.possible if name not in pair]
        given = self.source or self.target
        if given or table.sample.height < FEWEST_ROWS or len(self.free) <= 2 + (self.time is None):
            return False
        leads = list(pair) == table.names[:2]
        if leads and (table.separator == " " or table.first_line > 1):  # as in SNAP's and KONECT's edge lists
            return False
        if any(map(self._could_be_time, pair)):
            return True
        if self._is_clear(pair) and not are_two_sides(seen, pair):
            return False
        ids, rivals = all(map(seen.holds_ids, pair)), sum(map(seen.holds_ids, spare)) > (self.time is None)
        return rivals and not ids if leads else rivals or not (ids or list(pair) == self.free[:2])

    def _could_be_time(self, name: str) -> bool:
        return self.time is None and not self.seen.table.header and self.seen.rises(name)

    @cached_property
    def _candidates(self) -> tuple[list[str], list[str]]:
        """The keys that could act, and those that could be acted on, the likeliest first."""
        seen = self.seen
        keys = [name for name in self.possible if seen.role(name) == "key" or names.side_of(name)]
        keys = [name for name in keys if len(seen.values(name)) > 1] if keys[2:] else keys
        ids = [name for name in keys if names.names_an_id(name) or names.side_of(name)]
        keys = ids if len(ids) + bool(self.source or self.target) > 1 else keys
        keys.sort(key=lambda name: (not names.names_an_id(name), -len(seen.values(name))))
        groups = [
            name
            for name in self.free[:MOST_COLUMNS]
            if seen.role(name) == "key" and name not in keys and self._is_group(name)
        ]

        def is_grouped(name: str) -> bool:
            return any(seen.owns(group, name) for group in groups)

        def is_detail(name: str) -> bool:
            """Whether it only describes another key, as a product's brand does, or names it again."""
            owners = (other for other in keys if other != name and seen.owns(other, name))
            return len(keys) > 2 and any(
                keys.index(other) < keys.index(name) or not seen.owns(name, other) for other in owners
            )

        sources = [self.source] if self.source else [name for name in keys if name != self.target]
        sources = _narrowed(sources, lambda name: names.side_of(name) == "source")
        sources = _narrowed(sources, lambda name: names.side_of(name) != "target", is_grouped)
        sources = _narrowed(sources, lambda name: name == self.source or not is_detail(name))
        if groups and all(map(is_grouped, sources)) and not any(map(names.side_of, sources)):
            sources = sources[:1]  # a basket has a store too, but there are more customers
        targets = [self.target] if self.target else [name for name in keys if [name] != sources]
        targets = _narrowed(targets, lambda name: name == self.target or not is_grouped(name))
        targets = _narrowed(targets, lambda name: names.side_of(name) == "target")
        return sources, _narrowed(targets, lambda name: name == self.target or not is_detail(name))

    def _sides(self, *, named: bool) -> Pair | None:
        """One key that acts and one that is acted on, if no others compete. If `named`, names must agree."""
        sources, targets = self._candidates
        pairs = [pair for pair in product(sources, targets) if pair[0] != pair[1]]
        if len(pairs) == 2 and pairs[0] == pairs[1][::-1]:
            pairs = [self._oriented(pairs[0])]
        if len(sources) == 1 and pairs[1:] and all(names.side_of(name) == "target" for name in targets):
            sizes = [len(self.seen.values(name)) for name in targets]
            pairs = [pair for pair, size in zip(pairs, sizes, strict=True) if 5 * size > max(sizes)]
        if len(pairs) != 1 or (named and tuple(map(names.side_of, pairs[0])) != ("source", "target")):
            return None
        return pairs[0]

    def _oriented(self, pair: Pair) -> Pair:
        """With the fuller column as the source, or else the earlier."""
        sample = self.seen.table.sample
        blanks = {name: round(sample[name].null_count() / sample.height, 1) for name in pair}
        return min(pair, pair[::-1], key=lambda each: (blanks[each[0]], sample.columns.index(each[0])))

    def _question(self) -> BadFile:
        seen, missing = self.seen, "target" if self.source else "source"
        keys = [
            name for name in self.free[:MOST_COLUMNS] if seen.role(name) == "key" and name in self.possible
        ]
        likely = [pair for pair in product(*self._candidates) if pair[0] != pair[1]]
        likely = [self._oriented(pair) if pair[::-1] in likely else pair for pair in likely]
        others = [
            name for name in self.free[:MOST_COLUMNS] if seen.values(name) and not seen.is_measure(name)
        ]
        others.sort(
            key=lambda name: (name not in self.possible, seen.role(name) != "key", not seen.holds_ids(name))
        )
        likely += [*self._pairs(keys), *self._sharing(self.possible), *self._pairs(others[:3])]
        pairs = list({frozenset(pair): pair for pair in reversed(likely)}.values())
        pairs.sort(key=lambda pair: (any(map(self._could_be_time, pair)), likely.index(pair)))
        del pairs[MOST_CHOICES:]
        offer = f" Likely pairs: {'; '.join(' and '.join(pair) for pair in pairs)}." * bool(pairs)
        cause = "Neither names nor values show the source and the target"
        cause = cause if pairs else f"No column is left to be the {missing}"
        wanted = missing if self.source or self.target else "source and target"
        return BadFile(
            f"{cause}.{offer} The columns are {listed(seen.table.names)}. "
            f"Set {wanted} to a column's name or number.",
            field=missing,
            choices=list(map(_choice, pairs)),
        )


def _narrowed(columns: list[str], *tests: Callable[[str], bool]) -> list[str]:
    """Those that pass each test in turn, where any does."""
    for test in tests:
        columns = list(filter(test, columns)) or columns if columns[1:] else columns
    return columns


def _choice(pair: Pair) -> Choice:
    return Choice(label=" and ".join(pair), options={"source": pair[0], "target": pair[1]})
