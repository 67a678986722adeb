"""The limits on one file, each refused with the name of the setting that raises it."""

from itertools import chain
from typing import IO, Literal

import numpy as np

from tempoloom.models.errors import TooLarge
from tempoloom.models.settings import Settings

Limit = Literal["max_bytes", "max_rows", "max_columns", "max_field_length"]

UNITS: dict[Limit, str] = {
    "max_bytes": "bytes once unpacked",
    "max_rows": "rows",
    "max_columns": "columns",
    "max_field_length": "bytes in one field",
}
BLOCK = 1 << 18
TRUSTED_BYTES = 192 << 20
"""No more than this is held in memory until the whole file is known to be within the limits."""
SPARE_LINES = 1_000
"""For titles and comments. Rows are counted exactly once they are parsed."""


def check(limit: Limit, amount: int, settings: Settings | None = None) -> None:
    allowed = getattr(Settings() if settings is None else settings, limit)
    if amount > allowed:
        raise TooLarge(
            f"The file has more than {allowed:,} {UNITS[limit]}. "
            f"Use a smaller file, or raise TEMPOLOOM_{limit.upper()}."
        )


def read_within_limits(stream: IO[bytes], *, text: bool) -> bytes:
    """All of a stream, which may be unpacking a file that is far larger than it looks."""
    settings = Settings()
    head = stream.read(min(TRUSTED_BYTES, settings.max_bytes + 1))
    blocks = (head[start : start + BLOCK] for start in range(0, len(head), BLOCK))
    size = lines = unbroken = 0
    for block in chain(blocks, iter(lambda: stream.read(BLOCK), b"")):
        size += len(block)
        check("max_bytes", size, settings)
        if text:
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            check("max_rows", lines - SPARE_LINES, settings)
            unbroken = 0 if any(mark in block for mark in b"\n\r,;\t| ") else unbroken + len(block)
            check("max_field_length", unbroken, settings)
    if size == len(head):
        return head
    stream.seek(0)
    return stream.read()
