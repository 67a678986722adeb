"""Starting the service and its workers."""

import gc
import logging
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from tempoloom.models.errors import BadOption
from tempoloom.workers import logs, worker
from tempoloom.workers.gpu import choose_device
from tempoloom.workers.settings import settings
from tempoloom.workers.setup import migrate, prepare

__all__ = ["migrate", "serve", "work"]


def serve(host: str = "127.0.0.1", port: int = 8000, workers: int = 1) -> None:
    """Run the API, the pages and some workers until SIGINT or SIGTERM. Port 0 takes any free one."""
    logs.configure()
    with _exit_on_sigterm(), _listening(host, port) as listener:
        prepare()
        if workers and settings().device != "auto":
            choose_device(None)  # else a worker that cannot use its GPU would be started again and again
        with _workers(workers):
            _run_api(listener)


def work(gpu: bool | None = None) -> NoReturn:
    """Be one worker until SIGINT or SIGTERM. By default it takes GPU work if it finds a GPU."""
    prepare()
    worker.run(gpu)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """Uvicorn passes it on once it has stopped. After the block, an exit would land in Python's cleanup."""
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise BadOption(f"Cannot listen on {host}, port {port}: {error}", field="port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else answers wait 40 ms for an ack
    return listener


def _run_api(listener: socket.socket) -> None:
    import uvicorn  # here, so that a worker does not load the web stack

    from tempoloom.app.api.access import is_loopback
    from tempoloom.app.api.application import application
    from tempoloom.app.api.connections import TimedConnection, capacity

    host, port = listener.getsockname()[:2]
    needs_keys = settings().require_keys or not is_loopback(host)
    app = application(needs_keys=needs_keys)
    config = uvicorn.Config(
        app,
        http=TimedConnection,
        backlog=capacity() // 4,  # a burst is accepted whole, before any other connection makes room for it
        ws="none",
        workers=1,  # whatever WEB_CONCURRENCY says
        proxy_headers=False,  # the application reads them
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=2,
    )
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    advice = "; make a key with `tempoloom keys create NAME`" if needs_keys else ""
    logs.event(f"listening at {url}{advice}", url=url, needs_keys=needs_keys)
    gc.freeze()  # else each full collection walks all that was imported, and requests wait for it
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


@contextmanager
def _workers(count: int) -> Iterator[None]:
    """Keep workers running during the block. The first takes the GPU, if there is one."""
    stopping = threading.Event()
    keepers = [threading.Thread(target=_keep, args=["cpu" if n else "auto", stopping]) for n in range(count)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep(device: str, stopping: threading.Event) -> None:
    """Run a worker, and another if it dies. It stops once its stdin closes, so it never outlives us."""
    command = [sys.executable, "-P", "-m", worker.__name__, device]
    while not stopping.is_set():
        with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as process:
            while process.poll() is None and not stopping.wait(0.5):
                pass
            try:
                process.communicate(timeout=settings().lease_seconds)
            except subprocess.TimeoutExpired:
                process.kill()
        if not stopping.wait(1):
            logs.event("a worker died and is replaced", logging.WARNING, status=process.returncode)
