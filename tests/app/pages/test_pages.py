"""The pages, driven in headless Chromium. With SCREENSHOTS set to a folder, each state is saved there."""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import tempoloom
from tempoloom.app import example
from tests.conftest import missing
from tests.service import Service, small_log

HOSTILE = "<img src=x onerror=alert(1)>"
PATIENCE_MS = 300_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or missing("chromium"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("site"), threads={}) as service:
        yield service


@pytest.fixture
def page(browser):
    """A tab that fails its test on a script error, an alert or a request that leaves the machine."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        tab = context.new_page()
        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", faults.append)
        tab.on("dialog", lambda box: (box.type == "confirm" or faults.append(box.message), box.accept()))
        tab.on("request", lambda sent: sent.url.startswith("http://127.0.0.1") or faults.append(sent.url))
        yield tab
    assert faults == []


def look(page, name):
    """Check that the page fits a phone, and photograph it if asked to."""
    for size, width in (("narrow", 360), ("wide", 1200)):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{size}.png"), full_page=True)


def upload(page, site, text, name="log.csv"):
    page.goto(site.url)
    page.get_by_label("Drop a log here").set_input_files({"name": name, "mimeType": "", "buffer": text})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_from_the_example_to_a_download_by_keyboard(page, site, tmp_path):
    page.goto(site.url)
    look(page, "home-empty")
    press(page, "Try the example")
    expect(page.get_by_role("heading", name=example.NAME)).to_be_visible()
    look(page, "dataset")
    page.get_by_text("More options").first.press("Enter")
    page.locator("#generate-seed").fill("5")
    press(page, "Generate")
    expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_be_visible()
    look(page, "network")
    with page.expect_download() as saved:
        page.get_by_role("link", name="Download CSV").press("Enter")

    (tmp_path / "log.csv").write_bytes(example.example())
    tempoloom.fit(tmp_path / "log.csv").sample(seed=5).save(tmp_path / "expected.csv")
    assert Path(saved.value.path()).read_bytes() == (tmp_path / "expected.csv").read_bytes()

    page.get_by_text("Sample again").press("Enter")
    page.get_by_label("Scale").fill("2")
    look(page, "sample-again")
    press(page, "Sample")
    expect(page.get_by_text(f"{2 * (len(example.example().splitlines()) - 1):,} events")).to_be_visible()
    page.goto(site.url)
    look(page, "home")


def test_an_ambiguous_file_is_settled_beside_its_field_without_choosing_it_again(page, site):
    upload(page, site, b"from,to,date\na,b,01/02/2024\nb,c,03/04/2024\nc,a,05/06/2024\n")
    field = page.get_by_label("Time format")
    expect(field).to_have_attribute("aria-invalid", "true")
    expect(field).to_be_focused()
    look(page, "upload-error")
    field.fill("day-first")
    field.press("Enter")
    expect(page.get_by_text("Dataset", exact=True)).to_be_visible()
    assert "day" in page.locator("#read-time_format").input_value()


def test_columns_are_corrected_and_a_bad_option_is_shown_beside_its_field(page, site):
    upload(page, site, b"".join(b"%d %d %d\n" % (n % 7, n % 5, 1000 + n) for n in range(60)) + b"1 2 oops\n")
    expect(page.get_by_text("Skipped 1 row")).to_be_visible()
    page.get_by_text("Correct the columns").click()
    page.get_by_label("Source").select_option(index=1)
    page.get_by_label("Target").select_option(index=0)
    page.get_by_label("Direction").select_option("Undirected")
    look(page, "correct")
    press(page, "Read it again")
    expect(page.locator(".facts")).to_contain_text("Undirected")
    assert page.locator("th .role").all_text_contents() == ["source", "target", "time"]
    assert page.get_by_label("Source").input_value() == "column_2"
    page.get_by_label("Scale").fill("5000")
    press(page, "Generate")
    expect(page.locator(".field:has(#generate-scale) .error")).to_contain_text("1000")
    look(page, "scale-error")


def test_hostile_names_stay_text_and_a_dataset_can_be_deleted(page, site):
    upload(page, site, small_log(prefix=HOSTILE).replace(b"amount", HOSTILE.encode()), f"{HOSTILE}.csv")
    expect(page.get_by_role("heading", name=f"{HOSTILE}.csv")).to_be_visible()
    expect(page.get_by_role("columnheader", name=HOSTILE)).to_be_visible()
    dataset = page.url
    press(page, "Generate")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(HOSTILE)
    assert page.frame_locator("iframe").locator("img").count() == 0
    for url in (site.url, f"{site.url}/networks", dataset):
        page.goto(url)
        assert page.locator("img").count() == 0
        expect(page.locator("main")).to_contain_text(HOSTILE)
    look(page, "hostile")
    press(page, "Delete")
    page.wait_for_url(f"{site.url}/datasets")
    look(page, "list")
    assert page.goto(dataset).status == 404
    look(page, "not-found")


def test_an_evaluation_is_refused_watched_cancelled_and_run(page, site):
    upload(page, site, small_log())
    page.get_by_label("Task").select_option("node")
    press(page, "Evaluate")
    expect(page.locator(".field:has(#evaluate-task) .error")).to_contain_text("evolvegcn")
    page.get_by_label("Task").select_option("link")
    page.get_by_text("More options").last.click()
    page.get_by_label("Runs").fill("20")
    dataset = page.url
    press(page, "Evaluate")
    expect(page.locator(".steps")).to_contain_text(re.compile(r"part \d+ of"))
    look(page, "running")
    press(page, "Cancel")
    expect(page.get_by_text("This was cancelled.")).to_be_visible()
    look(page, "cancelled")

    page.goto(dataset)
    page.get_by_text("More options").last.click()
    page.get_by_label("Runs").fill("1")
    press(page, "Evaluate")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("EdgeBank")
    look(page, "evaluation")


def test_a_service_with_keys_asks_for_one(page, tmp_path):
    with Service(tmp_path, workers=0, require_keys=True) as service:
        assert page.goto(service.url).status == 401
        page.get_by_label("API key").fill("wrong")
        press(page, "Sign in")
        expect(page.get_by_role("alert")).to_contain_text("unknown")
        look(page, "sign-in")
        page.get_by_label("API key").fill(service.add_key("analyst"))
        press(page, "Sign in")
        press(page, "Try the example")
        expect(page.get_by_role("heading", name=example.NAME)).to_be_visible()
        press(page, "Sign out")
        expect(page.get_by_label("API key")).to_be_visible()
