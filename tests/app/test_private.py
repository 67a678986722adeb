"""Differential privacy through a service."""

import json
import subprocess
import sys

import pytest

import tempoloom
from tempoloom.app import example
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.options.reading import ReadOptions


def other_ties(log):
    """A log that no other test spends on."""
    header, first, rest = log.split(b"\n", 2)
    return b"\n".join([header, first.replace(b",A", b",B", 1), rest])


def test_a_private_generator_and_its_networks_come_with_their_statement(service, tmp_path):
    (log := tmp_path / "log.csv").write_bytes(other_ties(example.example()))
    client = tempoloom.Client(service.url, progress=False)
    network, report = client.generate(log, epsilon=8, audit=True, seed=1)
    generator = client.generator(network.about.generator_id)
    assert network.guarantee == generator.guarantee == report.guarantee
    assert (network.guarantee.epsilon, network.about.advice, network.about.owner_only) == (8, "share", True)
    assert set(network.guarantee.public) > set(read_strictly(log, ReadOptions()).log.form)
    for each, name in ((network, "log-synthetic"), (generator, "log-generator")):
        assert service.http.get(each.links["statement"]).text == network.guarantee.html(name)
    assert service.get(network.links["job"])["links"]["statement"] == network.links["statement"]
    compared = service.create("/v1/comparisons", dataset_id=network.about.dataset_id, network_id=network.id)
    assert service.get(service.finish(compared)["links"]["comparison"])["owner_only"]

    generator.save(saved := tmp_path / "private.generator")
    local = tempoloom.load(saved)
    assert generator.about.events == local.description.events
    assert generator.sample(seed=1, report=False).to_frame().equals(local.sample(seed=1).to_frame())
    assert "statement" in client.load(saved).links
    with pytest.raises(tempoloom.TempoloomError, match="real id would show"):
        generator.save(saved, with_ids=True)
    with pytest.raises(tempoloom.TempoloomError, match="real id would show"):
        generator.sample(keep_ids=True)

    with pytest.raises(tempoloom.TempoloomError, match="needs the file or the frame"):
        client.fit(tempoloom.read(log), epsilon=8)

    command = ["fit", log, "-o", saved, "--epsilon", "9", "--statement", tmp_path / "s.json"]
    subprocess.run([sys.executable, "-m", "tempoloom", *command, "--server", service.url], check=True)
    assert json.loads((tmp_path / "s.json").read_text())["epsilon"] == 9
    assert client.dataset(network.about.dataset_id).about.privacy_spent.epsilon == 17

    now, report = client.network(network.id).about, network.report()
    assert (now.advice, now.privacy_spent.epsilon, report.sharing.advice) == ("unchecked", 17, "unchecked")
    assert now.headlines[0] == report.headlines()[0]
    assert "Fit to share" not in service.http.get(now.links["report_html"]).text
    assert now.column_notes == generator.about.column_notes == list(local.description.attributes.notes) != []


@pytest.mark.parametrize(
    ("field", "options"),
    [
        ("epsilon", {"epsilon": 0}),
        ("epsilon", {"epsilon": "inf"}),
        ("epsilon", {"epsilon": 1, "method": "taggen"}),
        ("protect", {"protect": "node"}),
        ("keep_ids", {"epsilon": 1, "keep_ids": True}),
    ],
)
def test_what_would_void_the_proof_is_refused_before_the_log_is_read(service, field, options):
    refusal = service.post("/v1/generate", file=b"no log", **options)
    assert (refusal.status_code, refusal.json()["field"]) == (422, field)
