"""Making things, and finding them again."""

import hashlib
import re

from playwright.sync_api import expect

import tempoloom
from tempoloom.app import example
from tempoloom.models.options.comparing import CheckOptions
from tests.service import Service, small_log

HOSTILE = "<img src=x onerror=alert(1)>"
FLAGGED = b"\n".join(
    row + (b",flag" if n == 0 else b",%d" % (n % 5 == 0)) for n, row in enumerate(small_log().splitlines())
)


def test_from_the_example_to_a_download_by_keyboard(user, tmp_path):
    user.page.goto(user.site.url)
    user.sees("Up to 4.0 GiB unpacked, 50,000,000 rows")
    user.look("home")
    user.go("Try the example")
    user.look("dataset")
    user.page.get_by_text("More options").first.press("Enter")
    user.fill("Seed", "1.5")
    user.press("Generate")
    user.sees("“Seed” must be a whole number.")
    user.fill("Seed", "5")
    user.go("Generate")
    expect(user.page.frame_locator("iframe").get_by_role("heading", level=1)).to_be_visible()
    user.look("network")
    (tmp_path / "log.csv").write_bytes(example.example())
    tempoloom.fit(tmp_path / "log.csv").sample(seed=5).save(tmp_path / "expected.csv")
    assert user.download() == (tmp_path / "expected.csv").read_bytes()
    assert user.site.get(user.shown()["links"]["report"])["options"]["audit"]

    user.page.go_back()
    expect(user.field("Seed")).to_have_value("5")
    expect(user.field("Name")).to_have_value("example-payments-2")


def test_results_are_told_apart_searched_and_renamed(user):
    user.upload(small_log(), "ledger.csv")
    user.open("Scale it", "More options")
    user.fill("Scale", "2")
    user.fill("Start", "2030-01-01")
    user.field("Ids").select_option("like")
    user.field("Downloads").select_option("CSV")
    user.field("Audit").uncheck()
    user.look("scale")
    user.go("Generate")
    user.sees("Weave, scale 2, from 2030-01-01")
    assert re.match(rb".*\n[a-z]+\d+,[a-z]+\d+,189\d{7},", user.download())
    assert "jsonl" not in user.shown()["links"]
    user.open("Sample again")
    user.fill("Scale", "5000")
    user.press("Sample")
    expect(user.page.locator(".field:has(#sample-scale) .error")).to_contain_text("must be at most")
    user.look("sample-again")
    user.fill("Scale", "1")
    user.go("Sample")
    assert user.shown()["options"]["scale"] == 1
    user.download()
    user.open("Rename")
    user.fill("New name", "Ledger for 100% vendor")
    user.go("Save")
    report = user.download("Report").decode()
    assert user.saved_as == "Ledger for 100% vendor-synthetic-report.html"
    assert all(name in report for name in ("Ledger for 100% vendor-synthetic", "ledger.csv"))

    user.page.goto(f"{user.site.url}/networks")
    user.look("list")
    for words, names in {
        "LEDGER weave": ["Ledger for 100% vendor", "ledger-1"],
        "ledger scale from 2030": ["ledger-1"],
        "ledger%vendor": [],
        "0% vendor": ["Ledger for 100% vendor"],
    }.items():
        user.fill("Search", words)
        user.go("Search")
        assert user.page.locator("td a").all_text_contents() == names


def test_the_page_names_the_columns_with_stand_ins_and_lets_them_through(user):
    rows = enumerate(small_log().splitlines())
    user.upload(
        b"\n".join(
            row + (b",Zyxel-%c,Acme-%d" % (b"QRS"[n % 3], n % 2) if n else b",kind,client") for n, row in rows
        )
    )
    user.sees("kind gets stand-ins")
    user.open("More options")
    assert user.page.locator("#share .choice:has([name=keep_values])").all_inner_texts() == [
        " kind",
        " client",
    ]
    user.page.locator("#share [name=keep_values][value=kind]").check()
    user.field("Audit").uncheck()
    user.look("stand-ins")
    user.go("Generate")
    assert (b"Zyxel-Q" in (network := user.download()), b"Acme" in network) == (True, False)
    user.sees("Keep it private.")


def test_hostile_names_stay_text_and_dead_links_are_pages(user):
    user.upload(small_log(prefix=HOSTILE).replace(b"amount", HOSTILE.encode()), f"{HOSTILE}.csv")
    expect(user.page.get_by_role("columnheader", name=HOSTILE)).to_be_visible()
    dataset = user.page.url
    user.go("Generate")
    report = user.page.frame_locator("iframe")
    expect(report.locator("body")).to_contain_text(HOSTILE)
    assert report.locator("img").count() == 0
    edges = user.shown()["links"]["edges"]
    for url in (user.site.url, f"{user.site.url}/networks?q={HOSTILE}", dataset):
        user.page.goto(url)
        assert user.page.locator("img").count() == 0
        user.sees(HOSTILE)
    user.look("hostile")
    user.go("Delete")
    for url in (dataset, f"{user.site.url}/nowhere", user.site.url + edges):
        assert user.page.goto(url).status == 404
        user.sees("Back to the start")
    user.look("not-found")
    assert user.site.http.get(edges).json()["status"] == 404


