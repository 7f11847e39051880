"""Stands in for `systemctl` and `service`. The supervisor holds the state and does the work."""

import _socket
import os
import sys


def main() -> int:
    supervisor = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    supervisor.connect("\0/org/freedesktop/systemd1")
    supervisor.send(os.fsencode("\0".join([os.path.basename(sys.argv[0]), *sys.argv[1:]])))
    code, output, errors = (supervisor.recv(2**18) or b"1\0\0Failed to connect to bus\n").split(b"\0", 2)
    if code == b"real":  # On a VM, the supervisor redirects some commands to the real systemd.
        os.execv("@STATE@/bin/" + ("service" if sys.argv[0].endswith("service") else "systemctl"), sys.argv)
    os.write(1, output)
    os.write(2, errors)
    return int(code)


if __name__ == "__main__":
    sys.exit(main())
