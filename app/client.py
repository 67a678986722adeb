"""The library's verbs, run on a service."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from urllib.parse import quote

from tempoloom.app.api.schemas import Comparison, Dataset, Generator, Job, Network, Page
from tempoloom.app.config import INPUTS, Config, ConfigSource
from tempoloom.app.config_text import Inspected
from tempoloom.app.connection import Connection
from tempoloom.app.remote import Remote, RemoteDataset, RemoteGenerator, RemoteNetwork, report_of
from tempoloom.app.stores.sources import fetched, fetched_like, fetched_log
from tempoloom.app.terminal import showing_progress, warn_of, warn_of_columns
from tempoloom.models.errors import BadOption
from tempoloom.models.files.export import ExportableLog as EdgeLog
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.read import Source
from tempoloom.models.files.synthetic import options_for
from tempoloom.models.options.comparing import CheckOptions
from tempoloom.models.report.report import Report
from tempoloom.models.scorers.evaluation import Evaluation

Log = RemoteDataset | EdgeLog | Source
FILES = ("file", "real", "nodes", "synthetic", "friends")


class Client:
    """A connection to a service. Each verb takes what its twin in `tempoloom` takes, and waits for the job.

    Args:
        url: Where the service listens.
        key: An API key. By default, TEMPOLOOM_API_KEY.
        patience: For how many seconds to keep trying a service that is away or busy.
        progress: Whether to show a job's progress on stderr.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        key: str | None = None,
        patience: float = 120,
        progress: bool = True,
    ) -> None:
        self.connection = Connection(url, key, patience)
        self.progress = progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.http.close()

    def read(self, file: EdgeLog | Source, /, **options: Any) -> RemoteDataset:
        """Upload a log, to fit or evaluate on it as often as needed."""
        dataset = self.connection.parsed(
            Dataset, self._submit("/v1/datasets", _configured(options, file=file))
        )
        warn_of(dataset.inspection.skips, dataset.inspection.warnings)
        return RemoteDataset(self, dataset)

    def reread(self, dataset: RemoteDataset, /, **options: Any) -> RemoteDataset:
        """Replace a dataset's reading options. Its node table stays, but for `nodes` or `remove_nodes`."""
        changed = self.connection.parsed(
            Dataset,
            self._submit(f"{dataset.links['self']}/reading", _configured(options, dataset=dataset), "PUT"),
        )
        warn_of(changed.inspection.skips, changed.inspection.warnings)
        return RemoteDataset(self, changed)

    def inspect(self, file: Source, /, **options: Any) -> Inspected:
        """Say how the service understands a file, and leave no copy there."""
        fields = _configured(options, file=file)
        reading = fields | {"config": fields["config"].without("epsilon")}  # there is no fit to warn of
        dataset = self.connection.parsed(Dataset, self._submit("/v1/datasets", reading))
        self.connection.call("DELETE", dataset.links["self"])
        return Inspected.of(dataset.inspection, dataset.options, fields["config"], fields.get("nodes"))

    def fit(self, log: Log, /, **options: Any) -> RemoteGenerator:
        job = self._run("/v1/generators", _configured(options, file=log), fits=True)
        fitted = self.connection.get(Generator, job.links["generator"])
        warn_of_columns(fitted.column_notes)
        return RemoteGenerator(self, fitted)

    def load(self, path: str | Path, /, *, config: ConfigSource = None) -> RemoteGenerator:
        """Upload a saved generator, which must have the safeguards of the `config`."""
        fields = {"file": path, "config": config}
        stored = self.connection.parsed(Generator, self._submit("/v1/generators/upload", fields))
        return RemoteGenerator(self, stored)

    def sample(self, generator: RemoteGenerator | str | Path, /, **options: Any) -> RemoteNetwork:
        given = {"generator_id": generator.id} if isinstance(generator, Remote) else {"file": generator}
        config = Config.of(options.get("config"))
        warn_of([], config.unheeded("require_shareable"))
        has_log = isinstance(generator, Remote) and generator.about.dataset_id is not None
        job = self._run(
            "/v1/networks", _with_checks({**given, **options, "config": config}, configured=has_log)
        )
        return RemoteNetwork(self, self.connection.get(Network, job.links["network"]))

    def generate(self, log: Log, /, **options: Any) -> tuple[RemoteNetwork, Report | None]:
        fields = _configured(options, file=log)
        warn_of([], fields["config"].unheeded("require_shareable", "max_error"))
        job = self._run("/v1/generate", _with_checks(fields), fits=True)
        network = RemoteNetwork(self, self.connection.get(Network, job.links["network"]))
        warn_of_columns(network.about.column_notes)
        return network, network.report()

    def compare(self, real: Log, synthetic: RemoteNetwork | EdgeLog | Source, /, **options: Any) -> Report:
        given = {"network_id": synthetic.id} if isinstance(synthetic, Remote) else {"synthetic": synthetic}
        job = self._run("/v1/comparisons", _with_checks(_configured(given | options, real=real)))
        return report_of(self, self.connection.get(Comparison, job.links["comparison"]))

    def evaluate(self, log: Log, /, **options: Any) -> Evaluation:
        fields = _configured(options, INPUTS, file=log)
        warn_of([], fields["config"].unheeded("epsilon"))
        job = self._run("/v1/evaluations", fields)
        return self.connection.get(Evaluation, job.links["report"])

    def dataset(self, id: str) -> RemoteDataset:
        return RemoteDataset(self, self.connection.get(Dataset, _path("datasets", id)))

    def generator(self, id: str) -> RemoteGenerator:
        return RemoteGenerator(self, self.connection.get(Generator, _path("generators", id)))

    def network(self, id: str) -> RemoteNetwork:
        return RemoteNetwork(self, self.connection.get(Network, _path("networks", id)))

    def job(self, id: str) -> Job:
        return self.connection.get(Job, _path("jobs", id))

    def jobs(self, state: str | None = None) -> Iterator[Job]:
        """Every job, newest first."""
        page = self.connection.get(Page[Job], "/v1/jobs", state=state)
        yield from page.items
        while page.next is not None:
            page = self.connection.get(Page[Job], page.next)
            yield from page.items

    def cancel(self, id: str) -> Job:
        return self.connection.parsed(
            Job, self.connection.call("POST", _path("jobs", id) + "/cancel").content
        )

    def retry(self, id: str) -> Job:
        """Start a cancelled or failed job again, and return the new job."""
        return self.connection.parsed(Job, self.connection.call("POST", _path("jobs", id) + "/retry").content)

    def webhook_secret(self) -> str:
        """What signs the calls to the `webhook` of this key's jobs."""
        return str(self.connection.call("GET", "/v1/webhook-secret").json()["secret"])

    def wait(self, job: Job) -> Job:
        """Return the job once it has succeeded, or raise the reason why it did not."""
        with showing_progress(self.progress):
            return self.connection.wait(job)

    def _run(self, path: str, fields: dict[str, Any], *, fits: bool = False) -> Job:
        """Start a job and wait for it. An interrupt stops the work, as it would in-process."""
        log = next((fields[name] for name in ("file", "real") if name in fields), None)
        if fits and isinstance(log, EdgeLog) and "epsilon" in fields["config"].under(fields, ["epsilon"]):
            raise BadOption(
                "A private fit on a service needs the file or the frame, to read each value by itself.",
                field="epsilon",
            )
        job = self.connection.parsed(Job, self._submit(path, fields))
        try:
            if "dataset" in job.links and not isinstance(log, Remote):
                inspection = self.connection.get(Dataset, job.links["dataset"]).inspection
                warn_of(inspection.skips, inspection.warnings)
            return self.wait(job)
        except KeyboardInterrupt:
            self.cancel(job.id)
            raise

    def _submit(self, path: str, fields: dict[str, Any], method: str = "POST") -> bytes:
        with _form(fields) as (values, files):
            return self.connection.submit(method, path, values, files).content


