"""HTTP connections that are closed when a client stalls, so that idle sockets cannot lock others out."""

import asyncio
import json
import resource
import socket
from functools import cache
from typing import ClassVar

import h11
from typing_extensions import override
from uvicorn.protocols.http.h11_impl import H11Protocol

from tempoloom.app.api.problems import MEDIA_TYPE
from tempoloom.app.api.schemas import Problem
from tempoloom.workers.settings import settings

MIN_RATE = 1000
"""Bytes a second that a body must keep up: far below any real link, but a cost to hold many sockets open."""
UNREAD = 6
"""An answer may lie unread this many times the timeout, since the program behind a pipe may pause."""


@cache
def capacity() -> int:
    """How many connections to keep. It takes all the file descriptors allowed, and leaves half for files."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors := min(most, 16_384), most))
    return descriptors // 2


class TimedConnection(H11Protocol):
    """On h11, since httptools is a little faster but takes headers of any size.

    While it is the client's turn to send, it has a deadline. A request's head must be whole by then. Each
    byte of a body puts the deadline off by 1 / MIN_RATE seconds, up to one timeout from now.

    Uvicorn does not document its protocol class, so its version has an upper bound. Beyond asyncio's
    interface, this uses only its parser, `conn`, and `on_response_complete`.
    """

    accepted: ClassVar[set["TimedConnection"]] = set()

    @override
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.accepted.add(self)
        self.wire, self.clock = transport, asyncio.get_running_loop()
        self.timeout = settings().client_timeout_seconds
        self.due = self.clock.time() + self.timeout
        self.timer = self.clock.call_at(self.due, self._check)
        unread = round(1000 * UNREAD * self.timeout)
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, unread)
        if len(self.accepted) > capacity():
            self._make_room()

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self.accepted.discard(self)
        self.timer.cancel()
        super().connection_lost(exc)

    @override
    def data_received(self, data: bytes) -> None:
        before = self.conn.their_state
        super().data_received(data)
        latest = self.clock.time() + self.timeout
        if before is h11.SEND_BODY:
            self.due = min(self.due + len(data) / MIN_RATE, latest)
        elif self.conn.their_state is not h11.IDLE:
            self.due = latest

    @override
    def on_response_complete(self) -> None:
        self.due = self.clock.time() + self.timeout
        super().on_response_complete()

    def _awaits_client(self) -> bool:
        sending = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        return sending and self.wire.is_reading() and not self.conn.they_are_waiting_for_100_continue

    def _check(self) -> None:
        if not self._awaits_client():
            self.due = self.clock.time() + self.timeout
        if self.clock.time() < self.due:
            self.timer = self.clock.call_at(self.due, self._check)
        else:
            self._give_up()

    def _make_room(self) -> None:
        """Close the connection that is nearest its deadline."""
        waiting = filter(TimedConnection._awaits_client, self.accepted)
        min(waiting, key=lambda connection: connection.due)._give_up()

    def _give_up(self) -> None:
        awaits_answer = self.conn.our_state is h11.SEND_RESPONSE or self.conn.trailing_data[0]
        if awaits_answer:
            detail = (
                f"The request came too slowly. Its head has {self.timeout:g} s "
                f"(TEMPOLOOM_CLIENT_TIMEOUT_SECONDS), and its body must keep up {MIN_RATE:,} bytes a second."
            )
            body = json.dumps(Problem(title="Request Timeout", status=408, detail=detail).model_dump())
            head = f"Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\nConnection: close"
            self.wire.write(f"HTTP/1.1 408 Request Timeout\r\n{head}\r\n\r\n{body}".encode())
        self.wire.close()
