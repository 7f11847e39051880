"""Starts a private dockerd with extra options, in a network namespace that has only loopback. It requires root."""

import fcntl
import os
import shlex
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from sim2real.sandboxes.docker.engine import find_dockerd
from sim2real.sandboxes.docker.private import lease_engine

needs_root = pytest.mark.skipif(os.geteuid() != 0 and "CI" not in os.environ, reason="a private engine needs root")

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def enter_network_namespace():
    """Move the calling thread to a new network namespace, and bring its loopback interface up."""
    os.unshare(os.CLONE_NEWNET)
    with socket.socket() as control_socket:
        fcntl.ioctl(control_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


@contextmanager
def create_network_namespace():
    """Yield an executor whose single thread is in a new network namespace, as are its sockets and child processes."""
    with ThreadPoolExecutor(1) as executor:
        executor.submit(enter_network_namespace).result()
        yield executor


@contextmanager
def start_engine(namespace, cache_directory, options=(), setup_script=""):
    """Run the first dockerd on PATH in `namespace`, and select it and `cache_directory` in the environment.

    `setup_script` runs first, in the daemon's own mount namespace.
    """
    wrapper = cache_directory / "dockerd-wrapper"
    wrapper.write_text(f'#!/bin/sh -e\n{setup_script}\nexec {shlex.join([find_dockerd(), *options])} "$@"\n')
    wrapper.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("SIM2REAL_CACHE", str(cache_directory))
        socket_path = namespace.submit(stack.enter_context, lease_engine(str(wrapper), lambda _: None)).result()
        patch.setenv("SIM2REAL_DOCKER_HOST", address := f"unix://{socket_path}")
        yield address
