"""/v1/datasets: uploaded logs."""

from tempoloom.app.api import create, forms, routing, schemas

router = routing.resource_router("dataset")
routing.add_create(
    router,
    "",
    forms.DatasetForm,
    create.dataset,
    schemas.Dataset,
    name="upload_dataset",
    description="Store a log, and say how it was understood. With `dataset_id`, read one in another way.",
)
routing.add_download(router, "dataset", "log", "The upload, as it came.")
