import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tempoloom.app import example
from tests.servers import until
from tests.service import alive

COMMAND = [sys.executable, "-m", "tempoloom"]


def test_keys_are_made_listed_and_revoked(tmp_path):
    def keys(*words):
        env = os.environ | {"TEMPOLOOM_HOME": str(tmp_path)}
        return subprocess.check_output([*COMMAND, "keys", *words], env=env, text=True)

    secret = keys("create", "ops").strip()
    keys("revoke", "ops")
    listed = keys("list")
    assert secret.startswith("tl_")
    assert secret not in listed
    assert re.search(r"key_\w+ +ops +[\d-]{10} +[\d-]{10}", listed)


def test_the_demo_serves_a_result_of_each_generator_and_leaves_no_process(tmp_path):
    env = os.environ | {"TEMPOLOOM_HOME": str(tmp_path / "home")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with psutil.Popen([*COMMAND, "demo", tmp_path, "--port", "0"], env=env, **pipes) as demo:
        try:
            shown = ""
            while "Ctrl-C" not in shown and (line := demo.stdout.readline()):
                shown += line.decode()
            networks = [Path(path).read_bytes() for path in re.findall(r"synthetic CSV +(.*)", shown)]
            reports = [httpx.get(url, trust_env=False).text for url in re.findall(r"report +(http.*)", shown)]
            started = demo.children(recursive=True)
        finally:
            os.killpg(demo.pid, signal.SIGTERM)  # the whole group, as a terminal does
        assert b"Traceback" not in demo.stderr.read()
    assert [each.count(b"\n") for each in networks] == [example.example().count(b"\n")] * 2
    assert ["<svg" in each for each in reports] == [True, True]
    until(lambda: not any(map(alive, started)), "the service to stop")


@pytest.mark.parametrize("start", ["serve.serve(port=0, workers=0)", "main()"])
def test_a_second_sigterm_while_the_service_exits_prints_no_traceback(tmp_path, start):
    script = f"""
import atexit, signal, sys
from tempoloom.app import serve
from tempoloom.app.cli.main import main
sys.argv[1:] = "serve --port 0 --workers 0".split()
serve._run_api = lambda _: signal.raise_signal(signal.SIGTERM)
atexit.register(lambda: signal.raise_signal(signal.SIGTERM))
{start}
"""
    env = os.environ | {"TEMPOLOOM_HOME": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (ended.returncode, "Traceback" in ended.stderr) == (-signal.SIGTERM, False)
