"""The addresses of databases and buckets as text, and how they are shown: never with a password."""

import os
import re

SCHEME = r"[A-Za-z][\w+.:-]+://"


def is_url(place: object) -> bool:
    return isinstance(place, str) and re.match(SCHEME, place) is not None


def has_wildcard(place: str) -> bool:
    return re.search(r"[*?\[]", place) is not None


def for_keeping(place: str) -> str:
    """As it is, unless it has a password or parameters."""
    return shown(place) if re.search(r"(?s)://[^/]*:.*@|[?;&][\w.-]+=", place) else place


def shown(place: str | os.PathLike[str]) -> str:
    """An address without its user, password and parameters, even if their marks were not escaped."""
    if not is_url(place := os.fspath(place)):
        return place
    scheme, _, rest = place.partition("://")
    rest = re.sub(r"(?s)[?;&][\w.-]+=.*", "", rest)
    rest = rest if rest.startswith("/") else rest.rpartition("@")[2]
    return f"{scheme}://" + re.sub(r"^([^/:\[]*):(?!\d+(/|$)).*", r"\1", rest)


def without_passwords(text: str) -> str:
    """Text in which each address is as `shown`, also one that lost a slash by being taken for a path."""
    text = re.sub(r"(\w\w:/)(?=[^\s/]\S*[@=])", r"\1/", text)
    return re.sub(SCHEME + r"\S*", lambda found: shown(found[0]), text)
