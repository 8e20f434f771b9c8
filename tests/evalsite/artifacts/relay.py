"""A loopback relay in front of a test's own server, which can break as a network does."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from math import inf
from types import SimpleNamespace

from tests.support.servers import HOST

METHODS = (b"GET ", b"PUT ", b"HEAD ", b"POST ", b"DELETE ")


@contextmanager
def relay(port):
    """Once `puts` more PUTs or `bytes` more of the replies have passed, it hangs up until they are raised."""
    state = SimpleNamespace(puts=inf, bytes=inf, requests=[], connections=0, refused=0)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            state.connections += 1
            with suppress(OSError), socket.create_connection((HOST, port)) as server:
                for end in (self.request, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _carry(self.request, server, state)

    with socketserver.ThreadingTCPServer((HOST, 0), Handler) as listener:
        listener.daemon_threads = True
        state.url = f"http://{HOST}:{listener.server_address[1]}"
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        yield state
        listener.shutdown()


def _carry(client, server, state):
    while content := (source := select.select([client, server], [], [])[0][0]).recv(2**16):
        if source is server:
            state.bytes -= len(content)
        elif content.startswith(METHODS):
            state.requests.append(content.split()[0].decode())
            state.puts -= content.startswith(b"PUT ")
        if min(state.puts, state.bytes) < 0:
            state.refused += 1
            return
        (client if source is server else server).sendall(content)
