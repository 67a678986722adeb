"""Streaming a large network to a pipe: the wait for the first row, the rate and the memory.

python -m benchmarks.streaming [SCALE ...] [--log FILE]     by default email-Eu at 100 and 1000
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.common import LOGS, TEMPOLOOM, run, table


def measure(generator: Path, scale: float) -> list[object]:
    command = [str(TEMPOLOOM), "sample", str(generator), "-o", "-", "--scale", str(scale), "--seed", "1"]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        process.stdout.readline()
        first, rows = time.perf_counter() - start, 0
        while block := process.stdout.read(1 << 20):
            rows += block.count(b"\n")
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return [f"{rows:,}", first, seconds, cpu, f"{rows / seconds:,.0f}", usage.ru_maxrss // 1024]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scales", nargs="*", type=float, default=[100, 1000])
    parser.add_argument("--log", type=Path, default=LOGS / "email-Eu-core-temporal.txt.gz")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run(TEMPOLOOM, "fit", arguments.log, "-o", generator := Path(folder) / "generator")
        header = ["Events", "First row, s", "Seconds", "CPU seconds", "Events a second", "Peak MB"]
        table(header, (measure(generator, scale) for scale in arguments.scales))


if __name__ == "__main__":
    main()
