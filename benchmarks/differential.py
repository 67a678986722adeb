"""The referee's error of differentially private networks, by ε, and their time beside a plain run's.

python -m benchmarks.differential [LOG ...] [--epsilon E ...] [--protect node] [--runs N] [--plot FILE.svg]

An ε of 0 stands for a plain run.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from benchmarks.common import REFEREE, run, table
from benchmarks.weave import GROUPS, Case, suite

PEERS = {"Shuffle": 0.461, "MTM, with no privacy": 0.398}
"""Their mean errors on the suite."""


def measure(case: Case, epsilon: float, protect: str) -> list[float]:
    """The error, its groups, and the seconds and CPU seconds of generating."""
    flags = ["--undirected"] * case.undirected
    private = ["--epsilon", epsilon, "--protect", protect] if epsilon else []
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "synthetic.csv"
        made = run(
            sys.executable,
            "-m",
            "tempoloom",
            "generate",
            case.train,
            "-o",
            out,
            "--no-summary",
            *flags,
            *private,
        )
        scored = json.loads(
            run(sys.executable, REFEREE / "referee.py", "score", case.train, out, "--json", *flags).output
        )
    return [scored["error"], *(scored["groups"][group] for group in GROUPS), made.seconds, made.cpu_seconds]


def plot(errors: dict[str, dict[float, float]], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name, by_epsilon in errors.items():
        style = {"color": "black", "linewidth": 2.5} if name == "mean" else {"linewidth": 1, "alpha": 0.7}
        axes.plot(list(by_epsilon), list(by_epsilon.values()), marker="o", markersize=3, label=name, **style)
    for name, error in PEERS.items():
        axes.axhline(error, color="grey", linestyle=":")
        axes.text(
            0.99, error, name, color="grey", ha="right", va="bottom", transform=axes.get_yaxis_transform()
        )
    epsilons = sorted({epsilon for by_epsilon in errors.values() for epsilon in by_epsilon})
    axes.set(xscale="log", xlabel="ε", ylabel="Error", ylim=(0, 0.52))
    axes.set_xticks(epsilons, [f"{epsilon:g}" for epsilon in epsilons])
    axes.minorticks_off()
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--epsilon", type=float, nargs="+", default=[1, 4])
    parser.add_argument("--protect", default="tie")
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    errors: dict[str, dict[float, float]] = {}

    def rows() -> Iterator[list[object]]:
        for epsilon in args.epsilon:
            results = {}
            for case in suite(args.names):
                runs = [measure(case, epsilon, args.protect) for _ in range(args.runs)]
                results[case.name] = [*map(mean, zip(*runs, strict=True))]
                yield [case.name, f"{epsilon:g}", *results[case.name]]
            results["mean"] = [*map(mean, zip(*results.values(), strict=True))]
            yield ["mean", f"{epsilon:g}", *results["mean"]]
            for name, figures in results.items() if epsilon else ():
                errors.setdefault(name, {})[epsilon] = figures[0]

    table(["Log", "ε", "Error", *GROUPS, "Seconds", "CPU seconds"], rows())
    if args.plot:
        plot(errors, args.plot)


if __name__ == "__main__":
    main()
