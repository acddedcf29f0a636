"""A stretch of network between rowlift and a test's server, which can be cut."""

import contextlib
import socket
import threading

from tests.support.database import HOST


class Relay:
    """Connections to `url` reach the database. `requests` counts what has been sent to it."""

    def __init__(self, database):
        self._port = database.server.port
        self._listener = socket.create_server((HOST, 0))
        self._clients = []
        self.url = database.url.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.requests = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def cut(self, chance=None):
        """Cuts every connection, or one at random. What is on its way may arrive or be lost."""
        clients = list(self._clients)
        for client in [chance.choice(clients)] if chance and clients else clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self._clients.append(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with (
            client,
            contextlib.suppress(OSError),
            socket.create_connection((HOST, self._port)) as server,
        ):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            replies = threading.Thread(target=self._pass, args=[server, client], daemon=True)
            replies.start()
            self._pass(client, server, are_requests=True)
            replies.join()
        self._clients.remove(client)

    def _pass(self, sender, receiver, are_requests=False):
        with contextlib.suppress(OSError):
            while data := sender.recv(1 << 16):
                receiver.sendall(data)
                self.requests += are_requests
        with contextlib.suppress(OSError):
            receiver.shutdown(socket.SHUT_RDWR)
