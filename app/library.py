"""The verbs of the library, which the command line runs too.

Wherever a verb takes a log, it takes all that `read` does as well, with its options. Each takes its
share of a `config`: the path of a TOML file of options, or a mapping. Keywords win over it.
"""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tempoloom.app import ledger
from tempoloom.app.config import Config, ConfigSource, names_of
from tempoloom.app.config_text import Inspected
from tempoloom.app.stores.destinations import Store, check_file
from tempoloom.app.stores.sources import fetched, fetched_like, fetched_log
from tempoloom.app.terminal import warn_of, warn_of_columns
from tempoloom.models import inspection, progress
from tempoloom.models.column_names import every_name
from tempoloom.models.errors import BadOption
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.read import Source, read_friends, read_in_full
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.generators.fitting import fit as fit_generator
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.plan import GeneratorFacts, plan_sample
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.base import Options
from tempoloom.models.options.comparing import Check, CheckOptions, CompareOptions, SyntheticOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.options.stores import DestinationOptions
from tempoloom.models.report.checks.statements import try_out
from tempoloom.models.report.parts import Extent
from tempoloom.models.report.report import Report
from tempoloom.models.report.sharing import check_audit
from tempoloom.models.scorers import study
from tempoloom.models.scorers.evaluation import Evaluation

if TYPE_CHECKING:
    from tempoloom.app.stores.rows import Network

Checks = str | Path | Sequence[Check | Mapping[str, Any]] | None
"""The path of a TOML file of the user's own queries, or a list of them."""


def read(
    file: Source, /, *, nodes: Source | None = None, config: ConfigSource = None, **options: Any
) -> ExportableLog:
    """Read a log, and with `nodes` its node table.

    It is a pandas or polars frame, a file, a folder or glob of files, a bucket's URL, or a database's with
    `table` or `query`. Columns and formats are worked out from the contents. Options such as `source`,
    `target`, `time`, `undirected`, `bipartite`, `label` and `drop` override that: see `ReadOptions`.
    """
    file, config = fetched_log(file, options, Config.of(config))
    warn_of([], config.unheeded("epsilon"))
    options = _configured(file, config, options | {"nodes": nodes})
    return _read(file, options.pop("nodes", None), ReadOptions.parse(**options))


def _read(file: Source, nodes: Source | None, options: ReadOptions) -> ExportableLog:
    progress.report("reading", 0)
    reading = read_in_full(file, options, fetched(nodes))
    warn_of(reading.skips, reading.table.warnings)
    return reading.log


def _read_strictly(file: Source, nodes: Source | None, options: ReadOptions) -> ExportableLog:
    """For a private fit, in which no record may decide how another is read."""
    progress.report("reading", 0)
    reading = read_strictly(file, options, fetched(nodes))
    warn_of(reading.skips, reading.warnings)
    return reading.log


def inspect(
    file: Source, /, *, nodes: Source | None = None, config: ConfigSource = None, **options: Any
) -> Inspected:
    """Say how `read` understands a file. The result's `save_config` writes that down."""
    file, config = fetched_log(file, options, Config.of(config))
    options = _configured(file, config, options | {"nodes": nodes})
    nodes, reading = options.pop("nodes", None), ReadOptions.parse(**options)
    return Inspected.of(inspection.inspect(file, reading, fetched(nodes)), reading, config, nodes)


def fit(log: EdgeLog | Source, /, *, config: ConfigSource = None, **options: Any) -> Generator:
    """Fit a generator. `method` is "weave" (the default) or "taggen".

    With `epsilon`, and perhaps `protect="node"`, it is differentially private: see its `guarantee`.
    """
    log, config = fetched_log(log, options, Config.of(config))
    options = _configured(log, config, options, FitOptions)
    fitting = FitOptions.among(options)
    return _fit(log, _log(log, options, FitOptions), fitting)


def load(path: str | Path, /, *, config: ConfigSource = None) -> Generator:
    """Open a generator that `Generator.save` wrote, which must have the safeguards of the `config`."""
    return _checked(Generator.load(path), Config.of(config))


def sample(
    generator: Generator | str | Path, /, *, config: ConfigSource = None, **options: Any
) -> ExportableLog:
    """Sample a network in memory, with options such as `seed` and `scale`: see `SampleOptions`."""
    generator, options = _sampling(generator, config, options)
    return generator.sample(**options)


