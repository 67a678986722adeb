"""The errors that are the user's to fix. Each message says what is wrong and what to do about it."""

from collections.abc import Sequence

from typing_extensions import TypedDict


class Choice(TypedDict):
    """One way to settle a doubt: words for a button, and the options to send again with."""

    label: str
    options: dict[str, str | bool]


class TempoloomError(Exception):
    """A failure with a message fit to show. `field` names the option that settles it, if one does."""

    status = 422
    title = "The request cannot be carried out"

    def __init__(
        self,
        message: str,
        *,
        field: str | None = None,
        line: int | None = None,
        choices: Sequence[Choice] = (),
    ) -> None:
        super().__init__(message)
        self.field = field
        self.line = line
        self.choices = list(choices)


class BadFile(TempoloomError):
    title = "The file cannot be read"


class NoRows(BadFile):
    """A table is empty, which a log may not be, but one that was written here may."""


class BadOption(TempoloomError):
    title = "An option is not valid"


class Unsuitable(TempoloomError):
    title = "The log does not suit this job"


class TooLarge(TempoloomError):
    status = 413
    title = "A limit is exceeded"
