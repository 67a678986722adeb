from tempoloom.models.differential.release import Distribution, Noisy, Release
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.layout import Column, Layout
from tempoloom.models.upgrades.releases import load_release


def test_a_column_that_a_release_lacks_is_empty_and_tables_get_their_present_names():
    measured = Distribution(values=["a"], edges=[], counts=[9])
    release = Release(
        guarantee=Guarantee(epsilon=1, protect="tie"),
        layout=Layout(columns=(*Layout().columns, Column(name="note"), Column(name="kind"))),
        tables={"strangers": Noisy(values=[4], shape=(1,), sigma=1)},
        columns={"events": {"kind": measured}, "nodes": {}},
    )
    loaded = load_release(release.model_dump_json().encode())
    assert loaded.tables["component_starts"].value == 4
    columns = loaded.columns["events"]
    assert (columns["kind"], columns["note"].values) == (measured, [None])
    assert "noise" in columns["note"].lost
