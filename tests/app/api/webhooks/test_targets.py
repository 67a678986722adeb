"""Decisions alone: the resolver is a stand-in, and nothing here opens a socket."""

import socket

import pytest

from tempoloom.app.api.webhooks import targets
from tempoloom.models.errors import BadOption

HOSTS = "hooks.example, *.Team.example:443, 10.1.1.1:9000, [fd00::1], localhost"


@pytest.fixture(autouse=True)
def resolver(configure, monkeypatch):
    """The addresses that any name has."""
    configure(webhook_hosts=HOSTS, webhook_networks="10.2.0.0/16")
    found = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", (each, 0)) for each in found])
    return found


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.example/a?b=c",
        "http://HOOKS.example:8080",
        "https://ci.eu.team.example/",
        "http://10.1.1.1:9000/",
        "http://[fd00::1]:1/",
    ],
)
def test_hosts_that_the_operator_named_are_allowed(url):
    assert targets.allowed(url) == url


@pytest.mark.parametrize(
    "url",
    [
        *("https://other.example", "https://hooks.example.other.example", "https://myhooks.example"),
        *("https://team.example", "https://myteam.example", "http://ci.team.example", "http://10.1.1.1"),
        *("https://hooks.example@other.example", "https://me:secret@hooks.example", "http://10.2.0.1"),
        *("https://other.example#hooks.example", "https://other.example\\.team.example", "http://2130706433"),
        *("ftp://hooks.example:21", "file:///etc/passwd", "hooks.example", "", "http://", "http://[::"),
        *("http://hooks.example:99999", "http://hooks.example:0", "http://hooks.example/\r\nX: y"),
        "https://hooks.example/" + "a" * 2000,
    ],
    ids=lambda url: url[:40],
)
def test_other_urls_are_refused(url):
    with pytest.raises(BadOption) as caught:
        targets.allowed(url)
    assert caught.value.field == "webhook"


def test_by_default_no_host_is_allowed(configure):
    configure(webhook_hosts="")
    with pytest.raises(BadOption, match="TEMPOLOOM_WEBHOOK_HOSTS"):
        targets.allowed("https://hooks.example")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.1.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1", "::ffff:127.0.0.1", "64:ff9b::a00:1"),
        "2002:7f00:1::",
    ],
)
def test_an_allowed_name_is_refused_if_any_of_its_addresses_is_private(resolver, address):
    resolver += ["93.184.216.34", address]
    with pytest.raises(BadOption, match="TEMPOLOOM_WEBHOOK_NETWORKS"):
        targets.addresses(targets.allowed("https://hooks.example"))


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        ("https://hooks.example", ["93.184.216.34", "2606:2800::1", "10.2.3.4"]),
        ("http://10.1.1.1:9000", ["10.1.1.1"]),
        ("http://localhost", ["::1", "127.0.0.1"]),
    ],
)
def test_public_addresses_pass_and_so_do_those_that_the_operator_named(resolver, url, addresses):
    resolver += addresses
    assert targets.addresses(targets.allowed(url)) == addresses
