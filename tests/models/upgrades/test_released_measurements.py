from tempoloom.models.differential.release import Distribution, Release
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Column, Layout
from tempoloom.models.upgrades.releases import load_release


def test_a_column_that_a_release_lacks_is_empty():
    measured = Distribution(values=["a"], edges=[], counts=[9])
    release = Release(
        guarantee=Guarantee(epsilon=1, protect="tie"),
        layout=Layout(columns=(*Layout().columns, Column(name="note"), Column(name="kind"))),
        columns={"events": {"kind": measured}, "nodes": {}},
    )
    columns = load_release(release.model_dump_json().encode()).columns["events"]
    assert (columns["kind"], columns["note"].values) == (measured, [None])
    assert "noise" in columns["note"].lost
