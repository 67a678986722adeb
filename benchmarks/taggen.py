"""TagGen's time and memory, from the file to the synthetic file. TEMPOLOOM_DEVICE picks the device."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import LOGS, TEMPOLOOM, run, table

CASES = [("dblp.txt", ["--undirected"]), ("CollegeMsg.txt.gz", []), ("sx-mathoverflow.txt.gz", [])]


def measure(out: Path) -> Iterator[list[object]]:
    command = [TEMPOLOOM, "generate", "--method", "taggen", "--seed", 1, "-o", out]
    run(*command, LOGS / "dblp.txt")  # compiles the kernels, if this install has not yet
    for name, options in CASES:
        cost = run(*command, LOGS / name, *options)
        yield [name, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", round(cost.peak_mb)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table(["Log", "Seconds", "CPU seconds", "Peak MB"], measure(Path(scratch) / "synthetic.csv"))
