"""A first row of data must never become column names, which every download and report shows."""

import pandas as pd
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions


def rows(spell, extra=""):
    return [f"{spell(n % 7)},{spell(n * 3 % 5 + 7)},2024-03-25 14:{n:02}:00{extra}" for n in range(60)]


def saved(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def word(number):
    return "ann" + chr(97 + number)


every_spelling = pytest.mark.parametrize("spell", [lambda n: f"{word(n)}@corp.com", "user{}".format, word])


@every_spelling
@pytest.mark.parametrize(("time", "extra"), [("NULL", ""), ("", ",reply"), ("unknown", "")])
def test_a_first_row_without_a_time_is_skipped_and_counted(tmp_path, spell, time, extra):
    found = inspect(
        saved(tmp_path / "log.csv", [f"{spell(0)},{spell(7)},{time}{extra}", *rows(spell, extra)])
    )
    assert [column.name for column in found.columns[:3]] == ["source", "target", "timestamp"]
    assert (found.events, found.skipped) == (60, 1)


@every_spelling
def test_a_frame_whose_first_row_became_its_names_is_refused(tmp_path, spell):
    path = saved(tmp_path / "log.csv", rows(spell))
    with pytest.raises(BadFile, match="header=None"):
        read(pd.read_csv(path))
    assert len(read(pd.read_csv(path, header=None))) == 60
    assert len(read(pd.read_csv(path), ReadOptions(header=True))) == 59


@every_spelling
def test_a_node_table_may_open_with_a_node_that_has_no_event(tmp_path, spell):
    nodes = saved(
        tmp_path / "nodes.csv", [f"{spell(n)},{'red' if n % 2 else 'blue'}" for n in range(20, -1, -1)]
    )
    found = inspect(saved(tmp_path / "log.csv", rows(spell)), nodes=nodes)
    assert [column.name for column in found.node_columns] == ["id", "column_2"]
    assert found.nodes_without_events == 9


@pytest.mark.parametrize("header", ["who,whom,moment", "user1,user2,time", "Person A,Person B,Seen (UTC)"])
def test_unusual_names_are_still_a_header_even_when_repeated(tmp_path, header):
    lines = [header, *rows("user{}".format)]
    found = inspect(saved(tmp_path / "log.csv", lines * 2))
    assert (found.file_columns, found.events) == (header.split(","), 120)


def test_a_time_among_the_names_outweighs_a_payee_called_target(tmp_path):
    path = saved(tmp_path / "log.csv", ["user0,Target,2024-03-25 13:00:00", *rows("user{}".format)])
    with pytest.raises(BadFile, match="header=None"):
        read(pd.read_csv(path))


def test_a_node_table_of_text_with_an_unfamiliar_first_row_is_refused(tmp_path):
    log = saved(tmp_path / "log.csv", rows(word))
    nodes = saved(tmp_path / "nodes.csv", ["Zed,CEO", *(f"{word(n)},clerk" for n in range(12))])
    with pytest.raises(BadFile, match="node_header"):
        read(log, nodes=nodes)
    assert read(log, ReadOptions(node_header=False), nodes).nodes.columns == ["column_2"]


def test_the_columns_of_a_node_table_may_be_named_for_years(tmp_path):
    nodes = saved(tmp_path / "nodes.csv", ["id,dept,2023", *(f"{word(n)},sales,{n}" for n in range(12))])
    assert read(saved(tmp_path / "log.csv", rows(word)), nodes=nodes).nodes.columns == ["dept", "2023"]
