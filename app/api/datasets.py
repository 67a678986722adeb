"""/v1/datasets: uploaded logs."""

from functools import partial
from typing import Annotated

from fastapi import Header, Request, Response

from tempoloom.app.api import catalog, create, edit, forms, routing, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented
from tempoloom.app.config import Config
from tempoloom.app.config_text import Inspected
from tempoloom.models.inspection import Inspection
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers import readings

TOML = "application/toml"
IfMatch = Annotated[
    str | None, Header(alias="If-Match", description="Change only the reading that has this ETag.")
]


def _upload(owner: str, form: forms.DatasetForm, idempotency_key: str | None = None) -> schemas.Dataset:
    return _warned(create.dataset(owner, form, idempotency_key), form.config)


def _change(
    owner: str, dataset_id: str, if_match: str | None, form: forms.ReadingForm
) -> tuple[schemas.Dataset, str]:
    dataset, tag = edit.reading(owner, dataset_id, if_match, form)
    return _warned(dataset, form.config), tag


def _warned(dataset: schemas.Dataset, config: Config) -> schemas.Dataset:
    """A dataset keeps only a config's reading, so the answer says if more is needed to make a fit private."""
    seen = dataset.inspection
    dataset.inspection = seen.model_copy(update={"warnings": seen.warnings + config.unheeded("epsilon")})
    return dataset


router = routing.resource_router("dataset")
routing.add_create(
    router,
    "",
    forms.DatasetForm,
    _upload,
    schemas.Dataset,
    name="upload_dataset",
    description="Store a log, and say how it was understood. "
    "With `dataset_id`, make a copy that is read in another way.",
)
routing.add_download(router, "dataset", "log", "The upload, as it came.")


@router.get(
    "/{id}/config.toml",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {TOML: {}}}, **documented(404)},
)
def download_dataset_config(owner: Owner, dataset_id: routing.Id) -> Response:
    """How the dataset is read now, as a `config` for it and for later exports of its table."""
    row = catalog.find(owner, "dataset", dataset_id)
    seen = Inspected.of(Inspection(**row.details["inspection"]), ReadOptions(**row.options), Config())
    saved_as = 'attachment; filename="tempoloom.toml"'
    return Response(seen.config(), headers={"Content-Disposition": saved_as}, media_type=TOML)


@router.get("/{id}/reading", responses=documented(404))
def get_reading(response: Response, owner: Owner, dataset_id: routing.Id) -> schemas.Reading:
    """How the dataset is read now, with an ETag for changing it."""
    reading = readings.of(catalog.find(owner, "dataset", dataset_id))
    response.headers["ETag"] = reading.tag
    return schemas.Reading(options=reading.options, node_table=reading.node_table)


@router.put(
    "/{id}/reading",
    responses=documented(400, 404, 412, 413, 415, 507),
    openapi_extra=forms.openapi(forms.ReadingForm),
)
async def change_reading(
    request: Request, response: Response, owner: Owner, dataset_id: routing.Id, if_match: IfMatch = None
) -> schemas.Dataset:
    """Read the dataset with these options from now on, in place of all earlier ones.

    What was made from it stays, and keeps the reading that made it.
    """
    change = partial(_change, owner, dataset_id, if_match)
    dataset, response.headers["ETag"] = await routing.submit(request, forms.ReadingForm, change)
    return dataset
