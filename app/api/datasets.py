"""/v1/datasets: uploaded logs."""

from functools import partial
from typing import Annotated

from fastapi import Header, Request, Response

from tempoloom.app.api import catalog, create, edit, forms, routing, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented
from tempoloom.workers import readings

IfMatch = Annotated[
    str | None, Header(alias="If-Match", description="Change only the reading that has this ETag.")
]

router = routing.resource_router("dataset")
routing.add_create(
    router,
    "",
    forms.DatasetForm,
    create.dataset,
    schemas.Dataset,
    name="upload_dataset",
    description="Store a log, and say how it was understood. "
    "With `dataset_id`, make a copy that is read in another way.",
)
routing.add_download(router, "dataset", "log", "The upload, as it came.")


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
    change = partial(edit.reading, owner, dataset_id, if_match)
    dataset, response.headers["ETag"] = await routing.submit(request, forms.ReadingForm, change)
    return dataset
