"""How often the audit accuses Weave on random logs, and how often it finds a leak that is planted there.

python -m benchmarks.audit --events 600 --nodes 60 --runs 200
"""

import argparse
from collections import Counter

import numpy as np

from tempoloom.models.generators.fitting import fit
from tempoloom.models.graph.ties import tie_nodes
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.report.copying.audit import Split, attack

PLANTED_RUNS = 30


def random_log(events: int, nodes: int, times: int, rng: np.random.Generator) -> EdgeLog:
    source = rng.integers(nodes, size=events)
    target = (source + rng.integers(1, nodes, size=events)) % nodes
    return EdgeLog.of(source, target, rng.integers(times, size=events))


def replaying(share: float, train: EdgeLog, network: EdgeLog, rng: np.random.Generator) -> EdgeLog:
    """The network on the real nodes, with this share of its ties replaced by as many real ones."""
    assert network.provenance is not None
    real, made = ((rng.random((log.node_count,) * 2) < share)[tie_nodes(log.tie)] for log in (train, network))
    a, b, origin = train.take(real), network.take(~made), network.provenance.origin
    return EdgeLog.of(
        np.r_[a.source, origin[b.source]], np.r_[a.target, origin[b.target]], np.r_[a.time, b.time]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"events": 600, "nodes": 60, "times": 10**6, "runs": 200}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--planted", type=float, nargs="*", default=[0.25, 0.5], help="shares of real ties")
    given = parser.parse_args()
    counts = {share: Counter[str]() for share in (0, *given.planted)}
    for seed in range(given.runs):
        rng = np.random.default_rng([seed, given.events])
        split = Split.of(random_log(given.events, given.nodes, given.times, rng), seed)
        network = fit(split.train, FitOptions()).sample(seed=seed)
        assert network.provenance is not None
        audits = {0: attack(split, network, network.provenance.origin)}
        for share in given.planted if seed < PLANTED_RUNS else ():
            leaky = replaying(share, split.train, network, rng)
            audits[share] = attack(split, leaky, np.arange(leaky.node_count))
        for share, audit in audits.items():
            figures = audit.figures.values()
            leaks, suspect = any(each.leaks for each in figures), any(each.is_suspect for each in figures)
            counts[share]["leak" if leaks else "suspect" if suspect else "passed"] += 1
    for share, count in counts.items():
        print(f"{share:.0%} of the ties replayed: {dict(count)}")


if __name__ == "__main__":
    main()
