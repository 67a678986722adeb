"""Whether a log's two ends are one kind of node or two, where some of their ids are the same."""

from tempoloom.models.files.infer import names
from tempoloom.models.files.infer.evidence import FEWEST_ROWS, Evidence, Pair


def are_two_sides(seen: Evidence, pair: Pair) -> bool:
    """Whether the ids that two columns share are different things, as case 2 and activity 2 are."""
    if seen.table.header and names.differ_in_kind(*pair):
        return True
    if (seen.table.header and names.are_one_kind(*pair)) or not all(map(seen.counts_up, pair)):
        return False
    source, target = (seen.profile(name).values.rename("id") for name in pair)
    fewer, more = sorted(len(seen.values(name)) for name in pair)
    # Among the same nodes, a row joins a node to itself never or often. Two sides coincide by chance.
    counts = source.value_counts().join(target.value_counts(), on="id").cast({"count": float})
    by_chance = float((counts["count"] * counts["count_right"]).sum()) / len(source)
    loops = (source == target).sum()
    if not by_chance / 4 - 1.5 <= loops <= 4 * by_chance + 10:
        return False
    if seen.table.header and all(map(names.names_a_thing, pair)):
        return more >= 1.25 * fewer or by_chance >= 6
    ties = set(zip(source, target, strict=True))
    mutual = sum((b, a) in ties for a, b in ties if a != b) / len(ties)
    return len(source) >= FEWEST_ROWS and more >= 3 * fewer and mutual < 0.5
