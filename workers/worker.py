"""A worker process: one thread takes jobs when Celery wakes it, one looks for those that were missed, and the
main thread reports alive and sweeps.
"""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

from sqlalchemy import delete
from sqlalchemy.exc import SQLAlchemyError

from tempoloom.workers import broker, database, logs
from tempoloom.workers.child import when_parent_dies
from tempoloom.workers.gpu import choose_device
from tempoloom.workers.settings import settings
from tempoloom.workers.supervisor import Supervisor
from tempoloom.workers.sweep import sweep
from tempoloom.workers.tables import Now, Worker, new_id


def run(gpu: bool | None) -> NoReturn:
    """Work until SIGINT or SIGTERM, then give the job in hand back to the queue and exit."""
    logs.configure()
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup is respected
            signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    os.environ["TEMPOLOOM_DEVICE"] = device = choose_device(gpu)
    gpu = device != "cpu"
    supervisor = Supervisor(("gpu", "cpu") if gpu else ("cpu",), stopping)
    takers = [
        threading.Thread(target=take, args=[supervisor], daemon=True)
        for take in (_consume, Supervisor.keep_looking)
    ]
    for taker in takers:
        taker.start()

    worker_id = new_id("worker")
    logs.event("worker started", worker_id=worker_id, gpu=gpu)
    while all(taker.is_alive() for taker in takers) and not stopping.is_set():
        with suppress(SQLAlchemyError), database.session() as db:
            db.merge(Worker(id=worker_id, gpu=gpu, seen_at=Now()))
            db.commit()
        sweep()
        stopping.wait(settings().sweep_seconds)

    status = 0 if stopping.is_set() else 1
    stopping.set()
    supervisor.close()
    with suppress(SQLAlchemyError), database.session() as db:
        db.execute(delete(Worker).filter_by(id=worker_id))
    logs.event("worker stopped", logging.ERROR if status else logging.INFO, worker_id=worker_id)
    os._exit(status)  # Celery's own shutdown waits for the broker, which may be down


def _consume(supervisor: Supervisor) -> None:
    app = broker.celery()
    app.set_current()
    app.task(name=broker.TASK)(supervisor.run)
    app.WorkController(
        pool_cls="solo",
        concurrency=1,
        queues=supervisor.queues,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


if __name__ == "__main__":  # as `tempoloom serve` starts it
    when_parent_dies(lambda: os.kill(os.getpid(), signal.SIGTERM))
    run(None if sys.argv[1] == "auto" else False)
