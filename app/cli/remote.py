"""The backend that works on a service, for --server."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from tempoloom.app.cli.backend import Detail, Fitted, Network
from tempoloom.app.client import Client
from tempoloom.app.config_text import Inspected
from tempoloom.models.errors import BadOption
from tempoloom.models.files.read import Source
from tempoloom.models.report.report import Report
from tempoloom.models.scorers.evaluation import Evaluation


class RemoteBackend:
    def __init__(self, url: str, webhook: str | None) -> None:
        self.client = Client(url, progress=False)  # the command shows it
        self.webhook = webhook

    def check_pace(self) -> None:
        raise BadOption(
            "--pace does not work with --server. Save a generator with `fit`, and sample it here."
        )

    def inspect(self, log: Source, options: dict[str, Any]) -> Inspected:
        return self.client.inspect(log, **options)

    def fit(self, log: Source, options: dict[str, Any]) -> Fitted:
        generator = self.client.fit(log, webhook=self.webhook, **options)
        about = generator.about
        return Fitted(generator, about.column_notes, about.privacy_spent)

    def sample(self, generator: Path, options: dict[str, Any]) -> Network:
        return self.client.sample(generator, webhook=self.webhook, **options)

    def generate(
        self, log: Source, options: dict[str, Any], *, audit: bool, report: Detail
    ) -> tuple[Network, Callable[[], Report | None]]:
        network, findings = self.client.generate(
            log, report=report != "none", audit=audit, webhook=self.webhook, **options
        )
        return network, lambda: findings

    def compare(self, real: Source, synthetic: Source, options: dict[str, Any]) -> Report:
        return self.client.compare(real, synthetic, webhook=self.webhook, **options)

    def evaluate(self, log: Source, options: dict[str, Any]) -> Evaluation:
        return self.client.evaluate(log, webhook=self.webhook, **options)
