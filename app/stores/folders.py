"""Folders on this machine and in buckets, which fsspec makes alike."""

import hashlib
import logging
import posixpath
import re
import secrets
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from tempoloom.app.addresses import has_wildcard, is_url, shown, without_passwords
from tempoloom.models.errors import BadFile, BadOption, TempoloomError
from tempoloom.models.files import limits
from tempoloom.models.files.memory import MemoryFile
from tempoloom.models.files.parts import Part, data_files, zipped

BUCKETS = {
    **dict.fromkeys(("s3", "s3a"), ("s3fs", "s3")),
    **dict.fromkeys(("gs", "gcs"), ("gcsfs", "gcs")),
    **dict.fromkeys(("az", "abfs", "abfss"), ("adlfs", "azure")),
}
"""For each scheme, its driver and the extra that installs it."""
AT_ONCE = 8


class Opened(NamedTuple):
    system: Any
    path: str


def is_bucket(place: str) -> bool:
    return is_url(place) and place.partition("://")[0] in BUCKETS


@contextmanager
def opened(place: str, doing: str) -> Iterator[Opened]:
    """Each driver has errors of its own, so any in the block is taken for a failure of the place."""
    import fsspec

    if is_bucket(place):
        driver, extra = BUCKETS[place.partition("://")[0]]
        if re.search(r"://[^/]*:|[?&][\w.-]+=|::", place):
            raise BadOption(
                "A bucket's address takes no credentials. Give them in its usual environment variables."
            )
        if find_spec(driver) is None:
            raise BadOption(f"{shown(place)} needs the driver {driver}: pip install 'tempoloom[{extra}]'.")
    try:
        if is_bucket(place):
            yield Opened(*fsspec.url_to_fs(place, skip_instance_cache=True, use_listings_cache=False))
        else:
            yield Opened(fsspec.filesystem("file"), Path(place).expanduser().resolve().as_posix())
    except (TempoloomError, MemoryError):
        raise
    except Exception as error:
        cause = without_passwords(getattr(error, "strerror", None) or str(error) or type(error).__name__)
        raise BadFile(f"{shown(place)} cannot be {doing}: {cause.rstrip('.')}.") from None


def fetch(place: str) -> MemoryFile:
    """A file, or a zip of all those of a folder or a glob."""
    parts, name = parts_of(place), posixpath.basename(place.rstrip("/"))
    return MemoryFile(name, zipped([parts]) if parts[0].name else parts[0].data)


def parts_of(place: str) -> list[Part]:
    """Their names are relative to the folder, and empty where the place is a file."""
    with opened(place, "read") as (system, path), limits.timed():
        is_glob = has_wildcard(place) and not system.exists(path)
        base = re.sub(r"/[^/]*[*?\[].*", "", path) if is_glob else path
        found: dict[str, Any] = system.glob(path, detail=True) if is_glob else {path: system.info(path)}
        for folder in [name for name, about in found.items() if about["type"] == "directory"]:
            found |= system.find(folder, detail=True)
        files = {
            name.removeprefix(base).lstrip("/"): name
            for name, about in found.items()
            if about["type"] == "file" and not name.endswith("/")
        }
        if not (names := data_files(files)):
            raise BadFile(f"{shown(place)} {'matches' if is_glob else 'holds'} no file.")
        limits.check("max_bytes", sum(found[files[name]]["size"] for name in names))
        with ThreadPoolExecutor(AT_ONCE) as pool:
            return list(map(Part, names, pool.map(system.cat_file, [files[name] for name in names])))


def reads(source: str, target: str) -> bool:
    """Whether a file or a folder at `target` would be part of the `source`, now or at its next reading."""
    from fsspec.utils import glob_translate

    def whole(place: str) -> str:
        if not is_bucket(place):
            return Path(place).expanduser().resolve().as_posix()
        scheme, _, path = place.partition("://")
        return f"{BUCKETS[scheme][0]}:{path.rstrip('/')}"

    source, target = whole(source), whole(target)
    paths = [each.as_posix() for each in (Path(target), *Path(target).parents)]
    return source in paths or any(re.match(glob_translate(source), path) for path in paths)


def sizes_in(folder: str) -> dict[str, int]:
    """Of its files, by name. A folder that is not there yet has none, but its bucket must exist."""
    with opened(folder, "written") as (system, path):
        if is_bucket(folder):
            if not system.exists(path):
                system.ls(path.partition("/")[0])
        elif Path(path).is_file():
            raise BadOption(f"{folder} is a file, and not a folder.")
        found = system.ls(path, detail=True) if system.exists(path) else []
        return {posixpath.basename(each["name"]): each["size"] for each in found if each["type"] == "file"}


def copy_in(folder: str, file: Path) -> str | None:
    """The name under which the folder has the same bytes."""

    def digest(stream: Any) -> bytes:
        with stream:
            return hashlib.file_digest(stream, "sha256").digest()

    size = file.stat().st_size
    if not (alike := [name for name, each in sizes_in(folder).items() if each == size]):
        return None
    with opened(folder, "read") as (system, path):
        own = digest(file.open("rb"))
        return next((name for name in alike if digest(system.open(f"{path}/{name}")) == own), None)


def publish(folder: str, files: Mapping[str, Path], old: Collection[str]) -> None:
    """Put the files in place of the `old` ones. All are sent first, and a failure undoes what was moved."""
    with opened(folder, "written") as (system, path):
        aside, moved = f"{path}/.tempoloom-{secrets.token_hex(6)}", []
        made = (
            []
            if is_bucket(folder)
            else [each for each in (Path(path), *Path(path).parents) if not each.exists()]
        )
        moves = [(f"{path}/{name}", f"{aside}/old-{name}") for name in old]
        moves += [(f"{aside}/new-{name}", f"{path}/{name}") for name in files]
        try:
            if not is_bucket(folder):
                system.makedirs(aside)
            for name, file in files.items():
                system.put_file(str(file), f"{aside}/new-{name}")
            for move in moves:
                moved.append(move)
                _move(system, *move)
        except BaseException:
            try:
                for start, end in reversed(moved):
                    if system.exists(end):
                        _move(system, end, start)
            except Exception:
                left = f"{shown(folder).rstrip('/')}/{posixpath.basename(aside)}"
                logging.getLogger("tempoloom").warning(
                    f"The change could not be undone. The old files are in {left}."
                )
            else:
                _remove(system, aside, made)
            raise
        _remove(system, aside, [])


def _move(system: Any, start: str, end: str) -> None:
    if "file" in system.protocol:
        Path(start).replace(end)
    else:  # `mv` would take a name with brackets for a glob
        system.cp_file(start, end)
        system.rm_file(start)


def _remove(system: Any, aside: str, made: list[Path]) -> None:
    with suppress(Exception):
        for file in system.find(aside):
            system.rm_file(file)
        for folder in [Path(aside), *made] * ("file" in system.protocol):
            folder.rmdir()
