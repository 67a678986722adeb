import httpx
import pytest

from tempoloom.app.api.access import COOKIE, is_loopback
from tests.servers import PATIENCE
from tests.service import small_log


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Host": "127.0.0.1.example:8000"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
    ids=str,
)
def test_without_keys_only_this_machines_own_pages_are_answered(service, headers, status):
    response = service.http.get("/v1/datasets", headers=headers)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


def test_another_site_cannot_post_a_form(service):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert service.post("/v1/datasets", headers, file=small_log()).status_code == 403


def test_only_loopback_goes_without_keys():
    assert all(map(is_loopback, ["127.0.0.1", "127.3.2.1", "::1", "LOCALHOST"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"]))


def test_every_route_but_a_few_needs_a_key(guarded):
    paths = guarded.get("/openapi.json")["paths"]
    answers = {
        (method, path): guarded.http.request(method, path.replace("{id}", "dat_0")).status_code
        for path, methods in paths.items()
        for method in methods
    }
    public = {path for (_, path), status in answers.items() if status != 401}
    assert public == {"/healthz", "/readyz", "/v1/session"}
    assert guarded.client("tl_guess").get("/v1/jobs").headers["www-authenticate"] == "Bearer"


def test_a_key_sees_only_its_own(acting_as):
    ann, bob = acting_as("ann"), acting_as("bob")
    same_key = {"Idempotency-Key": "shared"}
    job = ann.create("/v1/generate", headers=same_key, file=small_log())
    links = job["links"]
    for path in (
        links["self"],
        links["dataset"],
        links["generator"],
        links["network"],
        links["dataset"] + "/file",
    ):
        assert (ann.http.get(path).status_code, bob.http.get(path).status_code) == (200, 404)
    assert bob.http.post(links["cancel"]).status_code == bob.http.delete(links["dataset"]).status_code == 404
    assert bob.post("/v1/generate", dataset_id=job["dataset_id"]).status_code == 404
    assert bob.post("/v1/networks", generator_id=job["generator_id"]).status_code == 404
    assert bob.post("/v1/comparisons", real=small_log(), network_id=job["resource_id"]).status_code == 404
    assert [bob.get(f"/v1/{kind}")["items"] for kind in ("jobs", "datasets", "networks")] == [[], [], []]
    assert bob.create("/v1/generate", headers=same_key, file=small_log())["id"] != job["id"]
    assert ann.refresh(job)["state"] == "queued"


def test_a_browser_signs_in_until_its_key_is_revoked_and_a_new_key_takes_over(guarded):
    key, browser = guarded.add_key("fay"), guarded.client()
    dataset = guarded.client(key).post("/v1/datasets", files={"file": small_log()}).json()["links"]["self"]
    assert browser.post("/v1/session", data={"key": "tl_guess"}).status_code == 401
    assert "HttpOnly" in browser.post("/v1/session", data={"key": key}).headers["set-cookie"]
    assert browser.get(dataset).status_code == 200
    assert browser.delete(dataset, headers={"Origin": "https://other.example"}).status_code == 403
    assert not any(key.encode() in path.read_bytes() for path in guarded.folder.rglob("*") if path.is_file())

    successor = guarded.python(
        "from tempoloom.app import keys; keys.revoke('fay'); print(keys.create('fay'))"
    )
    assert browser.get(dataset).status_code == 401
    assert guarded.client(successor).get(dataset).status_code == 200


@pytest.mark.parametrize(
    ("headers", "scheme"),
    [
        ({}, "http"),
        ({"X-Forwarded-Proto": "http", "Origin": "http://team.example"}, "http"),
        ({"Forwarded": "for=192.0.2.1;proto=http, for=192.0.2.2;proto=https"}, "http"),
        ({"X-Forwarded-Proto": "https"}, "https"),
        ({"X-Forwarded-Proto": "HTTPS, http"}, "https"),
        ({"Forwarded": 'for=192.0.2.1;Proto="https"'}, "https"),
        ({"Origin": "https://team.example"}, "https"),
    ],
    ids=str,
)
def test_behind_a_proxy_with_tls_the_cookie_is_secure_and_redirects_keep_to_https(guarded, headers, scheme):
    gateway = httpx.HTTPTransport(local_address="127.0.0.2")  # as a container sees its host: not 127.0.0.1
    headers = headers | {"Host": "team.example"}
    with httpx.Client(base_url=guarded.url, headers=headers, transport=gateway, timeout=PATIENCE) as proxy:
        cookie = proxy.post("/v1/session", data={"key": guarded.keys["eve"]}).headers["set-cookie"]
        assert ("Secure" in cookie.split("; ")) == (scheme == "https")
        assert proxy.get("/v1/jobs/").headers["location"] == f"{scheme}://team.example/v1/jobs"


def test_a_cookie_is_not_the_key_and_stops_working_once_it_is_ended_or_expires(guarded):
    key = guarded.keys["dan"]

    def sign_in():
        return guarded.client().post("/v1/session", data={"key": key}).cookies[COOKIE]

    def asks(token, method="GET", path="/v1/jobs"):
        return guarded.http.request(method, path, headers={"Cookie": f"{COOKIE}={token}"})

    first, second = sign_in(), sign_in()
    assert asks(key).status_code == guarded.client(first).get("/v1/jobs").status_code == 401
    assert guarded.client().post("/v1/session", data={"key": first}).status_code == 401
    assert first not in str(guarded.sql("SELECT * FROM sign_ins"))
    assert "Max-Age=0" in asks(first, "DELETE", "/v1/session").headers["set-cookie"]
    assert (asks(first).status_code, asks(second).status_code) == (401, 200)
    guarded.sql("UPDATE sign_ins SET expires_at = expires_at - 12 * 3600")
    assert asks(second).status_code == 401

    third = sign_in()
    assert guarded.python("from tempoloom.app import keys; print(keys.sign_out_all('dan'))") == "1"
    assert (asks(third).status_code, guarded.client(key).get("/v1/jobs").status_code) == (401, 200)
