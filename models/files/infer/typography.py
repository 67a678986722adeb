"""Text that looks the same is the same, however it was typed or pasted."""

import polars as pl
import polars.selectors as cs

from tempoloom.models.files.table import Table, shorten

INVISIBLE = ["\u200b", "\ufeff"]
PLAIN = {"\0": "", "‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "−": "-"}
"""What word processors and padding put in a text, beyond what Unicode's compatibility form undoes."""


def normalise(table: Table) -> None:
    """Put accents in one form, and remove what cannot be seen."""
    table.cells = table.cells.with_columns(cs.string().str.normalize("NFC").str.replace_many(INVISIBLE, [""]))


def merge_look_alikes(table: Table) -> None:
    """Give a value with no-break spaces, curly quotes or wide letters the plain form, if others have it."""
    texts = table.cells.select(cs.string()).get_columns()
    if not texts:
        return
    typed = pl.concat(text.filter(text.str.contains("[^\x01-\x7f]")).unique() for text in texts).unique()
    forms = pl.DataFrame({"typed": typed, "plain": typed.str.normalize("NFKC").str.replace_many(PLAIN)})
    forms = forms.filter(pl.col("typed") != pl.col("plain"))
    if forms.is_empty():
        return
    used = pl.concat(text.filter(text.is_in(forms["plain"].implode())).unique() for text in texts)
    if (forms := forms.filter(pl.col("plain").is_in(used.implode()))).height:
        table.cells = table.cells.with_columns(cs.string().replace(forms["typed"], forms["plain"]))
        example = shorten(forms["plain"].sort()[0])
        table.notes.append(f"Values that differ only in typography are read as one, such as {example!r}.")
