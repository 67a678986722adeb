"""The backend that works in this process."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from tempoloom.app import library
from tempoloom.app.cli.backend import Detail, Fitted, Network
from tempoloom.app.config_text import Inspected
from tempoloom.models.files.read import Source
from tempoloom.models.report.report import Report
from tempoloom.models.scorers.evaluation import Evaluation


class LocalBackend:
    def check_pace(self) -> None:
        pass

    def inspect(self, log: Source, options: dict[str, Any]) -> Inspected:
        return library.inspect(log, **options)

    def fit(self, log: Source, options: dict[str, Any]) -> Fitted:
        generator = library.fit(log, **options)
        return Fitted(generator, list(generator.description.attributes.notes), spent=None)

    def sample(self, generator: Path, options: dict[str, Any]) -> Network:
        return library.stream(generator, **options)

    def generate(
        self, log: Source, options: dict[str, Any], *, audit: bool, report: Detail
    ) -> tuple[Network, Callable[[], Report | None]]:
        flags = {name: value for name, value in options.items() if name not in ("config", "checks")}
        judging: dict[str, Any] = {"audit": audit, "checks": options["checks"] or ()}
        real, network = library.fit_and_stream(log, flags, options["config"], **judging)
        if report == "none":
            return network, lambda: None
        return network, cache(lambda: library.report_on(real, network, brief=report == "brief", **judging))

    def compare(self, real: Source, synthetic: Source, options: dict[str, Any]) -> Report:
        return library.compare(real, synthetic, **options)

    def evaluate(self, log: Source, options: dict[str, Any]) -> Evaluation:
        return library.evaluate(log, **options)
