import re
import subprocess
import sys
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tempoloom.workers.settings import ServiceSettings
from tests.servers import until
from tests.service import Service, small_log

ROOT = Path(__file__).parents[3]


def figures(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_readiness_and_metrics(each_service):
    until(lambda: each_service.get("/readyz")["workers"] == 1)
    before = figures(each_service)
    each_service.finish(each_service.create("/v1/generators", file=small_log()))
    after = figures(each_service)
    for name in (("tempoloom_job_run_seconds_count", "fit"), ("tempoloom_jobs", "fit", "succeeded")):
        assert after[name] == before.get(name, 0) + 1
    assert after["tempoloom_job_run_seconds_sum", "fit"] > before.get(
        ("tempoloom_job_run_seconds_sum", "fit"), 0
    )
    assert (after["tempoloom_workers", "cpu"], after["tempoloom_queue_depth", "gpu"]) == (1, 0)


def test_the_api_and_an_idle_worker_load_neither_torch_nor_numba(service, generated):
    worker = next(each for each in service.api.children() if "tempoloom.workers.worker" in each.cmdline())
    for process in (service.api, worker):
        assert not [each.path for each in process.memory_maps() if re.search("torch|llvmlite", each.path)]
    assert not [each.path for each in worker.memory_maps() if "polars" in each.path]


def test_the_openapi_document_is_complete_and_its_page_works_offline(service):
    document = service.get("/openapi.json")
    manual = (ROOT / "docs" / "api.md").read_text()
    for path, methods in document["paths"].items():
        assert path.split("/")[2 if path.startswith("/v1") else 1] in manual
        for operation in methods.values():
            assert operation["description"]
            for status, answer in operation["responses"].items():
                assert status < "400" or list(answer["content"]) == ["application/problem+json"]
    assert all(
        name in document["components"]["schemas"] for name in re.findall(r"schemas/(\w+)", str(document))
    )
    sources = re.findall(r'(?:src|href)="([^"]+)"', service.http.get("/docs").text)
    assert sources
    assert all(source.startswith("/") and service.http.get(source).is_success for source in sources)


def test_schemathesis_finds_no_server_error(tmp_path, servers):
    with Service(tmp_path, workers=0, **servers.fresh()) as service:
        service.create("/v1/generate", file=small_log())
        checks = (
            "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
        )
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
        command += ["--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "5", "--seed", "1"]
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0\n')
        run = subprocess.run(
            [*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True
        )
    assert run.returncode == 0, run.stdout[-6000:]


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "deployment.md").read_text()
    assert [name for name in ServiceSettings.model_fields if f"TEMPOLOOM_{name.upper()}" not in manual] == []


def test_compose_has_no_default_password_and_passes_every_setting_and_publishes_only_the_api():
    text = (ROOT / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"]
    assert [name for name, each in services.items() if "ports" in each] == ["api"]
    assert set(re.findall(r"\$\{\w+_PASSWORD(..)", text)) == {":?"}
    assert services["gpu-worker"]["profiles"] == ["gpu"]
    for name in ("api", "worker", "gpu-worker"):
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
        known = {f"TEMPOLOOM_{setting.upper()}" for setting in ServiceSettings.model_fields}
        assert set(services[name]["environment"]) == known - {"TEMPOLOOM_HOME"}
        mount, _ = services[name]["volumes"]
        assert mount["source"].startswith("${TEMPOLOOM_BROKER_CA_FILE:-")
        given = services[name]["environment"]["TEMPOLOOM_BROKER_CA_FILE"]
        assert given == f"${{TEMPOLOOM_BROKER_CA_FILE:+{mount['target']}}}"


def test_compose_follows_the_schema_of_its_specification(tmp_path):
    def is_valid(path):
        command = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec", path]
        return subprocess.run(command, capture_output=True).returncode == 0

    (broken := tmp_path / "compose.yml").write_text(
        (ROOT / "docker-compose.yml").read_text().replace("start_period", "start_time")
    )
    assert (is_valid(ROOT / "docker-compose.yml"), is_valid(broken)) == (True, False)
