"""Boots a QEMU guest from the product's user data for each instance that moto launches."""

import base64
import copy
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import boto3
import pytest
import vm_image
from fake_aws import use_fake_aws

from sim2real.sandboxes import supervised
from sim2real.sandboxes.base import Backend
from sim2real.sandboxes.ec2 import account, backend, ssh, transport
from sim2real.sandboxes.ec2.fleet import Fleet

# The guest's clock counts instructions, so its time limits hold however busy the host is.
QEMU_MACHINE_OPTIONS = [
    "-machine",
    "q35",
    "-accel",
    "tcg",
    "-icount",
    "shift=0,sleep=on",
    "-cpu",
    "qemu64,+rdrand",
    "-smp",
    "1",
]
KERNEL_COMMAND_LINE = (
    "console=ttyS0 quiet net.ifnames=0 mitigations=off cryptomgr.notests init_on_alloc=0 tsc=reliable panic=0"
)


class QemuGuests:
    """Runs one guest at a time, with no network but SSH from loopback."""

    def __init__(self, directory):
        self._directory, self._image = directory, vm_image.build_vm_image()
        self._process = None
        self.instance = self.port = None
        self.snapshot = b""

    def resolve_address(self, instance, _address):
        """Boot a guest for `instance` and return its loopback address. moto's public address is never used."""
        self.stop()
        (instance_directory := self._directory / instance).mkdir()
        attribute = boto3.client("ec2").describe_instance_attribute(InstanceId=instance, Attribute="userData")
        (instance_directory / "user-data").write_bytes(base64.b64decode(attribute["UserData"]["Value"]))
        (instance_directory / "meta-data").write_text(f"instance-id: {instance}\n")
        for command in (
            ["genisoimage", "-quiet", "-output", "seed", "-volid", "cidata", "-rock", "user-data", "meta-data"],
            ["qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b", self._image / "disk", "disk"],
        ):
            subprocess.run(command, cwd=instance_directory, check=True)
        return self.boot_instance(instance)

    def boot_instance(self, instance, *extra_options):
        self.stop()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.instance, self.port = instance, listener.getsockname()[1]
        command = [
            *[
                "setpriv",
                "--pdeathsig",
                "KILL",
                "nice",
                "-n",
                "19",
                "qemu-system-x86_64",
                *QEMU_MACHINE_OPTIONS,
                "-m",
                "1024",
            ],
            *["-nodefaults", "-display", "none", "-serial", "file:console", "-monitor", "stdio"],
            *["-kernel", self._image / "kernel", "-initrd", self._image / "initrd", "-append", KERNEL_COMMAND_LINE],
            *["-drive", "file=disk,if=virtio,cache=unsafe", "-drive", "file=seed,if=virtio,format=raw,readonly=on"],
            *[
                "-nic",
                f"user,model=virtio-net-pci,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:{self.port}-:22",
                *extra_options,
            ],
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
        self._process = subprocess.Popen(command, cwd=self._directory / instance, **pipes)
        self._read_until_prompt()
        return "127.0.0.1", self.port

    def run_monitor_command(self, command):
        self._process.stdin.write(f"{command}\n".encode())
        assert b"Error" not in (output := self._read_until_prompt()), output

    def read_console(self, instance):
        return (self._directory / instance / "console").read_text(errors="replace")

    def stop(self):
        if self._process:
            with self._process as process:
                process.kill()
            self._process = None

    def _read_until_prompt(self):
        output = b""
        while not output.endswith(b"(qemu) "):
            chunk = self._process.stdout.read(4096)
            assert chunk, f"QEMU ended: {output}"
            output += chunk
        return output


@contextmanager
def use_qemu_instances():
    """Mock AWS with QEMU guests as instances, and raise the timeouts for an emulated CPU. Yield the guests."""
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        guests = QemuGuests(Path(name))
        with use_fake_aws(Path(name)):
            patch.setattr(account, "POLL_INTERVAL_SECONDS", 0.5)
            patch.setattr(backend, "BOOT_TIMEOUT_SECONDS", 1800)
            patch.setattr(supervised, "OBSERVE_TIMEOUT_SECONDS", 900)
            patch.setattr(supervised, "SEED_TIMEOUT_SECONDS", 900)
            patch.setattr(ssh, "CONNECT_TIMEOUT_SECONDS", 120)
            patch.setattr(transport, "RESPONSE_TIMEOUT_SECONDS", 120)
            patch.setattr(Fleet, "read_console", lambda _, instance: guests.read_console(instance))
            try:
                yield guests
            finally:
                guests.stop()
                patch.undo()


class SnapshotBackend(Backend):
    """Restores each sandbox from a QEMU snapshot of one started sandbox, since booting takes a minute.

    The product sees a restored guest as the same instance after a broken connection.
    """

    guarantees = backend.Ec2Backend.guarantees

    def __init__(self, guests, limits=None):
        self._guests = guests
        self._backend = backend.Ec2Backend(limits=limits, locate=guests.resolve_address, progress=lambda _: None)
        self._first = self._instance = None

    def start(self):
        if not self._first:
            self._backend._snapshot = self._guests.snapshot  # As for a backend's second instance.
            first = self._backend.start()
            self._guests.snapshot = self._backend._snapshot
            ssh.close_connection(first._channel._transport._ssh)
            self._guests.run_monitor_command("savevm started")
            self._first, self._instance = first, self._guests.instance
        _, port = self._guests.boot_instance(self._instance, "-loadvm", "started")
        original_transport = self._first._channel._transport
        cloned_transport = copy.copy(original_transport)
        cloned_transport._endpoint, cloned_transport._sent_data, cloned_transport._on_close = (
            replace(original_transport._endpoint, port=port),
            bytearray(),
            lambda: None,
        )
        sandbox = copy.copy(self._first)
        sandbox._channel = transport.IdleTimeoutChannel(cloned_transport)
        return sandbox

    def close(self):
        self._guests.stop()
        self._backend.close()
