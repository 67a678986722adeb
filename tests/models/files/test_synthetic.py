"""A second log is read like the first, whether it has the first one's form or that of a download."""

import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.files.synthetic import options_for, read_synthetic
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events

FORMS = {
    "ambiguous dates": ("src,dst,time\na,b,01/02/2024\nb,c,03/02/2024\n", {"time_format": "month-first"}),
    "positions": ("5,a,b\n6,b,c\n9,a,c\n", {"source": "3", "target": "2", "time": "1"}),
    "decimal commas": ("src\tdst\ttime\tsum\na\tb\t1\t1,234\nb\tc\t2\t2,500\n", {"decimal_comma": True}),
    "months": ("src,dst,time\na,b,202312\nb,c,202401\n", {"time_format": "%Y%m"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_and_its_download_both_read_as_the_log(tmp_path, form):
    text, options = FORMS[form]
    (path := tmp_path / "real.csv").write_text(text)
    real = read(path, ReadOptions(**options))
    real.save(download := tmp_path / "download.csv")
    assert events(read_synthetic(path, real)) == events(read_synthetic(download, real)) == events(real)


def test_a_fault_says_which_file_has_it(tmp_path):
    (real := tmp_path / "real.csv").write_text("src,dst,time\na,b,2024-02-01\n")
    (other := tmp_path / "other.csv").write_text(FORMS["ambiguous dates"][0])
    with pytest.raises(BadFile, match=r"synthetic log.*ambiguous"):
        read_synthetic(other, read(real))


def test_ambiguous_dates_have_the_order_that_was_found_in_the_log(tmp_path):
    text = FORMS["ambiguous dates"][0]
    (real := tmp_path / "real.csv").write_text(text + "a,c,25/02/2024\n")
    (other := tmp_path / "other.csv").write_text(text)
    assert events(read_synthetic(other, read(real))) == events(read(real))[:2]


def test_a_saved_node_table_reads_back_whatever_its_id_column_is_called(tmp_path):
    (path := tmp_path / "real.csv").write_text("src,dst,time\na,b,1\nb,c,2\n")
    (nodes := tmp_path / "staff.csv").write_text("who,wing\na,east\nb,west\nc,east\n")
    real = read(path, ReadOptions(node_header=True), nodes)
    edges, beside = real.save(tmp_path / "saved.csv")
    assert read(edges, options_for(real), beside).nodes.equals(real.nodes)
