"""Protection against server-side request forgery: URLs in logs are untrusted, so only public addresses are used."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from ada_url import URL

from struclick_shared.errors import InputError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_IPV6 = ip_network("2000::/3")
# Not public, although `is_global` can be true: protocol and documentation ranges, IPv4 tunnels, and Azure's
# platform address.
_RESERVED_NETWORKS = [
    ip_network(network)
    for network in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16/32", "2001::/23", "2002::/16", "3fff::/20")
]


class NotFetchedError(Exception):
    """One URL was skipped. The message is the reason."""


def is_public_address(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped or ip in _NAT64:
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip not in _GLOBAL_IPV6:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _RESERVED_NETWORKS)


class AddressFilter:
    def __init__(self, allowed_hosts: Iterable[str] = ()) -> None:
        self._allowed = set(map(_parse_authority, allowed_hosts))

    def resolve_host(self, host: str, port: int) -> list[str]:
        """Return the verified addresses of `host`. Connect to these: a second lookup could give other ones."""
        host = host.strip("[]").lower()
        records = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(record[4][0]) for record in records))
        if not all(map(is_public_address, addresses)) and self._allowed.isdisjoint([(host, port), (host, None)]):
            raise NotFetchedError("not a public address; --allow-host allows a host of your own")
        return addresses


def _parse_authority(name: str) -> tuple[str, int | None]:
    authority = name.strip().rpartition("://")[2].rstrip("/")
    if authority.count(":") > 1 and "[" not in authority:
        authority = f"[{authority}]"
    if not URL.can_parse(f"http://{authority}") or any(character in authority for character in "/*,@"):
        raise InputError(f"--allow-host takes HOST or HOST:PORT, not {name!r}")
    port = authority.rpartition("]")[2].partition(":")[2]
    return URL(f"http://{authority}").hostname.strip("[]"), int(port) if port else None
