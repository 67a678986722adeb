"""One document of options, in the library, the client and the API."""

import json
import re
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tempoloom
from tempoloom.app.config import TYPES, Config
from tempoloom.app.config_text import HINTS, Inspected
from tempoloom.models.errors import BadOption
from tempoloom.models.files.strict.read import read_strictly
from tempoloom.models.options.base import Options
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.reading import ReadOptions
from tests.app.logs import NAMES, till_lines
from tests.service import small_log

pytestmark = pytest.mark.usefixtures("hasty")

ENDS = {"source": "customer", "target": "product"}
ODD = ('row "id"', "customer", "product", "time", "a.b\nc = 1 # \x1b[2J", "länder\\", "[price]")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "till.csv").write_bytes(till_lines(first_day=10))
    (tmp_path / "log.csv").write_bytes(small_log())
    (tmp_path / "teams.csv").write_text(
        "id,team,age\n" + "".join(f"user{n},t{n % 2},{n}\n" for n in range(30))
    )
    return tmp_path


def facts(log):
    """All that a fit takes from a log."""
    roles = [(entry.name, entry.role, entry.owner, entry.vocabulary) for entry in log.schema.entries]
    return log.digest("fit"), log.layout, roles


def test_a_saved_config_says_what_each_column_is_and_gives_the_same_bytes(folder):
    tempoloom.inspect("till.csv", **ENDS).save_config("till.toml")
    text = (folder / "till.toml").read_text()
    document = tomllib.loads(text)
    assert list(document["columns"]) == list(NAMES)
    assert document["columns"]["line_id"]["role"] == "row id"
    assert document["columns"]["invoice"]["role"] == "key"
    assert document["columns"]["price"] == {"role": "number", "owner": ["product"]}
    assert not re.search(r"Cust\d|Item\d|INV7|France|2024", text)
    plain, _ = tempoloom.generate("till.csv", seed=1, report=False, **ENDS)
    (folder / "till.toml").write_text(text + "seed = 1\nreport = false\n")
    configured, report = tempoloom.generate("till.csv", config="till.toml")
    assert (configured.to_frame().write_csv(), report) == (plain.to_frame().write_csv(), None)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (till_lines(first_day=10, names=ODD), ENDS),
        (till_lines(first_day=10), {"source": "2", "target": "3", "drop": ["5"], "as_text": ["price"]}),
        (small_log().partition(b"\n")[2], {}),
        (small_log().replace(b",", b";").replace(b".", b","), {"undirected": True}),
        (small_log(), {"nodes": "teams.csv", "drop": ["age", "amount"], "label": "team"}),
    ],
    ids=["odd names", "by number", "no header", "decimal comma", "node table"],
)
def test_a_config_alone_reads_the_file_as_the_options_did(folder, text, options):
    (folder / "any.csv").write_bytes(text)
    (folder / "kept").mkdir()
    tempoloom.inspect("any.csv", **options).save_config("kept/any.toml")
    assert facts(tempoloom.read("any.csv", config="kept/any.toml")) == facts(
        tempoloom.read("any.csv", **options)
    )


def test_any_name_stays_text_and_every_hint_is_an_option(folder):
    seen = tempoloom.inspect("log.csv")
    hints = re.findall(r"^# (\w+ = .*)", seen.config(), re.MULTILINE)
    assert Config.parse("\n".join(hints).encode()).values == HINTS

    @given(st.text(min_size=1))
    def survives(name):
        odd = seen.model_copy(update={"file_columns": [*seen.file_columns, name], "dropped": [name]})
        document = tomllib.loads(Inspected.of(odd, ReadOptions(), Config()).config())
        assert (document["drop"], name in document["columns"]) == ([name], True)

    survives()


