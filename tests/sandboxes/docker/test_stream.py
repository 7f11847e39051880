import socket
import threading
from types import SimpleNamespace

import pytest

from sim2real.sandboxes.docker.stream import ContainerStream


def test_descriptor_stays_open_until_blocked_reader_returns():
    waiting, woken, descriptors = threading.Event(), threading.Event(), []

    class SlowWakingSocket(socket.socket):
        def recv(self, size):
            waiting.set()
            data = super().recv(size)
            woken.wait(0.2)
            descriptors.append(self.fileno())
            return data

    local_socket, peer_socket = socket.socketpair()
    with peer_socket, SlowWakingSocket(fileno=local_socket.detach()) as attached:
        stream = ContainerStream(SimpleNamespace(attach_socket=lambda *_, **__: attached), "id", woken.set)
        fd = attached.fileno()
        closer = threading.Thread(target=lambda: waiting.wait() and stream.close())
        closer.start()
        with pytest.raises(EOFError):
            stream.receive(30)
        closer.join()
        assert (descriptors, attached.fileno()) == ([fd], -1)
