import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tempoloom.models.errors import BadFile, BadOption
from tempoloom.models.files.read import read, read_friends
from tempoloom.models.inspection import inspect, understand
from tempoloom.models.options.reading import ReadOptions
from tests.models.files.support import events

GOOD = "source,target,time\n" + "a,b,1\nb,a,2\n" * 50


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ("source,sender,recipient,sent_at\nweb,1,2,5\napp,2,1,6", "sender recipient sent_at"),
        ("src_port,src_ip,dst_port,dst_ip,ts\n1,a,1,b,5", "src_ip dst_ip ts"),
        ("step,nameOrig,oldbalanceOrig,nameDest,oldbalanceDest\n1,a,0,b,0", "nameOrig nameDest step"),
        ("source,target,timestamp,birth_date\n1,2,3,1990-01-01", "source target timestamp"),
        ("t,j,i\n5,1,2", "i j t"),
        ("FROMNODEID,TONODEID,YEAR\n1,2,1999", "FROMNODEID TONODEID YEAR"),
        ("user_b,user_a,duration,start_time,end_time\n1,2,3,4,7", "user_a user_b start_time"),
        ("product_id,customer_id,order_date\n1,2,2024-01-01", "customer_id product_id order_date"),
        ("w,cat,dog,seen\n0.5,x,y,2024-01-01\n0.7,y,x,2024-01-02", "cat dog seen"),
    ],
)
def test_roles_in_a_file_with_a_header(saved, text, roles):
    seen = inspect(saved(text))
    assert [seen.source, seen.target, seen.time] == roles.split()


@pytest.mark.parametrize("order", ["uvt", "tuv", "uvwt", "uvtw", "tuvw", "ituv"])
def test_roles_in_a_file_with_no_header(order):
    rng = np.random.default_rng(0)
    u, v, w = rng.integers(0, 30, 400), rng.integers(0, 30, 400), rng.integers(1, 4, 400)
    columns = {"u": u, "v": v, "w": w, "t": np.arange(400) * 7 + 3, "i": np.arange(400)}
    log = read(pl.DataFrame(np.column_stack([columns[name] for name in order])))
    assert [event[:3] for event in events(log)] == list(
        zip(map(str, u), map(str, v), columns["t"], strict=True)
    )


@pytest.mark.parametrize(
    ("text", "field", "cause"),
    [
        ("source,target,weight\na,b,3", "time", "no clear time column.*source, target, weight"),
        ("source,target,paid_at,due_at\na,b,2024-01-01,2024-01-02", "time", "any of paid_at, due_at"),
        ("source,target,time,paid_at\na,b,3,2024-01-02", "time", "any of paid_at, time"),
        ("1 2 10 15\n2 1 20 26", "time", "any of column_3, column_4"),
        ("cat,dog,cow,time\na,b,c,1", "source", "cat, dog, cow, time"),
        ("source\ttarget\ttime\tsum\na\tb\t1\t1,234", "decimal_comma", "decimals or thousands"),
    ],
)
def test_what_is_ambiguous_is_refused(saved, text, field, cause):
    with pytest.raises(BadFile, match=f"{cause}.*Set {field}") as refusal:
        read(saved(text))
    assert refusal.value.field == field


def test_roles_can_be_given_by_name_or_number(saved):
    path = saved("source,target,weight\na,b,3\n")
    assert events(read(path, ReadOptions(source="TARGET", time="3"))) == [("b", "a", 3)]


@pytest.mark.parametrize("option", ["source", "time", "label", "drop", "as_text"])
def test_a_misspelt_column_gets_the_real_ones(saved, option):
    options = ReadOptions(**{option: ["amuont"] if option in ("drop", "as_text") else "amuont"})
    with pytest.raises(BadOption, match=r"mean 'amount'.*source, target, time, amount") as refusal:
        read(saved("source,target,time,amount\na,b,1,2\n"), options)
    assert refusal.value.field == option


