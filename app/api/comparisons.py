"""/v1/comparisons: reports on any synthetic log."""

from tempoloom.app.api import create, forms, routing

router = routing.resource_router("comparison")
routing.add_create(
    router,
    "",
    forms.ComparisonForm,
    create.comparison,
    name="compare",
    description="Measure how close a synthetic log is to a real one, and how much of it it copies.",
)
routing.add_reports(router, "comparison", "The report on closeness and copying")