def test_a_config_fits_the_next_export_and_names_the_column_that_does_not(folder):
    def with_note(text, note):
        header, *rows = text.splitlines()
        return b"\n".join([header + b",note", *(row + b"," + note(n) for n, row in enumerate(rows))])

    (folder / "till.csv").write_bytes(with_note(till_lines(first_day=10), lambda _: b""))
    config = tomllib.loads(tempoloom.inspect("till.csv", **ENDS).config())
    later = with_note(till_lines(month=2, invoices=100), lambda n: b"R%d" % (n // 2)).replace(
        b"Cu", "Çu".encode()
    )
    (folder / "next.csv").write_bytes(later)
    seen = tempoloom.inspect("next.csv", config=config)
    assert (seen.first[:5], seen.preview[0]["customer"][0], seen.entries[-1].role) == (
        "01/02",
        "Ç",
        "free text",
    )
    assert tempoloom.read("next.csv", config=config).to_frame()["time"].dt.month().unique().to_list() == [2]
    for changed, column in {
        later.replace(b'"country"', b'"nation"'): "country",
        later.replace(b",note", b",note,iban").replace(b",R", b",x,R"): "iban",
        re.sub(rb"\d+\.\d\d", b"free", later): "price",
    }.items():
        (folder / "next.csv").write_bytes(changed)
        with pytest.raises(tempoloom.TempoloomError, match=f"no longer fits.*'{column}'"):
            tempoloom.read("next.csv", config=config)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("epsilom = 1", "no option 'epsilom'. Did you mean 'epsilon'?"),
        ("keep-values = ['a']", "Did you mean 'keep_values'?"),
        ("epsilon = true", "epsilon must be a number"),
        ("scale = 5000", "scale must be at most 1000"),
        ("drop = 'memo'", "drop must be a list"),
        ("method = 'Wave'", "method must be 'weave' or 'taggen'. Did you mean 'weave'?"),
        ("columns.a = {role = 'kee'}", "Did you mean 'key'?"),
        ("columns.a = {rol = 'key'}", "columns.a takes role and owner, but not 'rol'. Did you mean 'role'?"),
        ("columns.a.b = {role = 'key'}", "Quote a name that has a dot"),
        ("columns.a = 'key'", "columns.a must be a table"),
        ("[columns.a]\nrole = 'key'\nepsilon = 1", "epsilon stands in the table columns"),
        ("[columns]\ndrop = ['a']", "drop stands in the table columns"),
        ("seed = 1\nscale = \n", "line 2"),
        ("a = " + "[" * 5000, "not TOML"),
    ],
    ids=range(14),
)
def test_a_mistake_is_refused_by_name(text, said):
    with pytest.raises(BadOption, match=re.escape(said)):
        Config.parse(text.encode())


def test_every_option_may_stand_in_a_config():
    models = [model for model in Options.__subclasses__() if ".models.options." in model.__module__]
    assert {name for model in models for name in model.model_fields} - TYPES.keys() == {
        "role",
        "owner",
        "sql",
        "tolerance",
        "margin",
        "file",
        "key",
        "references",
        "extends",
    }
    text = "\ufeffstart = 2030-01-04\r\nsource = 1\r\ncolumns.seed = {role = 'key'}"
    assert Config.parse(text.encode()).values == {
        "start": "2030-01-04",
        "source": "1",
        "columns": {"seed": {"role": "key"}},
    }


def test_what_is_given_wins_but_lets_no_dropped_column_through():
    config = Config.of({"drop": ["a"], "keep_values": ["b", "c"], "scale": 2, "keep_ids": True, "runs": 1})
    merged = config.under({"drop": ["b"], "scale": None, "keep_ids": False}, TYPES.keys() - {"runs"})
    assert merged == {"drop": ["a", "b"], "keep_values": ["c"], "scale": 2, "keep_ids": False}
    config = Config.of({"columns": {"a": {"role": "number"}, "b": {"role": "key"}, "c": {"role": "number"}}})
    merged = config.under({"as_text": ["a", "b"], "columns": {"c": {"role": "key"}}}, TYPES)
    assert merged["columns"] == {"a": {}, "b": {"role": "key"}, "c": {"role": "key"}}


def test_no_step_loses_a_safeguard_in_silence(folder, caplog):
    log = tempoloom.read("log.csv", config={"epsilon": 1})
    assert "Only a fit that is given the config is private" in caplog.text
    for config, said in (({"drop": ["Amount"]}, "drops 'amount'"), ({"undirected": True}, "undirected")):
        with pytest.raises(BadOption, match=said):
            tempoloom.fit(log, config=config)
    with pytest.raises(BadOption, match="node table"):
        tempoloom.read("log.csv", config={"node_columns": {"team": {}}})

    config = Config.of({"epsilon": 1, "protect": "node"})
    config.check_generator(FitOptions(epsilon=0.5, protect="node"), [])
    for fitted in ({}, {"epsilon": 2, "protect": "node"}, {"epsilon": 1}):
        with pytest.raises(BadOption, match="Fit it again"):
            config.check_generator(FitOptions(**fitted), [])

    (saved := folder / "log.toml").write_text("epsilon = 2\ndrop = ['amount']")
    with pytest.raises(BadOption, match="would be lost"):
        tempoloom.inspect("log.csv").save_config(saved)
    tempoloom.inspect("log.csv", config=saved).save_config(saved)
    assert {name: Config.of(saved).values[name] for name in ("epsilon", "drop")} == {
        "epsilon": 2,
        "drop": ["amount"],
    }


