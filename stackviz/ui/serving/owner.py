"""Whether a connection comes from the user who runs the server. On one machine, its other end has an owner."""

import os
import sys
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

import psutil

Address = tuple[str, int]  # host and port
SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
ESTABLISHED = "01"  # a socket that has been closed stays in the table for a while, listed as root's


def is_own_connection(client: Address, server: Address) -> bool:
    """Whether this user holds the socket that is connected from `client` to `server`. False if that cannot be told."""
    if sys.platform == "linux":
        return _is_in_socket_table(client, server)
    return _is_in_own_processes(client, server)


def _is_in_socket_table(client: Address, server: Address) -> bool:
    """Linux lists each socket's user. That also covers sandboxed browsers, whose processes cannot be looked into."""
    client_port = f":{client[1]:04X} "
    for table in SOCKET_TABLES:
        with suppress(OSError), table.open(encoding="ascii") as lines:
            for line in lines:
                if client_port not in line:
                    continue
                _, local, remote, state, _, _, _, user, *_ = line.split()
                if state == ESTABLISHED and _is_same(_parsed(local), client) and _is_same(_parsed(remote), server):
                    return int(user) == os.geteuid()
    return False


def _is_in_own_processes(client: Address, server: Address) -> bool:
    """macOS and Windows let a user list the connections of their own processes."""
    user = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        if process.info["username"] != user:
            continue
        with suppress(psutil.Error, OSError):
            for connection in process.net_connections("tcp"):
                if not (connection.laddr and connection.raddr):
                    continue
                if _is_same(connection.laddr, client) and _is_same(connection.raddr, server):
                    return True
    return False


def _parsed(field: str) -> Address:
    """An address as the kernel prints it: hexadecimal, in words of four bytes in the machine's byte order."""
    host, port = field.split(":")
    words = [int(host[start : start + 8], 16).to_bytes(4, sys.byteorder) for start in range(0, len(host), 8)]
    return str(ip_address(b"".join(words))), int(port, 16)


def _is_same(first: Address, second: Address) -> bool:
    return first[1] == second[1] and _unmapped(first[0]) == _unmapped(second[0])


def _unmapped(host: str) -> IPv4Address | IPv6Address:
    address = ip_address(host)
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address
