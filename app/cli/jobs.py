"""The commands for a service's jobs."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tempoloom.app.cli import summaries
from tempoloom.app.cli.delivery import Delivery
from tempoloom.app.cli.destinations import REPORT, STDOUT, Destinations
from tempoloom.app.cli.parameters import Json, output_option
from tempoloom.app.terminal import say, show
from tempoloom.models.errors import BadOption
from tempoloom.models.outputs import atomic

if TYPE_CHECKING:
    from tempoloom.app.api.schemas import Job
    from tempoloom.app.client import Client

cli = typer.Typer(help="List, follow, cancel and download a service's jobs.")

LOCAL = "http://127.0.0.1:8000"
Server = Annotated[str, typer.Option(metavar="URL", help="The service. Its key is TEMPOLOOM_API_KEY.")]
Id = Annotated[str, typer.Argument(metavar="JOB")]


def _client(server: str) -> "Client":
    from tempoloom.app.client import Client

    return Client(server)


def _print(jobs: "list[Job]", json: bool) -> None:
    if json:
        for job in jobs:
            print(job.model_dump_json())
        return
    rows = [
        (
            job.id,
            job.kind,
            job.state,
            f"{job.progress:.0%}",
            f"{job.created_at.astimezone():%Y-%m-%d %H:%M}",
            job.error.detail if job.error else None if job.finished else job.step,
        )
        for job in jobs
    ]
    show(*summaries.table([("JOB", "KIND", "STATE", "DONE", "CREATED", "DETAIL"), *rows]))


@cli.command("list")
def list_(
    state: Annotated[
        str | None, typer.Option(help="queued, running, succeeded, failed or cancelled.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    json: Json = False,
    server: Server = LOCAL,
) -> None:
    """List jobs, newest first. With --json, an object a line."""
    _print(list(islice(_client(server).jobs(state), limit)), json)


@cli.command("show")
def show_(job: Id, json: Json = False, server: Server = LOCAL) -> None:
    """Show a job's state and step."""
    _print([_client(server).job(job)], json)


@cli.command()
def cancel(job: Id, server: Server = LOCAL) -> None:
    """Stop a job."""
    state = _client(server).cancel(job).state
    say(f"{job} is cancelled." if state == "cancelled" else f"{job} had already {state}.")


@cli.command()
def retry(job: Id, server: Server = LOCAL) -> None:
    """Run a failed or cancelled job again, and print the id of the new one."""
    show(_client(server).retry(job).id)


@cli.command()
def download(
    job: Id,
    output: Annotated[
        Path, output_option("The network (.csv, .parquet), report (.html, .json) or generator.")
    ],
    server: Server = LOCAL,
) -> None:
    """Wait for a job, and save its result."""
    wants_report = output.suffix.lower() in REPORT
    if output != STDOUT:
        Destinations().claim(output)
    client = _client(server)
    links = client.wait(client.job(job)).links
    if not wants_report and "network" in links:
        Delivery(None if output == STDOUT else output).deliver(client.network(Path(links["network"]).name))
        return
    choices = (
        ["report" if output.suffix.lower() == ".json" else "report_html"]
        if wants_report
        else ["edges", "file"]
    )
    link = next((links[name] for name in choices if name in links), None)
    if link is None:
        hint = "It made no report." if wants_report else "Name a .html or .json file for its report."
        raise BadOption(f"{job} has no result to save as {output}. {hint}")
    with atomic(output) as stream:
        client.connection.download(link, stream)
    say(f"Wrote {output}.")
