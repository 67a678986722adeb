import gzip
import json
import os
import pty
import signal
import subprocess
import sys

import polars as pl
import pytest

import tempoloom
from tests.models.generators.histories.tables import bank
from tests.service import small_log

pytestmark = pytest.mark.usefixtures("hasty")

COMMAND = [sys.executable, "-m", "tempoloom"]


def test_generate_keeps_stdout_for_data_and_ends_with_a_summary(run, folder):
    status, out, err = run("generate log.csv -o - --seed 3 --report r.json")
    assert status == 0
    assert out.startswith("sender,receiver,time,amount\n")
    assert len(out.splitlines()) == 401
    assert "seed 3" in err
    assert "shuffle" in err
    assert json.loads((folder / "r.json").read_text())["generator"]["options"]["seed"] == 3


def test_stdout_says_that_it_has_no_room_for_the_node_table(run, folder):
    (folder / "nodes.csv").write_text("id,team\n" + "".join(f"user{n},red\n" for n in range(30)))
    assert "node table is not written" in run("generate log.csv --nodes nodes.csv -o - --no-summary")[2]


def test_the_two_halves_give_what_generate_gives_in_every_format(run, folder):
    run("generate log.csv -o whole.csv --seed 3 --no-summary")
    run("fit log.csv -o fitted")
    run("sample fitted -o half.csv.gz --seed 3")
    run("sample fitted -o half.parquet --seed 3")
    assert gzip.decompress((folder / "half.csv.gz").read_bytes()) == (folder / "whole.csv").read_bytes()
    assert pl.read_parquet("half.parquet").equals(pl.read_csv("whole.csv"))


def test_a_saved_generator_has_the_ids_only_if_asked(run, folder):
    run("fit log.csv -o bare")
    run("fit log.csv -o named --with-ids")
    assert b"user1" not in (folder / "bare").read_bytes()
    assert "--with-ids" in run("sample bare -o out.csv --keep-ids")[2]
    assert "user1" in run("sample named -o - --keep-ids")[1]


