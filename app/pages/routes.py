"""The pages, at the API's paths without /v1."""

from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Request, Response

from tempoloom.app import example
from tempoloom.app.api import catalog, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.routing import After
from tempoloom.app.pages.rendering import PageRoute, page
from tempoloom.models.options.generating import Method
from tempoloom.models.report.render.page import stylesheet
from tempoloom.workers.tables import Kind

RESULTS: tuple[Kind, ...] = ("network", "evaluation", "comparison")
RECENT = 5
STATIC = files("tempoloom.app.pages") / "static"

router = APIRouter(route_class=PageRoute)


@router.get("/")
def home(request: Request, owner: Owner) -> Response:
    kinds: tuple[Kind, ...] = ("dataset", *RESULTS)
    return page(request, "home.html", lists={kind: catalog.page(owner, kind, RECENT) for kind in kinds})


@router.get("/datasets/{id}")
def dataset(request: Request, owner: Owner, id: str, augment: Method = "weave") -> Response:
    found: schemas.Dataset = catalog.get(owner, "dataset", id)
    lists = {kind: catalog.page(owner, kind, dataset_id=id) for kind in RESULTS}
    return page(
        request, "dataset.html", dataset=found, roles=found.inspection.roles, lists=lists, augment=augment
    )


def _add_list(kind: Kind) -> None:
    @router.get(f"/{kind}s")
    def listing(request: Request, owner: Owner, after: After = None) -> Response:
        return page(request, "list.html", kind=kind, found=catalog.page(owner, kind, after=after))


def _add_result(kind: Kind) -> None:
    @router.get(f"/{kind}s/{{id}}")
    def result(request: Request, owner: Owner, id: str) -> Response:
        made = catalog.get(owner, kind, id)
        values: dict[str, Any] = {"kind": kind, "made": made, "job": catalog.job(owner, made.job_id)}
        if kind == "network":
            values["generator"] = catalog.get(owner, "generator", made.generator_id)
        return page(request, "network.html" if kind == "network" else "result.html", **values)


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
