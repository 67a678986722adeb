"""Learn from a timestamped edge log and make a synthetic one that behaves like it.

log = tempoloom.read("calls.csv")
network = tempoloom.fit(log).sample(seed=1)
tempoloom.compare(log, network).save("report.html")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tempoloom.models import VERSION as __version__
from tempoloom.models.errors import TempoloomError

__all__ = [
    "Client",
    "EdgeLog",
    "Evaluation",
    "Generator",
    "Report",
    "Stream",
    "TempoloomError",
    "__version__",
    "compare",
    "evaluate",
    "fit",
    "generate",
    "inspect",
    "load",
    "read",
    "sample",
    "save",
    "stream",
]

if TYPE_CHECKING:
    from tempoloom.app.client import Client
    from tempoloom.app.library import (
        compare,
        evaluate,
        fit,
        generate,
        inspect,
        load,
        read,
        sample,
        save,
        stream,
    )
    from tempoloom.models.files.export import ExportableLog as EdgeLog
    from tempoloom.models.generators.generator import Generator
    from tempoloom.models.generators.streaming.stream import Stream
    from tempoloom.models.report.report import Report
    from tempoloom.models.scorers.evaluation import Evaluation
else:

    def __getattr__(name: str) -> object:
        """Import on first use, so that the command line starts at once."""
        if name not in __all__:
            raise AttributeError(f"module 'tempoloom' has no attribute {name!r}")
        module = import_module(f"tempoloom.app.{'client' if name == 'Client' else 'library'}")
        return getattr(module, "ExportableLog" if name == "EdgeLog" else name)

    def __dir__() -> list[str]:
        return __all__
