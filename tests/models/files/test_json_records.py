import json

import pytest

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read, read_in_full
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.options.reading import ReadOptions

from .support import events

RECORDS = [{"src": f"u{k % 5}", "dst": f"u{k % 3}", "time": k} for k in range(24)]
EVENTS = [tuple(record.values()) for record in RECORDS]
PAGES = [RECORDS[:10], [], RECORDS[10:]]
WRAPPERS = {
    "Records": lambda rows: {"Records": rows},
    "value": lambda rows: {"@odata.context": "x", "value": rows, "@odata.nextLink": None},
    "data": lambda rows: {"generated_at": "2024-01-01", "ok": True, "count": len(rows), "data": rows},
    "response.log.entries": lambda rows: {"errors": [], "response": {"log": {"n": 1, "entries": rows}}},
    "batches.logs": lambda rows: {"batches": [{"logs": rows[:5]}, {"logs": rows[5:]}]},
    "links": lambda rows: {"nodes": [{"id": k} for k in range(40)], "links": rows},
    "rows": lambda rows: {"columns": [*RECORDS[0]], "rows": [[*row.values()] for row in rows]},
}
LAYOUTS = {
    "one line": lambda wrap: json.dumps(wrap(RECORDS)),
    "indented": lambda wrap: json.dumps(wrap(RECORDS), indent=2),
    "a record a line": lambda wrap: json.dumps(wrap(RECORDS)).replace("}, {", "},\n{"),
    "a last comma": lambda wrap: json.dumps(wrap(RECORDS), indent=1)[:-1] + ",}",
    "a page a line": lambda wrap: "".join(json.dumps(wrap(page)) + "\n" for page in PAGES),
    "pages run together": lambda wrap: "".join(json.dumps(wrap(page)) for page in PAGES),
    "indented pages": lambda wrap: "\n".join(json.dumps(wrap(page), indent=1) for page in PAGES),
    "an array of pages": lambda wrap: json.dumps([wrap(page) for page in PAGES]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("key", WRAPPERS)
def test_records_are_found_under_their_key(saved, key, layout):
    path = saved(LAYOUTS[layout](WRAPPERS[key]))
    reading = read_in_full(path, ReadOptions(), None)
    assert events(reading.log) == EVENTS
    assert reading.recipe.sheet == key
    assert events(read(path, recipe=reading.recipe)) == EVENTS


@pytest.mark.parametrize(
    "table",
    [
        {f"id{k}": record for k, record in enumerate(RECORDS)},
        {key: [record[key] for record in RECORDS] for key in RECORDS[0]},
        {key: {k: record[key] for k, record in enumerate(RECORDS)} for key in RECORDS[0]},
        [{"_source": {"src": u, "dst": v, "@timestamp": t}} for u, v, t in EVENTS],
    ],
    ids=["by id", "by column", "as pandas writes it", "as Elasticsearch does"],
)
def test_other_shapes_of_a_table(saved, table):
    for content in (table, {"data": table, "count": 24}):
        assert events(read(saved(json.dumps(content)))) == EVENTS


def test_indented_records_may_follow_each_other(saved):
    assert events(read(saved("\n".join(json.dumps(record, indent=2) for record in RECORDS)))) == EVENTS


@pytest.mark.parametrize("inner", [{"sku": 1, "count": 2, "price": 3}, {"state": "sent", "time": 99}])
def test_records_with_lists_of_their_own_stay_the_rows(saved, inner):
    path = saved("\n".join(json.dumps(record | {"items": [inner] * 3}) for record in RECORDS))
    assert [event[:3] for event in events(read(path))] == EVENTS


def test_sheet_picks_another_list(saved):
    path = saved(json.dumps({"calls": RECORDS, "texts": RECORDS[:3]}))
    assert "under texts" in read_in_full(path, ReadOptions(), None).table.warnings[0]
    assert events(read(path, ReadOptions(sheet="texts"))) == EVENTS[:3]
    with pytest.raises(BadOption, match="calls, texts"):
        read(path, ReadOptions(sheet="mails"))


def test_a_stored_dataset_keeps_its_rows(saved):
    path = saved("\n".join(json.dumps(record | {"data": RECORDS[:2]}) for record in RECORDS))
    assert len(read(path, recipe=Recipe(edition=2))) == len(RECORDS)


def test_one_line_may_be_of_any_length(saved, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_FIELD_LENGTH", "100")
    assert len(read(saved(json.dumps({"Records": RECORDS * 700})))) == 700 * len(RECORDS)


def test_a_file_that_is_cut_short_is_refused_with_its_line(saved):
    with pytest.raises(BadFile, match="line 20 is not valid JSON"):
        read(saved("\n".join(json.dumps({"Records": RECORDS}, indent=1).split("\n")[:20])))


def test_an_end_may_lie_in_an_object_whose_keys_vary(saved):
    rows = [{"who": {"name": f"u{k}", f"key{k}": 1}, "dst": "a", "time": k} for k in range(9)]
    log = read(saved(json.dumps({"Records": rows})), ReadOptions(source="who.name", target="dst"))
    assert [event[0] for event in events(log)] == [f"u{k}" for k in range(9)]


def test_cloudtrail(shared):
    options = ReadOptions(source="userIdentity.userName", target="eventSource")
    log = read(shared / "data/cases/cloudtrail.json", options)
    assert len(log) == 300
    assert "eventName" in log.attributes
