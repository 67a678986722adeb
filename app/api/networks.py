"""/v1/networks: synthetic logs. /v1/generate makes one straight from a log."""

from fastapi import APIRouter

from tempoloom.app.api import create, forms, routing
from tempoloom.app.api.problems import documented

shortcut = APIRouter(tags=["generate"], responses=documented(401, 403, 422, 503))
routing.add_create(
    shortcut,
    "/v1/generate",
    forms.GenerateForm,
    create.generate,
    name="generate",
    description="Upload a log, fit a generator, sample a network and report on it, in one job.",
)

router = routing.resource_router("network")
routing.add_create(
    router,
    "",
    forms.NetworkForm,
    create.network,
    name="sample",
    description="Sample a network from a generator, and report on it if the service has the generator's log.",
)
routing.add_download(router, "network", "edges.csv", "The events, in the form of the log.")
routing.add_download(router, "network", "edges.parquet", "The events, as Parquet.")
routing.add_download(router, "network", "edges.jsonl", "The events, as JSON Lines.")
routing.add_download(router, "network", "nodes.csv", "The node table.")
routing.add_statement(router, "network")
routing.add_reports(router, "network", "The report on closeness and copying")
