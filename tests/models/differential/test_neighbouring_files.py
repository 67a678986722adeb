"""One more row in a file, of a kind that changes the reader's guesses, must change one tie and no more."""

from collections import Counter

import numpy as np
import pytest

from tempoloom.models.differential import statistics, structure
from tempoloom.models.differential.columns import measure_column
from tempoloom.models.differential.curator import Curator
from tempoloom.models.files.read import read
from tempoloom.models.files.recipe import RowOptions
from tempoloom.models.options.generating import FitOptions

ROWS = range(60)
CASES = {
    "a finer time": ("source,target,time", "a{k},b{k},1700000{k:03}", "p,q,1700000000.125"),
    "a zone": (
        "source,target,time",
        "a{k},b{k},2024-01-20T10:{k:02}+01:00",
        "p,q,2024-01-25T10:00:33.5+09:00",
    ),
    "a decimal": ("source,target,time,x", "a{k},b{k},{k},-0.0", "p,q,5,0.5"),
    "a spelling": ("source,target,time,x", "a{k},b{k},{k},true", "p,q,5,FALSE"),
    "a source that is a target": ("source,target,time,x", "a{k},b{k},{k},7", "b0,a1,5,7"),
    "a code": ("source,target,time,x", "a{k},b{k},{k},{k}", "p,q,5,007"),
    "an apostrophe": ("source,target,time,x", "a{k},b{k},{k},Men’s", "p,q,5,Men's"),
    "a word": ("source,target,time,x", "a{k},b{k},{k},yes", "p,q,5,maybe"),
    "a decimal comma": ("source,target,time,x", 'a{k},b{k},{k},"1,250"', 'p,q,5,"0,5"'),
    "a huge time": ("source,target,time", "a{k},b{k},1700000{k:03}.123", "p,q,999999999999999999"),
    "an id that is no float": ("source,target,time", "{k}.0,{next},{k}", "p,q,5"),
    "an id on both sides": ("user,item,time", "a{k},b{k},{k}", "a0,a1,5"),
}


class Recorder(Curator):
    """Notes the votes on which the first question about each column is answered."""

    def frequent(self, table, column, key, share, risk):
        self.votes, self.differ = self._votes(table, column, key)
        return {"=0": 10**6}


@pytest.mark.parametrize("name", CASES)
def test_an_odd_row_changes_neither_the_public_form_nor_other_ties(name, tmp_path):
    header, row, extra = CASES[name]
    (tmp_path / "nodes.csv").write_text(
        "id,kind\n" + "".join(f"a{k},person\nb{k},shop\n{k},shop\n" for k in ROWS)
    )

    def curator(*more):
        (tmp_path / "log.csv").write_text(
            "\n".join([header, *(row.format(k=k, next=k + 1) for k in ROWS), *more])
        )
        return Recorder(
            read(tmp_path / "log.csv", RowOptions(), tmp_path / "nodes.csv"), FitOptions(epsilon=1)
        )

    both = without, with_it = curator(), curator(extra)
    assert (without.layout, without.guarantee) == (with_it.layout, with_it.guarantee)
    for question in (statistics.grids(), structure.both_roles(), structure.degrees(2, 2, None)):
        assert np.linalg.norm(question.of(with_it._ties) - question.of(without._ties)) <= question.sensitivity
    for table, columns in (("events", without.layout.columns), ("nodes", without.layout.node_columns)):
        for column in (column for column in columns if column.role == "attribute"):
            for each in both:
                measure_column(each, table, column, 1, 0.1, 0.1, [column.name])
            ours, theirs = (Counter(each.votes) for each in both)
            assert ((ours - theirs) + (theirs - ours)).total() <= without.differ
