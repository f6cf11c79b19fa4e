"""Which addresses a crawl may connect to, and an event loop that connects to no other."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from repolake.catalog.errors import RepolakeError, UsageError
from repolake.stages.crawl.urls import named_host

_UNICAST_V6 = ip_network("2000::/3")
_CARRY_V4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))
# Some versions of Python call these global. The last is where Azure's virtual machines reach their host.
_ALSO_PRIVATE = tuple(map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20", "168.63.129.16")))


class RefusedAddress(RepolakeError):
    """Not an OSError, which the HTTP client would take for a failed attempt and reword."""

    def __init__(self, host: str, address: str) -> None:
        what = f"{host} is" if host == address else f"{host} resolves to {address}, which is"
        super().__init__(f"{what} not a public address; to allow it, add it to web_allow_hosts in your config.toml")


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_V4):
            address = IPv4Address(address.packed[-4:])
        elif address not in _UNICAST_V6:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _ALSO_PRIVATE)


class GuardedLoop(asyncio.SelectorEventLoop):
    """Every connection passes `sock_connect`, whichever library asks and whatever a name meant before."""

    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        self._allowed = set(map(_allowed_host, allowed_hosts))
        self._excused: set[tuple[IPv4Address | IPv6Address, int]] = set()
        super().__init__()

    async def getaddrinfo(self, host: Any, port: Any, **hints: Any) -> Any:
        found = await super().getaddrinfo(host, port, **hints)
        for *_, (address, *_) in found:
            if self._allows(host, port):
                self._excused.add((ip_address(address), port))
            elif not is_public(str(address)):
                raise RefusedAddress(host, str(address))
        return found

    async def sock_connect(self, sock: socket.socket, address: Any) -> None:
        host, port, *_ = address
        if not (is_public(host) or self._allows(host, port) or (ip_address(host), port) in self._excused):
            raise RefusedAddress(host, host)
        await super().sock_connect(sock, address)

    def _allows(self, host: str, port: int) -> bool:
        return not self._allowed.isdisjoint([(host, None), (host, port)])


def _allowed_host(entry: str) -> tuple[str, int | None]:
    try:
        return named_host(entry)
    except UsageError:
        raise UsageError("web_allow_hosts takes entries such as wiki.internal or localhost:8000") from None
