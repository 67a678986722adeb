"""TagGen's error against its copying as novelty varies, with a trained and an untrained discriminator.

The referee scores each network. Novelty 0 replays the walks unedited: a copy, with no error.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import polars as pl
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.common import REFEREE, table
from tempoloom.models.device import seeded
from tempoloom.models.files.read import read
from tempoloom.models.files.write import write_csv
from tempoloom.models.generators.fitting import fit
from tempoloom.models.generators.taggen.discriminator import Discriminator
from tempoloom.models.generators.taggen.pipeline import NOVELTY, weights_of
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions

SUITE = REFEREE / "suite"
SMALLER_LOGS = ["dblp", "sms", "bitcoin-alpha", "collegemsg", "workplace", "wikipedia"]
COLOURS = {"trained": "#1f5fa8", "untrained": "#b5651d"}
SEED = 1


class Score(NamedTuple):
    log: str
    discriminator: str
    novelty: float
    error: float
    events_copied: float
    ties_copied: float


def measure(name: str, novelties: list[float], out: Path) -> Iterator[Score]:
    path = SUITE / f"{name}.train.csv.gz"
    undirected = name in (SUITE / "undirected.txt").read_text().split()
    trained = fit(read(path, ReadOptions(undirected=undirected)), FitOptions(method="taggen"))
    with seeded(SEED):
        untrained = replace(trained, state=trained.state | weights_of(Discriminator()))
    for arm, generator in (("trained", trained), ("untrained", untrained)):
        for novelty in novelties:
            with out.open("wb") as stream:
                write_csv(generator.sample(seed=SEED, keep_ids=True, novelty=novelty), stream)
            result = import_module("referee").score(path, out, None, undirected)
            copying = result["copying"]
            yield Score(name, arm, novelty, result["error"], copying["events_copied"], copying["ties_copied"])


def plot(means: pl.DataFrame, logs: int, path: Path) -> None:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, copied in zip(panels, ("events_copied", "ties_copied"), strict=True):
        for arm, colour in COLOURS.items():
            points = means.filter(discriminator=arm).select(copied, "error", "novelty")
            axes.plot(points[copied], points["error"], "o-", color=colour, label=f"{arm} discriminator")
            for x, y, novelty in points.rows():
                offset = (4, 4) if arm == "untrained" else (-16, -11)
                axes.annotate(
                    f"{novelty:g}", (x, y), offset, textcoords="offset points", color=colour, size=8
                )
        axes.set_xlabel(f"Share of {copied.replace('_', ' ')}")
        axes.margins(0.08)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Error")
    panels[0].legend(frameon=False)
    figure.suptitle(f"TagGen at each novelty, mean of {logs} logs")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "taggen"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=SMALLER_LOGS, help="logs of the referee's suite")
    parser.add_argument("--novelty", type=float, nargs="+", default=[0.0, 0.3, 0.6, NOVELTY, 1.0])
    parser.add_argument("--plot", type=Path, help="where to save the chart")
    args = parser.parse_args()
    sys.path.append(str(REFEREE))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "synthetic.csv"
        scores = pl.DataFrame([score for name in args.names for score in measure(name, args.novelty, out)])
    means = scores.drop("log").group_by("discriminator", "novelty", maintain_order=True).mean()
    for frame in (scores, means):
        table(frame.columns, frame.rows())
        print()
    if args.plot:
        plot(means, len(args.names), args.plot)


if __name__ == "__main__":
    main()
