import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.privacy.categories import harmless, stand_ins


@pytest.mark.parametrize(
    "column",
    [
        ["TRANSFER", "CASH_OUT", "PAYMENT"],
        ["EUR", "USD", "XOF"],
        ["CR", "DR"],
        ["M", "F", "unknown"],
        ["yes", "no", "?"],
        ["United Kingdom", "EIRE", "Germany", "Netherlands", "Côte d'Ivoire"],
        ["Deutschland", "Frankreich"],
        ["en-GB", "de", "fr_CA", "pt-BR", "ja"],
        ["Danish", "Swahili", "Korean"],
        ["Credit Card", "Wire", "cheque"],
        ["loginFailed", "logged_out", "re-opened"],
        ["granted", "denied", "billing"],
        ["red", "brown", "green"],
        ["18-24", "25-34", "65+"],
    ],
)
def test_a_set_of_kinds_passes_under_any_neutral_heading(column):
    assert harmless(column) == set(column)


@pytest.mark.parametrize(
    "value",
    [
        "Zorvex",
        "C11367",
        "T0QX7PLM2",
        "Miete Whg 4 Dalumi",
        "Project Falcon",
        "Brown",
        "IBM",
        "Anna",
        "株式会社",
    ],
)
def test_a_name_does_not_pass_among_common_words(value):
    kinds = {"transfer", "payment", "refund"}
    assert harmless([value, *kinds], "type") == kinds
    assert harmless([value, *kinds], "x") == kinds
    assert harmless([value, *kinds], "paid_by") == set()


@pytest.mark.parametrize(
    ("column", "passes", "hides"),
    [
        (["PC", "PC*", "PSI*", "teacher"], "class", "x"),
        (["garden", "harbor", "street"], "view_type", "type"),
        (["A", "B", "C"], "grade", "x"),
        (["North", "South", "East"], "x", "branch"),
        (["admin", "guest"], "x", "user"),
    ],
)
def test_a_heading_decides_where_values_could_be_either(column, passes, hides):
    assert (harmless(column, passes), harmless(column, hides)) == (set(column), set())


def test_codes_that_look_like_ranges_do_not_pass():
    assert harmless(["10-17", "10-42", "11-23"]) == set()


@pytest.mark.parametrize("heading", ["x", "type"])
@pytest.mark.parametrize(
    "column",
    [
        ["Zorvex", "Quillon", "Halberg", "Nortica", "Velmar", "KQX", "Open Door", "General Motors"],
        ["AB", "JK", "DE", "FR", "MT"],
    ],
)
def test_no_value_of_a_list_of_names_passes(column, heading):
    assert harmless(column, heading) == set()


def test_initials_are_a_standard_only_beyond_chance_or_by_their_heading():
    assert harmless(["DE", "FR"], "ship_country") == {"DE", "FR"}
    assert harmless(["CA", "NY", "TX"], "state") == {"CA", "NY", "TX"}
    assert harmless(["DE", "FR"], "x") == harmless(["Germany", "France"], "client") == set()
    assert len(harmless(["DE", "FR", "IT", "ES", "GB", "US", "PL", "SE"], "x")) == 8


@given(st.lists(st.dictionaries(st.text("abc", max_size=2), st.integers(1, 9)), max_size=4))
def test_stand_ins_in_one_column_differ_and_none_is_taken(columns):
    names = stand_ins(columns, taken={"category-2"})
    assert "category-2" not in names.values()
    for column in columns:
        assert len({names[text] for text in column}) == len(column)
