"""A generator's file: named arrays and a JSON description in safetensors, with a format and a checksum."""

import zlib

import numpy as np
import safetensors.numpy
from pydantic import BaseModel

from tempoloom.models import VERSION
from tempoloom.models.errors import BadFile
from tempoloom.models.generators.method import State, require
from tempoloom.models.graph.arrays import Ints

FORMAT = 3


class Header(BaseModel):
    """The part of a description that every version can read."""

    format: int = FORMAT
    version: str = VERSION


def pack(description: Header, arrays: State) -> bytes:
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    arrays["description"] = np.frombuffer(description.model_dump_json().encode(), np.uint8)
    return safetensors.numpy.save(arrays | {"checksum": checksum(arrays)})


def unpack(data: bytes) -> tuple[int, bytes, State]:
    """The format, the description's JSON and the other arrays. Anyone can edit them and their checksum."""
    try:
        arrays = safetensors.numpy.load(data)
        text, stored = arrays["description"].tobytes(), arrays.pop("checksum", None)
        header = Header.model_validate_json(text)
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise BadFile("This is not a Tempoloom generator. Make one with `tempoloom fit`.") from None
    if header.format > FORMAT:
        raise BadFile(f"This generator was saved by Tempoloom {header.version[:20]}. Upgrade to open it.")
    require(header.format > 0 and stored is not None and np.array_equal(stored, checksum(arrays)))
    del arrays["description"]
    return header.format, text, arrays


def checksum(arrays: State) -> Ints:
    return np.array([zlib.crc32(arrays[name].tobytes()) for name in sorted(arrays)], np.int64)
