"""The pages, at the API's paths without /v1."""

from importlib.resources import files
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from tempoloom.app import example
from tempoloom.app.api import catalog, views
from tempoloom.app.api.access import Owner
from tempoloom.app.api.routing import After, Search
from tempoloom.app.pages.options import checks_field
from tempoloom.app.pages.rendering import page
from tempoloom.models.report.render.page import stylesheet
from tempoloom.workers import database, naming, quota, readings
from tempoloom.workers.findings import Facts
from tempoloom.workers.tables import Kind, Resource

RESULTS: tuple[Kind, ...] = ("network", "evaluation", "comparison", "generator")
RECENT = 5
STATIC = files("tempoloom.app.pages") / "static"

router = APIRouter()


@router.get("/")
def home(request: Request, owner: Owner) -> Response:
    kinds: tuple[Kind, ...] = ("dataset", *RESULTS)
    lists = {kind: catalog.page(owner, kind, RECENT) for kind in kinds}
    with database.session() as db:
        stored = quota.used(db, owner)
    return page(
        request, "home.html", lists=lists, fittings=catalog.fittings(lists["network"].items), stored=stored
    )


@router.get("/datasets/{id}")
def dataset(
    request: Request,
    owner: Owner,
    id: str,
    augment: str | None = None,
    correct: Literal["compare", "augment"] | None = None,
) -> Response:
    row = catalog.find(owner, "dataset", id)
    reading = readings.of(row)
    lists = {kind: catalog.page(owner, kind, 2 * RECENT, dataset_id=id) for kind in RESULTS}
    return page(
        request,
        "dataset.html",
        dataset=catalog.shown([row])[0],
        node_table=reading.node_table,
        reading_tag=reading.tag,
        facts=_facts(row),
        lists=lists,
        fittings=catalog.fittings(lists["network"].items),
        next_names=_next_names(row),
        augment=augment,
        correct=correct,
    )


def _add_list(kind: Kind) -> None:
    @router.get(f"/{kind}s")
    def listing(
        request: Request,
        owner: Owner,
        after: After = None,
        dataset_id: str | None = None,
        generator_id: str | None = None,
        q: Search = None,
    ) -> Response:
        ids: dict[Kind, str | None] = {"dataset": dataset_id, "generator": generator_id}
        sources = {name: catalog.get(owner, name, id) for name, id in ids.items() if id}
        found = catalog.page(owner, kind, after=after, q=q, dataset_id=dataset_id, generator_id=generator_id)
        fittings = catalog.fittings(found.items)
        return page(request, "list.html", kind=kind, found=found, fittings=fittings, sources=sources, q=q)


def _add_result(kind: Kind) -> None:
    @router.get(f"/{kind}s/{{id}}")
    def result(request: Request, owner: Owner, id: str) -> Response:
        job_id = catalog.find(owner, kind, id).job_id
        job = catalog.job(owner, job_id) if job_id else None
        row = catalog.find(owner, kind, id)  # after the job, so that one that has ended has its downloads
        made = catalog.shown([row])[0]
        source = catalog.find(owner, "dataset", made.dataset_id) if made.dataset_id else None
        values: dict[str, Any] = {"kind": kind, "made": made, "job": job, "fittings": {}}
        values["dataset"] = source and catalog.shown([source])[0]
        if kind in ("network", "generator"):
            fitted = row if kind == "generator" else catalog.find(owner, "generator", made.generator_id)
            values |= {"generator": (shown := views.resource(fitted)), "fittings": {shown.id: shown.options}}
            values |= {"facts": _facts(fitted), "next_name": _next_names(source or fitted)["network"]}
            values["checks"] = checks_field(row.job.arguments.get("checks", []) if row.job else [])
        if kind == "generator":
            values["networks"] = catalog.page(owner, "network", 2 * RECENT, generator_id=id)
            values["job"] = None if made.state == "succeeded" else job  # which may go on to sample
        if kind == "evaluation" and source:
            values |= {"facts": _facts(source), "next_name": _next_names(source)[kind]}
            values["uploads"] = [file.name for file in row.files]
        return page(request, f"{kind}.html", **values)


def _facts(row: Resource) -> Facts | None:
    return Facts(**facts) if (facts := row.details.get("facts")) else None


def _next_names(source: Resource) -> dict[Kind, str]:
    """A name for the next result of each kind, as in "calls-3"."""
    made = catalog.dependents(source.owner, source.kind, source.id, keep_copies=True)
    return {kind: f"{naming.stem(source.name)}-{getattr(made, f'{kind}s') + 1}" for kind in RESULTS}


_add_list("dataset")
for result_kind in RESULTS:
    _add_list(result_kind)
    _add_result(result_kind)


@router.get(f"/{example.NAME}")
def example_log() -> Response:
    return Response(example.example(), media_type="text/csv")


@router.get("/pages.css")
def styles() -> Response:
    return Response(stylesheet() + (STATIC / "pages.css").read_text("utf-8"), media_type="text/css")


@router.get("/pages.js")
def script() -> Response:
    return Response((STATIC / "pages.js").read_bytes(), media_type="text/javascript")
