"""What a column's name says about its role."""

import re
from typing import NamedTuple

from tempoloom.models.files.limits import LONGEST_NAME
from tempoloom.models.log import End
from tempoloom.models.privacy.headings import hint_of


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SOURCE = _set(
    "source src from sender orig origin originator caller calling payer debtor actor initiator follower "
    "rater citing tail von absender quelle origen"
)
TARGET = _set(
    "target tgt trg dst dest destination to recipient receiver callee called payee creditor bene beneficiary "
    "resp responder followee followed ratee cited head nach empfänger ziel destino"
)
AGENTS = _set(
    "user uid customer cust client author buyer visitor member student reviewer player patient card "
    "household shopper subscriber passenger rider guest borrower case kunde cliente"
)
THINGS = _set(
    "item movie product page article song track artist book business merchant shop store course video "
    "cascade post thread topic tag hashtag venue location repo subreddit sku asin isbn game app ad "
    "stock activity upc ean artikel producto"
)
TIME = _set("time timestamp ts t datetime date at when epoch unixtime zeit zeitstempel datum fecha")
PERIOD = _set(
    "step timestep tick day week month year hour round period snapshot frame seconds timeset timeinterval"
)
CALENDAR_PARTS = _set("year month day hour minute")
BEGINNING = _set("start started begin created creation sent event")
FILLER = _set("id idx index no number node vertex key name address addr account acct ip email code nr num")
UNITS = _set("s ms us ns utc unix stamp")

JOURNEYS = [
    ("start", "end"),
    ("pickup", "dropoff"),
    ("pu", "do"),
    ("departure", "arrival"),
    ("entry", "exit"),
]
"""Words that make the ends of two names which are otherwise the same: start_station and end_station."""
PAIRS = [("u", "v"), ("u", "i"), ("i", "j"), ("subject", "object"), ("start", "end")]
ENDINGS = [("1", "2"), ("0", "1"), ("a", "b"), ("i", "j"), ("u", "v"), ("x", "y")]
GLUED = re.compile(r"(.{2,}?)(id|node|addr|address|ip|time|date)")
KNOWN = SOURCE | TARGET | AGENTS | THINGS | BEGINNING | {"node"}


class TimeName(NamedTuple):
    """How surely a name means an event's time. Greater is surer."""

    strong: bool
    exact: bool
    beginning: bool


def words(name: str) -> list[str]:
    """ "sourceNodeId", "SOURCE_NODE_ID" and "source node id" have the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name[:LONGEST_NAME])
    found: list[str] = []
    for word in re.findall(r"[^\W\d_]+|\d+", spaced.casefold()):
        glued = GLUED.fullmatch(word)
        found += glued.groups() if glued and glued[1] in KNOWN else [word]
    return found


def core(name: str) -> frozenset[str]:
    return frozenset(words(name)) - FILLER


def as_time(name: str) -> TimeName | None:
    found = frozenset(words(name))
    if not found & (TIME | PERIOD | BEGINNING):
        return None
    return TimeName(bool(found & TIME), found <= TIME | PERIOD | UNITS, bool(found & BEGINNING))


def endpoint_pairs(names: list[str]) -> dict[tuple[str, str], int]:
    """The pairs of columns whose names could mean source and target, and how surely: 1 to 4."""
    cores = {name: core(name) for name in names}

    def sides(direction: frozenset[str], kinds: frozenset[str]) -> dict[str, int]:
        named = {name: found for name, found in cores.items() if found & direction or found <= kinds}
        return {name: 2 if found <= direction | kinds else 1 for name, found in named.items() if found}

    sources = {name: rank for name, rank in sides(SOURCE, AGENTS).items() if not cores[name] & TARGET}
    targets = sides(TARGET, THINGS | AGENTS)
    pairs = {
        (source, target): first + second - (not cores[source] & SOURCE or not cores[target] & TARGET)
        for source, first in sources.items()
        for target, second in targets.items()
        if source != target
        and not cores[target] <= AGENTS
        and (cores[source] & SOURCE or cores[target] & TARGET)
    }
    by_core = {found: name for name, found in reversed(cores.items())}
    for first, second in PAIRS:
        if (source := by_core.get(frozenset([first]))) and (target := by_core.get(frozenset([second]))):
            pairs[source, target] = 3
    by_words = {tuple(words(name)): name for name in reversed(names)}
    for spelt, source in by_words.items():
        for first, second in JOURNEYS:
            twin = by_words.get(tuple(second if word == first else word for word in spelt))
            if twin and twin != source:
                pairs.setdefault((source, twin), 2)
        for first, second in ENDINGS:
            twin = by_words.get(tuple(second if word == first else word for word in spelt))
            if twin and twin != source and set(spelt) - {first} <= FILLER | AGENTS | {"person", "ind"}:
                pairs[source, twin] = 3
    return pairs


def are_twins(source: str, target: str) -> bool:
    """Whether two names differ in one word, as src_host and dst_host do."""
    first, second = words(source), words(target)
    return len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) == 1


def names_an_id(name: str) -> bool:
    return not (FILLER - {"name"}).isdisjoint(words(name))


def side_of(name: str) -> End | None:
    """Whether a name means someone who acts, such as a customer, or something that is acted on."""
    found = core(name) - {"concept"}
    return ("source" if found <= AGENTS else "target" if found <= THINGS else None) if found else None


def names_a_thing(name: str) -> bool:
    named = names_an_id(name) or hint_of(name) in ("person", "thing", "record")
    return named and any(map(str.isalpha, _kind(name)))


def differ_in_kind(source: str, target: str) -> bool:
    """Whether the names say that the two ends are different kinds of node, like userId and movieId."""
    spaces = [found[1] for name in (source, target) if (found := re.fullmatch(r".*_ID\((.+)\)", name))]
    if len(spaces) == 2:  # Neo4j's :START_ID(Customer) and :END_ID(Product)
        return spaces[0] != spaces[1]
    first, second = _kind(source), _kind(target)
    return any(a and b and a <= AGENTS and b <= THINGS for a, b in ((first, second), (second, first)))


def are_one_kind(source: str, target: str) -> bool:
    """Whether the names say that both ends are one kind of node, as from_user and to_user do."""
    return _kind(source) == _kind(target) or (source, target) in endpoint_pairs([source, target])


def _kind(name: str) -> frozenset[str]:
    return core(name) - SOURCE - TARGET - {word for pair in JOURNEYS for word in pair}


def names_the_id(name: str) -> bool:
    return bool({"id", "node"} & set(words(name))) and all(map(str.isalpha, words(name)))


def names_a_role(name: str) -> bool:
    found = frozenset(words(name))
    return bool(
        found & (SOURCE | TARGET | AGENTS | THINGS | TIME | PERIOD | {"id", "node", "u", "v", "i", "j"})
    )