def stream(generator: Generator | str | Path, /, *, config: ConfigSource = None, **options: Any) -> Stream:
    """Sample the network that `sample` would, of any size, to be iterated over or written in pieces."""
    generator, options = _sampling(generator, config, options)
    return generator.stream(**options)


def save(
    network: "Network",
    to: str | Path,
    /,
    *,
    format: str | None = None,
    config: ConfigSource = None,
    **options: Any,
) -> list[str]:
    """Write a network to a file, a folder, a bucket or a database, whole or not at all.

    It may be in memory, a stream or on a service. The options are `output_table` and `if_exists`. Returns
    what was written.
    """
    config = Config.of(config)
    writing = DestinationOptions.parse(**config.under(options, names_of(DestinationOptions)))
    if store := Store.at(os.fspath(to), writing, format):
        return store.write(network)
    check_file(os.fspath(to), writing, format)
    return list(map(str, network.save(to)))


def generate(
    log: EdgeLog | Source,
    /,
    *,
    report: bool | None = None,
    audit: bool | None = None,
    checks: Checks = None,
    config: ConfigSource = None,
    **options: Any,
) -> tuple[ExportableLog, Report | None]:
    """Fit, sample and compare in one call. It takes the options of `fit` and `sample`.

    By default there is a report, and no audit. The results of the `checks` are in the report's.
    """
    log, config = fetched_log(log, options, Config.of(config))
    warn_of([], config.unheeded("require_shareable", "max_error"))
    judging = config.under(
        {"report": report, "audit": audit, "checks": checks}, ("report", "audit", "checks")
    )
    report, audit = bool(judging.get("report", True)), bool(judging.get("audit"))
    queries = CheckOptions.of(judging.get("checks")).checks
    if queries and not report:
        raise BadOption("Checks are part of the report, so they need report=True.", field="checks")
    with progress.span(0, 0.8):
        real, network = fit_and_stream(
            log, options, config, audit=audit and report, checks=queries, in_memory=True
        )
    with progress.span(0.8, 1):
        return network.whole(), report_on(real, network, audit=audit, checks=queries).about(
            log
        ) if report else None


def fit_and_stream(
    log: EdgeLog | Source,
    options: dict[str, Any],
    config: Config,
    *,
    audit: bool,
    checks: Sequence[Check] = (),
    in_memory: bool = False,
) -> tuple[EdgeLog, Stream]:
    """The first half of `generate`. What any of its steps would refuse is refused before fitting."""
    options = _configured(log, config, options, FitOptions, SampleOptions)
    fitting, sampling = FitOptions.among(options), SampleOptions.among(options)
    plan_sample(GeneratorFacts(fitting), sampling)  # what can be refused before the log is read
    real = _log(log, options, FitOptions, SampleOptions)
    facts = GeneratorFacts.before_fit(fitting, len(real), Outline.of(real) if len(real) else None)
    plan_sample(facts, sampling, in_memory=in_memory)
    if audit and fitting.epsilon is None:
        check_audit(real)
    try_out(checks, real.layout.columns, real.layout.node_columns)
    with progress.span(0.02, 0.4):
        generator = _fit(log, real, fitting)
    with progress.span(0.4, 1):
        return real, generator.stream(**dict(sampling))


def report_on(
    real: EdgeLog, network: Stream, *, audit: bool, checks: Sequence[Check] = (), brief: bool = False
) -> Report:
    """The second half of `generate`. A `brief` report measures only part of a large network."""
    from tempoloom.models.report.compare import compare  # loads numba

    measured, share = network.measured(brief=brief)
    spent = ledger.spent_on(real, real) if network.guarantee else None
    options, whole = CompareOptions(audit=audit), Extent(events=len(network), nodes=network.node_count)
    return compare(real, measured, options, share=share, brief=brief, spent=spent, checks=checks, whole=whole)


