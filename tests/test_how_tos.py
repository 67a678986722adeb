"""The manual's commands, run as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from tempoloom.app import example
from tests.models.generators.histories.tables import store
from tests.models.scorers.logs import forwarded

ROOT = Path(__file__).parents[1]
EVENTS = len(example.example().splitlines()) - 1


@pytest.fixture
def follow(tmp_path):
    (tmp_path / example.NAME).write_bytes(example.example())

    def run(page, language, headings=""):
        sections = (ROOT / "docs" / page).read_text().split("\n## ")
        text = "".join(each for each in sections if re.match(headings, each))
        blocks = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
        assert blocks
        program = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.check_output([*program, "-c", "".join(blocks)], cwd=tmp_path, env=env, text=True)

    return run


def test_sharing(follow, tmp_path):
    assert f"{EVENTS:,} events" in follow("share.md", "sh", r"\d\. ")
    shared = (tmp_path / "shared.csv").read_text()
    assert shared.startswith("timestamp,sender,receiver,amount,kind,invoice\n")
    made = pl.read_csv(tmp_path / "shared.csv", try_parse_dates=True)
    assert (made.filter(kind="salary")["timestamp"].dt.weekday() == 5).mean() > 0.95
    assert made.drop_nulls("invoice").select(pl.col("sender").n_unique().over("invoice").max()).item() == 1
    assert not re.search(r"\bA1\d\d\b", shared + (tmp_path / "report.html").read_text())


def test_sharing_for_a_recommender(follow, tmp_path):
    real = store().rename({"payer": "customer", "payee": "product", "at": "time"})
    real.write_csv(tmp_path / "purchases.csv")
    follow("share.md", "sh", "For a recommender")
    made = pl.read_csv(tmp_path / "shared.csv")
    assert len(made.join(real, on=["product", "title", "price"], how="semi")) > 0.99 * len(made)
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("Fit to share", "Who chooses the same things"))


def test_scaling(follow, tmp_path):
    assert int(follow("scale.md", "sh").splitlines()[-1]) == 2 * EVENTS
    assert (tmp_path / "x10.html").exists()


def test_augmenting(follow, tmp_path):
    forwarded(1000, every=40).to_frame().rename({"label": "is_fraud"}).write_csv(tmp_path / "payments.csv")
    assert "Verdict: " in follow("augment.md", "python")
    assert "40 times the episodes" in (tmp_path / "study.html").read_text()
    real, extra = (pl.read_csv(tmp_path / name)["is_fraud"].sum() for name in ("payments.csv", "extra.csv"))
    assert extra > 20 * real


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
