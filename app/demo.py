"""A first run: start the service, put the example log through each generator, and keep serving."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from tempoloom.app import example
from tempoloom.app.client import Client
from tempoloom.app.terminal import say, show
from tempoloom.models.errors import TempoloomError
from tempoloom.models.options.methods import BUILT_IN


def run(folder: Path, port: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / example.NAME
    log.write_bytes(example.example())
    with _service(port) as (url, process), Client(url) as client:
        say(f"Putting {log} through the service. The first run also compiles, which takes a minute or so.")
        dataset = client.read(log)
        for method in BUILT_IN:
            network, report = client.generate(dataset, method=method, seed=1)
            assert report is not None
            [path] = network.save(folder.absolute() / f"{method}.csv")
            report.save(folder / f"{method}.html")
            show("", *(f"{method}: {line}" for line in report.headlines()[:2]))
            show(f"  synthetic CSV  {path}", f"  report         {url}{network.links['report_html']}", "")
        show(f"Tempoloom is running at {url}. Press Ctrl-C to stop it.")
        process.wait()


@contextmanager
def _service(port: int) -> Iterator[tuple[str, "subprocess.Popen[str]"]]:
    """A running `tempoloom serve` and its address. Of its log, only what went wrong is passed on."""
    command = [sys.executable, "-m", "tempoloom", "serve", "--port", str(port)]
    # The relay ends first: it must have read the service's last words before the pipe is closed.
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process,
        ThreadPoolExecutor(1) as relay,
    ):
        try:
            assert process.stderr is not None
            url = next((entry["url"] for entry in _entries(process.stderr) if "url" in entry), None)
            if url is None:
                raise TempoloomError("The service did not start. For another port: make run PORT=8001")
            relay.submit(all, _entries(process.stderr))
            yield url, process
        finally:
            process.terminate()


def _entries(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    for line in lines:
        entry = json.loads(line) if line.startswith("{") else {"level": "error"}
        if entry["level"].lower() == "error":
            say(line.rstrip())
        yield entry
