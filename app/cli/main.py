"""The `tempoloom` command. Commands import what they need when they run, so that --help answers at once."""

import atexit
import gc
import io
import logging
import signal
import sys
from collections.abc import Callable
from typing import Annotated, NoReturn

import typer

from tempoloom.app.addresses import without_passwords
from tempoloom.app.cli import jobs, service, work
from tempoloom.app.cli.parameters import as_flags
from tempoloom.app.terminal import say
from tempoloom.models import VERSION
from tempoloom.models.errors import TempoloomError

cli = typer.Typer(
    add_completion=False, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
)
COMMANDS: tuple[Callable[..., None], ...] = (
    *(work.inspect, work.generate, work.fit, work.sample, work.compare, work.evaluate),
    *(service.serve, service.worker, service.migrate, service.demo),
)
for command in COMMANDS:
    cli.command()(command)
cli.add_typer(jobs.cli, name="jobs")
cli.add_typer(service.keys, name="keys")


@cli.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Learn from a timestamped edge log, and make a synthetic one that behaves like it.

    Start with: tempoloom generate LOG -o OUT.csv --report report.html
    """
    if version or context.invoked_subcommand is None:
        print(f"tempoloom {VERSION}" if version else context.get_help())
        raise typer.Exit


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def main() -> NoReturn:
    gc.set_threshold(100_000)  # importing numba and scipy makes many objects and little garbage
    atexit.register(gc.freeze)  # or the interpreter would look through them all once more
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    logging.lastResort = _Messages(logging.WARNING)
    # Unwind on SIGTERM as on Ctrl-C, so that no partial file stays behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(cli(prog_name="tempoloom", standalone_mode=False))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", 2)
    except TempoloomError as error:
        _fail(as_flags(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        _fail("There is not enough memory. Lower the scale, or use a smaller log.")
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # an interrupt would now land in Python's cleanup


def _fail(message: str, status: int = 1) -> NoReturn:
    say("error: " + without_passwords(" ".join(message.splitlines())))
    sys.exit(status)
