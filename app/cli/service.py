"""The commands that run and administer a service."""

from pathlib import Path
from typing import Annotated

import typer

from tempoloom.app.cli import summaries
from tempoloom.app.terminal import say, show

keys = typer.Typer(help="Make, list and revoke API keys.")

Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
KeyName = Annotated[str, typer.Argument(help="The key's name or id.")]


def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs API keys.")] = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=0, help="How many workers to start beside the API.")] = 1,
) -> None:
    """Run the API, the web pages and a worker."""
    from tempoloom.app import serve

    serve.serve(host, port, workers)


def worker(
    gpu: Annotated[bool | None, typer.Option(help="Take GPU work. By default, if a GPU works.")] = None,
) -> None:
    """Run one more worker."""
    from tempoloom.app import serve

    serve.work(gpu)


def migrate() -> None:
    """Bring the database up to this version."""
    from tempoloom.app import serve

    serve.migrate()


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to save the example and its results.")] = Path("out"),
    port: Port = 8000,
) -> None:
    """Serve, and put an example log through both generators."""
    from tempoloom.app import demo

    demo.run(folder, port)


@keys.command()
def create(name: str) -> None:
    """Make a key. It is shown this once."""
    from tempoloom.app import keys

    print(keys.create(name))
    say("Keep this key: only its hash is stored.")


@keys.command("list")
def list_() -> None:
    """List the keys, without their secrets."""
    from tempoloom.app import keys

    rows = [
        (key.id, key.name, f"{key.created_at:%Y-%m-%d}", key.revoked_at and f"{key.revoked_at:%Y-%m-%d}")
        for key in keys.listing()
    ]
    show(*summaries.table([("KEY", "NAME", "CREATED", "REVOKED"), *rows]))


@keys.command()
def revoke(name: KeyName) -> None:
    """Refuse a key from now on. Its data stays."""
    from tempoloom.app import keys

    keys.revoke(name)
    say(f"{name} is revoked.")


@keys.command("sign-out")
def sign_out(name: KeyName) -> None:
    """Sign out every browser that used a key. The key goes on working."""
    from tempoloom.app import keys

    say(f"Browsers signed out: {keys.sign_out_all(name)}.")
