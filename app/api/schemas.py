"""What the API answers with. The client imports these, so nothing here needs a database or a server."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.errors import Choice
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.inspection import Inspection
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.relations import Database
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.sharing import Advice
from tempoloom.models.scorers.evaluation import Answer

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Format = Literal["csv", "jsonl", "parquet"]
Links = dict[str, str]
"""Paths on the service, by name. A download is listed once it exists."""
SPENT = "If it is differentially private: what all the fits of its log guarantee together, as of now."
COLUMN_NOTES = "What becomes of each extra column. With epsilon, which are left out differs from fit to fit."
SYNTHETIC_FILE = "The name of the uploaded synthetic file, if there is one."
DOUBTS = "Why the uploaded synthetic file may have been misread, and how to settle it."


class Schema(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = "about:blank"
    title: str = Field(examples=["The file cannot be read"])
    status: int = Field(examples=[422])
    detail: str = Field(description="The cause, and what to do.", examples=["Line 7 has no target."])
    field: str | None = Field(default=None, description="The field of the request that settles it.")
    line: int | None = Field(default=None, description="The line of the file, counted from 1.")
    choices: list[Choice] = Field(default=[], description="Ways to settle it: fields to send again with.")


class Job(Schema):
    """A piece of work, and how far it has come."""

    id: str = Field(examples=["job_0665c1f3a2b4c9d07e51"])
    kind: str = Field(
        description="generate, fit, sample, compare or evaluate. Of an evaluation's part: "
        "synthesize, trial or summarise. Of a large network's: base, piece, assemble or judge.",
        examples=["generate"],
    )
    state: State
    step: str | None = Field(description="What is being done now.", examples=["wiring"])
    progress: float = Field(ge=0, le=1)
    error: Problem | None = Field(description="Why it failed.")
    attempt: int = Field(description="How often a worker has started it.")
    parent_id: str | None = Field(description="The job that this one is a part of.")
    resource_id: str | None = Field(description="What it makes. Null once that is deleted.")
    dataset_id: str | None
    generator_id: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    links: Links = Field(examples=[{"edges": "/v1/networks/net_0665c1f3a2b4a81f33c0/edges.csv"}])

    @property
    def finished(self) -> bool:
        return self.state not in ("queued", "running")


class Reading(Schema):
    """How a log is read."""

    options: ReadOptions
    node_table: str | None = Field(description="The name of the node table, if there is one.")


class Resource(Schema):
    id: str
    name: str = Field(description="By default, the name of the uploaded file.", examples=["calls.csv"])
    state: State = Field(description="That of the job that makes it. An upload has succeeded.")
    job_id: str | None
    dataset_id: str | None = Field(description="The dataset that it comes from, and is deleted with.")
    reading: Reading | None = Field(
        default=None,
        description="Of a dataset, how it is read now. Of a result, how its log was read for it. "
        "Null if there is no log, or if the dataset's `options` say it all and have never changed.",
    )
    created_at: datetime
    links: Links


class Dataset(Resource):
    """An uploaded log."""

    options: ReadOptions
    inspection: Inspection
    classes: dict[str, dict[str, int]] = Field(
        default={},
        description="What `public` can name as COLUMN=VALUE: by category of the node table, "
        "its commonest values and their nodes.",
    )
    privacy_spent: Spent | None = Field(
        default=None, description="On its log, in every reading, copy and upload."
    )


class Generator(Resource):
    """A fitted model."""

    options: FitOptions
    events: int | None = Field(
        description="Of the log that it was fitted on. With epsilon, a noisy count, and null until the fit."
    )
    holds_log: bool = Field(description="Whether its file contains the real events.")
    has_ids: bool = Field(description="Whether it can be sampled with keep_ids.")
    guarantee: Guarantee | None = Field(default=None, description="If it is differentially private.")
    privacy_spent: Spent | None = Field(default=None, description=SPENT)
    column_notes: list[ColumnNote] = Field(default=[], description=COLUMN_NOTES)


class CheckResult(Schema):
    """One of the checks that were sent. The report has neither its error nor its detail."""

    name: str
    tolerance: float
    passed: bool
    error: float | None = Field(description="The largest difference, as a share of the real answer.")
    detail: str = Field(description="Both answers, or why there are none. It may hold any real value.")


class Judged(Resource):
    """What a report says in brief. Its fields are empty until there is one."""

    headlines: list[str] = Field(default=[], description="The report, in a few sentences.")
    advice: Advice | None = Field(default=None, description="Whether to hand the network over.")
    closeness: str | None = Field(default=None, examples=["Very close"])
    error: float | None = Field(default=None, description="The report's error: 0 is the same as the log.")
    right: float | None = Field(default=None, description="The share of an analyst's questions, from 0 to 1.")
    sums_error: float | None = Field(default=None, description="The share of a total that is misplaced.")
    checks: list[CheckResult] = Field(default=[], description="For the log's owner only.")
    doubts: list[str] = Field(default=[], description=DOUBTS)
    privacy_spent: Spent | None = Field(default=None, description=SPENT)
    owner_only: bool = Field(
        default=False,
        description="The network is differentially private, but its report and these figures are not.",
    )


class Network(Judged):
    """A synthetic log."""

    generator_id: str
    options: SampleOptions = Field(description="With the seed that is used.")
    events: int | None = None
    nodes: int | None = None
    preview: list[dict[str, str | None]] = Field(default=[], description="Its first events, by column name.")
    guarantee: Guarantee | None = Field(default=None, description="If it is differentially private.")
    column_notes: list[ColumnNote] = Field(default=[], description=COLUMN_NOTES)
    database: Database | None = Field(
        default=None,
        description="The tables of its log, where the command or the client read several or a database.",
    )
    has_node_table: bool = Field(
        default=False, description="Without one, nodes.csv lists just the ids and has no link."
    )


class Comparison(Judged):
    """A report on how close a synthetic log is to a dataset, and on what it copies."""

    network_id: str | None
    synthetic_file: str | None = Field(default=None, description=SYNTHETIC_FILE)
    options: CompareOptions


class Evaluation(Resource):
    """The scores of a downstream model."""

    options: EvaluateOptions = Field(description="With the seed that is used.")
    synthetic_file: str | None = Field(default=None, description=SYNTHETIC_FILE)
    verdict: Answer | None = Field(default=None, description="Whether synthetic data helped, if it had any.")
    headlines: list[str] = []
    doubts: list[str] = Field(default=[], description=DOUBTS)


class Dependents(Schema):
    """How many resources are deleted along with one."""

    datasets: int = Field(default=0, description="Copies of a dataset.")
    generators: int = 0
    networks: int = 0
    comparisons: int = 0
    evaluations: int = 0


Item = TypeVar("Item", bound=BaseModel)


class Page(Schema, Generic[Item]):
    """Part of a list, newest first."""

    items: list[Item]
    next: str | None = Field(description="The path of the next page, if there is one.")


class Limits(Schema):
    """What the service refuses, with 413 or 429."""

    max_bytes: int = Field(description="Of one request, and of one file after decompression.")
    max_rows: int
    max_columns: int
    max_network_events: int = Field(description="Of one network.")
    max_queued_jobs: int = Field(description="Unfinished jobs of one key.")
    max_stored_bytes: int = Field(description="The quota: the bytes of all the files of one key.")
    stored_bytes: int = Field(description="What this key stores now.")
    keep_results_days: float | None = Field(description="Results are deleted this long after their job ends.")


class Health(Schema):
    status: Literal["ok"] = "ok"
    version: str


class Readiness(Health):
    workers: int = Field(description="Alive now. Jobs wait while there are none.")