def test_a_node_table_comes_back_beside_the_network(run, folder):
    (folder / "people.csv").write_text("id,grade\n" + "".join(f"user{n},{n % 2}\n" for n in range(30)))
    run("generate log.csv --nodes people.csv -o out.csv --no-summary")
    assert set(pl.read_csv("out.nodes.csv")["grade"]) == {0, 1}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("generate log.csv -o log.csv", "is an input"),
        ("generate log.csv -o link.csv", "is an input"),
        ("generate log.csv --nodes out.nodes.csv -o out.csv", "is an input"),
        ("fit log.csv -o log.csv", "is an input"),
        ("generate log.csv -o nowhere/out.csv", "does not exist"),
        ("generate log.csv -o out.xlsx", ".parquet"),
        ("generate log.csv -o out.parquet.gz", ".csv.gz"),
        ("generate log.csv -o out.csv.zst", ".csv.gz"),
        (f"inspect log.csv --skip-lines {10**20}", "--skip-lines"),
        ("generate log.csv -o out.csv --report r.pdf", ".html"),
        ("generate absent.csv -o out.csv", "absent.csv"),
        ("generate log.csv", "--output"),
        ("generate log.csv -o out.csv --source sendr", "receiver"),
        ("generate log.csv -o out.csv --scale 0", "--scale"),
        ("generate log.csv -o out.csv --scale 2 --keep-ids", "--keep-ids"),
        ("generate log.csv -o out.csv --novelty 0.5", "--novelty needs the method TagGen"),
        ("generate log.csv -o out.csv --method other", "weave"),
        ("generate log.csv -o out.csv --oversample 2", "no rare label"),
        ("generate log.csv -o out.csv --format jsonl", "follows its name"),
        ("generate log.csv -o out.csv --pace 2", "-o -"),
        ("generate log.csv -o - --pace 0", "above 0"),
        ("generate log.csv -o - --max-error nan", "from 0 to 1"),
        ("generate log.csv -o out.csv --method taggen --hub-growth 1", "--hub-growth needs the method Weave"),
        ("generate log.csv -o out.csv --duration 100000x --scale 1000", "the limit is"),
        ("generate log.csv -o out.csv --duration soon", "--duration"),
        ("generate log.csv -o out.csv --id-style like --keep-ids", "--id-style"),
        ("sample log.csv -o out.csv", "not a Tempoloom generator"),
        ("evaluate log.csv --task node", "evolvegcn"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(run, folder, line, cause):
    (folder / "link.csv").symlink_to("log.csv")
    (folder / "out.nodes.csv").write_text("id,team\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, out, err = run(line)
    [message] = [each for each in err.splitlines() if "% " not in each[:5]]
    assert (status > 0, out) == (True, "")
    assert message.startswith("error: ")
    assert cause in message
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_inspect_shows_skipped_rows_and_lets_no_escape_reach_the_terminal(run, folder):
    (folder / "odd.csv").write_bytes(small_log(prefix="\x1b[2J") + b",,1700000000,1\n")
    _, out, _ = run("inspect odd.csv")
    assert "Skipped 1 row: blank source or target (line 402)." in out
    assert "\x1b" not in out
    assert json.loads(run("inspect odd.csv --json")[1])["events"] == 400


def test_compare_calls_a_copy_a_copy(run):
    assert json.loads(run("compare log.csv log.csv --same-ids --json")[1])["copying"]["verdict"] == "copy"


def test_help_loads_nothing_heavy():
    trace = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True)
    loaded = {line.rpartition("|")[2].strip() for line in trace.stderr.decode().splitlines()}
    assert b"generate" in trace.stdout
    assert not loaded & {"torch", "numba", "numpy", "polars", "sqlalchemy", "httpx"}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_file_and_no_traceback(folder, stop):
    command = [*COMMAND, "generate", "log.csv", "-o", "out.csv", "--scale", "1000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert "reading" in process.stderr.readline()
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert [path.name for path in folder.iterdir()] == ["log.csv"]


def test_a_terminal_gets_a_progress_bar(folder):
    screen, terminal = pty.openpty()
    command = [*COMMAND, "fit", "log.csv", "-o", "fitted"]
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"}):
        shown = b""
        os.close(terminal)
        while b"Wrote" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert "━" in shown.decode(errors="ignore")


def test_json_lines_go_to_a_file_and_to_stdout(run, folder):
    run("fit log.csv -o fitted")
    run("sample fitted -o out.jsonl --seed 3")
    assert (
        run("sample fitted -o - --format jsonl --pace 1e9 --seed 3")[1] == (folder / "out.jsonl").read_text()
    )
    assert pl.read_ndjson("out.jsonl").equals(tempoloom.sample("fitted", seed=3).to_frame())


def test_a_report_that_falls_short_gives_status_3_and_nothing_goes_down_the_pipe(run, folder):
    assert run("generate log.csv -o out.csv --seed 3 --max-error 0.9 --no-summary")[0] == 0
    assert run("compare log.csv out.csv --max-error 0.0001")[0] == 3
    with (folder / "out.csv").open("a") as file:
        file.write(",,1700000000,1\n" * 100)
    assert "may have been misread, so" in run("compare log.csv out.csv --max-error 0.9")[2]
    status, out, err = run("generate log.csv -o - --seed 3 --keep-ids --require-shareable")
    assert (status, out) == (3, "")
    assert "needs 'share'" in err


def test_max_error_fails_a_log_whose_sums_are_far_off(run, folder):
    real, other = (bank(60, seed) for seed in (0, 1))
    real.write_csv("real.csv")
    other.write_csv("other.csv")
    other.with_columns(pl.col("amount") * 0.6).write_csv("poor.csv")
    assert run("compare real.csv other.csv --max-error 0.3")[0] == 0
    status, out, err = run("compare real.csv poor.csv --max-error 0.3")
    assert (status, err.splitlines()[-1][:23]) == (3, "The sums are off by 0.4")
    assert "\nSum of amount: " in out


def test_a_failed_check_gives_status_3_and_its_answers_are_said_but_not_saved(run, folder):
    check = '[[checks]]\nname = "Rows"\ntolerance = 0\nsql = "SELECT {} AS n FROM events"\n'
    (folder / "c.toml").write_text(check.format("COUNT(*)"))
    (folder / "config.toml").write_text('checks = "c.toml"')
    lines = (folder / "log.csv").read_text().splitlines(keepends=True)
    (folder / "short.csv").write_text("".join(lines[:-7]))
    assert run("compare log.csv log.csv --checks c.toml")[0] == 0
    status, out, err = run("compare log.csv short.csv --config config.toml -o r.json")
    assert (status, "1 of 1 failed: Rows." in out) == (3, True)
    assert f"n: {len(lines) - 8}, against {len(lines) - 1} in the real log." in err
    assert json.loads((folder / "r.json").read_text())["checks"] == [
        {"name": "Rows", "tolerance": 0, "passed": False}
    ]
    assert "void the guarantee" in run("generate log.csv -o out.csv --epsilon 9 --checks c.toml")[2]
    (folder / "c.toml").write_text(check.format("SUM(mistyped)"))
    status, _, err = run("generate log.csv -o out.csv --checks c.toml")
    assert (status, "no such column: mistyped" in err, (folder / "out.csv").exists()) == (1, True, False)
    (folder / "c.toml").write_text(check.format("random()"))
    status, out, err = run("generate log.csv -o - --checks c.toml")
    assert (status, out, "Add --audit." in err) == (3, "", True)


def test_a_reader_that_stops_early_ends_the_command_quietly(run, monkeypatch):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        status, _, err = run("generate log.csv -o -")
    assert status == 0
    assert all("% " in line[:5] for line in err.splitlines())


def test_a_private_generator_and_its_networks_come_with_a_statement(run, folder):
    rows = (f"{k % 97},{k * k % 89},{k}\n" for k in range(600))
    (folder / "large.csv").write_text("source,target,time\n" + "".join(rows))
    assert run("fit large.csv -o private.generator --epsilon 9")[0] == 0
    assert run("sample private.generator -o out.csv --statement said.json")[0] == 0
    assert "<td>9</td>" in (page := (folder / "private.statement.html").read_text())
    assert "for <bdi>private.generator</bdi></h1>" in page
    assert json.loads((folder / "said.json").read_text())["protect"] == "tie"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("generate log.csv -o out.csv --epsilon 1 --max-error 0.2", "void the guarantee"),
        ("generate log.csv -o out.csv --epsilon 1 --keep-ids", "--keep-ids cannot go with"),
        ("generate log.csv -o out.csv --epsilon 0.01", "too few ties"),
        ("generate log.csv -o out.csv --statement out.html", "fitted with --epsilon"),
        ("fit log.csv -o out.csv --epsilon 1 --with-ids", "a real id"),
    ],
)
def test_a_private_run_that_is_refused_says_why_and_writes_nothing(run, folder, line, reason):
    status, _, err = run(line)
    assert (status, reason in err) == (1, True)
    assert [path.name for path in folder.iterdir()] == ["log.csv"]


def test_a_generator_with_real_values_is_not_called_harmless(run, folder):
    rows = enumerate(small_log().splitlines())
    text = b"\n".join(row + (b",Zyxel-%c" % b"QRS"[n % 3] if n else b",brand") for n, row in rows)
    (folder / "brands.csv").write_bytes(text)
    assert "real values of brand. Guard it" in run("fit brands.csv -o fitted --keep-values brand")[2]
