"""/v1/generators: fitted models."""

from typing import Annotated

from fastapi import Query, Request, Response

from tempoloom.app.api import catalog, create, downloads, forms, routing, schemas
from tempoloom.app.api.access import Owner
from tempoloom.models.options.generating import FitOptions, check_with_ids


def download(
    request: Request,
    owner: Owner,
    generator_id: routing.Id,
    with_ids: Annotated[bool, Query(description="Include the real node ids, which keep_ids needs.")] = False,
) -> Response:
    generator = catalog.find(owner, "generator", generator_id)
    check_with_ids(FitOptions(**generator.options), with_ids)
    removes_ids = not with_ids and generator.details["has_ids"] and not generator.details["holds_log"]
    return downloads.response(request, generator, "generator without ids" if removes_ids else "generator")


router = routing.resource_router("generator")
routing.add_create(
    router,
    "",
    forms.GeneratorForm,
    create.generator,
    name="fit",
    description="Fit a generator to a log, to be sampled any number of times.",
)
routing.add_create(
    router,
    "/upload",
    forms.GeneratorUpload,
    create.uploaded_generator,
    schemas.Generator,
    name="upload_generator",
    description="Store a generator that was fitted elsewhere.",
)
routing.add_download_route(
    router,
    "generator",
    "generator",
    "The generator. One that holds the log has its ids in any case.",
    download,
)
routing.add_statement(router, "generator")
