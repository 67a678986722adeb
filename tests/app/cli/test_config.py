"""--config and --config-out, and what `inspect` says of each column."""

import json
import re
import shlex

from typer.main import get_command

from tempoloom.app.cli.main import cli
from tempoloom.app.cli.parameters import as_flags
from tempoloom.app.config import TYPES
from tempoloom.models.errors import BadFile, Choice
from tests.app.logs import till_lines


def test_inspect_says_what_each_column_is_and_counts_rows_with_a_blank_end(run, folder):
    (folder / "till.csv").write_bytes(till_lines(first_day=10))
    out = run("inspect till.csv --source customer --target product --drop line_id")[1]
    assert "36 more rows have a blank customer or product" in out
    assert re.search(r"^price +number +product +\w", out, re.MULTILINE)
    assert re.search(r"^invoice +replaced: .*fresh ids", out, re.MULTILINE)
    assert re.search(r"^line_id +dropped", out, re.MULTILINE)


def test_what_the_reader_offers_can_be_pasted_into_a_shell():
    pairs = [("it's", "$(b) c"), ("x", "y")]
    choices = [Choice(label=f"{a} and {b}", options={"source": a, "target": b}) for a, b in pairs]
    choices.append(Choice(label="It is data", options={"header": False}))
    offered = re.findall("`(.*?)`", as_flags(BadFile("Which?", field="source", choices=choices)))
    assert list(map(shlex.split, offered)) == [
        *(["--source", a, "--target", b] for a, b in pairs),
        ["--no-header"],
    ]


def test_every_flag_may_stand_in_a_config():
    commands = get_command(cli).commands
    working = [commands[name] for name in ("inspect", "generate", "fit", "sample", "compare", "evaluate")]
    flags = {each.name for command in working for each in command.params if each.opts[0].startswith("-")}
    assert flags - TYPES.keys() == {"config", "config_out"}


def test_one_file_serves_each_command_and_flags_win(run, folder):
    (folder / "kept").mkdir()
    assert run("inspect log.csv --drop amount --config-out kept/log.toml")[0] == 0
    with (folder / "kept/log.toml").open("a") as file:
        file.write(
            "seed = 3\nkeep_ids = true\nwith_ids = true\noutput = 'out.csv'\nreport = 'r.json'\nruns = 1\n"
        )
    config = "--config kept/log.toml"
    assert run(f"generate log.csv {config}")[0] == 0
    network = (folder / "kept/out.csv").read_text()
    assert network.startswith("sender,receiver,time\nuser")
    assert json.loads((folder / "kept/r.json").read_text())["generator"]["options"]["seed"] == 3
    assert "--output" in run(f"fit log.csv {config}")[2]  # that of the config is the network's
    run(f"fit log.csv -o fitted {config}")
    assert run(f"sample fitted -o - {config}")[1] == network
    assert "user" not in run(f"sample fitted -o - --no-keep-ids {config}")[1]
    assert run(f"compare log.csv kept/out.csv {config} --max-error 0")[0] == 3


def test_a_safeguard_in_the_file_holds_as_its_flag_does(run, folder, caplog):
    (folder / "log.toml").write_text("epsilon = 1")
    assert "void the guarantee" in run("generate log.csv -o out.csv --config log.toml --max-error 0.5")[2]
    assert "a real id" in run("fit log.csv -o fitted --config log.toml --with-ids")[2]
    assert "is an input" in run("fit log.csv -o log.toml --config log.toml")[2]
    run("evaluate log.csv --task node --config log.toml")
    assert "epsilon does not apply" in caplog.text
    assert "absent.toml: No such file" in run("inspect log.csv --config absent.toml")[2]
