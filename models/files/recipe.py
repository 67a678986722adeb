"""All that decides how one file is read."""

from tempoloom.models.options.reading import ReadOptions


class Recipe(ReadOptions):
    """The user's options, and what the reader adds to them."""

    fields: int = 3
    """How many a row needs to be of any use: three for events, two for nodes or friends."""
