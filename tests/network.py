"""Peers on loopback for tests and benchmarks: a proxy that can go silent, and a receiver of webhooks."""

import base64
import hashlib
import hmac
import json
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Proxy:
    """Passes connections on to a port of this machine."""

    def __init__(self, port):
        self.target, self.listener = port, socket.create_server(("127.0.0.1", 0))
        self.port, self.sockets, self.silent = self.listener.getsockname()[1], set(), set()
        self.deaf = False
        """While true, new connections are accepted and never answered."""

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in (self.listener, *self.sockets):
            self._close(each)

    def silence(self):
        """From now on, the open connections pass nothing either way, not even their end."""
        self.silent |= self.sockets

    def _accept(self):
        with suppress(OSError):
            while client := self.listener.accept()[0]:
                try:
                    server = socket.create_connection(("127.0.0.1", self.target))
                except OSError:
                    client.close()
                    continue
                self.sockets |= {client, server}
                self.silent |= {client, server} if self.deaf else set()
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if source not in self.silent:
                    sink.sendall(data)
        for each in (source,) if source in self.silent else (source, sink):
            self._close(each)

    def _close(self, each):
        self.sockets.discard(each)
        with suppress(OSError), each:
            each.shutdown(socket.SHUT_RDWR)


class Call(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int | None

    @property
    def event(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        """As a receiver checks it, by the text of Standard Webhooks."""
        content = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.{self.body.decode()}"
        mac = hmac.new(base64.b64decode(secret.split("_", 1)[1]), content.encode(), hashlib.sha256)
        return f"v1,{base64.b64encode(mac.digest()).decode()}" in self.headers["webhook-signature"].split()


class Receiver(ThreadingHTTPServer):
    """Records calls. It gives the statuses in `answers`, where None is no answer at all, and then 204."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.answers, self.closing = [], [], threading.Event()
        self.headers = {"Location": "/elsewhere"}
        self.host = f"127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A caller that was killed is no news."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.answers.pop(0) if self.server.answers else 204
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.calls.append(Call(self.path, headers, body, status))
        if status is None:
            self.server.closing.wait()
            return
        self.send_response_only(status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def self_signed(folder, name):
    """The files of a new certificate for a host name, and of its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key