@pytest.mark.parametrize(
    "options",
    [{"source": "1", "target": "1"}, {"label": "time"}, {"label": "x", "drop": ["x"]}, {"drop": ["1"]}],
)
def test_options_that_contradict_each_other(saved, options):
    with pytest.raises((BadOption, BadFile)):
        read(saved("source,target,time,x\na,b,1,2\n"), ReadOptions(**options))


@pytest.mark.parametrize("odd", ["007", "+7", "-7", "-0", "7.0", "1e1", "NA", "null", "1" * 20, "4294967303"])
def test_an_odd_id_after_many_numbers_is_its_own_node(saved, odd):
    log = read(saved("source,target,time\n" + "7,0,1\n0,10,1\n" * 100 + f"{odd}, 7 ,2\n"))
    assert sorted(log.ids) == sorted(["0", "7", "10", odd])
    assert events(log)[-1] == (odd, "7", 2)
    assert sorted(read(saved("source,target,time\n" + "7,0,1\n" * 200 + f"{odd},7,2\n")).ids) == sorted(
        ["0", "7", odd]
    )


def test_bipartite_is_guessed_shown_and_overridden(saved):
    ratings, plain = saved("userId,movieId,time\n1,1,1\n2,1,2\n"), saved("source,target,time\n1,1,1\n2,1,2\n")
    log, seen = understand(ratings)
    assert (seen.bipartite, seen.nodes, seen.self_loops) == (True, 3, 0)
    assert "bipartite" in seen.notes[0]
    assert events(log) == [("1", "1", 1), ("2", "1", 2)]
    assert read(ratings, ReadOptions(bipartite=False)).node_count == 2
    assert read(plain).node_count == 2
    assert read(plain, ReadOptions(bipartite=True)).node_count == 3


def test_skipped_rows_are_counted_with_their_lines(saved):
    faults = "a,b,soon\n\na,b,\na,b,3,4\ngarbage\nsource,target,time\n" + " ,,4\n" * 200
    seen = inspect(saved("A title\n" + GOOD + faults))
    assert (seen.events, seen.skipped) == (100, 205)
    assert {skip.reason: (skip.rows, skip.lines) for skip in seen.skips} == {
        "unreadable time": (1, [103]),
        "blank time": (1, [105]),
        "too many fields": (1, [106]),
        "too few fields": (1, [107]),
        "repeated header": (1, [108]),
        "blank source or target": (200, [109, 110, 111, 112, 113]),
    }


def test_over_a_twentieth_unreadable_is_a_refusal(saved):
    assert inspect(saved(GOOD + "a,b,soon\n" * 5)).skipped == 5
    with pytest.raises(BadFile, match=r"6 of 106 rows.*'soon'") as refusal:
        read(saved(GOOD + "a,b,soon\n" * 6))
    assert (refusal.value.line, refusal.value.field) == (102, "time_format")


@pytest.mark.parametrize(
    ("cells", "dtype", "values"),
    [
        (["1", "", "NA", " 3 "], pl.Int64, [1, None, None, 3]),
        (["12.0", "", "3.0"], pl.Int64, [12, None, 3]),
        ([str(10**30 + 1), "0"], pl.Int128, [10**30 + 1, 0]),
        ([str(10**50 + 1), "0"], pl.String, [str(10**50 + 1), "0"]),
        (["1.50", "NaN", "1e-3"], pl.Float64, [1.5, None, 0.001]),
        (['"$1,234.50"', "(2.25)", "3.5-", "−4"], pl.Float64, [1234.5, -2.25, -3.5, -4]),
        (["01234", "90210"], pl.String, ["01234", "90210"]),
        (["True", "FALSE", ""], pl.Boolean, [True, False, None]),
        (["F", "F"], pl.String, ["F", "F"]),
        (["NA", " EU ", "1"], pl.String, ["NA", "EU", "1"]),
        (["", ""], pl.String, [None, None]),
        ([*map(str, range(40)), "#DIV/0!"], pl.Int64, [*range(40), None]),
    ],
)
def test_attribute_types(saved, cells, dtype, values):
    log = read(saved("source,target,time,x\n" + "".join(f"a,b,{t},{cell}\n" for t, cell in enumerate(cells))))
    assert (log.attributes["x"].dtype, log.attributes["x"].to_list()) == (dtype, values)


