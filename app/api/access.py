"""Who may come in: the checks on Host and Origin, and the key that says whose data a request sees."""

import ipaddress
import math
import re
from collections import Counter
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from tempoloom.app import keys
from tempoloom.app.api.connections import capacity
from tempoloom.workers.settings import settings

COOKIE = "tempoloom_session"
LOCAL = "local"
"""The owner of what is made without a key."""
NO_KEY = "This service needs a key: send `Authorization: Bearer KEY`. `tempoloom keys create` makes one."
UNKNOWN_KEY = "This key is unknown or was revoked."

bearer = HTTPBearer(auto_error=False, scheme_name="key", description="From `tempoloom keys create`.")
cookie = APIKeyCookie(name=COOKIE, auto_error=False, scheme_name="cookie", description="Set by /v1/session.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def needs_keys(request: Request) -> bool:
    return bool(request.app.state.needs_keys)


def came_by_https(headers: Headers) -> bool:
    """Whether a proxy or the browser says so. Anyone is believed, since a lie only hinders the liar.

    A list of trusted proxies would miss the one on a container's host, which comes from a gateway's address.
    """
    proxied = headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower() == "https"
    forwarded = re.match(r'[^,]*\bproto="?https\b', headers.get("forwarded", ""), re.IGNORECASE)
    return proxied or bool(forwarded) or headers.get("origin", "").startswith("https://")


def check_site(request: Request) -> None:
    """Refuse what a page on another site can make a browser send."""
    headers = request.headers
    host = headers.get("host", "")
    if not needs_keys(request):
        # A foreign Host is DNS rebinding. A proxy would pass the whole network off as this machine.
        proxied = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
        local = request.client is not None and is_loopback(request.client.host)
        if proxied or not local or not is_loopback(re.sub(r":\d+$", "", host)):
            raise HTTPException(
                403,
                "Without keys this service answers only at localhost, and not through a proxy. "
                "Set TEMPOLOOM_REQUIRE_KEYS=true to reach it otherwise.",
            )
    if (site := headers.get("sec-fetch-site")) == "same-origin":
        return
    follows_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    foreign_origin = "origin" in headers and headers["origin"].partition("://")[2].lower() != host.lower()
    if foreign_origin or (site in ("cross-site", "same-site") and not follows_link):
        raise HTTPException(403, "This service does not answer pages on other sites.")


async def _identified(
    request: Request,
    header: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    token: Annotated[str | None, Depends(cookie)],
) -> str:
    """Whose data the request sees. A page may turn the 401 that this raises into its sign-in form."""
    if header is None and not needs_keys(request):
        return LOCAL
    state = request.app.state
    if header:
        found, refusal = await state.owners.get(header.credentials), UNKNOWN_KEY
    elif token:
        found, refusal = await state.signed_in.get(token), "This sign-in has ended. Sign in again."
    else:
        found, refusal = None, NO_KEY
    if found is None:
        raise HTTPException(401, refusal)
    return str(found)


_under_way = Counter[str]()


async def _admitted(owner: Annotated[str, Depends(_identified)]) -> AsyncIterator[str]:
    """Keep one key's long polls, uploads and downloads from taking all the connections."""
    if _under_way[owner] >= (share := capacity() // 2):
        raise HTTPException(429, f"You have {share:,} requests under way, which is the limit. Wait for one.")
    _under_way[owner] += 1
    try:
        yield owner
    finally:
        _under_way[owner] -= 1


Owner = Annotated[str, Depends(_admitted)]


async def sign_in(request: Request, response: Response, secret: str) -> None:
    if (token := await run_in_threadpool(keys.sign_in, secret)) is None:
        raise HTTPException(401, UNKNOWN_KEY)
    seconds, secure = math.ceil(settings().sign_in_hours * 3600), request.url.scheme == "https"
    response.set_cookie(COOKIE, token, max_age=seconds, httponly=True, samesite="lax", secure=secure)


def sign_out(request: Request, response: Response) -> None:
    if token := request.cookies.get(COOKIE):
        keys.sign_out(token)
    response.delete_cookie(COOKIE, httponly=True)
