"""Time every feature: how it grows on awkward shapes, what each interface adds, and two runs at once.

python -m benchmarks.features [growth] [interfaces] [pairs] [--shapes NAME ...] [--features NAME ...]
    [--events N]
"""

import argparse
import json
import math
import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

import tempoloom
from benchmarks.common import TEMPOLOOM, run, table


class Feature(NamedTuple):
    command: str
    call: Callable[[Any, Path], object]
    """Takes the library or a client, which have the same verbs, and the folder that holds log.csv."""
    share: float = 1
    """Of the events. Models that train for many epochs get a smaller log."""
    shape: str = "messages"
    """The log on which its interfaces are timed."""
    repeats: bool = False
    """Whether it is timed after an earlier run, whose checkpoints it finds."""


NIGHT = {"after": "2029-06-01", "until": "2029-06-02"}


def _generator(method: str) -> dict[str, Feature]:
    return {
        f"fit {method}": Feature(
            f"fit {{0}}/log.csv --method {method} -o {{0}}/{method}",
            lambda verbs, folder: verbs.fit(folder / "log.csv", method=method).save(folder / method),
        ),
        f"sample {method}": Feature(
            f"sample {{0}}/{method} --seed 1 -o {{0}}/{method}.csv",
            lambda verbs, folder: verbs.sample(folder / method, seed=1).save(folder / f"{method}.csv"),
        ),
    }


def _generate(shape: str = "messages", **options: Any) -> Feature:
    given = [(name, *value) if isinstance(value, list) else (name, value) for name, value in options.items()]
    flags = [f"--{name}" if value is True else f"--{name} {value}" for name, value in given]
    reported = options.get("audit", False)
    return Feature(
        " ".join(
            ["generate {0}/log.csv --seed 1 -o {0}/out.csv", *flags, *["--no-summary"] * (not reported)]
        ),
        lambda verbs, folder: verbs.generate(folder / "log.csv", seed=1, report=reported, **options)[0].save(
            folder / "out.csv"
        ),
        shape=shape,
    )


def _stream(verbs: Any, folder: Path) -> None:
    """The service streams whatever is large, so a client has no verb of its own for it."""
    getattr(verbs, "stream", verbs.sample)(folder / "weave", seed=1, scale=50).save(folder / "out.csv")


def _database(verbs: Any, folder: Path) -> None:
    network, _ = verbs.generate(f"sqlite:///{folder}/log.db", table="log", seed=1, report=False)
    tempoloom.save(network, f"sqlite:///{folder}/out.db", if_exists="replace")


def _night(verbs: Any, folder: Path) -> None:
    verbs.sample(folder / "table", seed=1, **NIGHT).save(folder / "out.csv")


def _scorer(scorer: str, task: str | None = None, shape: str = "messages") -> Feature:
    chosen = {"task": task} if task else {}
    return Feature(
        f"evaluate {{0}}/log.csv --scorer {scorer} --runs 1 --seed 1" + f" --task {task}" * bool(task),
        lambda verbs, folder: verbs.evaluate(folder / "log.csv", scorer=scorer, runs=1, seed=1, **chosen),
        share=0.1,
        shape=shape,
    )


# In this order each finds the files that it needs. Through REST, every one uploads and downloads.
FEATURES = {
    "read": Feature("inspect {0}/log.csv", lambda verbs, folder: verbs.inspect(folder / "log.csv")),
    **_generator("weave"),
    **_generator("taggen"),
    "report": Feature(
        "compare {0}/log.csv {0}/weave.csv",
        lambda verbs, folder: verbs.compare(folder / "log.csv", folder / "weave.csv"),
    ),
    "audit": _generate(audit=True),
    "rules": _generate("payments"),
    "episodes": _generate("payments", oversample=5),
    "duration": _generate(duration="3x"),
    "epsilon": _generate(epsilon=1),
    "streaming": Feature("sample {0}/weave --seed 1 --scale 50 -o {0}/out.csv", _stream),
    "quick": _generate(effort="quick"),
    "table": _generate("orders"),
    "public": _generate("orders", public=["product"]),
    "table audit": _generate("orders", audit=True),
    "answers": Feature(
        "compare {0}/log.csv {0}/out.csv",
        lambda verbs, folder: verbs.compare(folder / "log.csv", folder / "out.csv"),
        shape="orders",
    ),
    "database": Feature(
        "generate sqlite:///{0}/log.db --table log -o sqlite:///{0}/out.db --if-exists replace "
        "--seed 1 --no-summary",
        _database,
        shape="orders",
    ),
    "fit table": Feature(
        "fit {0}/log.csv -o {0}/table",
        lambda verbs, folder: verbs.fit(folder / "log.csv").save(folder / "table"),
        shape="orders",
    ),
    "night": Feature(
        "sample {{0}}/table --seed 1 --after {after} --until {until} -o {{0}}/out.csv".format(**NIGHT),
        _night,
        shape="orders",
        repeats=True,
    ),
    **{scorer: _scorer(scorer) for scorer in ("nat", "evolvegcn-h", "evolvegcn-o")},
    "ms-hgat": _scorer("ms-hgat", shape="bipartite"),
    "trees": _scorer("trees", "anomaly", "payments")._replace(share=1),
}