def test_what_an_evaluation_lacks_is_settled_on_the_page(user):
    user.upload(FLAGGED)
    user.open("Augment it", "More options")
    user.fill("Runs", "20")
    user.fill("Duration", "2x")
    user.field("Model").select_option("ms-hgat")
    user.press("Evaluate")
    expect(user.field("Sides")).to_be_focused()
    user.field("Model").select_option("evolvegcn-o")
    user.field("Task").select_option("edge")
    user.press("Evaluate")
    expect(user.field("Label")).to_be_focused()
    user.look("label")
    user.field("Label").select_option("flag")
    user.go("Evaluate with this")
    expect(user.page.locator(".steps")).to_contain_text(re.compile(r"part [2-9] of"))
    user.look("running")
    user.go("Cancel")
    user.sees("This was cancelled.")
    user.sees("has the real ids. Do not share it.")
    user.look("cancelled")
    assert (before := user.shown())["options"]["duration"] == "2x"
    user.go("Start again")
    after = user.shown()
    assert (after["options"], after["state"] in ("queued", "running")) == (before["options"], True)
    user.go("Cancel")


def test_another_tools_network_is_compared_and_studied(user):
    other = small_log(seed=1).replace(b"sender,receiver,time,amount", b"p,q,r,s") + b",,1700000000,1\n" * 100
    user.upload(small_log())
    dataset = user.page.url
    user.open("Check another", "Its columns differ")
    user.attach("Network file", {"other.csv": other})
    user.fill("Its source column", "who")
    user.press("Compare")
    expect(user.field("Its source column")).to_be_focused()
    user.fill("Its source column", "p")
    user.go("Compare")
    expect(user.page.frame_locator("iframe").get_by_role("heading", level=1)).to_be_visible()
    frame = user.page.frame_locator("iframe").locator("body")
    expect(frame).to_contain_text(re.compile(r"other\.csv.*log\.csv|log\.csv.*other\.csv"))
    user.download("Report")
    assert user.saved_as == "log-1-comparison-report.html"
    user.page.get_by_role("link", name="Correct the reading").click()
    expect(user.field("Its time format")).to_be_visible()

    user.page.goto(dataset)
    user.open("Augment it", "More options")
    user.fill("Runs", "1")
    user.field("Synthetic data").select_option("")
    user.attach("Network file", {"other.csv": small_log(250, seed=1)})
    user.look("augment")
    user.go("Evaluate")
    expect(user.page.frame_locator("iframe").locator("body")).to_contain_text("EdgeBank")
    assert "synthetic" in user.site.get(user.shown()["links"]["report"])["arms"]
    user.look("evaluation")
    user.sees("Use three runs or more.")
    first = user.shown()
    user.go("Evaluate")
    user.sees("with other.csv, 3 runs")
    second = user.shown()
    user.go("Cancel")
    assert second["options"] == first["options"] | {"runs": 3}
    stored = "SELECT sha256 FROM files WHERE name = 'synthetic' AND resource_id = :id"
    assert user.site.sql(stored, id=second["id"]) == [(hashlib.sha256(small_log(250, seed=1)).hexdigest(),)]

    user.page.goto(f"{user.site.url}/evaluations?dataset_id={first['dataset_id']}")
    user.look("evaluations")
    for words, name in {"Cannot tell": "log-1", "link prediction CANCELLED": "log-2"}.items():
        user.fill("Search", words)
        user.go("Search")
        assert user.page.locator("td a").all_text_contents() == [name]
        expect(user.page.locator("tbody")).to_contain_text(words.split()[-1].lower())


def test_a_generator_is_listed_downloaded_deleted_dropped_and_sampled(user):
    user.upload(small_log(), "calls.csv")
    user.open("More options")
    user.fill("Seed", "4")
    user.field("Audit").uncheck()
    user.go("Generate")
    network = user.download()
    user.go("Delete")
    user.page.get_by_role("link", name="Generators").click()
    user.look("generators")
    user.page.get_by_role("link", name="calls-1").first.click()
    user.sees("It holds no real pair, event or id")
    user.look("generator")
    assert b"user17" in user.download("With the real ids, for you only")
    assert user.saved_as == "calls-1-with-real-ids.generator"
    saved, fitted = user.download("Download the generator"), user.page.url
    assert b"user17" not in saved
    user.go("Delete")

    user.page.goto(user.site.url)
    user.attach("Drop a log here", {"cut.generator": saved[:100]})
    user.sees("This is not a Tempoloom generator")
    user.upload(saved, "renamed")
    user.sees("get no report")
    user.look("uploaded-generator")
    user.fill("Seed", "4")
    user.go("Sample")
    assert user.download() == network
    made = user.page.url
    user.page.get_by_role("link", name="this generator").click()
    user.page.get_by_role("link", name="renamed-1").click()
    user.go("Delete with its generator")
    assert [user.page.goto(url).status for url in (fitted, made)] == [404, 404]
    assert user.questions[::2] == [
        "Delete “calls-1”? Its generator stays, under Generators. This cannot be undone.",
        "Delete the generator “renamed”? This also deletes 1 network. This cannot be undone.",
    ]


