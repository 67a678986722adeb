import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.privacy.categories import harmless, stand_ins


@pytest.mark.parametrize(
    "column",
    [
        ["TRANSFER", "CASH_OUT", "PAYMENT"],
        ["EUR", "USD", "XOF"],
        ["1A", "2B", "PC*"],
        ["Credit Card", "Wire", "cheque"],
        ["loginFailed", "logged_out", "re-opened"],
        ["red", "brown", "green"],
        ["18-24", "25-34", "65+"],
    ],
)
def test_common_words_and_abbreviations_pass(column):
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
    assert harmless([value, "transfer", "payment", "refund"]) == {"transfer", "payment", "refund"}


def test_short_values_in_a_list_of_names_are_names_too():
    assert harmless(["Zorvex", "Quillon", "Halberg", "Nortica", "Velmar", "KQX", "General Motors"]) == set()


@given(st.lists(st.dictionaries(st.text("abc", max_size=2), st.integers(1, 9)), max_size=4))
def test_stand_ins_in_one_column_differ_and_none_is_taken(columns):
    names = stand_ins(columns, taken={"category-2"})
    assert "category-2" not in names.values()
    for column in columns:
        assert len({names[text] for text in column}) == len(column)
