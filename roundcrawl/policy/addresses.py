"""Which network addresses may be contacted.

The ranges are written out from IANA's special-purpose registries, because `ipaddress.is_global` differs between
patch releases of Python and calls multicast and NAT64 addresses global.
"""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from roundcrawl.errors import InputError

_NON_PUBLIC_V4 = tuple(
    IPv4Network(network)
    for network in (
        "0.0.0.0/8",  # this network
        "10.0.0.0/8",  # private
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",  # loopback
        "168.63.129.16/32",  # Azure's host agent: a public number that only ever leads to the local hypervisor
        "169.254.0.0/16",  # link-local
        "172.16.0.0/12",  # private
        "192.0.0.0/24",  # protocol assignments
        "192.0.2.0/24",  # documentation
        "192.88.99.0/24",  # 6to4 relays
        "192.168.0.0/16",  # private
        "198.18.0.0/15",  # benchmarking
        "198.51.100.0/24",  # documentation
        "203.0.113.0/24",  # documentation
        "224.0.0.0/4",  # multicast
        "240.0.0.0/4",  # reserved, and broadcast
    )
)
_GLOBAL_UNICAST_V6 = IPv6Network("2000::/3")
_NON_PUBLIC_V6 = tuple(
    IPv6Network(network)
    for network in (
        "2001::/23",  # protocol assignments, Teredo among them
        "2001:db8::/32",  # documentation
        "2002::/16",  # 6to4, a tunnel to whatever IPv4 address it spells
        "3fff::/20",  # documentation
    )
)
# RFC 6052. A network with only IPv6 reaches every IPv4 site through this prefix.
_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. False for text that is not an address."""
    parsed = _parse(address)
    if parsed is None or "%" in address:
        return False
    if parsed in _NAT64:
        parsed = IPv4Address(parsed.packed[-4:])
    if isinstance(parsed, IPv4Address):
        return not any(parsed in network for network in _NON_PUBLIC_V4)
    return parsed in _GLOBAL_UNICAST_V6 and not any(parsed in network for network in _NON_PUBLIC_V6)


def literal_address(host: str) -> str | None:
    """Return the IP address, without brackets, if a normalized host is one. Return None for a name."""
    if not host[-1:].isdigit() and not host.endswith("]"):
        return None
    address = host.removeprefix("[").removesuffix("]")
    return None if _parse(address) is None else address


def is_local_host(host: str) -> bool:
    """Whether a normalized host is `localhost` or a non-public IP address. No DNS look-up is made."""
    address = literal_address(host)
    if address is None:
        return host == "localhost" or host.endswith(".localhost")
    return not is_public(address)


def is_on_private_network(host: str) -> bool:
    """Whether a normalized host is a non-public IP address other than loopback."""
    address = literal_address(host)
    parsed = _parse(address) if address else None
    return parsed is not None and not parsed.is_loopback and not is_public(str(parsed))


class AddressGuard:
    """Allows public addresses, those in `allow_networks`, and the hosts and ports in `opened`."""

    def __init__(self, allow_networks: Iterable[str], opened: Iterable[tuple[str, int]]) -> None:
        try:
            self._networks = [ip_network(network, strict=False) for network in allow_networks]
        except ValueError as error:
            raise InputError(f"allow_networks: {error}") from None
        self._opened = frozenset(opened)
        self._allows_anywhere = lru_cache(maxsize=65_536)(self._is_public_or_listed)

    def allows(self, address: str, host: str, port: int) -> bool:
        """Whether we may connect to `address`, which `host` resolved to, on `port`."""
        return self._allows_anywhere(address) or ((host, port) in self._opened and _may_resolve_to(host, address))

    def _is_public_or_listed(self, address: str) -> bool:
        parsed = _parse(address)
        return parsed is not None and (is_public(address) or any(parsed in network for network in self._networks))


def _may_resolve_to(host: str, address: str) -> bool:
    """Whether a local host may resolve to `address`: a literal to itself, localhost to loopback (RFC 6761 6.3)."""
    parsed = _parse(address)
    if parsed is None or not is_local_host(host):
        return False
    literal = literal_address(host)
    return parsed.is_loopback if literal is None else parsed == _parse(literal)


def _parse(address: str) -> IPv4Address | IPv6Address | None:
    """Parse an address, and turn an IPv4-mapped one into the IPv4 address that a socket would reach."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return None
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed
