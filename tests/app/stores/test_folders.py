import gzip
import io
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tempoloom
from tempoloom.app.addresses import shown, without_passwords
from tempoloom.app.stores import folders
from tests.models.files.support import parquet, zipped
from tests.service import small_log

LOG = pl.read_csv(small_log())
DAYS = list(LOG.iter_slices(150))


def saved(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def contents(folder):
    return {str(each.relative_to(folder)): each.is_file() and each.read_bytes() for each in folder.rglob("*")}


def objects(bucket):
    return {each.key: each.get()["Body"].read() for each in bucket.objects.all()}


@pytest.fixture(scope="module")
def network():
    return tempoloom.fit(LOG).sample(seed=1)


def test_parts_in_any_form_are_the_log_that_they_were_cut_from(tmp_path):
    files = {
        "a.csv": DAYS[0].write_csv(separator=";"),
        "b/b.csv.gz": gzip.compress(DAYS[1].select(reversed(LOG.columns)).write_csv().encode()),
        "c.parquet": parquet(DAYS[2]),
        "empty.csv": "",
        "header.csv": LOG.clear().write_csv(),
        "_SUCCESS": "done",
        ".a.csv.crc": "x",
    }
    parts = saved(tmp_path / "parts", files)
    (tmp_path / "parts.zip").write_bytes(zipped(**files))
    for source in (parts, f"{parts}/*", tmp_path / "parts.zip"):
        assert_frame_equal(tempoloom.read(source).to_frame(), LOG)
    assert_frame_equal(tempoloom.read(f"{parts}/**/[ab].csv*").to_frame(), LOG[:300])


def test_files_without_a_header_lose_no_row_and_lines_count_on(tmp_path):
    texts = [day.write_csv(include_header=False) for day in DAYS]
    seen = tempoloom.inspect(saved(tmp_path, {"1": texts[0], "2": texts[1] + "a,b,soon,1\n", "3": texts[2]}))
    assert (seen.events, seen.header, seen.skips[0].lines) == (400, False, [301])


def test_partitions_are_columns(tmp_path):
    names = ["type=card/0.parquet", "type=wire%20out/0.parquet", "type=__HIVE_DEFAULT_PARTITION__/0.parquet"]
    log = tempoloom.read(saved(tmp_path, dict(zip(names, map(parquet, DAYS), strict=True))))
    assert log.to_frame()["type"].to_list() == ["card"] * 150 + ["wire out"] * 150 + [None] * 100


def test_a_column_that_came_later_is_blank_before(tmp_path, caplog):
    log = tempoloom.read(
        saved(tmp_path, {"1.csv": DAYS[0].drop("amount").write_csv(), "2.csv": DAYS[1].write_csv()})
    )
    assert log.to_frame()["amount"].to_list() == [None] * 150 + DAYS[1]["amount"].to_list()
    assert "files that lack them: 1.csv" in caplog.text


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"a.csv": LOG.write_csv(), "b.csv": "id,age\n1,2\n"}, "not parts of one table.*b.csv has id, age"),
        ({"a.csv": LOG.write_csv(), "b.csv": LOG.rename({"sender": "by"}).write_csv()}, "not parts of one"),
        ({"a.csv": LOG.write_csv(), "b.parquet": "PAR1"}, "b.parquet: The Parquet file is damaged"),
        ({"a.csv": LOG.write_csv(), "_delta_log/0.json": "{}"}, "Delta table"),
        ({".hidden": "x"}, "holds no file"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(tmp_path, files, said):
    with pytest.raises(tempoloom.TempoloomError, match=said):
        tempoloom.read(saved(tmp_path, files))


def test_the_limit_on_bytes_is_for_all_parts_together(tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPOLOOM_MAX_BYTES", "20000")
    with pytest.raises(tempoloom.TempoloomError, match="TEMPOLOOM_MAX_BYTES"):
        tempoloom.read(saved(tmp_path, dict.fromkeys("abc", gzip.compress(small_log()))))


def test_a_private_fit_takes_only_parts_of_one_form(tmp_path):
    from tempoloom.app.library import _read_strictly
    from tempoloom.models.options.reading import ReadOptions

    saved(tmp_path, {f"{at}.csv": day.write_csv() for at, day in enumerate(DAYS)})
    assert len(_read_strictly(folders.fetch(str(tmp_path)), None, ReadOptions())) == 400
    with pytest.raises(tempoloom.TempoloomError, match="one form"):
        tempoloom.fit(saved(tmp_path, {"3.csv": DAYS[0].write_csv(separator=";")}), epsilon=1)


def test_a_pipe_a_folder_and_a_file_give_the_same_bytes(run, folder, monkeypatch):
    saved(folder / "days", {f"{at}.csv": day.write_csv() for at, day in enumerate(DAYS)})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(small_log()))))
    for line in ("log.csv -o a.csv", "- -o b.csv", "days -o out/"):
        assert run(f"generate {line} --seed 1 --no-summary")[0] == 0
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes() == Path("out/events.csv").read_bytes()


