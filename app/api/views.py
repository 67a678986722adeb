"""Rows as the API shows them."""

from collections.abc import Sequence
from typing import Any, get_args

from tempoloom.app.api import schemas
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.sharing import Sharing, advise_overspent
from tempoloom.models.scorers.evaluation import Answer
from tempoloom.workers import joined
from tempoloom.workers.tables import UNFINISHED, Job, Resource

SCHEMAS: dict[str, type[schemas.Resource]] = {
    "dataset": schemas.Dataset,
    "generator": schemas.Generator,
    "network": schemas.Network,
    "comparison": schemas.Comparison,
    "evaluation": schemas.Evaluation,
}
DOWNLOADS = {  # stored name: link, and the end of the path
    "log": ("file", "file"),
    "generator": ("file", "file"),
    "edges.csv": ("edges", "edges.csv"),
    "edges.parquet": ("parquet", "edges.parquet"),
    "edges.jsonl": ("jsonl", "edges.jsonl"),
    "nodes.csv": ("nodes", "nodes.csv"),
    "statement.html": ("statement", "statement.html"),
    "report": ("report", "report"),
    "report.html": ("report_html", "report.html"),
}


def state(row: Resource) -> str:
    """A generator is usable as soon as it is stored, though its job goes on to sample."""
    is_stored = row.kind == "generator" and any(file.name == "generator" for file in row.files)
    return "succeeded" if row.job is None or is_stored else row.job.state


def resource(row: Resource, spent: Spent | None = None) -> Any:
    job_link = {"job": f"/v1/jobs/{row.job_id}"} if row.job_id else {}
    links = {"self": path(row)} | job_link | _sources(row) | _downloads(row)
    if row.kind == "dataset":
        links["config"] = f"{path(row)}/config.toml"
    names = ("id", "name", "job_id", "dataset_id", "generator_id", "network_id", "options", "created_at")
    fields = {name: getattr(row, name) for name in names}
    fields |= row.details | {"privacy_spent": spent, "state": state(row), "links": links}
    if row.kind == "evaluation":  # from the headlines, which every version has stored
        lines = "\n".join(row.details.get("headlines", []))
        fields["verdict"] = next((each for each in get_args(Answer) if f"\nVerdict: {each}." in lines), None)
    if now := revised_advice(row, spent):
        fields |= {"advice": now.advice, "headlines": [now.headline, *row.details["headlines"][1:]]}
    return SCHEMAS[row.kind].model_validate(fields)


def revised_advice(row: Resource, spent: Spent | None) -> Sharing | None:
    """Where later fits of its log have overtaken the advice that a private network was stored with."""
    return advise_overspent(spent) if row.details.get("advice") == "share" else None


def job(row: Job, parts: Sequence[Job] = ()) -> schemas.Job:
    made = row.resource
    links = {"self": f"/v1/jobs/{row.id}", "cancel": f"/v1/jobs/{row.id}/cancel"}
    step, progress = row.step, row.progress
    if made and made.job_id == row.id and row.state in ("cancelled", "failed"):
        links["retry"] = f"/v1/jobs/{row.id}/retry"
    if row.parent_id is None and (row.kind == "evaluate" or "parts" in row.arguments):
        links["parts"] = f"/v1/jobs?parent_id={row.id}"
    if parts and row.state == "running":
        finished = sum(part.state == "succeeded" for part in parts)
        doing = next((f": {part.step}" for part in parts if part.step), "")
        step = f"part {finished + 1} of {len(parts)}{doing}"
        progress = sum(part.progress for part in parts) / len(parts)
    ids = {}
    if made:
        links |= _sources(made) | {made.kind: path(made)}
        links |= _downloads(made) if row.state not in UNFINISHED else {}
        ids = {"dataset": made.dataset_id, "generator": made.generator_id, made.kind: made.id}
    names = ("id", "kind", "state", "error", "attempt", "parent_id", "resource_id")
    return schemas.Job(
        **{name: getattr(row, name) for name in (*names, "created_at", "started_at", "finished_at")},
        step=step,
        progress=progress,
        dataset_id=ids.get("dataset"),
        generator_id=ids.get("generator"),
        links=links,
    )


def path(row: Resource) -> str:
    return f"/v1/{row.kind}s/{row.id}"


def _sources(row: Resource) -> schemas.Links:
    ids = {"dataset": row.dataset_id, "generator": row.generator_id, "network": row.network_id}
    return {kind: f"/v1/{kind}s/{source}" for kind, source in ids.items() if source}


def _downloads(row: Resource) -> schemas.Links:
    stored = joined.downloads(row).keys() - (set() if row.details.get("has_node_table") else {"nodes.csv"})
    stored |= {"statement.html"} if row.details.get("guarantee") else set()
    return {link: f"{path(row)}/{end}" for name, (link, end) in DOWNLOADS.items() if name in stored}
