"""Everything that a sandbox sends is untrusted."""

import json

import pytest

from sim2real.errors import SandboxError
from sim2real.sandboxes.base import Limits
from sim2real.sandboxes.channel import Channel
from sim2real.sandboxes.supervised import SupervisedSandbox
from sim2real.schema.seed import Seed


class ScriptedTransport:
    def __init__(self, data):
        self.pieces, self.closed = [data[:3], data[3:]], False

    def send(self, data):
        pass

    def receive(self, timeout):
        if not self.pieces:
            raise EOFError
        return self.pieces.pop(0)

    def close(self):
        self.closed = True


def encode_frame(data):
    return len(data).to_bytes(4, "big") + data


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\xff\xff\xff\xff", "malformed"),
        (encode_frame(b"\xff"), "malformed"),
        (encode_frame(b"[" * 100_000), "malformed"),
        (encode_frame(b"[]"), "malformed"),
        (encode_frame(b'{"problems": 3}'), "malformed"),
        (encode_frame(b"{}")[:-1], "stopped unexpectedly"),
        (encode_frame(json.dumps({"error": "a\n\x1b[2Jb"}).encode()), r"^a \[2Jb$"),
    ],
    ids=range(7),
)
def test_invalid_reply_raises_one_line_error_and_closes_sandbox(data, message):
    transport = ScriptedTransport(data)
    with pytest.raises(SandboxError, match=message):
        SupervisedSandbox(Channel(transport), None, Limits()).seed(Seed())
    assert transport.closed
