"""Reading one file in the light of a log that is already known, so that fewer things are guessed."""

from tempoloom.models.errors import BadOption
from tempoloom.models.files.read import Source, read
from tempoloom.models.log import EdgeLog
from tempoloom.models.options import ReadOptions


def options_for(log: EdgeLog) -> ReadOptions:
    """The options under which a file that was written from `log` reads as `log`."""
    layout = log.layout
    columns = layout.columns + layout.node_columns
    return ReadOptions(
        source=layout.name_of("source"),
        target=layout.name_of("target"),
        time=layout.name_of("time"),
        undirected=not layout.directed,
        bipartite=layout.bipartite,
        label=layout.label,
        as_text=[column.name for column in columns if column.role == "attribute" and column.kind == "text"],
    )


def read_companion(source: Source, real: EdgeLog) -> EdgeLog:
    """Read a synthetic log that is to be set beside `real`: by the same column names, if it has them."""
    named = options_for(real).model_copy(update={"label": None, "as_text": []})
    try:
        return read(source, named)
    except BadOption:
        return read(source, ReadOptions(undirected=named.undirected, bipartite=named.bipartite))
