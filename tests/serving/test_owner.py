"""Finding a connection's owner, on real loopback sockets, in the way of Linux and in that of macOS and Windows."""

import os
import socket
import subprocess
import sys

import pytest

from stackviz.ui.serving import owner

WAYS = [owner._is_in_own_processes]
if sys.platform == "linux":
    WAYS.append(owner._is_in_socket_table)

CONNECT_AS_NOBODY = """
import os, socket, sys
os.setuid(65534)
caller = socket.socket()
caller.connect(("127.0.0.1", int(sys.argv[1])))
sys.stdin.read()
"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        yield listening


@pytest.mark.parametrize("is_own", WAYS)
def test_a_connection_is_ours_only_while_we_hold_it(is_own, listener):
    server = listener.getsockname()
    with socket.create_connection(server):
        accepted, client = listener.accept()
        assert is_own(client, server)
        assert not is_own(client, (server[0], server[1] + 1))
    with accepted:
        assert not is_own(client, server)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can act as a second user")
@pytest.mark.parametrize("is_own", WAYS)
def test_another_users_connection_is_not_ours_even_once_it_is_closed(is_own, listener):
    server = listener.getsockname()
    with subprocess.Popen([sys.executable, "-c", CONNECT_AS_NOBODY, str(server[1])], stdin=subprocess.PIPE):
        accepted, client = listener.accept()
        assert not is_own(client, server)
    with accepted:
        assert not is_own(client, server)


@pytest.mark.skipif(sys.byteorder != "little", reason="the table is in the machine's byte order")
def test_the_kernels_ipv6_addresses_are_read():
    assert owner._parsed("00000000000000000000000001000000:2135") == ("::1", 8501)
    assert owner._is_same(owner._parsed("0000000000000000FFFF00000100007F:2135"), ("127.0.0.1", 8501))
