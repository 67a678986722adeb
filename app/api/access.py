"""Who may come in: the checks on Host and Origin, and the key that says whose data a request sees."""

import ipaddress
import re
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer
from starlette.exceptions import HTTPException

COOKIE = "tempoloom_key"
LOCAL = "local"
"""The owner of what is made without a key."""

bearer = HTTPBearer(auto_error=False, scheme_name="key", description="From `tempoloom keys create`.")
cookie = APIKeyCookie(name=COOKIE, auto_error=False, scheme_name="cookie", description="Set by /v1/session.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def needs_keys(request: Request) -> bool:
    return bool(request.app.state.needs_keys)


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


async def owner(
    request: Request,
    header: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    signed_in: Annotated[str | None, Depends(cookie)],
) -> str:
    """Whose data the request sees. A page may turn the 401 that this raises into its sign-in form."""
    if header is None and not needs_keys(request):
        return LOCAL
    if not (secret := header.credentials if header else signed_in):
        raise HTTPException(
            401,
            "This service needs a key: send `Authorization: Bearer KEY`. `tempoloom keys create` makes one.",
        )
    return await _verified(request, secret)


Owner = Annotated[str, Depends(owner)]


async def sign_in(request: Request, response: Response, secret: str) -> None:
    await _verified(request, secret)
    response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=request.url.scheme == "https")


def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE, httponly=True)


async def _verified(request: Request, secret: str) -> str:
    found: str | None = await request.app.state.owners.get(secret)
    if found is None:
        raise HTTPException(401, "This key is unknown or was revoked.")
    return found
