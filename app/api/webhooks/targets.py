"""Where a webhook may go: to the hosts that the operator has named, at addresses that suit them."""

import re
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from tempoloom.models.errors import BadOption
from tempoloom.workers.settings import settings

Address = IPv4Address | IPv6Address

PORTS = {"http": 80, "https": 443}
MAX_LENGTH = 2000
GLOBAL_UNICAST = ip_network("2000::/3")


def allowed(text: str) -> httpx.URL:
    """The URL, if its host is allowed. Nothing is looked up or sent."""
    try:
        url = httpx.URL(text)
        host, port = url.raw_host.decode("ascii"), PORTS[url.scheme]
    except (httpx.InvalidURL, KeyError, ValueError):
        raise _refusal("webhook must be an http or https URL.") from None
    port = port if url.port is None else url.port
    if not re.fullmatch("[a-z0-9_.:-]+", host) or url.userinfo or not 0 < port < 1 << 16:
        raise _refusal("webhook must have a valid host and port, and no user or password.")
    if len(text) > MAX_LENGTH:
        raise _refusal(f"webhook may have {MAX_LENGTH:,} characters.")
    if not (patterns := settings().webhook_hosts):
        raise _refusal(
            "This service calls no webhooks. Its operator can allow hosts in TEMPOLOOM_WEBHOOK_HOSTS."
        )
    name = f"[{host}]" if ":" in host else host
    if not any(_matches(pattern, given) for pattern in patterns for given in (name, f"{name}:{port}")):
        raise _refusal(
            f"Webhooks may not go to {name[:100]}, port {port}. "
            "The service's operator can allow it in TEMPOLOOM_WEBHOOK_HOSTS."
        )
    return url


def addresses(url: httpx.URL) -> list[str]:
    """Look an allowed host up. The caller connects to these, since a second look-up could give others."""
    host = url.raw_host.decode("ascii")
    found = [ip_address(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    if not all(_suits(address, host) for address in found):
        raise _refusal("The host has an address that is not public, nor in TEMPOLOOM_WEBHOOK_NETWORKS.")
    return list(dict.fromkeys(map(str, found)))


def _matches(pattern: str, given: str) -> bool:
    return given.endswith(pattern[1:]) if pattern.startswith("*.") else given == pattern


def _suits(address: Address, host: str) -> bool:
    named = str(address) == host or (host == "localhost" and address.is_loopback)  # by the operator
    return named or _is_public(address) or any(address in network for network in settings().webhook_networks)


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (address not in GLOBAL_UNICAST or address.sixtofour):
        return False  # among them, the forms that stand for an IPv4 address
    return address.is_global and not address.is_multicast


def _refusal(message: str) -> BadOption:
    return BadOption(message, field="webhook")