def compare(
    real: EdgeLog | Source,
    synthetic: EdgeLog | Source,
    /,
    *,
    checks: Checks = None,
    config: ConfigSource = None,
    **options: Any,
) -> Report:
    """Report how close `synthetic` is to `real`, and how much of it is copied.

    Set `same_ids` if it comes from another tool that kept the ids, and `audit` to measure leaks with a
    second fit. `checks` are your own SQL queries, to run on both.
    """
    from tempoloom.models.report.compare import compare  # loads numba

    real, config = fetched_log(real, options, Config.of(config))
    synthetic = fetched_like(synthetic, config)
    queries = CheckOptions.of(config.under({"checks": checks}, ["checks"]).get("checks")).checks
    options = _configured(real, config, options, CompareOptions, SyntheticOptions)
    comparing = CompareOptions.among(options)
    log = _log(real, options, CompareOptions, SyntheticOptions)
    try_out(queries, log.layout.columns, log.layout.node_columns)
    network = _synthetic(synthetic, log, options)
    spent = ledger.spent_on(real, log) if network.guarantee else None
    return compare(log, network, comparing, spent=spent, checks=queries).about(real, synthetic)


def evaluate(
    log: EdgeLog | Source,
    /,
    *,
    synthetic: EdgeLog | Source | None = None,
    friends: Source | None = None,
    config: ConfigSource = None,
    **options: Any,
) -> Evaluation:
    """Score a downstream model, and with `augment` or `synthetic` ask whether synthetic data helps it.

    The options are those of `EvaluateOptions`, such as `scorer`, `task`, `augment` and `oversample`.
    """
    log, config = fetched_log(log, options, Config.of(config))
    files = {"synthetic": synthetic, "friends": friends}
    warn_of([], config.unheeded("epsilon"))
    options = _configured(
        log, config, config.under(options | files, files), EvaluateOptions, SyntheticOptions
    )
    synthetic, friends = (
        fetched_like(options.pop("synthetic", None), config),
        fetched(options.pop("friends", None)),
    )
    evaluating = EvaluateOptions.among(options)
    real = _log(log, options, EvaluateOptions, SyntheticOptions)
    return study.evaluate(
        real,
        evaluating,
        None if synthetic is None else _synthetic(synthetic, real, options),
        None if friends is None else read_friends(friends, real),
    ).about(log, synthetic)


def _configured(
    log: EdgeLog | Source, config: ConfigSource, options: dict[str, Any], *used: type[Options]
) -> dict[str, Any]:
    """The options, with the config's for reading the log and for the `used` models."""
    config = Config.of(config).for_log(log) if isinstance(log, EdgeLog) else Config.of(config)
    options = config.under(options, {"nodes", *names_of(ReadOptions, *used)})
    config.check_has_nodes(options.get("nodes"))
    return options


def _sampling(
    generator: Generator | str | Path, config: ConfigSource, options: dict[str, Any]
) -> tuple[Generator, dict[str, Any]]:
    config = Config.of(config)
    options = config.under(options, names_of(SampleOptions))
    SampleOptions.parse(**options)  # a mistake in them need not wait for the file
    warn_of([], config.unheeded("require_shareable"))
    return _checked(generator if isinstance(generator, Generator) else load(generator), config), options


def _checked(generator: Generator, config: Config) -> Generator:
    about = generator.description
    config.check_generator(about.options, every_name(about.layout))
    return generator


def _fit(source: EdgeLog | Source, log: EdgeLog, options: FitOptions) -> Generator:
    generator = fit_generator(log, options, partial(ledger.record, source, log))
    warn_of_columns(generator.description.attributes.notes)
    return generator


def _log(log: EdgeLog | Source, options: dict[str, Any], *used: type[Options]) -> EdgeLog:
    """The log, read with the options that the `used` models leave over."""
    taken = names_of(*used)
    rest = {name: value for name, value in options.items() if name not in taken and value is not None}
    if not isinstance(log, EdgeLog):
        private = FitOptions in used and options.get("epsilon") is not None
        return (_read_strictly if private else _read)(log, rest.pop("nodes", None), ReadOptions.parse(**rest))
    for name in rest:
        raise BadOption(f"{name} is not an option here. Reading options go to `read`.", field=name)
    return log


def _synthetic(synthetic: EdgeLog | Source, real: EdgeLog, options: dict[str, Any]) -> EdgeLog:
    if isinstance(synthetic, EdgeLog):
        return synthetic
    return read_synthetic(synthetic, real, SyntheticOptions.among(options).reading())
