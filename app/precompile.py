"""`python -m tempoloom.app.precompile` fills numba's cache, so that no first job waits for the compiler.

Numba compiles a kernel for the types that it is called with, so this runs each feature on a small log.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tempoloom.app import library
from tempoloom.app.example import example
from tempoloom.models.graph.triangles import count_triangles
from tempoloom.models.options.methods import BUILT_IN
from tempoloom.workers.supervisor import BOUNDS_CHECKED

EVENTS, RECIPIENTS = 800, 8


def payments() -> pl.DataFrame:
    """Only the whole example has series, and amounts that follow earlier ones."""
    return pl.read_csv(example())


def mails() -> pl.DataFrame:
    """Each goes to several recipients at once."""
    senders, recipients = np.random.default_rng(0).integers(40, size=(2, EVENTS))
    mail = np.arange(EVENTS) // RECIPIENTS
    return pl.DataFrame({"source": senders[mail], "target": recipients, "time": mail})


def purchases() -> pl.DataFrame:
    """Customers keep to one of two aisles."""
    customer, product, day = np.random.default_rng(0).integers((200, 20, 100), size=(2 * EVENTS, 3)).T
    ends = {"source": 100 + customer, "target": 2 * product + customer % 2}
    return pl.DataFrame({**ends, "time": np.datetime64("2025-01-01") + day, "quantity": 1 + product % 3})


def appointments() -> pl.DataFrame:
    """Each of eight doctors has one patient in each slot."""
    slot, doctor = np.divmod(np.arange(EVENTS), RECIPIENTS)
    patient = np.random.default_rng(0).integers(100, 300, EVENTS)
    return pl.DataFrame({"source": patient, "target": doctor, "time": slot})


OTHERS = {each.__name__: each for each in (payments, mails, purchases, appointments)}
"""Logs that reach the kernels which the example's first events do not."""


def precompile() -> None:
    events = pl.read_csv(example()).head(EVENTS)
    accounts = pl.concat([events["sender"], events["receiver"]]).unique().sort()
    groups = np.resize(["north", "south", "west"], len(accounts))
    log = library.read(events, nodes=pl.DataFrame({"id": accounts, "group": groups}))
    library.generate(log, audit=True, seed=0)
    library.generate(events, epsilon=20, seed=0)  # so little noise that this small log always suffices
    library.evaluate(events, scorer="nat", runs=1, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        for method in BUILT_IN:
            library.fit(log, method=method, seed=0).save(Path(folder, method))
        for name, table in OTHERS.items():
            library.fit(table(), seed=0).save(Path(folder, name))
        sample_from(Path(folder))
        again = [sys.executable, "-P", "-m", __spec__.name, folder]  # as for a generator that was uploaded
        subprocess.run(again, env=os.environ | BOUNDS_CHECKED, check=True)


def sample_from(folder: Path) -> None:
    for name, method in BUILT_IN.items():
        library.sample(folder / name, seed=0)
        if "duration" in method.options:
            library.sample(folder / name, scale=3, duration="2x", seed=0)
    for name in OTHERS:
        library.sample(folder / name, seed=0)
    count_triangles(np.array([0]), np.array([1]))  # else reached only by millions of events


if __name__ == "__main__":
    os.environ["TEMPOLOOM_CHECKPOINT_BYTES"] = "0"  # no one continues these networks
    if sys.argv[1:]:
        sample_from(Path(sys.argv[1]))
    else:
        precompile()
