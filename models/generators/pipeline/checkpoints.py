"""What one run has made of an endless network, kept in the user's cache for the run that continues it.

Each file is encrypted under a key that only the generator gives. So deleting a generator makes its
checkpoints unreadable, and nothing is unpickled that another user has written. A lost one costs time.
"""

import hashlib
import hmac
import logging
import os
import pickle
import secrets
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from platformdirs import user_cache_path

from tempoloom import models
from tempoloom.models.outputs import atomic
from tempoloom.models.settings import Settings

LIBRARIES = "numba", "numpy", "polars", "pydantic", "scipy"
NONCE = 12
LARGEST = 2**31 - 1
"""The most bytes that the cipher takes at once."""


class Checkpoints:
    """Values by name, of one `network` of a stored `generator`. The least recently used give way."""

    def __init__(self, generator: bytes, network: str) -> None:
        settings = Settings()
        self._folder, self._room = settings.checkpoint_dir or _default_folder(), settings.checkpoint_bytes
        self._secret = hmac.digest(hashlib.sha256(generator).digest(), network.encode() + _code(), "sha256")

    def __contains__(self, name: str) -> bool:
        return os.path.exists(self._place(name)[0])  # noqa: PTH110 (Path's raises if it may not look)

    def __getitem__(self, name: str) -> Any:
        path, cipher = self._place(name)
        try:
            with path.open("rb") as file:
                is_own = os.fstat(file.fileno()).st_uid == os.geteuid()  # others may have the generator too
                sealed = memoryview(file.read() if is_own else b"")
            plain = cipher.decrypt(sealed[:NONCE], sealed[NONCE:], None)
        except (OSError, InvalidTag, ValueError):
            raise KeyError(name) from None
        with suppress(OSError):
            path.touch()
        return pickle.loads(plain)

    def __setitem__(self, name: str, value: object) -> None:
        plain, (path, cipher) = pickle.dumps(value, pickle.HIGHEST_PROTOCOL), self._place(name)
        if len(plain) > min(self._room, LARGEST):
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic(path) as stream:
                stream.write(nonce := secrets.token_bytes(NONCE))
                stream.write(cipher.encrypt(nonce, plain, None))
            self._make_room()
        except OSError as error:
            self._room = 0
            logging.getLogger("tempoloom").warning(
                f"Cannot keep checkpoints in {self._folder} (TEMPOLOOM_CHECKPOINT_DIR): {error.strerror}. "
                "A run that continues this network will make the earlier time again."
            )

    def _place(self, name: str) -> tuple[Path, AESGCM]:
        digest = hmac.digest(self._secret, name.encode(), "sha512")
        return self._folder / f"{digest[32:].hex()}.checkpoint", AESGCM(digest[:32])

    def _make_room(self) -> None:
        files, used = [], 0
        for path in self._folder.glob("*.checkpoint"):
            with suppress(FileNotFoundError):  # another run is doing the same
                files.append((path.stat(), path))
        for facts, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
            if (used := used + facts.st_size) > self._room:
                path.unlink(missing_ok=True)


def _default_folder() -> Path:
    try:
        return user_cache_path("tempoloom") / "checkpoints"
    except RuntimeError:  # the user has no home, and is told of the setting at the first write
        return Path(os.devnull)


@cache
def _code() -> bytes:
    """A digest of what makes a network and lays out its pickles, so that no other version reads them."""
    digest = hashlib.sha256(str([sys.version, *map(version, LIBRARIES)]).encode())
    for path in sorted(Path(models.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()
