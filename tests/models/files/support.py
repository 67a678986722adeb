import io
import zipfile
from fractions import Fraction
from functools import partial

import xlsxwriter

from tempoloom.models.files.export import ExportableLog


def events(log):
    """Each event as (source id, target id, exact time, attributes...), in the log's order."""
    times = [Fraction(int(tick), 10**log.layout.clock.decimals) for tick in log.time]
    extra = log.attributes.rows() if log.attributes is not None else [()] * len(log)
    ids = log.ids.to_list()
    return [
        (ids[u], ids[v], t, *more) for u, v, t, more in zip(log.source, log.target, times, extra, strict=True)
    ]


def written(write, log):
    stream = io.BytesIO()
    write(log, stream)
    return stream.getvalue()


write_jsonl, write_parquet = (partial(ExportableLog.write, format=name) for name in ("jsonl", "parquet"))


def with_times(*times, separator=","):
    """A log with one event at each of these times."""
    rows = [("source", "target", "time"), *(("a", "b", str(time)) for time in times)]
    return "".join(separator.join(row) + "\n" for row in rows)


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return stream.getvalue()


def parquet(frame):
    stream = io.BytesIO()
    frame.write_parquet(stream)
    return stream.getvalue()
