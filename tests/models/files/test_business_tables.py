"""The ends, the blank ends and the declared columns of tables as businesses have them."""

import numpy as np
import polars as pl
import pytest

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read
from tempoloom.models.files.recipe import Recipe
from tempoloom.models.inspection import inspect
from tempoloom.models.options.reading import ReadOptions
from tests.models.business import till

TILL = till()
RNG = np.random.default_rng(0)


def ends(frame, **options):
    seen = inspect(frame, ReadOptions(**options))
    return seen.source, seen.target, seen.bipartite


def test_till_lines_run_from_the_household_to_the_product():
    assert ends(TILL) == ("household_id", "product_id", True)


@pytest.mark.parametrize("letters", ["xy", "ij", "AB"])
def test_columns_named_by_letters_give_way_to_a_household_and_a_product(letters):
    places = np.random.default_rng(0).integers(500, size=(2, len(TILL)))
    frame = TILL.with_columns(map(pl.Series, letters, places))
    assert ends(frame) == ("household_id", "product_id", True)
    assert ends(frame.select(*letters, "sold_at", "sales_value"))[:2] == tuple(letters)


def test_baskets_show_the_ends_where_names_do_not():
    frame = TILL.select(
        k_id="store_id",
        m_id="basket_id",
        c_id="product_id",
        d_id="household_id",
        p="sales_value",
        when="sold_at",
    )
    assert ends(frame) == ("d_id", "c_id", True)


@pytest.mark.parametrize(
    ("columns", "offered"),
    [
        ({"invoice_no": "basket_id", "product_id": "product_id"}, {"invoice_no", "product_id"}),
        (
            {"k_id": "household_id", "m_id": "product_id", "c_id": pl.col("product_id").shuffle(1) * 7 + 900},
            None,
        ),
        ({"p": "sales_value", "q": "retail_disc"}, set()),
        ({"n": pl.int_range(pl.len()), "m": pl.int_range(pl.len()), "who": "household_id"}, None),
    ],
    ids=["a group", "three keys", "amounts", "row numbers"],
)
def test_without_a_clear_pair_the_reader_asks(columns, offered):
    frame = TILL.select(**columns, time="sold_at")
    with pytest.raises(BadFile, match="Set source and target") as refusal:
        read(frame)
    choices = [choice["options"] for choice in refusal.value.choices]
    assert offered is None or {name for choice in choices for name in choice.values()} == offered
    assert all(ends(frame, **choice)[:2] == tuple(choice.values()) for choice in choices)
    assert choices or offered == set()


@pytest.mark.parametrize(
    ("names", "sizes", "two_sides"),
    [
        (("CaseID", "ActivityID"), (200, 9), True),
        (("vet_id", "pet_id"), (40, 40), True),
        (("who", "what"), (200, 9), True),
        ((":START_ID(Customer)", ":END_ID(Product)"), (40, 40), True),
        ((":START_ID(Person)", ":END_ID(Person)"), (40, 40), False),
        (("from_id", "to_id"), (200, 9), False),
        (("who", "whom"), (40, 40), False),
    ],
)
def test_numbers_that_overlap_only_by_counting_from_1_are_two_sides(names, sizes, two_sides):
    frame = pl.DataFrame(
        {name: RNG.integers(1, size + 1, 1500) for name, size in zip(names, sizes, strict=True)}
    )
    assert ends(frame.with_columns(time=pl.int_range(1500))) == (*names, two_sides)


def test_people_who_never_mentor_themselves_are_one_side():
    mentor = RNG.integers(40, size=1500)
    mentee = (mentor + RNG.integers(1, 40, 1500)) % 40
    assert not ends(pl.DataFrame({"mentor_id": mentor, "mentee_id": mentee, "time": np.arange(1500)}))[2]


def test_a_row_with_one_blank_end_is_a_row_and_no_node():
    seen, guests = inspect(TILL), TILL["household_id"].null_count()
    known = TILL.drop_nulls("household_id")
    assert (seen.events, seen.one_ended, seen.skipped, seen.self_loops) == (len(known), guests, 0, 0)
    assert seen.nodes == known["household_id"].n_unique() + known["product_id"].n_unique()
    log = read(TILL)
    assert log.to_frame().sort("line").equals(TILL)
    assert log.to_networkx().number_of_edges() == len(known)


def test_a_stored_reading_goes_on_skipping_such_rows():
    assert len(read(TILL, recipe=Recipe(edition=2))) == TILL["household_id"].count()


