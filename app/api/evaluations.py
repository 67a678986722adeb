"""/v1/evaluations: downstream scores."""

from tempoloom.app.api import create, forms, routing

router = routing.resource_router("evaluation")
routing.add_create(
    router,
    "",
    forms.EvaluationForm,
    create.evaluation,
    name="evaluate",
    description="Score a downstream model and, with `augment` or `synthetic`, whether more data helps it. "
    "Each arm and seed is a part of the job that any worker may take.",
)
routing.add_reports(router, "evaluation", "The scores")
routing.add_download(
    router, "evaluation", "edges.csv", "With `augment`: its network, which has the real ids."
)
