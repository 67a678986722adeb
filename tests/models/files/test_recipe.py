"""A dataset is read again as it was read first, whatever the reader would guess by then."""

import json

import pytest

from tempoloom.models.files.formats import delimited
from tempoloom.models.files.infer import ends, headers, hours, lists, numbers, times
from tempoloom.models.files.read import read
from tempoloom.models.inspection import Inspection, inspect, understand
from tempoloom.models.options.reading import ReadOptions
from tempoloom.models.upgrades.readings import recipe_of
from tests.models.files.support import events, with_times, workbook

NONE = ReadOptions()
TEXT = """Report

When;From;To;Sum;Type
13.01.2024 10:00;Zoë;b|c;1,5;Undirected
02.01.2024 15:00;b;c;2;Undirected
"""


def test_a_recipe_leaves_nothing_to_guess(saved, monkeypatch):
    path, nodes = saved(TEXT.encode("cp1252")), saved("b 1,5\nc 2\nd 3\n".replace(" ", "\t"))
    log, seen = understand(path, NONE, nodes)
    assert (len(log), log.layout.directed, seen.nodes_matched, seen.nodes_without_events) == (3, False, 2, 1)
    guessers = [
        (delimited, "sniff"),
        (ends.Ends, "by_name"),
        (ends.Ends, "by_value"),
        (headers, "has_header"),
    ]
    guessers += [(lists, "guess"), (numbers, "_guess_decimal_comma"), (hours, "_could_be_twelve_hours")]
    for module, name in guessers:
        monkeypatch.delattr(module, name)
    monkeypatch.setattr(times, "look_of", lambda column: "other")
    monkeypatch.delattr("charset_normalizer.from_bytes")
    recipe = recipe_of(NONE, Inspection.model_validate_json(seen.model_dump_json()))
    again, seen_again = understand(path, NONE, nodes, recipe)
    assert (events(again), again.layout, again.nodes.rows()) == (events(log), log.layout, log.nodes.rows())
    assert seen_again.recipe == recipe


def test_options_win_over_a_recipe_and_leave_no_trace_in_it(saved):
    path, chosen = saved(TEXT), ReadOptions(undirected=False, drop=["Type"], as_text=["Sum"])
    log, seen = understand(path, chosen, None, inspect(path).recipe)
    assert (log.layout.directed, log.attributes.row(0)) == (True, ("2",))
    assert events(read(path, NONE, None, seen.recipe)) == events(read(path))


def test_another_node_table_is_guessed_anew(saved):
    recipe = inspect(path := saved(TEXT), nodes=saved("id,age\nb,1\n")).recipe
    log = read(path, NONE, saved("age;node\n5;c\n"), recipe.without_nodes())
    assert log.nodes["age"].to_list() == [None, 5, None]


def first_edition(columns, ends=(0, 1, 2), kinds=(), **fields):
    """What counts of an inspection that the first edition stored."""
    roles = dict(zip(("source", "target", "time"), (columns[at] for at in ends), strict=True))
    described = [{"name": name, "kind": kind} for name, kind in dict(kinds).items()]
    return Inspection(
        **dict.fromkeys(["events", "nodes", "skipped", "span", "self_loops", "nodes_without_events"], 0),
        **dict.fromkeys(["first", "last", "time_format", "format"], ""),
        **dict.fromkeys(["label", "encoding", "separator"]),
        **{key: [] for key in ["dropped", "node_columns", "attributes", "skips", "notes", "preview"]},
        **roles,
        **{"directed": True, "bipartite": False, "header": True} | fields,
        file_columns=columns,
        roles=roles,
        columns=described,
    )


NAMES = ["source", "target", "time", "x"]
HEADER = ",".join(NAMES) + "\n"
UNZONED = "1970-01-01 00:00:01 +0000"
FIRST_READINGS = {
    "lists": (HEADER + "a,a;b,1,Undirected\n", first_edition(NAMES), [("a", "a;b", 1, "Undirected")]),
    "ends": ("a,x,b,1\nb,x,a,2\n", first_edition(["column_1", "column_2", "column_4"]), [("a", "x", 1, "b")]),
    "digits": (
        workbook(Log=[NAMES, ["a", "b", 1.0000000001, 3e-12]]),
        first_edition(NAMES),
        [("a", "b", 1, 0)],
    ),
    "errors": (
        HEADER + "a,b,1,inf\na,b,2,7\n",
        first_edition(NAMES, kinds={"x": "text"}),
        [("a", "b", 1, "inf")],
    ),
    "objects": (
        json.dumps({"source": "a", "target": "b", "time": 1, "x": {"y": "z"}}),
        first_edition(NAMES),
        [("a", "b", 1, '{"y": "z"}')],
    ),
    "zone comments": (
        with_times("1970-01-01 00:00:00 +0000 (UTC)", *[UNZONED] * 20),
        first_edition(NAMES),
        [("a", "b", 1)],
    ),
    "twelve hours": (
        with_times(*["1970-01-01 11:00", "1970-01-01 01:00"] * 5),
        first_edition(NAMES),
        [("a", "b", 3600)],
    ),
}


@pytest.mark.parametrize("case", FIRST_READINGS)
def test_a_dataset_of_the_first_edition_keeps_its_reading(saved, case):
    content, seen, first = FIRST_READINGS[case]
    log = read(saved(content), NONE, None, recipe_of(NONE, seen))
    assert (events(log)[:1], log.layout.directed) == (first, True)