def _path(kind: str, id: str) -> str:
    return f"/v1/{kind}/{quote(id, safe='')}"


def _configured(options: dict[str, Any], inputs: Collection[str] = ("nodes",), **log: Log) -> dict[str, Any]:
    """A call's fields, with the `inputs` that its config names. The service applies the rest of that."""
    [(name, given)], options = log.items(), dict(options)
    given, config = fetched_log(given, options, Config.of(options.get("config")))
    log[name] = given
    if isinstance(given, EdgeLog):
        config = config.for_log(given)
    if isinstance(given, RemoteDataset) and given.about.reading and given.about.reading.node_table:
        inputs = set(inputs) - {"nodes"}
    log.pop("dataset", None)  # which the path names
    return log | config.under(options, inputs) | {"config": config}


def _with_checks(fields: dict[str, Any], *, configured: bool = True) -> dict[str, Any]:
    """The fields with the checks themselves, in place of the file that they or the config name."""
    given = fields["config"].under(fields, ["checks"] * configured).get("checks")
    return fields | {
        "checks": CheckOptions.of(given).checks or None,
        "config": fields["config"].without("checks"),
    }


@contextmanager
def _form(fields: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], dict[str, Path | MemoryFile]]]:
    """Part the fields into values and files. What is in memory is written to a private folder first."""
    values = {name: value for name, value in fields.items() if name not in (*FILES, "config", "checks")}
    files: dict[str, Path | MemoryFile] = {}
    config = Config.of(fields.get("config"))
    with TemporaryDirectory() as folder:
        if document := config.for_service():
            files["config"] = MemoryFile("config.json", json.dumps(document).encode())
        if checks := CheckOptions.of(fields.get("checks")).checks:
            files["checks"] = MemoryFile("checks.json", json.dumps([dict(each) for each in checks]).encode())
        for name in FILES:
            given = (
                fetched_like(fields.get(name), config) if name == "synthetic" else fetched(fields.get(name))
            )
            match given:
                case None:
                    pass
                case MemoryFile():
                    files[name] = given
                case RemoteDataset():
                    values["dataset_id"] = given.id
                case str() | os.PathLike():
                    files[name] = Path(given).expanduser()
                case RemoteNetwork() | EdgeLog():
                    files[name], *beside = given.save(Path(folder, f"{name}.csv"))
                    if isinstance(given, EdgeLog) and name != "synthetic":
                        values = dict(options_for(given)) | values
                        files.update({"nodes": beside[0]} if beside else {})
                case _:
                    files[name] = path = Path(folder, f"{name}.parquet")
                    table = from_frame(given)
                    names = (
                        table.names if table.header else [f"column_{at}" for at in range(len(table.names))]
                    )
                    table.cells.rename(dict(zip(table.names, names, strict=True))).write_parquet(path)
        yield values, files
