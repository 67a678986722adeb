"""Text that a spreadsheet would run as a formula gets an apostrophe in a CSV, and loses it when read."""

import polars as pl

# Text that starts with apostrophes gets one more, or reading would take away one of its own.
FORMULA = r"'*[=+\-@\t\r]"
NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def escape(text: pl.Series) -> pl.Series:
    risky = text.str.contains(f"^{FORMULA}") & ~text.str.contains(NEGATIVE_NUMBER)
    return ("'" + text).zip_with(risky, text).alias(text.name) if risky.any() else text


def unescape(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'({FORMULA})", "${1}") if text.str.starts_with("'").any() else text
