"""Making the calls, on the API's event loop, where a receiver that hangs holds up no other."""

import asyncio
import json
import ssl
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus

import httpx
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError

from tempoloom.app.api.webhooks import outbox, signing, targets
from tempoloom.models import VERSION
from tempoloom.models.errors import BadOption
from tempoloom.workers.settings import settings
from tempoloom.workers.tables import Job, Webhook

LOOK_EVERY = 0.5
PATIENCE = 15
"""Seconds for one call. It must also end within its lease."""
AT_ONCE = 8
"""Calls of one key that may be under way."""


async def keep_delivering() -> None:
    under_way: dict[asyncio.Task[None], str] = {}
    while True:
        calls: list[Webhook] = []
        busy = [owner for owner, count in Counter(under_way.values()).items() if count >= AT_ONCE]
        with suppress(SQLAlchemyError):
            calls = await run_in_threadpool(outbox.lease, busy)
        for call in calls:
            under_way[task := asyncio.create_task(deliver(call))] = call.job.owner
            task.add_done_callback(under_way.pop)
        await asyncio.sleep(0 if calls else LOOK_EVERY)


async def deliver(call: Webhook) -> None:
    """Make one attempt. If it cannot be recorded, the lease runs out and it is made again."""
    with suppress(SQLAlchemyError):
        secret = await run_in_threadpool(signing.secret_of, call.job.owner)
        body = payload(call.job)
        headers = signing.headers(secret, call.job_id, int(time.time()), body)
        status, asked, seconds = 0, 0.0, min(PATIENCE, settings().lease_seconds * 0.75)
        try:
            async with asyncio.timeout(seconds):
                answer = await _post(targets.allowed(call.url), headers, body, seconds)
            status, asked = answer.status_code, _retry_after(answer.headers)
            failure = None if 200 <= status < 300 else f"The receiver answered {status}."
        except BadOption as refusal:
            failure = str(refusal)
        except (TimeoutError, httpx.TimeoutException):
            failure = f"The receiver did not answer within {seconds:g} s."
        except (OSError, ValueError, httpx.HTTPError) as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)  # the rest may quote what the host sent
            failure = (
                "The receiver's certificate is not trusted."
                if untrusted
                else "The receiver cannot be reached."
            )
        final = not failure or status == HTTPStatus.GONE
        await run_in_threadpool(outbox.record, call, failure, final=final, asked=asked)


def payload(job: Job) -> bytes:
    """The same for every attempt. It leaves out even the job's error, which may quote the log."""
    ended = datetime.fromtimestamp(job.finished_at or 0, UTC).isoformat(timespec="milliseconds")
    data = {"id": job.id, "kind": job.kind, "state": job.state, "links": {"self": f"/v1/jobs/{job.id}"}}
    return json.dumps({"type": f"job.{job.state}", "timestamp": ended, "data": data}).encode()


def _retry_after(headers: httpx.Headers) -> float:
    """The seconds that a receiver asks us to wait, or 0. A date is taken on the receiver's own clock."""
    asked = headers.get("retry-after", "")
    if asked.isdecimal():
        return float(asked)
    until, now = _timestamp(asked), _timestamp(headers.get("date", ""))
    return until - (now or time.time()) if until else 0


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


async def _post(url: httpx.URL, headers: dict[str, str], body: bytes, seconds: float) -> httpx.Response:
    """The answer, without its body. A bare transport follows no redirect and uses no proxy."""
    addresses = await asyncio.to_thread(targets.addresses, url)
    headers = headers | {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "User-Agent": f"tempoloom/{VERSION}",
    }
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": seconds / len(addresses)}}
    async with httpx.AsyncHTTPTransport(verify=_trusted()) as transport:
        while True:
            at = url.copy_with(host=addresses.pop(0))
            try:
                request = httpx.Request("POST", at, headers=headers, content=body, extensions=extensions)
                return await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if not addresses:
                    raise


@cache
def _trusted() -> ssl.SSLContext:
    """The system's authorities, or those of SSL_CERT_FILE."""
    return ssl.create_default_context()
