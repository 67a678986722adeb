"""The pages keep a safe choice, and apply no choice that was made for something else."""

import pytest
from playwright.sync_api import expect

from tempoloom.app import example
from tests.service import small_log

EPSILON = "Differential privacy, ε"
EITHER_ORDER = b"from,to,date\na,b,01/02/2024\nb,c,03/04/2024\nc,a,05/06/2024\n"


def tick(user, label):
    with user.page.expect_response("**/reading", timeout=20_000):
        user.page.get_by_role("group", name="Leave out").get_by_label(label).check()


def fitting(user):
    """The generator of the network on the page, whose job is not needed."""
    network = user.shown()
    user.site.http.post(network["links"]["job"] + "/cancel")
    user.page.get_by_role("button", name="Delete", exact=True).wait_for()
    return user.site.get(network["links"]["generator"])


def test_a_column_that_is_left_out_is_saved_at_once_and_alone(user):
    user.upload(small_log())
    user.open("Correct the columns", "How the file is written")
    user.fill("Lines to skip", "7")
    tick(user, "amount")
    assert (user.shown()["options"]["drop"], user.shown()["options"]["skip_lines"]) == (["amount"], None)
    user.open("Rename")
    user.go("Save")
    assert user.field("amount").is_checked()
    user.page.goto(user.site.url)
    user.page.go_back()
    assert user.field("amount").is_checked()


def test_a_choice_whose_saving_broke_off_is_saved_after_a_reload(user):
    user.upload(small_log())
    user.page.route("**/reading", lambda route: route.abort(), times=1)
    user.field("amount").check()
    expect(user.page.get_by_role("alert")).to_contain_text("did not answer", timeout=20_000)
    with user.page.expect_response("**/reading"):
        user.page.reload()
    assert (user.field("amount").is_checked(), user.shown()["options"]["drop"]) == (True, ["amount"])


def test_epsilon_holds_for_each_purpose_that_makes_a_network(user):
    user.upload(small_log(seed=24))
    user.fill(EPSILON, "2")
    user.field("What ε hides").select_option("node")
    user.page.goto(user.page.url + "?augment=weave")
    user.open("Scale it")
    assert user.page.locator("#scale-epsilon").input_value() == "2"
    user.fill(EPSILON, "0,5")  # a field of numbers would make 5 of it
    user.press("Generate")
    user.sees(f"“{EPSILON}” must be a number")
    user.open("Share it")
    user.fill(EPSILON, "3")
    user.open("Scale it")
    user.go("Generate")
    options = fitting(user)["options"]
    assert (options["epsilon"], options["protect"]) == (3, "node")


@pytest.mark.parametrize("went_on", [True, False])
def test_the_next_file_gets_nothing_of_the_last_one(user, went_on):
    user.page.goto(user.site.url)
    if went_on:
        user.open("Say how to read it")
        user.fill("Time", "date")
    user.attach("Drop a log here", {"log.csv": EITHER_ORDER, "people.csv": b"id,team\na,x\nb,y\nc,x\n"})
    user.press("log.csv")
    day_first = user.page.get_by_role("alert").get_by_role("button", name="day").first
    if went_on:
        with user.page.expect_navigation():
            day_first.click()
        user.page.go_back()
    else:
        day_first.wait_for()
        user.page.route("**/v1/datasets", lambda route: route.abort(), times=1)
        day_first.click()
        user.sees("did not answer")
    with user.page.expect_navigation(timeout=60_000):
        user.attach("Drop a log here", {"next.csv": small_log()})
    reading = user.shown()["reading"]
    assert (reading["node_table"], any(reading["options"].values())) == (None, False)


def test_an_older_tab_neither_overwrites_a_reading_nor_uses_it_unseen(user):
    user.upload(small_log())
    dataset = user.shown()
    user.site.http.put(dataset["links"]["self"] + "/reading", data={"drop": "amount"})
    user.go("Generate")
    assert user.site.refresh(dataset)["options"]["drop"] == ["amount"]
    user.sees("was changed elsewhere")
    assert user.field("amount").is_checked()
    assert user.site.get("/v1/networks", dataset_id=dataset["id"])["items"] == []

    user.site.http.put(dataset["links"]["self"] + "/reading", data={"undirected": True})
    user.open("Correct the columns")
    with user.page.expect_response(lambda answer: answer.url.endswith("/reading") and answer.ok):
        user.field("Sides").select_option("false")
    user.sees("Saved")
    options = user.site.refresh(dataset)["options"]
    assert (options["undirected"], options["bipartite"]) == (True, False)