def test_types_can_be_overridden(saved):
    path = saved("source\ttarget\ttime\tsum\tcode\na\tb\t1\t1,234\t5")
    assert read(path, ReadOptions(decimal_comma=True, as_text=["code"])).attributes.row(0) == (1.234, "5")
    assert read(path, ReadOptions(decimal_comma=False, drop=["5"])).attributes.row(0) == (1234,)


NODE = st.integers(0, 5)
TIME = st.sampled_from([0, 1, 2, 2**40, 2**61, 2**61 + 1])


@given(
    st.lists(st.tuples(NODE, NODE, TIME, st.integers(0, 2)), min_size=1),
    st.sampled_from(["", "n"]),
    st.randoms(),
)
def test_the_order_of_rows_and_a_shift_of_times_change_nothing(rows, prefix, random):
    def log_of(rows, shift):
        rows = [(f"{prefix}{u}", f"{prefix}{v}", t + shift, x) for u, v, t, x in rows]
        log = read(pl.DataFrame(rows, schema=["source", "target", "time", "x"], orient="row"))
        assert sorted(events(log)) == sorted(rows)
        return log

    first, second = log_of(rows, 0), log_of(random.sample(rows, len(rows)), -12_345)
    assert first.ids.equals(second.ids)
    assert first.digest("") == second.digest("")
    assert first.attributes.equals(second.attributes)


def test_simultaneous_events_are_not_ordered_by_id():
    log = read(
        pl.DataFrame({"source": np.arange(40_000) // 200, "target": np.arange(40_000) % 200, "time": 1})
    )
    for end in (log.source, log.target):
        assert abs(np.corrcoef(end, np.arange(len(log)))[0, 1]) < 0.02
        assert abs(np.corrcoef(end[1:], end[:-1])[0, 1]) < 0.02


@pytest.mark.parametrize("header", ["", "name,team\n"])
def test_a_node_table_has_a_row_for_each_node(saved, header):
    path, nodes = (
        saved("source,target,time\nc,b,1\nb,a,2\n"),
        saved(header + "c,red\nz,red\n a ,blue\nc,red\n"),
    )
    log, seen = understand(path, ReadOptions(label="2"), nodes)
    assert list(zip(log.ids, log.nodes[log.layout.label], strict=True)) == [
        ("a", "blue"),
        ("b", None),
        ("c", "red"),
    ]
    assert seen.nodes_without_events == 1


def test_a_node_table_describes_the_side_that_its_id_column_names(saved):
    log = read(saved("userId,movieId,time\n1,1,1\n2,1,2\n"), nodes=saved("year,movieId\n1999,1\n2001,2\n"))
    assert log.nodes["year"][log.target].to_list() == [1999, 1999]
    assert log.nodes["year"][log.source].to_list() == [None, None]


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [("id,x\na,1\na,2\n", "line 3 gives 'a' different"), ("id,x\nq,1\n", "no column"), ("", "no rows")],
)
def test_a_bad_node_table_is_refused(saved, nodes, cause):
    with pytest.raises(BadFile, match=cause) as refusal:
        read(saved(GOOD), nodes=saved(nodes))
    assert refusal.value.field == "nodes"


@pytest.mark.parametrize("header", ["", "user friend\n"])
def test_friends_are_users_and_never_cascades(saved, header):
    log = read(saved("user,cascade,time\nann,c,1\nbo,c,2\n"))
    friends = read_friends(saved(header + "bo ann\nann c\nann nobody\nbo ann\n"), log)
    assert log.ids.to_numpy()[friends].tolist() == [["bo", "ann"]]


def test_thousands_of_text_ids_stay_apart():
    ids = [f"a rather long id, number {number}" for number in range(20_000)]
    log = read(pl.DataFrame({"source": ids, "target": ids[::-1], "time": range(len(ids))}))
    assert log.ids.to_list() == ids
    assert log.source.tolist() == log.target.tolist()[::-1] == list(range(len(ids)))
