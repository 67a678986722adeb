"""The routes that resources have in common: create, list, get, delete and download."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Header, Path, Query, Request, Response

from tempoloom.app.api import catalog, downloads, edit, forms, schemas, views
from tempoloom.app.api.access import Owner
from tempoloom.app.api.order import Creator
from tempoloom.app.api.problems import documented
from tempoloom.workers.tables import Kind

Id = Annotated[str, Path(alias="id", description="As it was returned on creation.")]
Limit = Annotated[int, Query(ge=1, le=200, description="Items per page.")]
After = Annotated[str | None, Query(pattern=catalog.ID, description="The last id of the page before.")]
Source = Annotated[str | None, Query(pattern=catalog.ID, description="Only those made from it.")]
Search = Annotated[
    str | None,
    Query(
        max_length=200,
        pattern=r"^[^\x00]*$",
        description="Only those with each of these words in what the pages list of them.",
    ),
]
KeepCopies = Annotated[bool, Query(description="Spare a dataset's copies, and what was made from them.")]
IdempotencyKey = Annotated[
    str | None,
    Header(alias="Idempotency-Key", max_length=200, description="A repeat returns what the first call made."),
]
Given = TypeVar("Given", bound=forms.Form)
Answer = TypeVar("Answer")


async def submit(request: Request, model: type[forms.Part], act: Callable[[forms.Part], Answer]) -> Answer:
    """Read a form and do what it asks for, on a thread of its own so that it stalls no poll."""
    async with forms.received(request, model) as form:
        return await to_thread.run_sync(act, form, limiter=CapacityLimiter(1))


def add_create(
    router: APIRouter,
    path: str,
    model: type[Given],
    create: Creator[Given, Any],
    answer: type[schemas.Job | schemas.Resource] = schemas.Job,
    *,
    name: str,
    description: str,
) -> None:
    is_job = answer is schemas.Job

    @router.post(
        path,
        name=name,
        description=description,
        status_code=202 if is_job else 201,
        response_model=answer,
        responses=documented(400, 404, 409, 413, 415, *[429] * is_job, 507),
        openapi_extra=forms.openapi(model),
    )
    async def _(request: Request, response: Response, owner: Owner, key: IdempotencyKey = None) -> Any:
        made = await submit(request, model, lambda form: create(owner, form, key))
        response.headers["Location"] = made.links["self"]
        return made


def resource_router(kind: Kind) -> APIRouter:
    router = APIRouter(prefix=f"/v1/{kind}s", tags=[f"{kind}s"], responses=documented(401, 403, 422, 503))
    schema = views.SCHEMAS[kind]

    @router.get("", name=f"list_{kind}s", response_model=schemas.Page[schema])  # type: ignore[valid-type]
    def page(
        owner: Owner,
        limit: Limit = 50,
        after: After = None,
        dataset_id: Source = None,
        generator_id: Source = None,
        q: Search = None,
    ) -> Any:
        """Newest first. Follow `next` for more."""
        return dict(
            catalog.page(owner, kind, limit, after, q, dataset_id=dataset_id, generator_id=generator_id)
        )

    @router.get("/{id}", name=f"get_{kind}", response_model=schema, responses=documented(404))
    def get(owner: Owner, resource_id: Id) -> Any:
        """Its `links` lead to what can be downloaded."""
        return catalog.get(owner, kind, resource_id)

    @router.patch(
        "/{id}",
        name=f"rename_{kind}",
        response_model=schema,
        responses=documented(400, 404, 413, 415),
        openapi_extra=forms.openapi(forms.NameForm),
    )
    async def rename(request: Request, owner: Owner, resource_id: Id) -> Any:
        """Gives it another name."""
        return await submit(request, forms.NameForm, partial(edit.rename, owner, kind, resource_id))

    @router.get("/{id}/dependents", name=f"count_{kind}_dependents", responses=documented(404))
    def dependents(owner: Owner, resource_id: Id, keep_copies: KeepCopies = False) -> schemas.Dependents:
        """What deleting it would take along."""
        return catalog.dependents(owner, kind, resource_id, keep_copies=keep_copies)

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204, responses=documented(404))
    def delete(owner: Owner, resource_id: Id, keep_copies: KeepCopies = False) -> None:
        """Removes it and all that was made from it, and cancels their jobs."""
        catalog.delete(owner, kind, resource_id, keep_copies=keep_copies)

    return router


def add_download(router: APIRouter, kind: Kind, stored: str, description: str) -> None:
    def download(request: Request, owner: Owner, resource_id: Id) -> Response:
        return downloads.response(request, catalog.find(owner, kind, resource_id), stored)

    add_download_route(router, kind, stored, description, download)


def add_download_route(
    router: APIRouter, kind: Kind, stored: str, description: str, endpoint: Callable[..., Response]
) -> None:
    link, end = views.DOWNLOADS[stored]
    content: dict[str, Any] = {downloads.FORMS[stored].media_type: {}}
    router.get(
        f"/{{id}}/{end}",
        name=f"download_{kind}_{link}",
        description=f"{description} Honours HEAD, Range, If-Range and If-None-Match.",
        response_class=Response,
        responses={
            200: {"description": "The file.", "content": content},
            206: {"description": "The range that was asked for.", "content": content},
            304: {"description": "The file has the ETag that was given."},
            **documented(404, 409, 416),
        },
    )(endpoint)
    router.head(f"/{{id}}/{end}", include_in_schema=False)(endpoint)


def add_statement(router: APIRouter, kind: Kind) -> None:
    add_download(router, kind, "statement.html", "With `epsilon`: its guarantee, as a page to hand over.")


def add_reports(router: APIRouter, kind: Kind, what: str) -> None:
    add_download(router, kind, "report", f"{what}, as JSON.")
    add_download(router, kind, "report.html", f"{what}, as a page that needs no other file.")
