import pytest

from roundcrawl.errors import InputError
from roundcrawl.policy.addresses import AddressGuard, is_local_host, is_public, literal_address

PUBLIC = [
    *("1.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0", "223.255.255.255"),
    *("2001:200::1", "2a00::1", "::ffff:1.0.0.1", "64:ff9b::1.0.0.1"),
]
NON_PUBLIC = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.0", "100.127.255.255", "127.9.9.9", "169.254.0.1", "172.31.255.255"),
    *("192.0.0.100", "192.0.2.1", "192.88.99.1", "192.168.0.1", "198.19.0.1", "198.51.100.1", "203.0.113.1"),
    *("224.0.0.1", "240.0.0.1", "255.255.255.255"),
    *("::", "::1", "::10.0.0.1", "::ffff:10.0.0.1", "::ffff:0:a00:1", "64:ff9b::10.0.0.1", "64:ff9b:1::1"),
    *(
        "2002:a00:1::",
        "2001::1",
        "2001:db8::1",
        "3fff::1",
        "fd00::1",
        "fe80::1%eth0",
        "2a00::1%1",
        "fec0::1",
        "ff0e::1",
    ),
    *("", "example.org", "010.0.0.1", "2130706433"),
]


@pytest.mark.parametrize("address", PUBLIC + NON_PUBLIC)
def test_ranges(address):
    assert is_public(address) is (address in PUBLIC)


@pytest.mark.parametrize(
    ("host", "address", "local"),
    [
        ("10.0.0.1", "10.0.0.1", True),
        ("1.0.0.1", "1.0.0.1", False),
        ("[::1]", "::1", True),
        ("localhost", None, True),
        ("app.localhost", None, True),
        ("localhost.example.org", None, False),
        ("node1", None, False),
    ],
)
def test_hosts(host, address, local):
    assert (literal_address(host), is_local_host(host)) == (address, local)


@pytest.mark.parametrize(
    ("address", "host", "port", "allowed"),
    [
        ("1.0.0.1", "a.org", 80, True),
        ("10.1.2.3", "a.org", 80, True),
        ("::ffff:10.1.2.3", "a.org", 80, True),
        ("fd00::1", "a.org", 80, True),
        ("10.2.0.1", "a.org", 80, False),
        ("127.0.0.1", "localhost", 8000, True),
        ("::1", "localhost", 8000, True),
        ("127.0.0.1", "localhost", 8001, False),
        ("127.0.0.1", "a.org", 8000, False),
        ("10.2.0.1", "localhost", 8000, False),
        ("192.168.0.5", "192.168.0.5", 80, True),
        ("192.168.0.6", "192.168.0.5", 80, False),
        ("nonsense", "localhost", 8000, False),
    ],
)
def test_guard(address, host, port, allowed):
    guard = AddressGuard(["10.1.0.0/16", "fd00::/8"], [("localhost", 8000), ("192.168.0.5", 80)])
    assert guard.allows(address, host, port) is allowed


def test_a_bad_network_is_named():
    with pytest.raises(InputError, match=r"allow_networks.*office"):
        AddressGuard(["office"], [])