def test_checks_are_refused_beside_their_field_answered_on_the_page_and_offered_again(user):
    checks = [
        ("All rows", "SELECT COUNT(*) FROM events"),
        (HOSTILE, "SELECT SUM(amout) AS money FROM events"),
    ]
    text = "".join(f'[[checks]]\nname = "{name}"\nsql = "{sql}"\ntolerance = 0\n' for name, sql in checks)
    user.upload(small_log(), "checked.csv")
    user.open("More options")
    user.field("Audit").uncheck()
    user.fill("Your own checks", text)
    user.press("Generate")
    expect(user.page.locator(".field:has(#share-checks) .error")).to_contain_text("no such column: amout")
    user.look("checks-refused")
    user.fill("Your own checks", text := text.replace("amout", "amount"))
    user.go("Generate")
    money = sum(float(row.split(b",")[3]) for row in small_log().splitlines()[1:])
    expect(user.page.locator(".checks")).to_contain_text(f"against {money:,.0f} in the real log")
    assert user.page.locator(".checks b").all_inner_texts() == ["Passed.", "Failed."]
    user.sees(f"{user.shown()['right']:.0%} of answers right")
    user.look("checks")
    assert f"{money:,.0f}" not in user.download("Report").decode()
    user.open("Sample again")
    assert CheckOptions.of(user.field("Your own checks").input_value().encode()) == CheckOptions.of(
        text.encode()
    )
    user.page.goto(f"{user.site.url}/networks?q=2+checks+failed")
    user.sees("checked-1")


def test_a_log_that_is_too_small_for_an_audit_is_never_told_to_have_one(user):
    rows = (f"p{n % 9},p{(n % 9 + 1 + n % 2) % 9},{1_700_000_000 + 60 * n}" for n in range(90))
    user.upload("\n".join(["sender,receiver,time", *rows]).encode())
    user.sees("An audit needs at least 20 ties, and the log has 18.")
    user.open("More options")
    user.fill("Seed", "1")  # one seed in sixty falls into step with so short a cycle, and is called a copy
    user.go("Generate")
    expect(user.page.frame_locator("iframe").locator(".advice")).to_contain_text(
        "too small to test for leaks"
    )
    assert "with the audit" not in user.download("Report").decode()


def test_a_network_can_be_downloaded_while_its_report_is_made(user):
    """A finished job is set back to its start, and then to the moment when its network was stored."""
    site = user.site
    job = site.finish(site.create("/v1/generate", file=small_log(), report=False))
    edges, ids = site.download(job, "edges"), {"job": job["id"], "network": job["resource_id"]}
    site.sql(
        "UPDATE jobs SET state = 'running', step = 'comparing', lease_until = 1e12 WHERE id = :job", **ids
    )
    site.sql("UPDATE files SET name = '_' || name WHERE resource_id = :network", **ids)
    user.page.goto(f"{site.url}/networks/{ids['network']}")
    assert "can be downloaded" not in user.page.locator("main").inner_text()
    site.sql("UPDATE files SET name = substr(name, 2) WHERE resource_id = :network", **ids)
    assert user.download(finished=False) == edges
    user.page.reload()
    assert "Nothing has checked yet" in user.page.locator("main").inner_text()
    user.look("before-the-report")
    assert user.download(finished=False) == edges
    user.go("Cancel")


def test_a_service_with_keys_asks_for_one_and_states_its_limit(user, tmp_path):
    with Service(tmp_path, workers=0, require_keys=True, max_bytes=1 << 20) as user.site:
        assert user.page.goto(user.site.url).status == 401
        user.fill("API key", "wrong")
        user.press("Sign in")
        user.sees("unknown")
        user.look("sign-in")
        user.fill("API key", key := user.site.add_key("analyst"))
        user.go("Sign in")
        user.attach("Drop a log here", {"large.csv": small_log() * 100})
        user.sees("takes at most 1.0 MiB")
        user.page.context.clear_cookies()
        user.go("Try the example")
        user.sees("You were signed out")
        user.look("signed-out")
        user.fill("API key", key)
        user.go("Sign in")
        user.go("Try the example")
        user.go("Sign out")
        expect(user.field("API key")).to_be_visible()