def test_a_mistyped_start_is_refused_beside_its_field_and_spends_nothing(user):
    user.upload(small_log(seed=25))
    dataset = user.shown()
    user.open("Scale it", "More options")
    user.fill(EPSILON, "1")
    user.fill("Start", "2030-13-01")
    user.press("Generate")
    expect(user.field("Start")).to_be_focused(timeout=20_000)
    assert user.site.get("/v1/generators", dataset_id=dataset["id"])["items"] == []


def test_a_private_fit_has_a_statement_shows_its_cost_and_is_offered_again(user):
    user.upload(example.example() + b"\n\n")  # bytes that no other test spends on
    dataset = user.page.url
    user.field("What ε hides").select_option("node")
    user.press("Generate")
    user.sees(f"“What ε hides” needs “{EPSILON}”")
    user.field("What ε hides").select_option("")
    user.fill(EPSILON, "8")
    user.open("More options")
    user.fill("Seed", "5")
    user.go("Generate")
    user.sees("It is differentially private, with ε = 8")
    expect(user.page.frame_locator("iframe").locator("body")).to_contain_text("For the log's owner only")
    statement = user.download("Statement").decode()
    assert ("ε (epsilon)</th><td>8<" in statement, "log-1-synthetic" in statement) == (True, True)
    assert user.saved_as == "log-1-synthetic-statement.html"
    user.download("Report, for you only")
    assert user.saved_as == "log-1-synthetic-report-for-the-owner-only.html"
    user.look("private")
    first = user.download()
    user.go("Delete")

    user.page.goto(dataset)
    assert "same seed gives the same network" not in user.page.locator("#share").inner_text()
    user.press("Generate")
    user.sees("spends ε again")
    user.look("existing-fit")
    user.go("Use the existing fit")
    assert user.download() == first
    user.page.goto(dataset)
    user.sees(user.shown()["privacy_spent"]["bounds"])
    assert user.shown()["privacy_spent"]["epsilon"] == 8
    user.look("spent")

    tick(user, "amount")  # that fit has the column, so it will not do
    user.go("Generate")
    assert fitting(user)["reading"]["options"]["drop"] == ["amount"]


def test_a_duration_has_a_unit_and_leaves_the_scale_at_one(user):
    user.upload(small_log(40))
    user.open("Scale it")
    for typed, sent in {"": "", "365": "365d", "52 weeks": "52 weeks"}.items():
        user.fill("Duration", typed)
        assert user.sends("Generate", "duration") == [sent]
    user.fill("Duration", "1")
    user.field("Unit of the duration").select_option(label="years")
    user.go("Generate")
    user.sees("Weave, for 1 year, seed")
    fitting(user)
    assert (user.shown()["options"]["scale"], user.shown()["options"]["duration"]) == (1, "1y")


def test_a_log_without_dates_is_offered_no_days(user):
    user.upload(b"from,to,step\n" + b"".join(b"n%d,n%d,%d\n" % (n % 7, n % 5 + 7, n) for n in range(40)))
    user.open("Scale it")
    units = user.field("Unit of the duration").locator("option").all_text_contents()
    assert units == ["times the log's span", "in the log's own unit"]


def test_a_preview_shows_the_first_rows_of_a_quick_network_as_the_dataset_is_read(user):
    user.upload(small_log().replace(b"receiver", b"<b>receiver"))
    tick(user, "amount")
    user.go("Preview synthetic rows")
    header, *rows = (line.split(",") for line in user.download().decode().splitlines()[:11])
    table = user.page.get_by_role("region", name="The first events")
    assert table.locator("th").all_inner_texts() == header == ["sender", "<b>receiver", "time"]
    assert table.locator("td").all_inner_texts() == [cell for row in rows for cell in row]
    assert user.shown()["options"]["effort"] == "quick"
    user.sees("Nothing has checked")
    user.look("preview")
