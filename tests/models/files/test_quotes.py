import polars as pl
import pytest

from tempoloom.models.errors import BadFile
from tempoloom.models.files.read import read
from tempoloom.models.inspection import inspect
from tests.models.files.support import events

MEMOS = ['say "hi"', '5" disk', 'a",b', '"', 'a","b', '{"k":"a;b;c"}', 'C:\\"x"\\', 'two\n"lines"']


def escaped(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@pytest.mark.parametrize("memo", MEMOS)
@pytest.mark.parametrize(("separator", "headed"), [(",", 0), (",", 1), (", ", 1), ("\t", 1), (" ", 0)])
def test_a_backslash_may_escape_quotes(saved, memo, separator, headed):
    header = [("source", "target", "time", "memo")] * headed
    rows = [("1", "2", "10", escaped(memo)), ("2", "1", "11", escaped(memo))]
    path = saved("".join(separator.join(row) + "\n" for row in header + rows))
    assert events(read(path)) == [("1", "2", 10, memo), ("2", "1", 11, memo)]
    assert "read as a quote" in " ".join(inspect(path).notes)


@pytest.mark.parametrize("memo", [*MEMOS, "C:\\temp\\", "\\\\host\\"])
def test_a_backslash_is_text_where_quotes_are_doubled(saved, memo):
    frame = pl.DataFrame({"source": memo, "target": "b", "time": [1, 2], "memo": memo})
    assert events(read(saved(frame.write_csv(quote_style="always")))) == frame.rows()


def test_a_stray_quote_makes_no_escape_of_a_path(saved):
    log = read(saved('source,target,time,memo\na,b,1,"C:\\temp\\"\nb,a,2,5" disk\na,b,3,"x"\n'))
    assert log.attributes["memo"].to_list() == ["C:\\temp\\", '5" disk', "x"]


def test_an_escape_that_the_rest_of_the_file_contradicts_is_refused(saved):
    text = "source,target,time,memo\n" + 'a,b,1,"say ""hi"""\n' * 3 + 'b,a,2,"5\\" disk"\n'
    with pytest.raises(BadFile, match=r'Line 5 has \\"'):
        read(saved(text))
