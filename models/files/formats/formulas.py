"""Text that a spreadsheet would run as a formula gets an apostrophe in a CSV, and loses it when read."""

import polars as pl

# Text that starts with apostrophes gets one more, or reading would take away one of its own.
FORMULA = r"'*[=+\-@\t\r]"
AMOUNT = r"[-+] ?\p{Sc}?([0-9][0-9.,]*|\.[0-9]+)([eE][-+]?[0-9]+)?( ?[\p{Sc}%])?"
PHONE = r"\+[0-9]([ .-]?(\([0-9]+\)|[0-9])){6,}"
NO_FORMULA = rf"^({AMOUNT}|{PHONE}|[-+][0-9]{{2}}:[0-9]{{2}}|-+|\+)$"
"""Also a zone's offset and a bare sign. With no name, quote or bar, none can call or fetch anything."""


def escape(text: pl.Series) -> pl.Series:
    risky = text.str.contains(f"^{FORMULA}") & ~text.str.contains(NO_FORMULA)
    return ("'" + text).zip_with(risky, text).alias(text.name) if risky.any() else text


def unescape(text: pl.Series) -> pl.Series:
    return text.str.replace(f"^'({FORMULA})", "${1}") if text.str.starts_with("'").any() else text
