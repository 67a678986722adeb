"""Every error as a problem document (RFC 9457)."""

import logging
from asyncio import CancelledError
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Match

from tempoloom.app.api.schemas import Problem
from tempoloom.models.options.base import refusal
from tempoloom.workers import logs
from tempoloom.workers.errors import Internal, Unavailable, explain, problem

MEDIA_TYPE = "application/problem+json"
API_PATHS = ("/v1", "/healthz", "/readyz", "/metrics", "/openapi.json")
FROM_A_PAGE = "Tempoloom-Page"
"""The header with which the pages' script asks for errors that name controls, and not fields."""
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "30"}, 503: {"Retry-After": "5"}}
CAUSES = {
    400: "The body is not a well-formed form or JSON object.",
    401: "The key is missing, unknown or revoked.",
    403: "The request came from another site.",
    404: "There is no such thing, or it belongs to another key.",
    408: "The request stalled.",
    409: "It is not ready, or its job failed.",
    412: "The reading has changed since the ETag in If-Match was given out.",
    413: "A size or scale limit is exceeded. GET /v1/limits states them.",
    415: "The body is neither a form nor JSON.",
    416: "The range lies outside the file.",
    422: "A file or option is not valid, or the log does not suit the job.",
    429: "There are too many unfinished jobs.",
    503: "The database cannot be reached.",
    507: "The disk is full.",
}


def response(request: Request, error: BaseException) -> Response:
    headers: Mapping[str, str] = {}
    if isinstance(error, CancelledError):
        error = Unavailable("The service is stopping. Try again shortly.")
    elif isinstance(error, ClientDisconnect):
        error = HTTPException(400, "The upload broke off.")
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = refusal(str(first["loc"][-1]), first)
    if isinstance(error, HTTPException):
        title, headers = HTTPStatus(error.status_code).phrase, error.headers or {}
        detail = "There is nothing at this address." if error.detail == "Not Found" else error.detail
        document = Problem(title=title, status=error.status_code, detail=detail).model_dump()
    else:
        cause = explain(error)
        if isinstance(cause, Internal):
            logs.event("unexpected error", logging.ERROR, method=request.method, trace=logs.trace(error))
        document = problem(cause)
    status = document["status"]
    if status == 405:  # Starlette lists the methods of just one of the path's routes
        headers = {"Allow": ", ".join(filter(partial(_is_allowed, request), METHODS))}
    elif _is_read_by_a_person(request):
        from tempoloom.app.pages.rendering import error_page  # here, since the pages are built on the API

        return error_page(request, status, document["detail"])
    elif FROM_A_PAGE in request.headers:
        from tempoloom.app.pages.wording import in_page_words

        document = document | {"detail": in_page_words(document["detail"], document["field"])}
    return JSONResponse(document, status, {**HEADERS.get(status, {}), **headers}, MEDIA_TYPE)


def _is_read_by_a_person(request: Request) -> bool:
    """Whether it asks for a page, or a browser has followed a link into the API."""
    is_api = request.url.path.startswith(API_PATHS)
    return request.method == "GET" and (not is_api or "upgrade-insecure-requests" in request.headers)


def _is_allowed(request: Request, method: str) -> bool:
    scope = {"type": "http", "path": request.scope["path"], "method": method}
    return any(route.matches(dict(scope))[0] is Match.FULL for route in request.app.routes)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": CAUSES[status], "content": content} for status in statuses}
