"""Quotes as programs and people write them, put in the one form that polars parses: that of RFC 4180."""

import re

from tempoloom.models.errors import BadFile

DOUBLED = r'"(?:[^"]++|"")*+"'
"""A quoted field, inside which a quote is written twice."""
ESCAPED = r'"(?:[^"\\]++|\\[\s\S])*+"'
"""A quoted field as Spark and MySQL write it, with a backslash before each quote and backslash."""
ESCAPE = re.compile(rb'\\(["\\\n])')


def without_backslashes(data: bytes, separator: str) -> bytes | None:
    r"""The text with each \" as "", if that leaves fewer quotes astray. "C:\temp\" escapes nothing."""
    if b"\\" not in data or b'\\"' not in data:  # one byte is far quicker to look for
        return None
    doubled, escaped = (re.compile(_field(form, separator).encode()) for form in (DOUBLED, ESCAPED))
    strays = doubled.sub(b"", data).count(b'"')
    if strays == 0:
        return None
    left = escaped.sub(b"", data).count(b'"')
    mended = escaped.sub(_with_doubled_quotes, data) if left < strays else None
    if left:
        _refuse_stray_escapes(mended or data, separator)
    return mended


def _with_doubled_quotes(field: re.Match[bytes]) -> bytes:
    return ESCAPE.sub(lambda escape: escape[1].replace(b'"', b'""'), field[0])


def _refuse_stray_escapes(data: bytes, separator: str) -> None:
    unclosed = rf'(?<![^{re.escape(separator)}\n]) *+"[^\n]*?(?:(?P<escape>\\")|(?=\n)|\Z)'
    for found in re.finditer(f"{_field(DOUBLED, separator)}|{unclosed}".encode(), data):
        if found["escape"]:
            line = data.count(b"\n", 0, found.start()) + 1
            raise BadFile(
                f"Line {line:,} has \\\" in a quoted field, but the file's quotes do not all follow that "
                'style. Write each quote inside a quoted field as "".',
                line=line,
            )


def well_quoted(data: bytes, separator: str) -> bytes:
    """Take the padding off quoted fields, and make every other quote (as in 5" disk) part of its text."""
    mark = re.escape(separator)
    field = rf'{_field(DOUBLED, separator)}|(?<![^{mark}\n])[^{mark}\n"]*+"[^{mark}\r\n]*+'
    return re.sub(field.encode(), lambda found: found[1] or b'"%s"' % found[0].replace(b'"', b'""'), data)


def _field(quoted: str, separator: str) -> str:
    """A pattern for a whole field with any padding. Its one group is the quoted part."""
    mark = re.escape(separator)
    pad = "" if separator == " " else " *+"
    return rf"(?<![^{mark}\n]){pad}({quoted}){pad}(?![^{mark}\r\n])"
