import asyncio
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import h11
import httpx
import pytest
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from tempoloom.app.api import connections
from tests.servers import PATIENCE, until
from tests.service import Service, small_log

HEAD = b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
BODY = (
    b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n%b\r\n--x--' % small_log()
)
WHOLE_HEAD = HEAD + b"Content-Length: %d\r\nConnection: close\r\n\r\n" % len(BODY)


class FewDescriptors(Service):
    def spawn(self, call, **settings):
        limit = f"import resource; resource.setrlimit({resource.RLIMIT_NOFILE}, (128, 128))"
        return super().spawn(f"{limit}; {call}", **settings)


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    with FewDescriptors(tmp_path_factory.mktemp("impatient"), workers=0, client_timeout_seconds=1) as service:
        yield service


def converse(port, first, rest=b"", piece=1):
    """Send `first`, then a piece of `rest` every 0.1 s until the answer. Return its status, if any."""
    with socket.create_connection(("127.0.0.1", port), timeout=0.1) as connection:
        connection.sendall(first)
        for start in range(0, 10 * PATIENCE * piece, piece):
            with suppress(ConnectionError):
                connection.sendall(rest[start : start + piece])
            with suppress(TimeoutError):
                return connection.recv(12)[9:].decode()
    raise TimeoutError


def test_what_is_assumed_of_uvicorns_protocol(monkeypatch):
    """Run this before raising uvicorn's upper bound."""

    async def answer(scope, receive, send):
        ours.due = 0
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    async def ask():
        nonlocal ours
        config = uvicorn.Config(answer, log_config=None, ws="none")
        theirs, ours = (
            kind(config, ServerState(), {}) for kind in (H11Protocol, connections.TimedConnection)
        )
        with socket.create_server(("127.0.0.1", 0)) as listener:
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            transport, _ = await asyncio.get_running_loop().connect_accepted_socket(
                lambda: ours, listener.accept()[0]
            )
        writer.write(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert (await reader.readline()).startswith(b"HTTP/1.1 204")
        assert ours.due > 0  # so it was told of the answer's end
        assert (ours.conn.their_state, ours._awaits_client()) == (h11.IDLE, True)
        added = set(vars(ours)) - set(vars(theirs))
        assert added == {"wire", "clock", "timeout", "due", "timer"}  # none is a name that uvicorn uses
        transport.close()
        writer.close()

    ours = None
    monkeypatch.setattr(connections, "capacity", lambda: 10)
    asyncio.run(ask())


def test_silence_half_a_request_and_a_trickle_are_closed_but_not_a_slow_upload(impatient):
    cases = [
        ("", b""),
        ("408", HEAD),
        ("408", HEAD + b"X-Endless: ", b"x" * 10_000),
        ("408", WHOLE_HEAD),
        ("408", WHOLE_HEAD + BODY[:5000], BODY[5000:]),
        ("201", WHOLE_HEAD, BODY, 700),  # for twice the timeout
    ]
    with ThreadPoolExecutor(len(cases)) as pool:
        statuses = pool.map(lambda case: converse(impatient.port, *case[1:]), cases)
        assert list(statuses) == [case[0] for case in cases]


def test_a_long_poll_is_not_taken_for_a_stalled_client(impatient):
    job = impatient.create("/v1/generators", file=small_log())
    assert impatient.get(job["links"]["self"], wait=1.3)["state"] == "queued"


def test_more_idle_connections_than_file_descriptors_lock_nobody_out(impatient):
    with ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(socket.create_connection(("127.0.0.1", impatient.port))).sendall(HEAD)
            time.sleep(0.001)
        assert impatient.http.get("/v1/datasets").status_code == 200
    assert "out of system resource" not in impatient.log_path.read_text()


def test_one_keys_long_polls_leave_room_for_another_key(impatient):
    ann, bob = (impatient.client(impatient.add_key(name)) for name in ("ann", "bob"))
    job = ann.post("/v1/generators", files={"file": small_log()}).json()
    poll = f"GET {job['links']['self']}?wait=300 HTTP/1.1\r\nHost: localhost\r\n"
    poll += f"Authorization: {ann.headers['authorization']}\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(100):
            stack.enter_context(socket.create_connection(("127.0.0.1", impatient.port))).sendall(
                poll.encode()
            )
            time.sleep(0.005)
        until(lambda: ann.get("/v1/jobs").status_code == 429, ignoring=httpx.TransportError)
        assert bob.get("/v1/jobs").status_code == 200
    until(lambda: ann.get("/v1/jobs").status_code == 200, "her places to be free")
