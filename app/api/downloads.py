"""Serving a stored file, with its length, ETag, ranges and gzip."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from tempoloom.app.api import catalog, views
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.report.report import Report
from tempoloom.models.report.result import Names
from tempoloom.models.scorers.evaluation import Evaluation
from tempoloom.workers import joined, naming
from tempoloom.workers.errors import NotFound, NotReady
from tempoloom.workers.tables import UNFINISHED, Resource

# A report shows users' text. Should any escape, it can neither run nor load anything.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"


class Form(NamedTuple):
    media_type: str
    saved_as: str
    """A pattern over the resource's name, its stem, and `base`, which adds its kind to that."""
    disposition: str = "attachment"
    """A browser shows an inline file, and uses the name when it is saved."""


FORMS = {
    "log": Form("application/octet-stream", "{name}"),
    "generator": Form("application/octet-stream", "{stem}.generator"),
    "generator without ids": Form("application/octet-stream", "{stem}.generator"),
    "edges.csv": Form("text/csv", "{base}.csv"),
    "edges.parquet": Form("application/vnd.apache.parquet", "{base}.parquet"),
    "edges.jsonl": Form("application/x-ndjson", "{base}.jsonl"),
    "nodes.csv": Form("text/csv", "{base}-nodes.csv"),
    "statement.html": Form("text/html", "{base}-statement.html", "inline"),
    "report": Form("application/json", "{base}-report{owner}.json", "inline"),
    "report.html": Form("text/html", "{base}-report{owner}.html", "inline"),
}


class Revised(NamedTuple):
    """A download that is made for the request."""

    data: bytes

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def read(self, start: int, stop: int) -> Iterator[bytes]:
        yield self.data[start:stop]


def response(request: Request, resource: Resource, name: str) -> Response:
    stored: dict[str, joined.Download | Revised] = {**joined.downloads(resource)}
    if name in ("report", "report.html") and (revised := _revised_report(resource, name)):
        stored = {name: revised}
    if name == "statement.html" and (guarantee := resource.details.get("guarantee")):
        page = Guarantee(**guarantee).html(naming.saved_as(resource))
        stored.setdefault(name, Revised(page.encode()))  # one that an earlier version stored stays as it was
    if name not in stored:
        if (state := views.state(resource)) == "succeeded":
            raise NotFound(f"This {resource.kind} was made without {name}.")
        yet = " yet" if state in UNFINISHED else ""
        raise NotReady(f"There is nothing to download{yet}: the job's state is {state}.")
    file, form = stored[name], FORMS[name]
    headers = {"Accept-Ranges": "bytes", "Vary": "Accept-Encoding", "Content-Security-Policy": REPORT_POLICY}
    if f"{name}.gz" in stored and "range" not in request.headers and _accepts_gzip(request):
        file, headers["Content-Encoding"] = stored[f"{name}.gz"], "gzip"
    headers["Content-Disposition"] = disposition(_saved_as(resource, name), form.disposition)

    etag = headers["ETag"] = f'"{file.sha256}"'
    if (known := request.headers.get("if-none-match", "")) == "*" or etag in known:
        return Response(status_code=304, headers={"ETag": etag, "Vary": headers["Vary"]})
    asked = _range(request, file) if request.headers.get("if-range", etag) == etag else None
    start, stop = asked or (0, file.size)
    if asked:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{file.size}"
    headers["Content-Length"] = str(stop - start)
    chunks = iter(()) if request.method == "HEAD" else file.read(start, stop)
    chunks = chain([next(chunks, b"")], chunks)  # now, while a failure can still have its status
    return StreamingResponse(chunks, 206 if asked else 200, headers, form.media_type)


def _saved_as(resource: Resource, name: str) -> str:
    """A warning is part of the name, so that it stays with the file."""
    pattern = FORMS[name].saved_as
    if (resource.kind, name) == ("evaluation", "edges.csv"):
        pattern = "{stem}-synthetic-with-real-ids.csv"
    if name == "generator" and (resource.details.get("has_ids") or resource.details.get("holds_log")):
        pattern = "{stem}-with-real-ids.generator"
    return pattern.format(
        name=resource.name,
        stem=naming.stem(resource.name) or resource.kind,
        base=naming.saved_as(resource),
        owner="-for-the-owner-only" if resource.details.get("owner_only") else "",
    )


def _revised_report(resource: Resource, name: str) -> Revised | None:
    """The report with today's advice and names, if those are not the stored ones."""
    spent = catalog.spent_on([resource]).get(resource.id)
    changes: dict[str, object] = {}
    if advice := views.revised_advice(resource, spent):
        changes |= {"sharing": advice, "privacy_spent": spent}
    if (before := resource.details.get("names")) and (now := naming.described_by(resource)) != Names(
        **before
    ):
        changes["names"] = now
    if not changes:
        return None
    file = joined.downloads(resource)["report"]
    model = Evaluation if resource.kind == "evaluation" else Report
    report = model.model_validate_json(b"".join(file.read(0, file.size))).model_copy(update=changes)
    return Revised((report.model_dump_json(indent=2) + "\n" if name == "report" else report.html()).encode())


def _accepts_gzip(request: Request) -> bool:
    codings = request.headers.get("accept-encoding", "").lower().replace(" ", "").split(",")
    return any(re.fullmatch(r"gzip(;q=[0.]*[1-9][\d.]*)?", coding) for coding in codings)


def _range(request: Request, file: joined.Download | Revised) -> tuple[int, int] | None:
    """The start and stop of one range. Several ranges get the whole file, as RFC 9110 allows."""
    found = re.fullmatch(r"bytes=([0-9]{0,19})-([0-9]{0,19})", request.headers.get("range", "").strip())
    if found is None or not any(found.groups()):
        return None
    first, last = found.groups()
    start = int(first) if first else max(file.size - int(last), 0)
    stop = min(int(last) + 1, file.size) if first and last else file.size
    if start >= stop:
        raise HTTPException(
            416, f"The file has {file.size:,} bytes.", {"Content-Range": f"bytes */{file.size}"}
        )
    return start, stop


def disposition(filename: str, kind: str = "attachment") -> str:
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", filename)
    return f"{kind}; filename=\"{plain}\"; filename*=UTF-8''{quote(filename, safe='')}"
