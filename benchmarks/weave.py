"""Closeness and copying, as the referee scores them, for Weave and its peers.

python -m benchmarks.weave suite [LOG ...] [--generators weave shuffle taggen mtm] [--mtm BINARY]
python -m benchmarks.weave outside [LOG ...]
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import polars as pl

from benchmarks import weave_peers
from benchmarks.common import LOGS, REFEREE, Run, run, table
from tempoloom.models.files.read import read

OUTSIDE = {
    "amlsim": "amlsim-transactions.csv.gz",
    "amlsim-20k": "amlsim-20k-transactions.csv.gz",
    "baboons": "baboons_obs_data.txt.gz",
    "contact": "ia-contact.edges",
    "enron": "ia-enron-employees.edges",
    "ethereum": "ethereum-transactions.csv.gz",
    "highschool": "highschool_2011.txt.zip",
    "malawi": "tnet_malawi_pilot.csv.gz",
    "movielens": "movielens-ratings.csv.gz",
}
UNDIRECTED_OUTSIDE = {"contact", "highschool", "malawi"}
PUBLIC_FROM = {"ethereum": 100}
"""The ties from which a node is declared public, as exchanges and mining pools are."""
GROUPS = ["structure", "evolution", "timing", "motifs"]
COPYING = [
    *("events_copied", "ties_copied", "tie_advantage", "tie_noise"),
    *("matched_advantage", "shapes_copied", "timeline_advantage", "same_nodes"),
]


class Case(NamedTuple):
    name: str
    train: Path
    held: Path
    undirected: bool
    options: tuple[object, ...] = ()


def suite(names: list[str]) -> Iterator[Case]:
    folder = REFEREE / "suite"
    undirected = (folder / "undirected.txt").read_text().split()
    for name in names or sorted(path.name.split(".")[0] for path in folder.glob("*.train.csv.gz")):
        yield Case(name, folder / f"{name}.train.csv.gz", folder / f"{name}.held.csv.gz", name in undirected)


def outside(names: list[str], scratch: Path) -> Iterator[Case]:
    for name in names or OUTSIDE:
        whole, train, held = (scratch / f"{name}.{part}.csv" for part in ("whole", "train", "held"))
        log = read(LOGS / OUTSIDE[name])
        pl.DataFrame([log.source, log.target, log.time], weave_peers.COLUMNS).write_csv(whole)
        run(sys.executable, REFEREE / "referee.py", "split", whole, train, held)
        public = with_public_hubs(train, PUBLIC_FROM[name]) if name in PUBLIC_FROM else ()
        yield Case(name, train, held, name in UNDIRECTED_OUTSIDE, public)


def with_public_hubs(log: Path, ties: int) -> tuple[object, ...]:
    ends = pl.read_csv(log, columns=[0, 1]).unique().unpivot(value_name="id")
    nodes = ends.group_by("id").agg(
        kind=pl.when(pl.len() >= ties).then(pl.lit("hub")).otherwise(pl.lit("other"))
    )
    nodes.sort("id").write_csv(path := log.with_suffix(".nodes.csv"))
    return "--nodes", path, "--public", "kind=hub"


def score(case: Case, out: Path, made: Run) -> dict[str, Any]:
    options = ["--held", case.held, "--json", *["--undirected"] * case.undirected]
    output = run(sys.executable, REFEREE / "referee.py", "score", case.train, out, *options).output
    result = json.loads(output[output.index("{") :])
    times = {"seconds": made.seconds, "cpu_seconds": made.cpu_seconds}
    return {"error": result["error"], **result["groups"], **result["copying"], **times}


def measure(generator: str, case: Case, out: Path, args: argparse.Namespace) -> dict[str, Any]:
    if generator == "shuffle":
        return score(case, out, weave_peers.shuffle(case.train, out, args.seed))
    if generator == "mtm":
        windows = weave_peers.mtm_windows(case.train)
        tries = [score(case, out, weave_peers.mtm(args.mtm, case.train, out, window)) for window in windows]
        return min(tries, key=lambda figures: figures["error"])
    return score(
        case,
        out,
        weave_peers.tempoloom(generator, case.train, out, case.undirected, args.seed, *case.options),
    )


def rows(
    cases: list[Case], columns: list[str], out: Path, args: argparse.Namespace
) -> Iterator[list[object]]:
    for generator in args.generators:
        results = []
        for case in cases:
            results.append(measure(generator, case, out, args))
            yield [generator, case.name, *(results[-1].get(column, "") for column in columns)]
        sizes = ([abs(result[column]) for result in results if column in result] for column in columns)
        yield [generator, "mean, without signs", *(mean(values) if values else "" for values in sizes)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("logs", choices=["suite", "outside"])
    parser.add_argument("names", nargs="*")
    parser.add_argument(
        "--generators", nargs="+", choices=["weave", "taggen", "mtm", "shuffle"], default=["weave"]
    )
    parser.add_argument("--mtm", type=Path, help="a built MTM program")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if "mtm" in args.generators and not args.mtm:
        parser.error("the mtm generator needs --mtm")
    columns = ["error", *GROUPS, *COPYING, "seconds", "cpu_seconds"]
    with tempfile.TemporaryDirectory() as folder:
        cases = list(suite(args.names) if args.logs == "suite" else outside(args.names, Path(folder)))
        table(["generator", "log", *columns], rows(cases, columns, Path(folder) / "out.csv", args))


if __name__ == "__main__":
    main()
