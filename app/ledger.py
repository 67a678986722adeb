"""The ε that this process has spent on each log. Nothing of it is written down."""

import hashlib
import logging
import os
from pathlib import Path

from tempoloom.models.differential.release import Release
from tempoloom.models.files.formats.typed import from_frame
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.read import Source
from tempoloom.models.log import EdgeLog
from tempoloom.models.report.composition import Fit, Spent, of_one_log
from tempoloom.models.report.marks import ends_digest, ties_digest

FITS: list[Fit] = []


def record(source: EdgeLog | Source, log: EdgeLog, release: Release) -> None:
    """Count a measurement of the log that was read from `source`, even if it then proves too small."""
    marks, made = _marks(source, log), release.guarantee
    FITS.append(Fit(marks, made.epsilon, made.delta, made.protect, ends_digest(log), made.two_sided))
    total = Spent.of(of_one_log(FITS, marks), "process")
    if total.measurements > 1 and total.is_weak:
        logging.getLogger("tempoloom").warning(f"{total.bounds} Together they promise little.")


def spent_on(source: EdgeLog | Source, log: EdgeLog) -> Spent | None:
    fits = of_one_log(FITS, _marks(source, log)) if FITS else []
    return Spent.of(fits, "process") if fits else None


def _marks(source: EdgeLog | Source, log: EdgeLog) -> frozenset[str]:
    """Other ends make other ties, so the file or frame is marked too."""
    marks = {ties_digest(log)}
    if isinstance(source, str | os.PathLike):
        if (path := Path(source).expanduser()).is_file():  # a pipe can be read only once
            with path.open("rb") as stream:
                marks.add(hashlib.file_digest(stream, "sha256").hexdigest())
    elif isinstance(source, MemoryFile):
        marks.add(hashlib.sha256(source.data).hexdigest())
    elif not isinstance(source, EdgeLog):
        marks.add(hashlib.sha256(from_frame(source).cells.hash_rows().sort().to_numpy().data).hexdigest())
    return frozenset(marks)