def test_a_service_takes_the_document_in_any_form_and_serves_a_datasets(service, folder):
    text = tempoloom.inspect("log.csv", drop=["amount"]).config()
    dataset = service.create("/v1/datasets", file=small_log(), config=text.encode())
    assert service.download(dataset, "config").decode() == text
    path, private = dataset["links"]["self"] + "/reading", text + "epsilon = 1\nscale = 2\n"
    for body in ({"data": {"config": private}}, {"json": {"config": tomllib.loads(private)}}):
        changed = service.http.put(path, **body).json()
        assert changed["options"] == dataset["options"]
        assert "epsilon does not apply" in changed["inspection"]["warnings"][-1]

    fields = {"dataset_id": dataset["id"], "config": json.dumps(tomllib.loads(private)), "scale": 3}
    first, again = (
        service.post("/v1/generate", {"Idempotency-Key": dataset["id"]}, **fields).json() for _ in "12"
    )
    service.http.post(first["links"]["cancel"])
    assert (again["id"], first["dataset_id"]) == (first["id"], dataset["id"])
    assert service.get(first["links"]["generator"])["options"]["epsilon"] == 1
    assert service.get(first["links"]["network"])["options"]["scale"] == 3

    for config, field in {"dorp = []": "config", f"nodes = '{folder}/teams.csv'": "nodes"}.items():
        refusal = service.post("/v1/datasets", file=small_log(), config=config)
        assert (refusal.status_code, refusal.json()["field"]) == (422, field)


def test_a_client_does_with_a_config_what_the_library_does(service, folder):
    client = tempoloom.Client(service.url, progress=False)
    config = {"nodes": folder / "teams.csv", "drop": ["amount"], "seed": 4, "report": False, "runs": 1}
    assert (
        client.inspect("log.csv", config=config).config()
        == tempoloom.inspect("log.csv", config=config).config()
    )
    generator = client.fit("log.csv", config=config)
    network, expected = generator.sample(config=config), tempoloom.generate("log.csv", config=config)[0]
    assert (network.to_frame().equals(expected.to_frame()), network.has_node_table) == (True, True)
    generator.save("fitted")
    for fitted in (generator, "fitted"):
        for unmet, said in (({"epsilon": 1}, "is not private"), ({"drop": ["team"]}, "drops 'team'")):
            with pytest.raises(tempoloom.TempoloomError, match=said):
                client.sample(fitted, config=config | unmet)
    assert client.load("fitted", config=config).about.events == 400


@pytest.fixture
def twins(tmp_path):
    """A log and a node table that each have a column `kind`, of words that get stand-ins."""
    rows = enumerate(small_log().splitlines())
    (log := tmp_path / "log.csv").write_bytes(
        b"\n".join(row + (b",Zyxel-%c" % b"QRS"[n % 3] if n else b",kind") for n, row in rows)
    )
    (nodes := tmp_path / "nodes.csv").write_text(
        "id,kind\n" + "".join(f"user{n},Acme-{'XY'[n % 2]}\n" for n in range(30))
    )
    return log, nodes


@pytest.mark.parametrize(
    ("name", "meant"), [("kind", (True, True)), ("events:kind", (True, False)), ("nodes:kind", (False, True))]
)
def test_a_name_that_both_tables_have_can_mean_just_one(twins, name, meant):
    file, nodes = twins
    seen = tempoloom.inspect(file, nodes=nodes, drop=[name])
    assert tomllib.loads(seen.config())["drop"] == [name]
    for log in (
        tempoloom.read(file, nodes=nodes, drop=[name]),
        read_strictly(file, ReadOptions(drop=[name]), nodes).log,
    ):
        assert ("kind" not in log.to_frame(), log.nodes is None) == meant
    whole = tempoloom.read(file, nodes=nodes)
    with pytest.raises(BadOption, match="but the log has that column"):
        tempoloom.fit(whole, config={"drop": [name]})
    network = tempoloom.fit(whole, keep_values=[name]).sample(seed=1)
    assert ("Zyxel-Q" in network.to_frame()["kind"], "Acme-X" in network.node_frame()["kind"]) == meant
    network = tempoloom.fit(whole, public=[name]).sample(seed=1)
    assert ("Zyxel-Q" in network.to_frame()["kind"], "Acme-X" in network.node_frame()["kind"]) == meant


def test_a_column_is_not_looked_for_in_the_other_table(twins):
    for option in ("drop", "as_text", "keep_values", "public"):
        with pytest.raises(BadOption, match="nodes:amount") as refusal:
            tempoloom.fit(twins[0], nodes=twins[1], **{option: ["nodes:amount"]})
        assert refusal.value.field == option