@pytest.mark.parametrize(
    ("spell", "mark", "blank"),
    [
        ("{}", "-", True),
        ("{}", "-1", True),
        ("-1{}", "-1", False),
        ("{}", "NULL", True),
        ("c{}", "NA", True),
        ("{}", "\\N", True),
        (None, "NA", False),
    ],
)
def test_a_placeholder_is_a_blank_unless_it_is_like_the_ids(spell, mark, blank):
    ids = [spell.format(n) if spell else "N" + chr(ord("B") + n) for n in range(20)]
    frame = pl.DataFrame({"from": [*ids, mark], "to": [*ids[::-1], ids[0]], "time": range(21)})
    assert inspect(frame).one_ended == blank


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (TILL.drop("country"), "no column 'country'"),
        (TILL.with_columns(email=pl.lit("x")), "column 'email' is new"),
        (TILL.with_columns(sales_value="country"), "'sales_value' should be a number"),
        (TILL.with_columns(line="served"), "'line' should be a row id"),
    ],
)
def test_a_file_that_no_longer_fits_is_refused_by_column(frame, message):
    columns = {entry.name: {"role": entry.role, "owner": entry.owner} for entry in inspect(TILL).entries}
    options = ReadOptions(columns=columns, exact_columns=True)
    assert read(TILL, options).schema == read(TILL).schema
    with pytest.raises(BadFile, match=message):
        read(frame, options)


def test_a_role_and_an_owner_can_be_corrected():
    columns = {"country": {"role": "key", "owner": ""}, "retail_disc": {"owner": "product_id"}}
    found = read(TILL, ReadOptions(columns=columns)).schema.of("events")
    assert (found["country"].role, found["country"].owner, found["retail_disc"].owner) == (
        "key",
        (),
        ("product_id",),
    )
    with pytest.raises(BadOption, match="'sales_value' is no key"):
        read(TILL, ReadOptions(columns={"country": {"owner": "sales_value"}}))


def test_credit_notes_among_invoice_numbers_are_not_lost():
    number = pl.col("basket_id").cast(pl.String)
    frame = TILL.with_columns(
        pl.when(pl.int_range(pl.len()) % 50 == 0).then("C" + number).otherwise(number).alias("basket_id")
    )
    assert read(frame).attributes["basket_id"].sort().equals(frame["basket_id"].sort())


def test_hours_and_minutes_as_a_number_are_not_the_time():
    at = pl.col("sold_at").dt
    frame = TILL.with_columns(DAY=at.ordinal_day(), TRANS_TIME=at.to_string("%H%M").cast(int)).drop("sold_at")
    assert inspect(frame).time == "DAY"


def test_numbers_that_share_values_do_not_win_over_keys():
    draw = {
        name: RNG.integers(1, size, 2000)
        for name, size in [("hotel_id", 40), ("agent", 38), ("guest_id", 300)]
    }
    cents = {name: 50 * RNG.integers(1, 60, 2000) for name in ("p", "q")}
    assert ends(pl.DataFrame({**cents, **draw, "time": np.arange(2000)})) == ("guest_id", "hotel_id", True)


def kinds(*values):
    return RNG.choice(values, len(TILL))


@pytest.mark.parametrize(
    "rivals",
    [
        {"from_status": kinds("new", "open", "done"), "to_status": kinds("new", "open", "done")},
        {"source": kinds("web", "app", "shop"), "destination": kinds("France", "Spain", "Italy")},
    ],
)
def test_kinds_that_are_named_like_ends_do_not_win_over_a_customer_and_a_product(rivals):
    frame = TILL.select("household_id", "product_id", "sold_at").with_columns(**rivals)
    assert ends(frame) == ("household_id", "product_id", True)


def test_a_customer_who_comes_once_is_still_the_source():
    for once in ("basket_id", "line"):
        assert ends(TILL.select("product_id", "store_id", "sold_at", customer=once))[:2] == (
            "customer",
            "product_id",
        )


def test_two_small_counts_are_not_the_ends():
    frame = TILL.select(when="sold_at", u9="household_id", room=pl.col("product_id") % 30).drop_nulls()
    with pytest.raises(BadFile, match="Likely pairs"):
        read(frame.with_columns(adults=pl.col("room") % 4, children=pl.col("u9") % 3))


def test_without_a_header_an_invoice_and_a_kind_are_passed_over(saved):
    who, what = "C" + pl.col("household_id").cast(pl.String), "P" + pl.col("product_id").cast(pl.String)
    frame = TILL.with_columns(kind=kinds("sale", "void")).select(
        "basket_id", "sold_at", "kind", who=who, what=what
    )
    seen = inspect(saved(frame.write_csv(include_header=False)))
    assert (seen.roles["source"], seen.roles["target"]) == ("column_4", "column_5")
