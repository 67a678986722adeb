"""Uploading a log, and changing how it is read."""

import os
import random
import re
import tomllib

import pytest
from playwright.sync_api import expect

from tempoloom.models.options.reading import ReadOptions
from tests.app.logs import NAMES, till_lines
from tests.models.files.support import workbook
from tests.service import small_log

NODES = b"id,team\n" + b"".join(b"user%d,%s\n" % (n, b"red" if n % 2 else b"blue") for n in range(30))
CORRECT = "Correct the columns"


def columns(user):
    return user.page.locator(".preview th bdi").all_text_contents()


@pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)
def test_a_choice_applies_without_reading_again_and_each_result_keeps_its_own(user):
    user.upload(small_log(), "calls.csv")
    user.field("amount").check()
    user.open(CORRECT)
    user.field("Direction").select_option("Undirected")
    user.field("Audit").uncheck()
    dataset = user.page.url
    user.go("Generate")
    assert user.download().startswith(b"sender,receiver,time\n")
    user.sees("From calls.csv, undirected, without amount.")
    network = user.page.url

    user.page.goto(dataset)
    user.field("amount").uncheck()
    user.open(CORRECT)
    user.go("Read it again")
    assert (user.page.url, columns(user)) == (dataset, ["sender", "receiver", "time", "amount"])
    user.page.goto(network)
    user.sees("without amount. The dataset is read differently now")

    copy = user.site.create("/v1/datasets", dataset_id=dataset.rpartition("/")[2])
    user.page.goto(dataset)
    user.go("Delete")
    assert user.questions == [
        "Delete “calls.csv”? This also deletes 1 generator and 1 network. "
        "What stays: 1 corrected dataset, with all results. This cannot be undone."
    ]
    assert user.page.goto(network).status == 404
    assert user.site.download(user.site.refresh(copy), "file") == small_log()


def test_a_change_that_brings_other_columns_stops_before_anything_is_made(user):
    user.upload(small_log())
    user.field("amount").check()
    user.open(CORRECT, "How the file is written")
    user.fill("Lines to skip", "1")
    user.field("Header").select_option("No header")
    user.look("correct")
    user.go("Generate")
    user.sees("The file was read anew")
    assert columns(user) == ["source", "target", "timestamp", "column_4"]
    assert user.site.get("/v1/networks", dataset_id=user.shown()["id"])["items"] == []


def test_a_new_header_forgets_the_old_columns(user):
    user.upload(small_log())
    user.open(CORRECT)
    user.field("Source").select_option("receiver")
    user.field("Target").select_option("sender")
    user.go("Read it again")
    assert user.shown()["inspection"]["source"] == "receiver"
    user.open(CORRECT, "How the file is written")
    user.field("Header").select_option("No header")
    user.go("Read it again")
    user.sees("Skipped 1 row")
    assert user.shown()["inspection"]["roles"]["source"] == "column_1"


def test_a_node_table_comes_with_the_log_and_goes_again(user):
    user.page.goto(user.site.url)
    user.attach("Drop a log here", {"people.csv": NODES, "calls.csv": small_log()})
    user.sees("Which is the log?")
    user.look("two-files")
    user.go("calls.csv")
    for ticked, dropped in ((True, ["team"]), (False, []), (True, ["team"])):
        user.field("team").set_checked(ticked)
        user.open(CORRECT)
        user.go("Read it again")
        assert user.shown()["inspection"]["dropped"] == dropped
    user.field("amount").check()
    user.open(CORRECT)
    user.field("Remove the node table").check()
    user.go("Read it again")
    assert (user.shown()["reading"]["node_table"], user.shown()["options"]["drop"]) == (None, ["amount"])


def test_the_form_has_every_reading_option_since_it_replaces_them_all(user):
    user.upload(small_log())
    user.sees("Leave out")
    names = user.page.locator("#reading [name]").evaluate_all("all => all.map(each => each.name)")
    assert set(names) >= set(ReadOptions.model_fields)


def test_dates_that_fit_both_orders_get_two_buttons(user):
    user.page.goto(user.site.url)
    rows = b"from,to,date\na,b,01/02/2024\nb,c,03/04/2024\nc,a,05/06/2024\n"
    user.attach("Drop a log here", {"log.csv": rows})
    buttons = user.page.get_by_role("alert").get_by_role("button")
    expect(buttons).to_have_count(2)
    user.look("upload-error")
    user.go(buttons.first.text_content())
    assert user.shown()["options"]["time_format"] == "day-first"

    user.sees("An audit needs at least")
    expect(user.field("Audit")).not_to_be_checked()
    user.field("Audit").check()
    user.press("Generate")
    user.go("Go on without the audit")
    assert len(user.download("JSON Lines").splitlines()) == 3


def test_the_page_says_how_many_nodes_a_table_matches(user):
    user.upload(small_log())
    user.open(CORRECT)
    user.attach("Node table", {"few.csv": b"id,team\nuser1,a\nuser2,b\nuser3,a\nnobody,b\n"})
    user.go("Read it again")
    user.sees("few.csv matches 3 of 30 nodes")
    user.look("node-table")


