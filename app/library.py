"""The verbs of the library, which the command line runs too.

Wherever a verb takes a log, it takes a path or a frame as well, with the options of `read`.
"""

from pathlib import Path
from typing import Any

from tempoloom.app.terminal import warn_of, warn_of_columns
from tempoloom.models import inspection, progress
from tempoloom.models.errors import BadOption
from tempoloom.models.files.export import ExportableLog
from tempoloom.models.files.read import Source, read_friends, read_in_full
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.files.synthetic import read_synthetic
from tempoloom.models.generators import generator as generators
from tempoloom.models.generators.forecheck import check_before_spending
from tempoloom.models.generators.generator import Generator
from tempoloom.models.generators.outline import Outline
from tempoloom.models.generators.streaming.sizes import check_memory, check_sample
from tempoloom.models.generators.streaming.stream import Stream
from tempoloom.models.inspection import Inspection
from tempoloom.models.log import EdgeLog
from tempoloom.models.options.base import Options
from tempoloom.models.options.comparing import CompareOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions, check_private
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.report.report import Report
from tempoloom.models.report.sharing import check_audit
from tempoloom.models.scorers import study
from tempoloom.models.scorers.evaluation import Evaluation


def read(file: Source, /, *, nodes: Source | None = None, **options: Any) -> ExportableLog:
    """Read a log from a path or a pandas or polars frame, and with `nodes` its node table.

    Columns and formats are worked out from the contents. Options such as `source`, `target`, `time`,
    `undirected`, `bipartite`, `label` and `drop` override that: see `ReadOptions`.
    """
    return _read(file, nodes, ReadOptions.parse(**options))


def _read(file: Source, nodes: Source | None, options: ReadOptions) -> ExportableLog:
    progress.report("reading", 0)
    reading = read_in_full(file, options, nodes)
    warn_of(reading.skips, reading.table.warnings)
    return reading.log


def _read_strictly(file: Source, nodes: Source | None, options: ReadOptions) -> ExportableLog:
    """For a private fit, in which no record may decide how another is read."""
    progress.report("reading", 0)
    reading = read_strictly(file, options, nodes)
    warn_of(reading.skips, reading.warnings)
    return reading.log


def inspect(file: Source, /, *, nodes: Source | None = None, **options: Any) -> Inspection:
    """Say how `read` understands a file."""
    return inspection.inspect(file, ReadOptions.parse(**options), nodes)


def fit(log: EdgeLog | Source, /, **options: Any) -> Generator:
    """Fit a generator. `method` is "weave" (the default) or "taggen".

    With `epsilon`, and perhaps `protect="node"`, it is differentially private: see its `guarantee`.
    """
    fitting = FitOptions.among(options)
    return _fit(_log(log, options, FitOptions), fitting)


def load(path: str | Path, /) -> Generator:
    """Open a generator that `Generator.save` wrote."""
    return Generator.load(path)


def sample(generator: Generator | str | Path, /, **options: Any) -> ExportableLog:
    """Sample a network in memory, with options such as `seed` and `scale`: see `SampleOptions`."""
    return _generator(generator, options).sample(**options)


def stream(generator: Generator | str | Path, /, **options: Any) -> Stream:
    """Sample the network that `sample` would, of any size, to be iterated over or written in pieces."""
    return _generator(generator, options).stream(**options)


def generate(
    log: EdgeLog | Source, /, *, report: bool = True, audit: bool = False, **options: Any
) -> tuple[ExportableLog, Report | None]:
    """Fit, sample and compare in one call. It takes the options of `fit` and `sample`."""
    with progress.span(0, 0.8):
        real, network = fit_and_stream(log, options, audit=audit and report, in_memory=True)
    with progress.span(0.8, 1):
        return network.whole(), report_on(real, network, audit=audit) if report else None


def fit_and_stream(
    log: EdgeLog | Source, options: dict[str, Any], *, audit: bool, in_memory: bool = False
) -> tuple[EdgeLog, Stream]:
    """The first half of `generate`. What any of its steps would refuse is refused before fitting."""
    fitting, sampling = FitOptions.among(options), SampleOptions.among(options)
    check_private(fitting, sampling)
    real = _log(log, options, FitOptions, SampleOptions)
    if fitting.epsilon is None:
        events = check_sample(fitting.method, len(real), sampling, Outline.of(real) if len(real) else None)
        if in_memory:
            check_memory(events)
        if audit:
            check_audit(real)
    else:  # a refusal by the real size or period would tell of them, so it waits for the noisy ones
        check_before_spending(sampling, real.layout.clock)
    with progress.span(0.02, 0.4):
        generator = _fit(real, fitting)
    with progress.span(0.4, 1):
        return real, generator.stream(**dict(sampling))


def report_on(real: EdgeLog, network: Stream, *, audit: bool, brief: bool = False) -> Report:
    """The second half of `generate`. A `brief` report measures only part of a large network."""
    from tempoloom.models.report.compare import compare  # loads numba

    measured, share = (
        (network.base, 1 / network.copies) if brief else (network.measured(), network.measured_share)
    )
    return compare(real, measured, CompareOptions(audit=audit), share=share, brief=brief)


def compare(real: EdgeLog | Source, synthetic: EdgeLog | Source, /, **options: Any) -> Report:
    """Report how close `synthetic` is to `real`, and how much of it is copied.

    Set `same_ids` if it comes from another tool that kept the ids, and `audit` to measure leaks with a
    second fit.
    """
    from tempoloom.models.report.compare import compare  # loads numba

    comparing = CompareOptions.among(options)
    log = _log(real, options, CompareOptions)
    return compare(log, _synthetic(synthetic, log), comparing)


def evaluate(
    log: EdgeLog | Source,
    /,
    *,
    synthetic: EdgeLog | Source | None = None,
    friends: Source | None = None,
    **options: Any,
) -> Evaluation:
    """Score a downstream model, and with `augment` or `synthetic` ask whether synthetic data helps it.

    The options are those of `EvaluateOptions`, such as `scorer`, `task`, `augment` and `oversample`.
    """
    evaluating = EvaluateOptions.among(options)
    real = _log(log, options, EvaluateOptions)
    return study.evaluate(
        real,
        evaluating,
        None if synthetic is None else _synthetic(synthetic, real),
        None if friends is None else read_friends(friends, real),
    )


def _generator(generator: Generator | str | Path, options: dict[str, Any]) -> Generator:
    SampleOptions.parse(**options)  # a mistake in them need not wait for the file
    return generator if isinstance(generator, Generator) else load(generator)


def _fit(log: EdgeLog, options: FitOptions) -> Generator:
    generator = generators.fit(log, options)
    warn_of_columns(generator.description.attributes.notes)
    return generator


def _log(log: EdgeLog | Source, options: dict[str, Any], *used: type[Options]) -> EdgeLog:
    """The log, read with the options that the `used` models leave over."""
    taken = {name for model in used for name in model.model_fields}
    rest = {name: value for name, value in options.items() if name not in taken and value is not None}
    if not isinstance(log, EdgeLog):
        private = FitOptions in used and options.get("epsilon") is not None
        return (_read_strictly if private else _read)(log, rest.pop("nodes", None), ReadOptions.parse(**rest))
    for name in rest:
        raise BadOption(f"{name} is not an option here. Reading options go to `read`.", field=name)
    return log


def _synthetic(synthetic: EdgeLog | Source, real: EdgeLog) -> EdgeLog:
    return synthetic if isinstance(synthetic, EdgeLog) else read_synthetic(synthetic, real)
