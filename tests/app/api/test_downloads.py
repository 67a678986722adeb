import hashlib

import pytest

from tests.service import small_log

PLAIN = {"Accept-Encoding": "identity"}


@pytest.fixture
def fetch(service, generated):
    return lambda method="GET", **headers: service.http.request(
        method,
        generated["links"]["edges"],
        headers=PLAIN | {k.replace("_", "-"): v for k, v in headers.items()},
    )


def test_length_and_etag(fetch):
    whole, head = fetch(), fetch("HEAD")
    assert whole.headers["etag"] == head.headers["etag"] == f'"{hashlib.sha256(whole.content).hexdigest()}"'
    assert (int(head.headers["content-length"]), head.content) == (len(whole.content), b"")
    assert fetch(If_None_Match=whole.headers["etag"]).status_code == 304
    assert fetch(If_None_Match='"other"').status_code == 200


@pytest.mark.parametrize(
    ("asked", "part"),
    [
        ("0-0", slice(1)),
        ("10-19", slice(10, 20)),
        ("100-", slice(100, None)),
        ("-7", slice(-7, None)),
        ("5-99999999", slice(5, None)),
    ],
)
def test_ranges(fetch, asked, part):
    whole, response = fetch().content, fetch(Range=f"bytes={asked}", Accept_Encoding="gzip")
    start, stop, _ = part.indices(len(whole))
    assert (response.status_code, response.content) == (206, whole[part])
    assert response.headers["content-range"] == f"bytes {start}-{stop - 1}/{len(whole)}"


def test_ranges_that_cannot_be_honoured(fetch):
    whole = fetch().content
    beyond = fetch(Range=f"bytes={len(whole)}-")
    assert (beyond.status_code, beyond.headers["content-range"]) == (416, f"bytes */{len(whole)}")
    assert fetch(Range="bytes=0-1,5-6").content == fetch(Range="bytes=0-1", If_Range='"old"').content == whole


def test_gzip_has_its_own_length_and_etag(fetch):
    plain, packed = fetch(), fetch(Accept_Encoding="br, gzip;q=0.5")
    assert (packed.headers["content-encoding"], packed.content) == ("gzip", plain.content)
    assert int(packed.headers["content-length"]) == packed.num_bytes_downloaded < len(plain.content) * 0.6
    assert packed.headers["etag"] != plain.headers["etag"]
    assert "content-encoding" not in fetch(Accept_Encoding="gzip;q=0.0").headers


def test_a_name_stays_text_in_a_header(service):
    dataset = service.create("/v1/datasets", file=small_log(), name='grüße";\r\nX: y.csv')
    response = service.http.get(dataset["links"]["file"])
    assert response.content == small_log()
    expected = "attachment; filename=\"gr__e__X__y.csv\"; filename*=UTF-8''gr%C3%BC%C3%9Fe%22%3BX%3A%20y.csv"
    assert response.headers["content-disposition"] == expected
