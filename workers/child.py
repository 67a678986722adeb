"""A process that does the heavy work for another, which can watch it, limit it and kill it.

It is a fresh interpreter, since forking breaks CUDA, OpenMP and polars. It starts ahead of need, serves one
request at a time, and is replaced after a crash, a failure of the GPU, or once it has grown large. The two
talk in JSON, so nothing is unpickled.
"""

import gc
import json
import logging
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from typing import BinaryIO, NamedTuple

import psutil

from tempoloom.models import progress
from tempoloom.models.gpu import GpuError
from tempoloom.workers import logs
from tempoloom.workers.errors import Document, Internal, OutOfMemory, OutOfTime, Relayed, explain, problem

TICK = 0.4
"""Seconds between calls to a watcher, which bounds how long a cancelled job goes on."""


class Died(Exception):
    """The child ended without an answer. The argument is its exit status."""


class Limits(NamedTuple):
    """What one call may use, each with the words that tell a user where it is set."""

    memory: int
    memory_source: str
    seconds: float
    seconds_source: str

    def check(self, memory: int, seconds: float) -> None:
        if memory > self.memory:
            raise OutOfMemory(
                f"The work ran out of memory: it exceeds the limit of {self.memory >> 20:,} MiB "
                f"({self.memory_source}). Use a smaller log or scale, or raise the limit."
            )
        if seconds > self.seconds:
            raise OutOfTime(f"The work ran past the limit of {self.seconds:g} s ({self.seconds_source}).")


class Child:
    """Calls `handle(request, files)` of a module, in another process."""

    def __init__(self, module: str, *, keep_below: int, environment: dict[str, str] | None = None) -> None:
        self.module, self.keep_below, self.environment = module, keep_below, environment or {}
        self._start()

    def call(
        self,
        request: Document,
        files: Sequence[BinaryIO],
        watcher: progress.Listener,
        limits: Limits,
        **context: str,
    ) -> Document:
        """Return the answer, or raise the child's error. The watcher stops the work by raising."""
        self.warm()
        try:
            answer = self._converse(request, files, watcher, limits)
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            raise Died(self.stop()) from None
        except BaseException:
            self.stop()
            raise
        if "trace" in answer:
            logs.event("unexpected error", logging.ERROR, trace=answer["trace"], **context)
        if answer.get("spoilt") or answer["memory"] > self.keep_below:
            self.stop()
        if "problem" in answer:
            raise Relayed(answer["problem"])
        return dict(answer["result"])

    def warm(self) -> None:
        """Have a process ready for the next call."""
        if self.process.poll() is not None:
            self.stop()
            self._start()

    def stop(self) -> int:
        with self.process, self.connection:
            self.process.kill()
        return self.process.returncode

    def _start(self) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self.module, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                env=os.environ | self.environment,
                pass_fds=[theirs.fileno()],
                process_group=0,  # out of reach of Ctrl-C, on which the parent decides
            )

    def _converse(
        self, request: Document, files: Sequence[BinaryIO], watcher: progress.Listener, limits: Limits
    ) -> Document:
        self.connection.send_bytes(json.dumps([request, len(files)]).encode())
        for file in files:
            send_handle(self.connection, file.fileno(), self.process.pid)
        usage, began, watched = psutil.Process(self.process.pid), time.monotonic(), -math.inf
        step, done = "starting", 0.0
        while True:
            if self.connection.poll(TICK / 4):
                message: Document = json.loads(self.connection.recv_bytes())
                if "step" not in message:
                    return message
                step, done = message["step"], min(1, max(done, message["done"]))
            limits.check(usage.memory_info().rss, time.monotonic() - began)
            if time.monotonic() - watched >= TICK:
                watcher(step, done)
                watched = time.monotonic()


def when_parent_dies(action: Callable[[], object]) -> None:
    """Call `action` once standard input closes, as it does however the process at its other end goes."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        action()

    threading.Thread(target=wait, daemon=True).start()


def _serve(module: str, connection: Connection) -> None:
    when_parent_dies(lambda: os._exit(1))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # an init system sends it to all, and the parent decides
    os.nice(5)  # so that the API and the heartbeat stay prompt
    with suppress(OSError):  # Linux alone has it: if memory runs out, kill this process and not its parent
        Path("/proc/self/oom_score_adj").write_text("1000")
    gc.set_threshold(100_000)  # importing numba and torch makes many objects and little garbage
    handle = import_module(module).handle
    for stream in (sys.stdout, sys.stderr):  # libraries' warnings and panics may quote uploaded data
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

    last = ("", -math.inf)

    def tell(step: str, done: float) -> None:
        nonlocal last
        if step != last[0] or time.monotonic() - last[1] > TICK / 4:
            connection.send_bytes(json.dumps({"step": step, "done": float(done)}).encode())
            last = (step, time.monotonic())

    while True:
        request, count = json.loads(connection.recv_bytes())
        with ExitStack() as stack, progress.watch(tell):
            files = [stack.enter_context(os.fdopen(recv_handle(connection), "rb")) for _ in range(count)]
            answer = _answer(handle, request, files)
        connection.send_bytes(json.dumps(answer | {"memory": psutil.Process().memory_info().rss}).encode())


def _answer(handle: Callable[..., Document], request: Document, files: Sequence[BinaryIO]) -> Document:
    try:
        return {"result": handle(request, files)}
    except BaseException as error:  # a panic in polars is not an Exception
        cause = explain(error)
        # Only the end of the process is sure to free a GPU's memory, or to clear a CUDA error.
        answer = {"problem": problem(cause), "spoilt": isinstance(cause, Internal | GpuError)}
        return answer | ({"trace": logs.trace(error)} if isinstance(cause, Internal) else {})


if __name__ == "__main__":
    _serve(sys.argv[1], Connection(int(sys.argv[2])))