@pytest.mark.parametrize(
    "line", ["days -o days", "days -o days/out/", "days -o days/x.csv", "*.csv -o new.csv"]
)
def test_nothing_is_written_among_the_source(run, folder, line):
    before = contents(saved(folder, {"days/a.csv": small_log()}))
    status, _, said = run(f"generate {line} --if-exists replace")
    assert (status, "part of the source" in said, contents(folder)) == (1, True, before)


def test_a_folder_is_refused_appended_to_or_replaced(tmp_path, network):
    saved(tmp_path, {"notes.txt": "mine"})
    tempoloom.save(network, tmp_path, format="parquet", output_table="paid")
    with pytest.raises(tempoloom.TempoloomError, match=r"has paid\.parquet already"):
        tempoloom.save(network, tmp_path, output_table="paid")
    more = network.take(slice(100))
    tempoloom.save(more, tmp_path, format="parquet", output_table="paid", if_exists="append")
    assert len(pl.read_parquet(tmp_path / "paid*")) == len(network) + 100
    tempoloom.save(network, tmp_path, output_table="paid", if_exists="replace")
    assert sorted(contents(tmp_path)) == ["notes.txt", "paid.csv"]


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet", "in a bucket"])
def test_a_night_that_is_run_twice_is_added_once_and_a_quiet_one_passes(tmp_path, network, request, format):
    bucket = request.getfixturevalue("bucket") if format == "in a bucket" else None
    place, format = (f"s3://{bucket.name}/out/", "csv") if bucket else (tmp_path, format)
    first, quiet, second = (network.take(each) for each in (slice(200), slice(0), slice(200, None)))
    for night in (first, quiet, quiet, second):
        tempoloom.save(night, place, format=format, if_exists="append")
    before = objects(bucket) if bucket else contents(place)
    for night, name in ((first, "events"), (second, "events.4")):
        with pytest.raises(tempoloom.TempoloomError, match=f"{name}.{format} has these events already"):
            tempoloom.save(night, place, format=format, if_exists="append")
    assert (objects(bucket) if bucket else contents(place)) == before


@pytest.mark.parametrize("in_bucket", [False, True])
def test_a_failure_leaves_the_old_files(tmp_path, network, request, monkeypatch, in_bucket):
    old, place = {"events.csv": b"old", "events.2.csv": b"older"}, saved(tmp_path / "out", {"x": "y"})
    bucket = request.getfixturevalue("bucket") if in_bucket else None
    for name, data in old.items():
        bucket.put_object(Key=name, Body=data) if bucket else saved(place, {name: data})
    before, move = objects(bucket) if bucket else contents(place), folders._move

    def failing(system, start, end):
        move(system, start, end)
        if "/new-" in start:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(folders, "_move", failing)
    with pytest.raises(tempoloom.TempoloomError, match="No space left"):
        tempoloom.save(network, f"s3://{bucket.name}" if bucket else place, if_exists="replace")
    assert (objects(bucket) if bucket else contents(place)) == before


def test_from_a_bucket_to_a_bucket(run, bucket, network):
    for at, day in enumerate(DAYS):
        bucket.put_object(Key=f"payments/{at}.parquet", Body=parquet(day))
    bucket.put_object(Key="payments/README.md", Body=b"Ours")
    lake = f"s3://{bucket.name}"
    line = f"generate {lake}/payments/*.parquet --seed 1 --no-summary --format parquet -o"
    assert run(f"{line} {lake}/vendor/")[0] == 0
    assert_frame_equal(pl.read_parquet(objects(bucket)["vendor/events.parquet"]), network.to_frame())
    assert "--if-exists append" in run(f"{line} {lake}/vendor")[2]
    assert "part of the source" in run(f"{line} {lake}/payments/")[2]
    assert "cannot be written" in run(f"{line} {lake}-missing/vendor/")[2]
    assert "cannot be read" in run(f"inspect {lake}/payments/none.csv")[2]
    assert tempoloom.save(network, f"{lake}/one.csv.gz") == [f"{lake}/one.csv.gz"]
    for name in ("one.csv.gz", "vendor"):
        read = tempoloom.read(f"{lake}/{name}").to_frame()
        assert_frame_equal(read, network.to_frame(), check_row_order=False)
    assert len(objects(bucket)) == 6


def test_a_missing_driver_is_named(bucket, monkeypatch):
    monkeypatch.setattr(folders, "find_spec", lambda name: None)
    with pytest.raises(tempoloom.TempoloomError, match=r"driver s3fs: pip install 'tempoloom\[s3\]'"):
        tempoloom.read(f"s3://{bucket.name}/a")


@pytest.mark.parametrize("secret", ["hunter2", "hun@ter2", "hun/ter2", "hun?a=ter2", "hun:ter2", "hun#ter2"])
@pytest.mark.parametrize(
    "form", ["pg://me:{}@host:1/bank", "pg://host/bank?password={}", "pg:///?odbc=A;PWD={}"]
)
def test_an_address_is_shown_without_its_password(form, secret):
    url = form.format(secret)
    for text in (shown(url), without_passwords(f"No ({url})."), without_passwords(url.replace("//h", "/h"))):
        assert "hun" not in text
        assert "ter2" not in text
    assert shown(form.format("x")) in ("pg://host:1/bank", "pg://host/bank", "pg:///")
