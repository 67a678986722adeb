"""The web application: its routes, the guard around them, and what runs beside them."""

import threading
import time
from asyncio import CancelledError, create_task
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from functools import partial

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tempoloom.app import keys, pages
from tempoloom.app.api import (
    access,
    catalog,
    comparisons,
    datasets,
    evaluations,
    generators,
    jobs,
    networks,
    operations,
    problems,
)
from tempoloom.app.api.batching import Batched
from tempoloom.app.api.webhooks import delivery
from tempoloom.app.api.webhooks import routes as webhooks
from tempoloom.models import VERSION
from tempoloom.workers import logs
from tempoloom.workers.errors import Document
from tempoloom.workers.readers import readers
from tempoloom.workers.settings import settings
from tempoloom.workers.sweep import sweep

DESCRIPTION = """Upload a timestamped edge log, and download a synthetic one that behaves like it.

Start with `POST /v1/generate`, follow the job with `GET /v1/jobs/{id}?wait=60`, and fetch its `links.edges`.
A service that listens on loopback needs no key."""

HEADERS = {
    "Cache-Control": "private, no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
}


def application(*, needs_keys: bool) -> FastAPI:
    app = FastAPIOffline(
        title="Tempoloom",
        version=VERSION,
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.needs_keys = needs_keys
    app.state.jobs = Batched(catalog.jobs_by_id)
    app.state.owners, app.state.signed_in = Batched(keys.owners), Batched(keys.signed_in)
    app.include_router(jobs.router)  # first, since routes are tried in order and polls are most requests
    app.include_router(networks.shortcut)
    for module in (datasets, generators, networks, comparisons, evaluations, webhooks, operations):
        app.include_router(module.router)
    app.include_router(pages.router, include_in_schema=False)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, problems.response)
    app.add_middleware(Guard)
    if not needs_keys:
        app.openapi = partial(_with_optional_keys, app.openapi)  # type: ignore[method-assign]
    return app


def _with_optional_keys(openapi: Callable[[], Document]) -> Document:
    document = deepcopy(openapi())
    for methods in document["paths"].values():
        for operation in methods.values():
            operation.get("security", []).append({})
    return document


class Guard:
    """Around every request: refuses other sites, adds safe headers, renders errors, and logs what matters."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request, began, status = Request(scope), time.perf_counter(), 0
        if access.came_by_https(request.headers):
            scope["scheme"] = "https"  # for the cookie's Secure, and for redirects

        async def marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            access.check_site(request)
            await self.app(scope, receive, marked)
        except (Exception, CancelledError) as error:
            response = problems.response(request, error)
            if not status:  # else the server closes the connection, short of the promised length
                await response(scope, receive, marked)
        if request.method not in ("GET", "HEAD") or status >= 400:
            took = round(time.perf_counter() - began, 3)
            logs.event(
                "request", method=request.method, path=scope["path"][:200], status=status, seconds=took
            )


@asynccontextmanager
async def _lifespan(_: FastAPI) -> AsyncIterator[None]:
    stopping = threading.Event()

    def keep_sweeping() -> None:
        while not stopping.wait(settings().sweep_seconds):
            sweep()

    threading.Thread(target=keep_sweeping, daemon=True).start()
    with readers().borrow(access.LOCAL):  # starts one ahead of the first upload
        pass
    delivering = create_task(delivery.keep_delivering()) if settings().webhook_hosts else None
    try:
        yield
    finally:
        stopping.set()
        if delivering:
            delivering.cancel()
        readers().close()
