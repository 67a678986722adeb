"""One footer for Parquet files that follow each other, which makes them one file with no row rewritten.

A footer is a Thrift struct. Its fields are known here only by their numbers in parquet.thrift.
"""

import struct
from collections.abc import Iterable
from typing import Any

from thrift.protocol.TCompactProtocol import TCompactProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from tempoloom.models.files.formats.parquet import MAGIC

TRAILER = struct.Struct("<I4s")
"""The last bytes of a file: the length of its footer, and the magic."""

Struct = dict[int, tuple[int, Any]]
"""By field number, a type and a value. A list is the type of its items, and those."""

_SCHEMA, _NUM_ROWS, _ROW_GROUPS = 2, 3, 4  # of FileMetaData
_COLUMNS, _GROUP_OFFSET, _ORDINAL = 1, 5, 7  # of RowGroup
_CHUNK_OFFSET, _META_DATA, _PAGE_INDEXES = 2, 3, (4, 5, 6, 7)  # of ColumnChunk
_PAGE_OFFSETS = (9, 10, 11, 14)  # of ColumnMetaData
_SCALARS = {
    TType.BOOL: "Bool",
    TType.BYTE: "Byte",
    TType.I16: "I16",
    TType.I32: "I32",
    TType.I64: "I64",
    TType.DOUBLE: "Double",
    TType.STRING: "Binary",
}


def joined_footer(parts: Iterable[tuple[int, bytes]]) -> bytes:
    """What is to follow files of one schema, given the size and the footer of each."""
    groups, rows, start, schema = list[Struct](), 0, 0, None
    for size, footer in parts:
        whole: Struct = _read(TCompactProtocol(TMemoryBuffer(footer)), TType.STRUCT)
        if (schema := schema or whole[_SCHEMA]) != whole[_SCHEMA]:
            raise ValueError("the parts of a Parquet file have different schemas")
        groups += [_moved(group, start) for group in whole[_ROW_GROUPS][1][1]]
        rows, start = rows + whole[_NUM_ROWS][1], start + size
    whole |= {_NUM_ROWS: (TType.I64, rows), _ROW_GROUPS: (TType.LIST, (TType.STRUCT, groups))}
    _write(TCompactProtocol(buffer := TMemoryBuffer()), TType.STRUCT, whole)
    footer = bytes(buffer.getvalue())
    return footer + TRAILER.pack(len(footer), MAGIC)


def _moved(group: Struct, start: int) -> Struct:
    """A row group of a file that begins at `start`. Page indexes have offsets of their own, and are left."""
    offsets = [(group, _GROUP_OFFSET)]
    group.pop(_ORDINAL, None)
    for chunk in group[_COLUMNS][1][1]:
        offsets += [(chunk, _CHUNK_OFFSET), *((chunk[_META_DATA][1], each) for each in _PAGE_OFFSETS)]
        for field in _PAGE_INDEXES:
            chunk.pop(field, None)
    for holder, field in offsets:
        if field in holder and holder[field][1]:  # 0 stands for none
            holder[field] = TType.I64, holder[field][1] + start
    return group


def _read(protocol: Any, kind: int) -> Any:
    if kind == TType.LIST:
        of_items, count = protocol.readListBegin()
        items = [_read(protocol, of_items) for _ in range(count)]
        protocol.readListEnd()
        return of_items, items
    if kind != TType.STRUCT:
        return getattr(protocol, f"read{_SCALARS[kind]}")()
    protocol.readStructBegin()
    fields: Struct = {}
    for _, own, number in iter(protocol.readFieldBegin, (None, TType.STOP, 0)):
        fields[number] = own, _read(protocol, own)
        protocol.readFieldEnd()
    protocol.readStructEnd()
    return fields


def _write(protocol: Any, kind: int, value: Any) -> None:
    if kind == TType.LIST:
        protocol.writeListBegin(value[0], len(value[1]))
        for item in value[1]:
            _write(protocol, value[0], item)
        protocol.writeListEnd()
    elif kind == TType.STRUCT:
        protocol.writeStructBegin(None)
        for number, (own, field) in value.items():
            protocol.writeFieldBegin(None, own, number)
            _write(protocol, own, field)
            protocol.writeFieldEnd()
        protocol.writeFieldStop()
        protocol.writeStructEnd()
    else:
        getattr(protocol, f"write{_SCALARS[kind]}")(value)
