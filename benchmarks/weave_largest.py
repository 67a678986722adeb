"""Does a network tell whether the log held one record larger than all others?

python -m benchmarks.weave_largest email-eu --events 9000

Every world has the same log but for one event. One record is planted in half of them: a tie, a self-loop, a
busy node or a node with many partners. The attacker reads the largest sizes of that kind off one network.
The figures are AUCs, where 0.5 is no leak. The logs themselves are the control, and should be caught.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import tempoloom
from benchmarks.attacks import load
from benchmarks.common import table

KINDS = ("tie", "loop", "busy node", "hub")
LOOPS = 0.5
"""The share of events that become self-loops on their source, in the worlds of a planted loop."""


def sizes(kind: str, log: np.ndarray) -> np.ndarray:
    """Of the records of a kind in [3, events], largest first."""
    pairs, weight = np.unique(np.sort(log[:2], axis=0), axis=1, return_counts=True)
    loop = pairs[0] == pairs[1]
    found = {
        "tie": weight[~loop],
        "loop": weight[loop],
        "busy node": np.bincount(log[:2].ravel()),
        "hub": np.bincount(pairs[:, ~loop].ravel()),
    }
    return -np.sort(-found[kind])


def plant(kind: str, log: np.ndarray, factor: float, rng: np.random.Generator) -> np.ndarray:
    """The log with a new node, whose record has `factor` times the largest size."""
    count, nodes = int(factor * sizes(kind, log)[0]), np.unique(log[:2])
    fresh = np.full(count, nodes[-1] + 1)
    partners = {"tie": 1, "busy node": sizes("hub", log)[0] // 2, "hub": count}
    others = fresh if kind == "loop" else np.resize(rng.permutation(nodes)[: partners[kind]], count)
    rows = np.hstack([log, np.vstack([rng.permuted([fresh, others], axis=0), rng.choice(log[2], count)])])
    return rows[:, np.argsort(rows[2], kind="stable")]


def weave(log: np.ndarray, undirected: bool, world: int) -> np.ndarray:
    """A fit is seeded by its log, so each world lacks another of its first events."""
    frame = pl.DataFrame(np.delete(log, world, axis=1), ["source", "target", "timestamp"], orient="col")
    network = tempoloom.fit(frame, undirected=undirected).sample(seed=world)
    return np.stack([network.source, network.target, network.time])


def attack(log: np.ndarray, undirected: bool, given: argparse.Namespace) -> Iterator[list[object]]:
    rng, count = np.random.default_rng(0), given.worlds // 2
    looped = np.stack([log[0], np.where(rng.random(log.shape[1]) < LOOPS, log[0], log[1]), log[2]])
    without: dict[bool, list[np.ndarray]] = {}
    for kind in given.kinds:
        base = looped if kind == "loop" else log
        if (kind == "loop") not in without:
            without[kind == "loop"] = [weave(base, undirected, world) for world in range(count)]
        logs = [plant(kind, base, given.factor, rng) for _ in range(count)]
        made = without[kind == "loop"] + [weave(each, undirected, count + k) for k, each in enumerate(logs)]
        member = np.arange(2 * count) >= count
        top = np.array([sizes(kind, each)[:5] for each in made])
        control = [sizes(kind, each)[0] for each in [base] * count + logs]
        aucs = (roc_auc_score(member, x) for x in (top[:, 0], top[:, 0] / top[:, 4], top.sum(1), control))
        yield [kind, *(f"{auc:.2f}" for auc in (*aucs, ((2 * count + 1) / 12) ** 0.5 / count))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log", help="such as email-eu, sms or workplace")
    parser.add_argument("--events", type=int, default=9000, help="use only the first so many")
    parser.add_argument("--worlds", type=int, default=24)
    parser.add_argument("--factor", type=float, default=1.5, help="the planted size over the largest")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    given = parser.parse_args()
    header = ["Planted", "The largest", "Over the fifth", "Sum of five", "The log itself", "Standard error"]
    table(header, attack(*load(given.log, given.events), given))


if __name__ == "__main__":
    main()
