"""The noisy measurements that a service keeps of a private fit."""

from tempoloom.models.differential.columns import TOO_RARE, empty
from tempoloom.models.differential.release import Release
from tempoloom.models.schema import TABLES

RENAMED = {"strangers": "component_starts"}
"""Tables, by their names in generator format 2."""


def load_release(text: bytes) -> Release:
    """A stored release. Those of generator format 2 leave out each column that was lost in the noise."""
    release = Release.model_validate_json(text)
    columns = {
        table: {each.name: empty(TOO_RARE) for each in release.layout.extra(table)} | release.columns[table]
        for table in TABLES
        if table in release.columns
    }
    tables = {RENAMED.get(name, name): table for name, table in release.tables.items()}
    return release.model_copy(update={"columns": columns, "tables": tables})