def test_another_pair_of_ends_is_one_click_away(user):
    rows = (f"u{n % 11},u{n % 13},pc{n % 17},pc{n % 19},{n}\n" for n in range(100))
    user.upload("".join(["src_user,dst_user,src_host,dst_host,time\n", *rows]).encode())
    user.sees("but could also be")
    user.look("alternatives")
    [other] = user.shown()["inspection"]["alternatives"]
    user.go(other["label"])
    assert user.shown()["inspection"]["source"] == other["options"]["source"]


def test_where_the_reader_asks_for_the_ends_each_likely_pair_is_a_button(user):
    rng = random.Random(0)
    rows = (f"s{rng.randrange(60)},m{rng.randrange(70)},i{rng.randrange(80)},{n}\n" for n in range(900))
    user.page.goto(user.site.url)
    user.attach("Drop a log here", {"log.csv": "".join(["shop,member,item,time\n", *rows]).encode()})
    user.go("shop and item")
    assert [user.shown()["inspection"][end] for end in ("source", "target")] == ["shop", "item"]


def test_another_sheet_is_read_with_its_own_columns(user):
    calls = [["caller", "callee", "time"], *([f"a{n}", f"a{n + 1}", n] for n in range(9))]
    mails = [["from", "to", "day"], ["x", "y", 1], ["y", "x", 2]]
    user.upload(workbook(Calls=calls, Mails=mails), "book.xlsx")
    user.open(CORRECT, "How the file is written")
    user.field("Source").select_option("caller")
    user.fill("Sheet", "Mails")
    user.go("Read it again")
    assert columns(user) == ["from", "to", "day"]


def test_a_role_is_shown_corrected_and_handed_on_in_the_config(user):
    user.page.goto(user.site.url)
    user.open("Say how to read it")
    user.fill("Source", "customer")
    user.fill("Target", "product")
    names = (*NAMES[:5], '"><img src=x>.__proto__', "price")
    with user.page.expect_navigation():
        user.attach("Drop a log here", {"till.csv": till_lines(first_day=10, names=names)})
    user.sees("36 more rows have a blank customer or product")
    row = user.page.locator(".roles tr", has=user.field(f"Role of {names[5]}"))
    expect(row).to_contain_text(re.compile(r"category \(worked out\).*kept", re.DOTALL))
    user.look("roles")
    user.field(f"Role of {names[5]}").select_option("number")
    user.sees("but it holds text")
    with user.page.expect_navigation():
        user.field(f"Role of {names[5]}").select_option("key")
    expect(row).to_contain_text("fresh ids")
    config = tomllib.loads(user.download("Download this reading as a config").decode())
    assert (config["source"], config["columns"][names[5]]["role"]) == ("customer", "key")

    path = user.shown()["links"]["self"] + "/reading"
    before = user.site.http.put(path, json={"config": config}).json()["options"]
    user.page.reload()
    user.field("price").check()
    user.sees("Saved.")
    assert user.shown()["options"] == before | {"drop": ["price"]}
    user.open(CORRECT, "How the file is written")
    user.field("Only the config's columns").uncheck()
    user.fill("Lines to skip", "1")
    user.field("Header").select_option("No header")
    user.fill("Source", "2")
    user.fill("Target", "3")
    user.go("Read it again")
    assert user.shown()["options"]["columns"] == {}


def test_columns_of_one_name_in_both_tables_have_a_box_each(user):
    rows = enumerate(small_log().splitlines())
    log = b"\n".join(row + (b",Zyxel-%c" % b"QRS"[n % 3] if n else b",kind") for n, row in rows)
    nodes = b"id,kind\n" + b"".join(b"user%d,Acme-%c\n" % (n, b"XY"[n % 2]) for n in range(30))
    user.page.goto(user.site.url)
    user.attach("Drop a log here", {"people.csv": nodes, "calls.csv": log})
    user.go("calls.csv")
    leave_out = user.page.get_by_role("group", name="Leave out")
    for table, other, stays in (("log", "node table", "nodes"), ("node table", "log", "events")):
        leave_out.get_by_label(f"kind of the {table}").check()
        user.sees("Saved.")
        user.page.reload()
        assert [
            note["table"] for note in user.shown()["inspection"]["attributes"] if note["name"] == "kind"
        ] == [stays]
        expect(leave_out.get_by_label(f"kind of the {other}")).not_to_be_checked()
        assert leave_out.get_by_label(f"kind of the {table}").is_checked()
        leave_out.get_by_label(f"kind of the {table}").uncheck()
        user.sees("Saved.")
        user.page.reload()
    user.open("More options")
    user.page.get_by_role("group", name="Keep real values").get_by_label("kind of the node table").check()
    user.field("Audit").uncheck()
    user.look("one-name")
    user.go("Generate")
    assert (b"Zyxel" in user.download(), b"Acme-X" in user.download("Node table")) == (False, True)


def test_a_file_that_is_fixed_and_chosen_again_is_read(user, tmp_path):
    (log := tmp_path / "log.csv").write_bytes(b"sender,receiver,time\n")
    os.utime(log, (1_700_000_000,) * 2)  # Chromium overlooks a change within one second
    user.page.goto(user.site.url)
    user.field("Drop a log here").set_input_files(log)
    user.page.get_by_role("alert").wait_for()
    log.write_bytes(small_log())
    user.open("Say how to read it")
    user.press("Read the file")
    user.sees("“log.csv” has changed or moved since you chose it")
    user.look("changed-file")
    with user.page.expect_navigation():
        user.field("Drop a log here").set_input_files(log)
    assert user.shown()["inspection"]["events"] == 400