class Meter:
    """The seconds of a block, and the peak memory of some processes during it."""

    def __init__(self, processes: Callable[[], list[psutil.Process]] = lambda: [psutil.Process()]) -> None:
        self.processes, self.peak_mb, self.seconds = processes, 0.0, 0.0

    def __enter__(self) -> "Meter":
        self.start, self.done = time.perf_counter(), threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds = time.perf_counter() - self.start
        self.done.set()

    def _watch(self) -> None:
        while not self.done.is_set():
            with suppress(psutil.NoSuchProcess):
                self.peak_mb = max(self.peak_mb, sum(p.memory_info().rss for p in self.processes()) / 2**20)
            self.done.wait(0.1)

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def prepared(root: Path, shape: str, events: float) -> Path:
    import numpy as np

    from benchmarks.shapes import SHAPES

    folder = root / f"{shape}-{events:.0f}"
    if not folder.exists():
        folder.mkdir()
        (log := SHAPES[shape](round(events), np.random.default_rng(0))).write_csv(folder / "log.csv")
        with closing(sqlite3.connect(folder / "log.db")) as database:
            log.to_pandas().to_sql("log", database, index=False)
    return folder


def growth(root: Path, shapes: list[str], names: list[str], events: int) -> Iterator[tuple[object, ...]]:
    """Each shape in a process of its own, so that one's memory does not count for the next."""
    for shape in shapes:
        output = run(*_self("_grow"), json.dumps([str(root), shape, names, events])).output
        yield from map(json.loads, output.splitlines())


def _grow(root: str, shape: str, names: list[str], events: int) -> None:
    for name in names:
        feature, meters = FEATURES[name], []
        size = events * feature.share
        try:
            for count in (1000, size, 10 * size):  # the first loads the code
                folder = prepared(Path(root), shape, count)
                with Meter() as meter:
                    feature.call(tempoloom, folder)
                meters.append(meter)
        except tempoloom.TempoloomError as refusal:
            print(json.dumps([shape, name, f"{size:,.0f}", f"refused: {refusal}", "", ""]))
            continue
        _, small, large = meters
        ratio = large.seconds / small.seconds / (10 * math.log(10 * size) / math.log(size))
        print(json.dumps([shape, name, f"{size:,.0f}", str(small), str(large), f"{ratio:.2f}"]))


def interfaces(root: Path, names: list[str], events: int) -> Iterator[tuple[object, ...]]:
    """The library and the command each start a process. The service is already running."""
    from tests.service import Service

    with (
        Service(root / "service", threads={}) as service,
        tempoloom.Client(service.url, progress=False) as client,
    ):
        client.generate(prepared(root, "messages", 1000) / "log.csv")
        for name in names:
            feature = FEATURES[name]
            for size in (events * feature.share, 10 * events * feature.share):
                folder = prepared(root, feature.shape, size)
                for verbs in (tempoloom, client) * feature.repeats:
                    feature.call(verbs, folder)
                library = run(*_self("_call"), json.dumps([name, str(folder)]))
                command = run(TEMPOLOOM, *feature.command.format(folder).split())
                with Meter(service.processes) as rest:
                    feature.call(client, folder)
                local = (f"{each.seconds:.2f} s, {each.peak_mb:,.0f} MB" for each in (library, command))
                yield name, f"{size:,.0f}", *local, rest


def pairs(root: Path, names: list[str], events: int) -> Iterator[tuple[object, ...]]:
    """The command alone, and two of it side by side, each in a folder of its own."""
    for name in names:
        feature, commands = FEATURES[name], []
        for side in ("left", "right"):
            (root / side).mkdir(exist_ok=True)
            folder = prepared(root / side, feature.shape, events * feature.share)
            commands.append([TEMPOLOOM, *feature.command.format(folder).split()])
        alone = run(*commands[0]).seconds
        with ThreadPoolExecutor() as pool:
            both = max(each.seconds for each in pool.map(lambda command: run(*command), commands))
        yield name, f"{events * feature.share:,.0f}", alone, both, both / alone


def _call(name: str, folder: str) -> None:
    FEATURES[name].call(tempoloom, Path(folder))


def _self(function: str) -> list[str]:
    code = f"import json, sys; from benchmarks.features import {function} as f; f(*json.loads(sys.argv[1]))"
    return [sys.executable, "-c", code]


def main() -> None:
    from benchmarks.shapes import SHAPES

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["growth", "interfaces"])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--events", type=int, default=50_000, help="of the small log")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["TEMPOLOOM_CHECKPOINT_DIR"] = scratch
        if "pairs" in args.parts:
            header = ["Feature", "Events", "Alone", "Two at once", "Ratio"]
            table(header, pairs(Path(scratch), args.features, args.events))
        if "growth" in args.parts:
            header = ["Shape", "Feature", "Events", "Small", "Ten times as large", "Growth over n log n"]
            table(header, growth(Path(scratch), args.shapes, args.features, args.events))
        if "interfaces" in args.parts:
            header = ["Feature", "Events", "Library", "Command", "REST"]
            table(header, interfaces(Path(scratch), args.features, args.events))


if __name__ == "__main__":
    main()
