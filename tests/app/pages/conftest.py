"""The pages are driven in headless Chromium.

FIREFOX=PATH drives that Firefox instead, SITE=postgres runs them on PostgreSQL and Redis, and with
SCREENSHOTS set to a folder, Chromium saves each state there. Firefox 157 needs Playwright 1.62.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tempoloom.app.api import forms
from tests.conftest import missing

PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 300_000))
expect.set_options(timeout=PATIENCE_MS)
FIELDS = {name for form in (forms.GenerateForm, forms.EvaluationForm) for name in form.model_fields}
FOR_PROGRAMMERS = re.compile("|".join([r"--[a-z]+", "Bearer", *(name for name in FIELDS if "_" in name)]))


class Visitor:
    """What a person does on the pages of a service."""

    def __init__(self, page, site):
        self.page, self.site, self.questions = page, site, []

    def upload(self, text, name="log.csv"):
        self.page.goto(self.site.url)
        with self.page.expect_navigation():
            self.attach("Drop a log here", {name: text})

    def attach(self, label, files):
        given = [{"name": name, "mimeType": "", "buffer": text} for name, text in files.items()]
        self.field(label).set_input_files(given)

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def fill(self, label, text):
        self.field(label).evaluate("input => input.value = ''")  # in Firefox, Playwright appends to a number
        self.field(label).fill(text)

    def open(self, *texts):
        for text in texts:
            self.page.locator("summary, #purpose label").filter(has_text=text, visible=True).click()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).press("Enter")

    def go(self, name):
        """Press a button, and wait for the page that follows."""
        with self.page.expect_navigation():
            self.press(name)

    def sends(self, name, field):
        """A field's values in the order that a button would place. It is held back, to save a job."""
        self.page.route("**/v1/generate", lambda route: route.abort(), times=1)
        with self.page.expect_request("**/v1/generate") as sent:
            self.press(name)
        self.sees("did not answer")
        return re.findall(f'name="{field}"\r\n\r\n(.*)\r', sent.value.post_data)

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def shown(self):
        """What the API says of the resource on the page."""
        return self.site.get("/v1" + self.page.url.removeprefix(self.site.url).partition("?")[0])

    def download(self, link="Download CSV", *, finished=True):
        """The file's bytes. Its name is then in `saved_as`."""
        if finished:
            self.page.get_by_role("button", name="Delete", exact=True).wait_for()
        with self.page.expect_download() as saved:
            self.page.get_by_role("link", name=link, exact=True).press("Enter")
        self.saved_as = saved.value.suggested_filename
        return Path(saved.value.path()).read_bytes()

    def look(self, name):
        """Check that the page fits a phone and names no flag or field, and photograph it if asked to."""
        assert not FOR_PROGRAMMERS.findall(self.page.locator("main").text_content())
        for size, width in (("narrow", 360), ("wide", 1200)):
            self.page.set_viewport_size({"width": width, "height": 800})
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width
            if folder := os.environ.get("SCREENSHOTS"):
                self.page.screenshot(path=Path(folder, f"{name}-{size}.png"), full_page=True)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        if firefox := os.environ.get("FIREFOX"):
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            found = shutil.which("chromium-headless-shell") or shutil.which(
                "chromium"
            )  # the first is lighter
            yield playwright.chromium.launch(executable_path=found or missing("chromium"))


@pytest.fixture
def site(request):
    """The shared service on SQLite, or with SITE=postgres the one on PostgreSQL and Redis."""
    stack = getattr(request, "param", os.environ.get("SITE"))
    return request.getfixturevalue("postgres_service" if stack == "postgres" else "service")


@pytest.fixture
def user(browser, site):
    """A visitor whose test fails on a script error, an alert or a request that leaves the machine."""
    faults = []
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        visitor = Visitor(tab := context.new_page(), site)

        def answer(box):
            (visitor.questions if box.type == "confirm" else faults).append(box.message)
            box.accept()

        tab.set_default_timeout(PATIENCE_MS)
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("dialog", answer)
        tab.on("request", lambda sent: sent.url.startswith("http://127.0.0.1") or faults.append(sent.url))
        yield visitor
    assert faults == []
