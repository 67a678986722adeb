"""Declaring things to be no secret, on the pages and through a service."""

import subprocess
import sys

import polars as pl
import pytest
from playwright.sync_api import expect

import tempoloom
from tests.app.logs import payments, till_lines
from tests.app.pages.test_choices import EPSILON

SHOPS = {f"Shop{n}" for n in range(4)}


def public_things(user):
    return user.page.get_by_role("group", name="Public things")


def test_a_catalogue_stays_real_and_the_pages_say_so(user):
    user.page.goto(user.site.url)
    user.open("Say how to read it")
    user.fill("Source", "customer")
    user.fill("Target", "product")
    with user.page.expect_navigation():
        user.attach("Drop a log here", {"till.csv": till_lines(first_day=10)})
    assert public_things(user).locator("label").all_inner_texts() == [" customer", " product", " invoice"]
    public_things(user).get_by_label("product").check()
    user.open("Scale it", "More options")
    user.field("Audit").uncheck()
    user.fill(EPSILON, "1")
    user.press("Generate")
    user.sees("“Public things” cannot go with differential privacy")
    expect(public_things(user).get_by_label("product")).to_be_focused()
    user.look("public-refused")
    user.fill(EPSILON, "")
    user.go("Generate")
    made, real = pl.read_csv(user.download()), pl.read_csv(till_lines(first_day=10))
    assert len(made.join(real["product", "price"].unique(), on=["product", "price"])) > 0.9 * len(made)
    assert not made["customer"].cast(pl.String).str.contains("Cust").any()
    user.sees("Declared public: product. These things keep their real ids, and their price.")
    user.look("public-network")
    user.page.get_by_role("link", name="this generator").click()
    user.sees("It holds what was declared public (product)")
    user.look("public-generator")


def test_a_one_sided_log_offers_its_classes_and_both_ends_together(user):
    log, nodes = payments()
    dataset = user.site.create("/v1/datasets", file=log, nodes=nodes)
    user.page.goto(f"{user.site.url}/datasets/{dataset['id']}")
    user.open("Only the nodes of one kind")
    public_things(user).get_by_label("merchant (4)").check()
    user.look("public-class")
    assert user.sends("Generate", "public") == ["kind=merchant"]
    public_things(user).get_by_label("merchant (4)").uncheck()
    public_things(user).get_by_label("payer and payee").check()
    assert user.sends("Generate", "public") == ["payer", "payee"]


def test_the_client_and_the_command_declare_on_a_service_as_the_library_does(service, tmp_path):
    log, nodes, saved = (tmp_path / name for name in ("log.csv", "nodes.csv", "saved"))
    for path, content in zip((log, nodes), payments(), strict=True):
        path.write_bytes(content)
    expected = tempoloom.fit(log, nodes=nodes, public=["kind=merchant"]).sample(seed=1).to_frame()
    assert {each for each in expected["payee"] if not each.isdigit()} == SHOPS
    line = ["fit", log, "--nodes", nodes, "--public", "kind=merchant", "-o", saved, "--server", service.url]
    said = subprocess.run([sys.executable, "-m", "tempoloom", *line], capture_output=True, check=True)
    assert b"declared public (kind=merchant)" in said.stdout + said.stderr
    with tempoloom.Client(service.url, progress=False) as client:
        assert client.sample(saved, seed=1).to_frame().equals(expected)
        dataset = client.read(log, nodes=nodes)
        assert dataset.about.classes == {"kind": {"person": 30, "merchant": 4}}
        with pytest.raises(tempoloom.TempoloomError, match="no node has that value") as refusal:
            client.generate(dataset, public=["kind=shop"])
    assert refusal.value.field == "public"
    assert service.get("/v1/generators", dataset_id=dataset.id)["items"] == []
