"""The commands that do the work: in this process, or on a service with --server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tempoloom.app.cli import summaries
from tempoloom.app.cli.backend import Backend, Detail
from tempoloom.app.cli.delivery import (
    Checks,
    Delivery,
    Format,
    MaxError,
    Pace,
    Requirements,
    RequireShareable,
)
from tempoloom.app.cli.destinations import REPORT, STDOUT, Destinations
from tempoloom.app.cli.parameters import (
    Json,
    Log,
    NetworkOutput,
    Nodes,
    Server,
    Webhook,
    input_argument,
    output_option,
    source_argument,
    source_option,
    takes,
)
from tempoloom.app.terminal import say, show, showing_progress
from tempoloom.models import progress
from tempoloom.models.errors import BadOption
from tempoloom.models.options.comparing import Check, CheckOptions, CompareOptions, SyntheticOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions, check_with_ids
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.options.stores import DestinationOptions, SourceOptions

if TYPE_CHECKING:
    from tempoloom.models.guarantee import Guarantee
    from tempoloom.models.report.result import Result

PageOutput = Annotated[Path | None, output_option("Save the result as .html or .json.")]
Statement = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Where the statement of a private generator's guarantee goes, as .html or .json.",
        show_default="NAME.statement.html, beside the output",
    ),
]


def _backend(server: str | None, webhook: str | None = None) -> Backend:
    """Each is imported only when it is chosen, as --help needs neither."""
    if server is None:
        if webhook is not None:
            raise BadOption("--webhook needs --server, as it is a service that calls it.")
        from tempoloom.app.cli.local import LocalBackend

        return LocalBackend()
    from tempoloom.app.cli.remote import RemoteBackend

    return RemoteBackend(server, webhook)


def _inputs(options: dict[str, Any], **files: str | None) -> list[str]:
    """These files, by their flags or else by the config."""
    return list(options["config"].under(files, files).values())


def _around(options: dict[str, Any]) -> list[str]:
    """The files of the tables around the events."""
    return [each["file"] for each in options["config"].values.get("tables", {}).values() if "file" in each]


def _checks(options: dict[str, Any], path: Path | None) -> tuple[tuple[Check, ...], Path | None]:
    """By the flag or else by the config, and the file that they stand in."""
    given = options["config"].under({"checks": path}, ["checks"]).get("checks")
    return CheckOptions.of(given).checks, Path(given) if isinstance(given, str | Path) else None


def _fitting(options: dict[str, Any]) -> FitOptions:
    return FitOptions.among(options["config"].under(options, FitOptions.model_fields))


@takes(SourceOptions, ReadOptions)
def inspect(
    log: Log,
    nodes: Nodes = None,
    config_out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save it all as TOML, for --config. - is stdout.")
    ] = None,
    json: Json = False,
    server: Server = None,
    **options: Any,
) -> None:
    """Show how a log is read: what each column is, the times, skipped rows and a preview."""
    if config_out != STDOUT:
        Destinations(*_around(options), log, *_inputs(options, nodes=nodes)).claim(config_out)
    inspection = _backend(server).inspect(log, options | {"nodes": nodes})
    if config_out == STDOUT:
        print(inspection.config(), end="")
    elif json:
        print(inspection.model_dump_json(indent=2))
    else:
        show(*summaries.inspection(inspection))
    if config_out not in (None, STDOUT):
        inspection.save_config(config_out)
        say(f"Wrote {config_out}.")


@takes(FitOptions, SampleOptions, SourceOptions, ReadOptions, DestinationOptions, output=True)
def generate(
    log: Log,
    output: NetworkOutput,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the report as .html or .json.")
    ] = None,
    audit: Annotated[
        bool, typer.Option("--audit/--no-audit", help=CompareOptions.model_fields["audit"].description)
    ] = False,
    summary: Annotated[bool, typer.Option(help="Measure closeness and copying at the end.")] = True,
    max_error: MaxError = None,
    checks: Checks = None,
    require_shareable: RequireShareable = False,
    format: Format = None,
    pace: Pace = None,
    statement: Statement = None,
    nodes: Nodes = None,
    server: Server = None,
    webhook: Webhook = None,
    **options: Any,
) -> None:
    """Make a synthetic network that behaves like a log."""
    from tempoloom.app.stores.sources import fetched_log  # loads polars
    from tempoloom.models.files.memory import MemoryFile

    config, node_table = options["config"], _inputs(options, nodes=nodes)
    queries, their_file = _checks(options, checks)
    destinations = Destinations(*_around(options), log, config.path, their_file, *node_table)
    delivery = Delivery.to(output, options, format, pace)
    destinations.network(delivery.file, with_nodes=bool(node_table))
    destinations.claim(report, REPORT)
    required = Requirements(max_error, require_shareable, bool(queries))
    delivery.check(backend := _backend(server, webhook))
    if private := _fitting(options).epsilon is not None:
        required.check_private()
    statement = destinations.statement(statement, delivery.file, private=private)
    source, config = fetched_log(log, options, config)
    database = source.database if isinstance(source, MemoryFile) else None
    if database and database.tables[1:] and not node_table:
        destinations.node_table(delivery.file)
    if delivery.store:
        delivery.store.check(database, destinations.sources, has_nodes=bool(node_table))
    audit = audit or require_shareable
    detail: Detail = "full" if audit or report or required else "brief" if summary else "none"
    options |= {
        "nodes": nodes,
        "checks": queries or None,
        "config": config.without("checks", "require_shareable", "max_error"),
    }
    with showing_progress():
        with progress.span(0, 0.7):
            network, measure = backend.generate(source, options, audit=audit, report=detail)
        # What has gone down a pipe or into a store cannot be taken back, so there the report comes first.
        first = measure() if required and not delivery.file else None
        with progress.span(0.7, 0.8):
            taken = not (first and required.unmet(first)) and delivery.deliver(network)
        with progress.span(0.8, 1):
            findings = measure() if taken or detail == "full" else None
    _state(network.guarantee, statement, delivery.file)
    if findings is not None:
        say("", *summaries.report(findings))
        _save(findings.about(source, delivery.file), report)
        required.enforce(findings)


@takes(FitOptions, SourceOptions, ReadOptions)
def fit(
    log: Log,
    output: Annotated[Path, output_option("The generator.")],
    with_ids: Annotated[
        bool, typer.Option("--with-ids/--no-with-ids", help="Store the real ids, for --keep-ids.")
    ] = False,
    statement: Statement = None,
    nodes: Nodes = None,
    server: Server = None,
    webhook: Webhook = None,
    **options: Any,
) -> None:
    """Fit a generator once, to sample from it many times."""
    fitting = _fitting(options)
    destinations = Destinations(
        *_around(options), log, options["config"].path, *_inputs(options, nodes=nodes)
    )
    check_with_ids(fitting, with_ids)
    destinations.claim(output)
    statement = destinations.statement(statement, output, private=fitting.epsilon is not None)
    with showing_progress():
        fitted = _backend(server, webhook).fit(log, options | {"nodes": nodes})
    fitted.generator.save(output, with_ids=with_ids)
    say(f"Wrote {output}.", summaries.generator(fitted, fitting, with_ids))
    _state(fitted.generator.guarantee, statement, output)


@takes(SampleOptions, DestinationOptions, output=True)
def sample(
    generator: Annotated[Path, input_argument("GENERATOR", "A file that `tempoloom fit` wrote.")],
    output: NetworkOutput,
    format: Format = None,
    pace: Pace = None,
    statement: Statement = None,
    server: Server = None,
    webhook: Webhook = None,
    **options: Any,
) -> None:
    """Make a network from a fitted generator."""
    destinations = Destinations(generator, options["config"].path)
    delivery = Delivery.to(output, options, format, pace)
    destinations.network(delivery.file, with_nodes=True)
    delivery.check(backend := _backend(server, webhook))
    with showing_progress():
        with progress.span(0, 0.5):
            network = backend.sample(generator, options)
        statement = destinations.statement(statement, delivery.file, private=network.guarantee is not None)
        with progress.span(0.5, 1):
            delivery.deliver(network)
    _state(network.guarantee, statement, delivery.file)


@takes(CompareOptions, SourceOptions, ReadOptions, SyntheticOptions)
def compare(
    real: Annotated[str, source_argument("REAL", "The real log.")],
    synthetic: Annotated[str, source_argument("SYNTHETIC", "The output of any generator.")],
    output: PageOutput = None,
    max_error: MaxError = None,
    checks: Checks = None,
    nodes: Nodes = None,
    json: Json = False,
    server: Server = None,
    webhook: Webhook = None,
    **options: Any,
) -> None:
    """Report how close a synthetic log is to a real one, and how much of it is copied."""
    queries, their_file = _checks(options, checks)
    Destinations(*_around(options), real, synthetic, their_file, *_inputs(options, nodes=nodes)).claim(
        output, REPORT
    )
    required = Requirements(max_error)
    with showing_progress():
        findings = _backend(server, webhook).compare(
            real, synthetic, options | {"nodes": nodes, "checks": queries or None}
        )
    _present(findings, output, json)
    required.enforce(findings)


@takes(EvaluateOptions, SourceOptions, ReadOptions, SyntheticOptions)
def evaluate(
    log: Log,
    synthetic: Annotated[str | None, source_option("Study this network, from any generator.")] = None,
    friends: Annotated[str | None, source_option("For ms-hgat: friendships, a pair of users a line.")] = None,
    output: PageOutput = None,
    nodes: Nodes = None,
    json: Json = False,
    server: Server = None,
    webhook: Webhook = None,
    **options: Any,
) -> None:
    """Score a downstream model, and find out whether synthetic data helps it."""
    files = {"synthetic": synthetic, "friends": friends, "nodes": nodes}
    Destinations(*_around(options), log, *_inputs(options, **files)).claim(output, REPORT)
    with showing_progress():
        scores = _backend(server, webhook).evaluate(log, options | files)
    _present(scores, output, json)


def _state(guarantee: "Guarantee | None", statement: Path | None, output: Path | None) -> None:
    if guarantee and statement:
        from tempoloom.models.report.result import file_name

        guarantee.save(statement, file_name(output))
        say(f"Wrote {statement}, the statement of its guarantee, with ε = {guarantee.epsilon:g}.")


def _present(result: "Result", output: Path | None, json: bool) -> None:
    if json:
        print(result.model_dump_json(indent=2))
    else:
        show(*result.headlines())
    _save(result, output)


def _save(result: "Result", output: Path | None) -> None:
    if output is not None:
        result.save(output)
        say(f"Wrote {output}.")
