import polars as pl
import pytest

from tempoloom.models.files.infer import numbers
from tempoloom.models.files.read import read
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.files.table import Table

WITH_POINT = {
    "- $20.00": -20,
    "+ $5": 5,
    "$-3": -3,
    "-$1,234.50": -1234.5,
    "$ (7.25)": -7.25,
    "( $7.25 )": -7.25,
    "− £4.10": -4.1,
    "12.50 CR": 12.5,
    "12.50DR": -12.5,
    "₹1,23,456.00 Dr.": -123456,
    "Rs. 1,200.50": 1200.5,
    "US$ 8": 8,
    "-HK$9.90": -9.9,
    "CHF 1'234.50": 1234.5,
    "Fr. 12.–": 12,
    "SEK -45": -45,
    "NZD12.30": 12.3,
    "12.30 ZAR-": -12.3,
    "DR 12.50": -12.5,
    "12.50(Dr)": -12.5,
    " $ -   ": 0,
    "45.00+": 45,
    "0.5 ETH": 0.5,
    "1,200円": 1200,
    "₩5,000": 5000,
    "- 7.5 %": -7.5,
}
WITH_COMMA = {
    "20,00 € -": -20,
    "20,00- EUR": -20,
    "- 1.234,56 €": -1234.56,
    "R$ -1.234,56": -1234.56,
    "1\xa0234,56\xa0zł": 1234.56,
    "kr. 12,50": 12.5,
    "-12,50 kr.": -12.5,
    "1.200,00 S": -1200,
    "3,00 H": 3,
    "12,- Kč": 12,
    "99,90 руб.": 99.9,
}
NO_AMOUNTS = [
    "R123",
    "PLN-123",
    "TOP10",
    "12 Main St",
    "1-2",
    "--5",
    "+-5",
    "$",
    "CR",
    "A 12",
    "-5 DR",
    "5 6",
]


def values(cells, edition=3):
    column = pl.Series("amount", cells)
    table = Table(column.to_frame(), "text")
    return numbers.amounts(column, table, Recipe(edition=edition))[1].to_list(), table


@pytest.mark.parametrize(("cases", "comma"), [(WITH_POINT, False), (WITH_COMMA, True)])
def test_amounts_as_people_write_them(cases, comma):
    assert dict(zip(cases, numbers.plain(pl.Series(list(cases)), comma)[1], strict=True)) == cases
    assert values(list(cases))[0] == list(cases.values())
    assert numbers.share_of_numbers(pl.Series(list(cases))) == 1


def test_ids_and_words_are_no_amounts():
    assert numbers.plain(pl.Series(NO_AMOUNTS), False)[1].to_list() == [None] * len(NO_AMOUNTS)


def test_a_mark_on_one_side_only_is_the_negative_one():
    assert values(["5.00", "6.00", "1.00 CR"])[0] == [5, 6, -1]
    assert values(["5.00", "6.00", "1.00 DR"])[0] == [5, 6, -1]
    assert values(["5.00 CR", "0.00", "1.00 DR"])[0] == [5, 0, -1]


def test_mixed_currencies_are_a_warning():
    assert "mixes $, €" in values(["$5", "€6"])[1].warnings[0]
    assert not values(["- $5", "+ $6", "NaN"])[1].warnings


def test_a_stored_dataset_keeps_its_blanks():
    assert values(["$5.00", "- $2.00", "($1.00)"], edition=2)[0] == [5, None, -1]


def test_venmo(shared):
    log = read(shared / "data/cases/venmo.csv")
    payer = log.ids.gather(log.source) == "Tali Pelotu"
    assert (log.attributes["Amount (total)"] < 0).to_list() == payer.to_list()
