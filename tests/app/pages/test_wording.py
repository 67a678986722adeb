"""A message on a page names the page's controls."""

import pytest

from tempoloom.app.pages.wording import in_page_words


@pytest.mark.parametrize(
    ("message", "field", "shown"),
    [
        ("time: there is no column 'when'.", "time", "“Time”: there is no column 'when'."),
        ("A train_share of 0.1 is too low.", "train_share", "A “Share of training data” of 0.1 is too low."),
        ("Other ends fit (see source, target).", None, "Other ends fit (see “Source”, “Target”)."),
        ("Set decimal_comma to true or false.", "decimal_comma", "Set “Decimal mark”."),
        ("Name the label, or set inject.", "label", "Name the label, or set “Inject anomalies”."),
        ("Use the audit (--audit), or --label.", None, "Use the audit, or “Label”."),
        (
            "The log's 'time_zone' isn't one (see as_text).",
            None,
            "The log's 'time_zone' isn't one (see “Read as text”).",
        ),
        ("time has one value for each node_id", None, "time has one value for each node_id"),
    ],
)
def test_options_get_their_labels_and_the_users_own_names_stay(message, field, shown):
    assert in_page_words(message, field) == shown


def test_only_a_page_gets_its_words(service):
    plain, worded = (
        service.post("/v1/networks", headers, generator_id="gen_0", hub_growth=2).json()
        for headers in (None, {"Tempoloom-Page": "1"})
    )
    assert plain["detail"] == "hub_growth must be at most 1."
    assert worded == plain | {"detail": "“Hub growth” must be at most 1."}
