"""A method from another package works on every interface, and what it made outlives it."""

import io
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

import tempoloom
from tempoloom.models.options import methods
from tests.service import Service, small_log

TOY = Path(__file__).parents[1] / "outside"
ENTRIES = """[tempoloom.methods]
toy = toy_method:METHOD
absent = no_such_module:METHOD
misnamed = toy_method:METHOD
no-method = toy_method:ToyOptions
weave = impostor:METHOD
"""
IMPOSTOR = "import dataclasses, toy_method\nMETHOD = dataclasses.replace(toy_method.METHOD, name='weave')"
REQUEST = {"seed": 3, "method_options": {"moved": 0.25}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds log.csv, and the record of an installed package with the toy and four broken methods."""
    folder = tmp_path_factory.mktemp("site")
    (record := folder / "toy_method-1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: toy-method\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(ENTRIES)
    (folder / "impostor.py").write_text(IMPOSTOR)
    (folder / "log.csv").write_bytes(small_log())
    return folder


@pytest.fixture(scope="module")
def path(folder):
    return os.pathsep.join(map(str, [folder, TOY, *filter(None, [os.environ.get("PYTHONPATH")])]))


@pytest.fixture
def generator(folder, monkeypatch):
    """Fitted by the library, with the toy installed in this process."""
    monkeypatch.syspath_prepend(folder)
    monkeypatch.syspath_prepend(TOY)
    methods.installed.cache_clear()
    yield tempoloom.fit(folder / "log.csv", method="toy")
    methods.installed.cache_clear()


@pytest.fixture
def expected(generator):
    generator.stream(**REQUEST).write(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture(scope="module")
def site(tmp_path_factory, path):
    service = Service(tmp_path_factory.mktemp("service"))
    service.env["PYTHONPATH"] = path
    with service:
        yield service


def test_broken_methods_are_left_out_with_a_warning_each(generator, caplog):
    assert list(methods.installed()) == ["weave", "taggen", "toy"]
    assert methods.installed()["weave"] is methods.WEAVE
    warned = [record.args[0] for record in caplog.get_records("setup") if record.name == methods.__name__]
    assert warned == ["absent", "misnamed", "no-method", "weave"]


@pytest.mark.parametrize("moved", [0, 0.5])
def test_the_library_passes_its_own_option_on_after_saving_and_loading(generator, folder, tmp_path, moved):
    generator.save(tmp_path / "saved")
    network = tempoloom.sample(tmp_path / "saved", seed=0, keep_ids=True, method_options={"moved": moved})
    real, made = pl.read_csv(folder / "log.csv"), network.to_frame()
    assert made["sender"].equals(real["sender"])
    assert (made["receiver"] != real["receiver"]).mean() == pytest.approx(moved, rel=0.2)


def test_a_config_that_is_written_again_keeps_its_own_options(folder, expected, tmp_path):
    config = tmp_path / "toy.toml"
    config.write_text('method = "toy"\nseed = 3\nmethod_options = { moved = 0.25 }')
    tempoloom.inspect(folder / "log.csv", config=config).save_config(config)
    tempoloom.generate(folder / "log.csv", config=config, report=False)[0].write(stream := io.BytesIO())
    assert stream.getvalue() == expected


def test_it_is_given_the_scale(generator):
    assert (len(network := generator.sample(scale=3, seed=0)), network.node_count) == (1200, 90)


def test_an_audit_attacks_a_network_with_the_same_own_options(generator, folder):
    def advantage(moved):
        given = {"method": "toy", "seed": 0, "audit": True, "method_options": {"moved": moved}}
        return tempoloom.generate(folder / "log.csv", **given)[1].copying.audit["tie_advantage"].value

    assert advantage(0) == 1  # the input comes back whole, and so does no tie that was held out
    assert advantage(1) < 0.9


@pytest.mark.parametrize(
    ("options", "refusal"),
    [
        ({"duration": "2x"}, "duration needs the method Weave: Toy shuffle does not take it"),
        ({"novelty": 0.5}, "novelty needs the method TagGen"),
        ({"epsilon": 1}, "epsilon needs the method Weave: Toy shuffle holds the log"),
        ({"method_options": {"moved": 2}}, "method_options: moved must be at most 1"),
        ({"method_options": {"move": 1}}, "has no option 'move'. Did you mean 'moved'"),
        ({"method": "weave", "method_options": {"moved": 1}}, "Weave has no option 'moved'"),
        ({"method": "toys"}, "method must be 'weave', 'taggen' or 'toy'. Did you mean 'toy'"),
    ],
)
def test_what_it_does_not_declare_is_refused(generator, folder, options, refusal):
    with pytest.raises(tempoloom.TempoloomError, match=refusal):
        tempoloom.generate(folder / "log.csv", **{"method": "toy"} | options)


def test_the_command_gives_the_same_network(folder, path, expected):
    line = "generate log.csv -o - --no-summary --method toy --seed 3 --method-options moved=0.25"
    command = [sys.executable, "-m", "tempoloom", *line.split()]
    assert subprocess.check_output(command, cwd=folder, env=os.environ | {"PYTHONPATH": path}) == expected


def test_the_api_lists_it_and_a_worker_gives_the_same_network(site, expected):
    body = site.get("/openapi.json")["paths"]["/v1/generate"]["post"]["requestBody"]["content"]
    assert body["application/json"]["schema"]["properties"]["method"]["enum"] == ["weave", "taggen", "toy"]
    fields = {"method": "toy", "seed": 3, "method_options": '{"moved": 0.25}', "report": False}
    job = site.finish(site.create("/v1/generate", file=small_log(), **fields))
    assert site.download(job, "edges") == expected


def test_the_client_uploads_its_generator_and_gets_the_same_network(site, generator, expected, tmp_path):
    generator.save(tmp_path / "saved")
    with tempoloom.Client(site.url) as client:
        client.sample(tmp_path / "saved", **REQUEST).write(stream := io.BytesIO())
    assert stream.getvalue() == expected


def test_the_pages_offer_it_with_its_own_fields_alone(user, expected):
    user.upload(small_log())
    user.open("Scale it", "More options")
    assert (user.field("Duration").count(), user.field("Moved").count()) == (1, 0)
    user.field("Method").select_option(label="Toy shuffle")
    assert (user.field("Duration").count(), user.field("Novelty").count()) == (0, 0)
    expect(user.field("Moved")).to_have_accessible_description(
        "The share of events that trade their targets. At least 0 and at most 1."
    )
    for label, text in (("Scale", "1"), ("Seed", "3"), ("Moved", "0.25")):
        user.fill(label, text)
    user.field("Audit").uncheck()
    user.look("outside-method")
    user.go("Generate")
    assert user.download() == expected
    user.sees("Toy shuffle, seed 3")
    user.sees("Keep it private")
    user.open("Sample again")
    assert user.field("Moved").input_value() == "0.25"


def test_what_it_made_lists_opens_and_deletes_once_it_is_uninstalled(site, tmp_path):
    with tempoloom.Client(site.url) as client:  # this process does not have the toy either
        log = client.read(pl.read_csv(small_log()))
        network, report = client.generate(log, method="toy", **REQUEST)
        client.generator(network.about.generator_id).save(tmp_path / "saved")
    scores = site.create("/v1/evaluations", dataset_id=log.id, augment="toy")
    site.http.post(scores["links"]["cancel"]).raise_for_status()
    assert "method toy" in report.html()
    with pytest.raises(tempoloom.TempoloomError, match="the method 'toy', which is not installed"):
        tempoloom.load(tmp_path / "saved")

    with Service(tmp_path, workers=0, home=site.home) as bare:
        things = [network.id, network.about.generator_id, scores["resource_id"]]
        for kind, id in zip(("networks", "generators", "evaluations"), things, strict=True):
            assert bare.get(f"/v1/{kind}/{id}") in bare.get(f"/v1/{kind}")["items"]
        for page in ("", "networks", "evaluations", f"datasets/{log.id}", f"networks/{network.id}"):
            assert "toy" in bare.http.get(f"/{page}").raise_for_status().text
        for link in ("edges", "report", "report_html"):
            assert bare.http.get(network.links[link]).content == site.http.get(network.links[link]).content
        for source in ({"generator_id": network.about.generator_id}, {"file": tmp_path / "saved"}):
            refused = bare.post("/v1/networks", **source)
            assert refused.status_code == 422
            assert "the method 'toy', which is not installed" in refused.json()["detail"]
        assert bare.post("/v1/generate", dataset_id=log.id, method="toy").json()["field"] == "method"
        bare.http.delete(log.links["self"]).raise_for_status()
        assert bare.http.get(network.links["self"]).status_code == 404


@pytest.mark.parametrize("name", ["this", "toy_method.shuffle", "tempoloom.models.generators.weave"])
def test_a_file_cannot_name_a_module_as_its_method(generator, name):
    about = generator.description
    renamed = about.model_copy(update={"options": about.options.model_copy(update={"method": name})})
    with pytest.raises(tempoloom.TempoloomError, match="which is not installed here"):
        tempoloom.Generator.loads(replace(generator, description=renamed).dumps())
    assert "this" not in sys.modules
