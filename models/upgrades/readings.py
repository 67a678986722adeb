"""How a stored dataset was read. The rules of each edition stay in the reader, by `Recipe.edition`."""

from tempoloom.models.files.recipe import Recipe
from tempoloom.models.inspection import Inspection
from tempoloom.models.layout import Column
from tempoloom.models.options.reading import ReadOptions


def recipe_of(options: ReadOptions, seen: Inspection) -> Recipe:
    """The recipe of a stored dataset. The reader's first edition kept none, but its findings give one."""
    if seen.recipe:
        return seen.recipe
    given = {name.casefold() for name in options.as_text}

    def text(columns: list[Column]) -> list[str]:
        found = (column.name for column in columns if (column.role, column.kind) == ("attribute", "text"))
        return [name for name in found if name.casefold() not in given]

    return Recipe(
        edition=1,
        source=seen.roles["source"],
        target=seen.roles["target"],
        time=seen.roles["time"],
        time_of_day=seen.roles.get("time_of_day", ""),
        undirected=not seen.directed,
        bipartite=seen.bipartite,
        encoding=seen.encoding,
        separator=seen.separator,
        hours="24-hour",
        list_separator="none",
        text_columns=text(seen.columns),
        nodes=Recipe(edition=1, text_columns=text(seen.node_columns)),
    )
