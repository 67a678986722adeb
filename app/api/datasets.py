"""/v1/datasets: uploaded logs."""

from functools import partial

from fastapi import Request

from tempoloom.app.api import create, edit, forms, routing, schemas
from tempoloom.app.api.access import Owner
from tempoloom.app.api.problems import documented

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


@router.put(
    "/{id}/reading",
    responses=documented(400, 404, 413, 415, 507),
    openapi_extra=forms.openapi(forms.ReadingForm),
)
async def change_reading(request: Request, owner: Owner, dataset_id: routing.Id) -> schemas.Dataset:
    """Read the dataset with these options from now on, in place of all earlier ones.

    What was made from it stays, and keeps the reading that made it.
    """
    return await routing.submit(request, forms.ReadingForm, partial(edit.reading, owner, dataset_id))
