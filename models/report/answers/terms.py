"""What the real log's schema offers to ask about, in words that a report may hold."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.graph.arrays import Doubles, Ints
from tempoloom.models.privacy.anonymity import MIN_NODES, SHORT_LIST, is_short_list, subject
from tempoloom.models.privacy.headings import hint_of, named_as_personal, words_of
from tempoloom.models.profiling.profile import BLANK
from tempoloom.models.report.answers.calendar import DAY, day_of_month
from tempoloom.models.report.answers.people import People
from tempoloom.models.report.answers.table import Split, Table, combined
from tempoloom.models.report.views.arrays import spaced
from tempoloom.models.report.views.binning import Amounts, Categories
from tempoloom.models.report.wording import rounded, show
from tempoloom.models.schema import Entry

MOST_CATEGORIES, MOST_NUMBERS, MOST_KEYS, MOST_VALUES = 8, 4, 4, 24
"""Columns of each role that are asked about, and values of one category. More take longer."""
LONGEST_LABEL = 40
PROBED = 20_000
"""Rows on which the categories are ranked."""
STEADY = 20
"""Effective people. With fewer, chance would excuse a sum that is off by half."""
LEVELS = re.compile(
    "age|avg|average|balance|delay|lat|latitude|level|limit|lng|lon|longitude|max|mean|min|nonce|odometer|offset"
    "|pct|per|percent|port|pos|position|preis|price|prix|rate|rating|ratio|score|speed|stars|temperature"
)
"""A word that names what nobody adds up."""
QUANTITY, PRICE = re.compile("qty|quantity|units|menge"), re.compile("price|preis|prix")


class Category(NamedTuple):
    name: str
    of: Callable[[Table], Split]


class Number(NamedTuple):
    name: str
    of: Callable[[Table], Doubles]
    adds: bool
    """Whether its sum means something. Otherwise its mean is asked for."""
    usual: tuple[float, float] | None = None
    """The range that a report may show."""


@dataclass(frozen=True, eq=False)
class Terms:
    real: Table
    network: Table
    planned: float
    """The network's scale."""

    @cached_property
    def scale(self) -> float:
        """What its totals are divided by. For an outside file of another size, that is by its people."""
        if self.planned == 1 or self.network.view.log.provenance or self.who is None:
            return self.planned
        ratio = len(self.network.things(self.who)) / len(self.real.things(self.who))
        return 1 if abs(ratio - 1) < 0.01 else ratio or self.planned

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.real.view.setting.columns.screens["events"].entries

    @cached_property
    def emptied(self) -> set[str]:
        """The columns that the screen leaves empty."""
        notes = (binning.note for binning in self.real.view.binnings)
        return {note.name for note in notes if note.table == "events" and note.action == "left out"}

    @cached_property
    def keys(self) -> list[str]:
        """The ends, if they differ in meaning, and further keys."""
        further = [name for name, entry in self.entries.items() if entry.role == "key"]
        further = [name for name in further if name not in self.real.ends and self.real.has(name)]
        return [*(self.real.ends if self.real.view.setting.directed else ()), *further[:MOST_KEYS]]

    @cached_property
    def who(self) -> str | None:
        """The key whose histories are followed: the source or, if that names no people, the key that does."""
        log, (source, _) = self.real.view.log, self.real.ends
        if log.public and log.public.person:
            return log.public.person
        if subject(log) is not None:  # a statement has one history
            return None
        hidden = [name for name in self.keys if name not in (*self._listed, *self._declared)]
        if source in hidden:
            return source
        recurring = {name: int((self._moments(name) > 1).sum()) for name in hidden}
        best = max(recurring, key=recurring.__getitem__, default=None)
        return best if best and recurring[best] >= MIN_NODES else None

    @cached_property
    def people(self) -> People:
        return self.people_of(self.real)

    def people_of(self, table: Table) -> People:
        """Where most sources receive too, a row that few send to many, as a salary, is its target's."""
        (source, target), view = table.ends, table.view
        undirected = not view.setting.directed and subject(self.real.view.log) is None
        person = (
            table.ids(who) if (who := self.who or (undirected and source)) else np.full(len(table), BLANK)
        )
        sends, receives = (view.log.nodes_at(end) for end in table.ends.values())
        if self.who == source and 2 * (sends & receives).sum() > sends.sum():
            kind, payee = np.zeros(len(table), np.int64), table.ids(target)
            for each in self.kinds:
                kind = combined(kind, each.of(table).codes)
            payers, payees = (np.bincount(kind, table.things(end).opens(kind)) for end in table.ends)
            only_pays = ~receives[view.nodes[person]] & sends[view.nodes[payee]]
            person = np.where(((payees > 2 * payers)[kind] | only_pays) & (payee != BLANK), payee, person)
        return People.of(view, table.calendar.rows, person, [table.ends[name] for name in self._listed])

    @cached_property
    def categories(self) -> list[Category]:
        """The most telling first: those that go with a row's time and amounts."""
        found = [each for each in self._categories() if np.ptp(each.of(self.real).codes) > 0]
        rows = spaced(len(self.real), PROBED)
        probes = [probe[rows] for probe in self._probes()]
        scores = {
            each.name: sum(_information(each.of(self.real).codes[rows], p) for p in probes) for each in found
        }
        return sorted(found, key=lambda each: -scores[each.name])[:MOST_CATEGORIES]

    @cached_property
    def kinds(self) -> list[Category]:
        """The two categories that best say what a row is, as opposed to whose."""
        of_rows = (each for each in self.categories if each.name in self.entries)
        return [each for each in of_rows if self.who not in self.owners_of(each.name)][:2]

    def owners_of(self, name: str) -> list[str]:
        """The key that owns a column, the key that owns that, and so on."""
        owner = self.entries[name].owner if name in self.entries else ()
        return [*owner, *self.owners_of(*owner)] if len(owner) == 1 else []

    def blank_shares(self, name: str) -> list[float]:
        """Of a column, in the real log and in the network."""
        tables = self.real, self.network
        return self.real.once(("blanks", name), lambda: [float(each.blank(name).mean()) for each in tables])

    def grows(self, key: str) -> bool:
        """Whether its values must multiply with the scale. Ten times the customers may share one shop."""
        return self.scale == 1 or key == self.who or self.who in self.owners_of(key)

    @cached_property
    def summed(self) -> list[Number]:
        """The numbers, but without the rows of unusual size where a few people would rule their sum."""
        return [self._steadied(number) for number in self.numbers]

    @cached_property
    def numbers(self) -> list[Number]:
        screen, found = self.real.view.setting.columns.screens["events"], []
        lags = screen.lags
        for binning in self.real.view.binnings:
            note, entry = binning.note, self.entries.get(binning.note.name)
            if note.table == "nodes" or not entry or not (entry.role == "number" or note.name in lags):
                continue
            if isinstance(binning, Amounts) or (
                isinstance(binning, Categories) and binning.values.dtype.is_numeric()
            ):
                usual = binning.limits if isinstance(binning, Amounts) else None
                level = (
                    _named(LEVELS, note.name)
                    or hint_of(note.name) in ("calendar", "counter")
                    or note.name in lags
                )
                name = (
                    f"{note.name} ({lags[note.name].unit} after the row's time)"
                    if note.name in lags
                    else note.name
                )
                found.append(
                    Number(
                        name, partial(Table.numbers, note=note), not (level or len(entry.owner) == 1), usual
                    )
                )
        quantity, price = (
            next((n for n in found if _named(words, n.name)), None) for words in (QUANTITY, PRICE)
        )
        if quantity and price and quantity != price and not price.adds:
            found.insert(
                0, Number(f"{quantity.name} × {price.name}", lambda t: quantity.of(t) * price.of(t), True)
            )
        elif price:  # of one thing a row
            found[found.index(price)] = price._replace(adds=True)
        found = [each for each in found if not self._is_of_few_things(each.name)]
        return sorted(found, key=lambda number: not number.adds)[:MOST_NUMBERS]

    def _is_of_few_things(self, name: str) -> bool:
        """Whether many people show one thing's number, so that their mean could be a doctor's salary."""
        screen = self.real.view.setting.columns.screens["events"]
        things = screen.things(name) if screen.owning_key(name) else None
        return things is not None and bool(things.max() + 1 < self.people.count)

    def _steadied(self, number: Number) -> Number:
        every, sizes = np.arange(len(self.real)), np.nan_to_num(np.abs(number.of(self.real)))
        behind = self.people.behind(every, sizes)
        if behind >= STEADY and self.people.may_tell(every, sizes):
            return number
        largest = np.zeros(len(self.people.runs.sizes))
        np.maximum.at(largest, self.people.person, sizes)
        if np.count_nonzero(largest) < 2 * MIN_NODES:
            return number
        cap = rounded(min(np.quantile(sizes[sizes > 0], 0.99), np.sort(largest)[-2 * MIN_NODES]), 1)
        if self.people.behind(every, sizes * (sizes <= cap)) < 1.2 * behind and behind < STEADY:
            return number

        def capped(table: Table) -> Doubles:
            return np.where(np.abs(values := number.of(table)) <= cap, values, np.nan)

        return number._replace(name=f"{number.name} (where up to {show(cap)})", of=capped)

    def _categories(self) -> Iterator[Category]:
        screen = self.real.view.setting.columns.screens["events"]
        for name in self._listed:
            yield _category(name, partial(self._list, name))
        for name in (name for name in self.keys if name in screen.keys and name in self._declared):
            values = pl.Series(screen.public_values(name)[:MOST_VALUES], dtype=pl.String)
            yield _category(
                name,
                partial(
                    _values,
                    Categories(ColumnNote(name=name, table="events", action="kept"), values),
                    name,
                    None,
                ),
            )
        for binning in (each for each in self.real.view.binnings if isinstance(each, Categories)):
            note, shown = binning.note, Categories(binning.note, binning.values.head(MOST_VALUES))
            if note.table == "events":
                yield _category(note.name, partial(_values, shown, note.name, None))
            elif self.network.view.log.has_node_table:
                for end in (end for end in self.real.ends if end in self.keys):
                    name = f"{end}'s {note.name}"
                    yield _category(name, partial(_values, shown, name, end))

    def _probes(self) -> Iterator[Ints]:
        if (seconds := self.real.calendar.seconds) is not None:
            yield from (seconds % DAY // 3600, day_of_month(seconds))
        for name in self.real.ends:
            yield self.real.blank(name).astype(np.int64)
        for number in self.numbers:
            values = np.nan_to_num(number.of(self.real), nan=-np.inf)
            yield np.searchsorted(np.quantile(values, np.arange(1, 8) / 8, method="lower"), values)

    def _moments(self, key: str) -> Doubles:
        return self.real.things(key).distinct(self.real.ids(self.real.view.log.layout.name_of("time")))

    @property
    def _declared(self) -> frozenset[str]:
        public = self.real.view.log.public
        return public.columns if public else frozenset()

    @cached_property
    def _listed(self) -> list[str]:
        """The ends that are a short list, such as the steps of a process, or all public. Users are none."""
        real, log = self.real, self.real.view.log
        if not real.view.setting.directed or subject(log) is not None:
            return []
        short = is_short_list(np.array([len(real.things(name)) for name in real.ends]))
        short &= [not named_as_personal(name) for name in real.ends]
        public = [
            bool(log.public and log.public.nodes[log.nodes_at(end)].all()) for end in real.ends.values()
        ]
        return [name for name, *listed in zip(real.ends, short, public, strict=True) if any(listed)]

    def _list(self, name: str, table: Table) -> Split:
        """An end as a category. Public nodes go by their ids, and the others by their real ranks."""
        real, public = self.real, self.real.view.log.public
        ours, theirs = _commonest(real, name, SHORT_LIST), _commonest(table, name, 4 * SHORT_LIST)
        if public and (named := public.named[real.view.nodes[ours]]).any():
            ours, theirs = ours[named], np.arange(table.view.node_count)
            ids = _ids(real, ours)
            phrases = [_with(name, id) for id in ids]
            ranks = _ids(table, theirs).replace_strict(ids, range(len(ids)), default=len(ids)).to_numpy()
        else:
            phrases = [f" with the {_ordinal(rank + 1)}commonest {name}" for rank in range(len(ours))]
            ours_too = table.view.log is real.view.log
            theirs, ranks = (
                (ours, np.arange(len(ours))) if ours_too else self._matched(name, ours, table, theirs)
            )
        cell = np.full(table.view.node_count + 1, len(ours))
        cell[theirs], cell[BLANK] = ranks, len(ours) + 1
        return Split(cell[table.ids(name)], [*phrases, None, f" with no {name}"])

    def _matched(self, name: str, ours: Ints, table: Table, theirs: Ints) -> tuple[Ints, Ints]:
        """Some of `theirs`, each with the rank of the real node that has its name or is most like it."""
        gaps = self._looks(self.real, name, ours)[:, None] - self._looks(table, name, theirs)
        ids, their_ids = _ids(self.real, ours), _ids(table, theirs)
        worded = ids.str.contains(r"\p{L}").to_numpy()  # fresh ids are numbers, which may meet real ones
        namesakes = (ids.to_numpy()[:, None] == their_ids.to_numpy()) & worded[:, None]
        ranks, matches = linear_sum_assignment(np.square(gaps).sum(axis=2) - 1e6 * namesakes)
        return theirs[matches], ranks

    def _looks(self, table: Table, name: str, nodes: Ints) -> Doubles:
        """[node, trait]: its size, and its rows' places in their histories, blanks and numbers."""
        node, other = table.ids(name) + 1, table.things(*(end for end in table.ends if end != name)).runs
        place = np.zeros(len(table))
        place[other.order] = np.arange(len(other.order)) - other.offsets[other.keys()]
        extra = [each for each in self.entries if each not in table.ends and self.real.has(each)]
        traits = [np.log1p(place), *(table.blank(each) for each in extra[:MOST_CATEGORIES])]
        for number in self.numbers:
            real = np.sort(np.nan_to_num(number.of(self.real))[spaced(len(self.real), 100)])
            traits.append(3 * np.searchsorted(real, np.nan_to_num(number.of(table))) / len(real))
        rows = np.bincount(node)[nodes + 1]
        return np.column_stack(
            [np.log(rows / len(table)), *(np.bincount(node, t)[nodes + 1] / rows for t in traits)]
        )


def _ids(table: Table, nodes: Ints) -> pl.Series:
    return table.view.log.ids.gather(table.view.nodes[nodes])


def _ordinal(rank: int) -> str:
    """With a space, and nothing for the first."""
    ending = "th" if 3 < rank < 21 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{ending} " * (rank > 1)


def _category(name: str, split: Callable[[Table], Split]) -> Category:
    return Category(name, lambda table: table.once(("category", name), partial(split, table)))


def _values(binning: Categories, name: str, end: str | None, table: Table) -> Split:
    """The rare values are no answer, as other people have other rare ones."""
    phrases = [_with(name, label) for label in binning.labels[:-2]]
    return Split(table.categories(binning, end), [*phrases, None, f" with no {name}"])


def _with(name: str, label: str) -> str:
    return f" with {name} “{label if len(label) <= LONGEST_LABEL else label[:LONGEST_LABEL] + '…'}”"


def _named(words: re.Pattern[str], name: str) -> bool:
    return any(map(words.fullmatch, words_of(name)))


def _commonest(table: Table, end: str, most: int) -> Ints:
    things = table.things(end)
    return things.key[things.first[np.argsort(-things.runs.sizes, kind="stable")[:most]]]


def _information(a: Ints, b: Ints) -> float:
    """Mutual information, less what chance gives."""
    counts = np.bincount(a * (b.max() + 1) + b, minlength=(a.max() + 1) * (b.max() + 1)).reshape(
        a.max() + 1, -1
    )
    joint = counts[counts.any(axis=1)][:, counts.any(axis=0)] / len(a)
    apart, seen = np.outer(joint.sum(axis=1), joint.sum(axis=0)), joint > 0
    chance = (joint.shape[0] - 1) * (joint.shape[1] - 1) / (2 * len(a))
    return float((joint[seen] * np.log(joint[seen] / apart[seen])).sum() - chance)
