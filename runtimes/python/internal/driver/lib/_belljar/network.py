"""A stand-in for _socket, so that modules which import it load, and say why they cannot connect."""

import errno
import sys
import types
from collections.abc import Callable
from typing import NoReturn

from . import advice, patch

_CONSTANTS = {
    "AF_UNSPEC": 0, "AF_UNIX": 1, "AF_INET": 2, "AF_INET6": 10, "SOCK_STREAM": 1, "SOCK_DGRAM": 2, "SOCK_RAW": 3,
    "IPPROTO_IP": 0, "IPPROTO_ICMP": 1, "IPPROTO_TCP": 6, "IPPROTO_UDP": 17, "IPPROTO_IPV6": 41,
    "SOL_SOCKET": 1, "SO_REUSEADDR": 2, "SO_ERROR": 4, "SO_BROADCAST": 6, "SO_KEEPALIVE": 9, "SOMAXCONN": 4096,
    "TCP_NODELAY": 1, "SHUT_RD": 0, "SHUT_WR": 1, "SHUT_RDWR": 2, "AI_PASSIVE": 1, "MSG_PEEK": 2, "EAI_FAIL": -4,
}  # fmt: skip


class gaierror(OSError):
    __module__ = "socket"


class herror(OSError):
    __module__ = "socket"


def _refuse(*_args: object, **_kwargs: object) -> NoReturn:
    raise PermissionError(errno.EACCES, advice.NETWORK)


def _refuse_lookup(*_args: object, **_kwargs: object) -> NoReturn:
    raise gaierror(_CONSTANTS["EAI_FAIL"], advice.NETWORK)


class socket:
    __slots__ = ()
    __init__ = _refuse


def _swapper(size: int) -> Callable[[int], int]:
    return lambda number: int.from_bytes(number.to_bytes(size, "little"), "big")


def _pack(family: int, text: str) -> bytes:
    import ipaddress  # noqa: PLC0415 - seldom needed

    try:
        return (ipaddress.IPv4Address if family == _CONSTANTS["AF_INET"] else ipaddress.IPv6Address)(text).packed
    except ValueError:
        raise OSError("illegal IP address string") from None


def _unpack(_family: int, packed: bytes) -> str:
    import ipaddress  # noqa: PLC0415

    return str(ipaddress.ip_address(bytes(packed)))


def install() -> None:
    module = sys.modules["_socket"] = types.ModuleType("_socket")
    inet = _CONSTANTS["AF_INET"]
    default_timeout: list[float | None] = [None]
    lookups = "getaddrinfo getnameinfo gethostbyname gethostbyname_ex gethostbyaddr getservbyname getservbyport"
    patch(module, **_CONSTANTS, **dict.fromkeys(lookups.split(), _refuse_lookup))
    patch(
        module,
        socket=socket, SocketType=socket, socketpair=_refuse, has_ipv6=False,
        error=OSError, timeout=TimeoutError, gaierror=gaierror, herror=herror,
        gethostname=lambda: "sandbox",
        getdefaulttimeout=lambda: default_timeout[0],
        setdefaulttimeout=lambda seconds: default_timeout.__setitem__(0, seconds),
        htons=_swapper(2), ntohs=_swapper(2), htonl=_swapper(4), ntohl=_swapper(4),
        inet_pton=_pack, inet_ntop=_unpack,
        inet_aton=lambda text: _pack(inet, text), inet_ntoa=lambda packed: _unpack(inet, packed),
    )  # fmt: skip
